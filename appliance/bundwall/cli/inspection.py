"""bundwall inspect"""

import time
from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import task_view, terminal


def inspect(
    file: Annotated[Path, typer.Argument(help="A thickness report: PDF, scan, DOCX, XLSX or CSV.")],
    out: Annotated[Path | None, typer.Option(help="Where to write note.docx and calculation.xlsx.")] = None,
    collection: Annotated[str, typer.Option(help="Share the task with this collection's members.")] = "",
    summary: Annotated[bool, typer.Option(help="Add a model-written summary to the draft.")] = True,
    as_json: terminal.Json = False,
) -> None:
    """Turn a thickness report into a draft approval note and a live workbook."""
    started = time.monotonic()
    client = terminal.client()
    if out:
        out.mkdir(parents=True, exist_ok=True)
    task = client.start_inspection(file, collection=collection, skip_summary=not summary)
    draft_ms: list[int] = []

    def on_draft() -> None:
        draft_ms.append(round((time.monotonic() - started) * 1000))
        if out and summary and len(draft_ms) == 1:  # So that it can be read while the model writes.
            client.save_files(task_view.get_task(task.id), out)

    task = task_view.follow_with_progress(task.id, on_draft=on_draft)
    task_view.show(task, out, as_json, draft_ms=next(iter(draft_ms), None))
