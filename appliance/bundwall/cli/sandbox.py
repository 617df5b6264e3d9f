"""`bundwall exec`."""

from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.errors import InvalidInput, OverLimit
from bundwall.runtime.transfer import CHUNK_BYTES
from bundwall.settings import MEGABYTE
from bundwall.v1.executor_pb2 import RunOutcome, RunPythonRequest
from bundwall.workspace_paths import is_workspace_path

_LARGEST_REQUEST = 7 * CHUNK_BYTES
_WAIT_SECONDS = 3600  # The appliance's own limit is the one that counts.
_File = Annotated[Path, typer.Argument(help="A Python file.")]
_Attached = Annotated[list[Path] | None, typer.Option(help="Put this file in the workspace too.")]
_Out = Annotated[Path | None, typer.Option(help="Save the files that it makes in this folder.")]


def execute(file: _File, attach: _Attached = None, out: _Out = None, as_json: terminal.Json = False) -> None:
    """Run a Python file in the sandbox. Without --json, exits 0 only if the code did."""
    files = _read([file, *(attach or ())])
    request = RunPythonRequest(name=file.name, source=files.pop(file.name), files=files)
    with terminal.working("Running"):
        outcome = terminal.client().sandbox.RunPython(request, timeout=_WAIT_SECONDS)
    if out:
        _save(outcome, out)
    if as_json:
        sizes = {path: len(content) for path, content in outcome.files.items()}
        outcome.files.clear()
        terminal.print_json({**terminal.plain(outcome), "files": sizes})
    else:
        _show(outcome, out)
    # With --json, the status says how the code fared, and the exit says only whether it was run.
    if outcome.status == "not_run" or (outcome.status != "ran_passed" and not as_json):
        raise typer.Exit(1)


def _read(paths: list[Path]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    room = _LARGEST_REQUEST
    for path in paths:
        if path.name in files:
            raise InvalidInput("SAME_NAME", f"Two of the files are named {path.name}.", "Rename one.")
        with path.open("rb") as file:
            files[path.name] = file.read(room + 1)
        if (room := room - len(files[path.name])) < 0:
            raise OverLimit(
                "FILE_TOO_LARGE",
                f"With {path.name}, the files are over the limit of {_LARGEST_REQUEST // MEGABYTE} MB.",
                "Send fewer or smaller files.",
            )
    return files


def _save(outcome: RunOutcome, out: Path) -> None:
    for path in filter(is_workspace_path, outcome.files):
        (out / path).parent.mkdir(parents=True, exist_ok=True)
        (out / path).write_bytes(outcome.files[path])


def _show(outcome: RunOutcome, out: Path | None) -> None:
    for text, stderr in ((outcome.stdout, False), (outcome.stderr, True)):
        if text:
            terminal.say(text.replace("\r\n", "\n").removesuffix("\n"), stderr=stderr)
    made = ", ".join(sorted(outcome.files))
    notes = [
        outcome.explanation
        or (f"It failed with exit code {outcome.exit_code}." if outcome.exit_code else ""),
        "The output was cut at its limit." if outcome.output_cut else "",
        made and (f"Saved in {out}: {made}." if out else f"It made {made}. Add --out DIR to keep them."),
        f"Links, special or oversized files left out: {outcome.files_left_out}."
        if outcome.files_left_out
        else "",
    ]
    for note in filter(None, notes):
        terminal.say(note, "yellow", stderr=True)
