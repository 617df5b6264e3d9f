"""Converts a publisher's files for the embedded engine, by the model_type in their config.json.

Run as a program, `convert SOURCE TARGET`, so that the gigabytes it uses go back to the system.
"""

import importlib
import json
import sys
from pathlib import Path

CONVERTERS = {  # The module in converters/ for each model_type.
    "llama": "llama",
    "bert": "bert",
    "roberta": "bert",
    "xlm-roberta": "bert",
}


def convert(source: Path, target: Path) -> None:
    model_type = json.loads((source / "config.json").read_bytes())["model_type"]
    importlib.import_module(f"bundwall.models.converters.{CONVERTERS[model_type]}").convert(source, target)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
