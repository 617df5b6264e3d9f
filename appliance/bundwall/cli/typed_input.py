"""Small texts that a command takes from a file or a prompt."""

import re
import sys
from pathlib import Path

import typer

from bundwall.errors import InvalidInput, OverLimit
from bundwall.saved_text import as_text

_LARGEST_FILE = 1_000_000


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(_LARGEST_FILE + 1)
    if len(content) > _LARGEST_FILE:
        raise OverLimit("FILE_TOO_LARGE", f"{path} is larger than 1 MB.", "Is it the right file?")
    try:
        return as_text(content)
    except UnicodeDecodeError:
        raise InvalidInput("NOT_TEXT", f"{path} is not UTF-8 text.", "Save it as such.") from None


def read_secret(file: Path | None, option: str, prompt: str, *, twice: bool = False) -> str:
    """Never an argument, which would show in the process list and the shell's history."""
    if file:
        return "\n".join(filter(str.strip, re.split(r"[\r\n]", read_text(file))))
    if not sys.stdin.isatty():
        raise InvalidInput("NO_TERMINAL", "There is no terminal to ask for a password on.", f"Give {option}.")
    return str(typer.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))
