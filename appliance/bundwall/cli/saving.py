"""Output that goes to --out, or else to standard output."""

import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import terminal

Out = Annotated[Path | None, typer.Option("--out", help="Write to this file instead of standard output.")]


def write_out(parts: Iterable[bytes], out: Path | None) -> None:
    if out is None:
        sys.stdout.buffer.writelines(parts)
        return
    # An earlier export or checkpoint is evidence: a refusal or a broken stream must not cost it.
    with tempfile.TemporaryFile() as whole:
        whole.writelines(parts)
        whole.seek(0)
        with out.open("wb") as file:
            shutil.copyfileobj(whole, file)
    terminal.say(f"Saved {out}.", stderr=True)
