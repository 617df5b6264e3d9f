"""Converts a publisher's files for the embedded engine, by the model_type in their config.json.

Run as a program, `convert SOURCE TARGET`, so that the gigabytes it uses go back to the system.
"""

import importlib
import json
import sys
from pathlib import Path

from bundwall.errors import InvalidInput

REFUSED = 65  # The exit status with which the last line of output is a message for the user.

CONVERTERS = {  # The module in converters/ for each model_type.
    "llama": "llama",
    "bert": "bert",
    "roberta": "bert",
    "xlm-roberta": "bert",
    "whisper": "whisper",
    "idefics3": "smolvlm",
}


def convert(source: Path, target: Path) -> None:
    model_type = json.loads((source / "config.json").read_bytes())["model_type"]
    importlib.import_module(f"bundwall.models.converters.{CONVERTERS[model_type]}").convert(source, target)


if __name__ == "__main__":
    try:
        convert(Path(sys.argv[1]), Path(sys.argv[2]))
    except InvalidInput as error:
        print(f"\n{error}", file=sys.stderr)
        sys.exit(REFUSED)
