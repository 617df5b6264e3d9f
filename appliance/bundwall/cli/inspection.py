"""bundwall inspect"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import grpc
import typer

from bundwall.cli import task_view, terminal
from bundwall.runtime.transfer import split
from bundwall.v1.tasks_pb2 import StartInspectionRequest, Task
from bundwall.v1.tasks_pb2_grpc import InspectionsStub

UPLOAD_SECONDS = 600


def start_inspection(channel: grpc.Channel, file: Path, options: StartInspectionRequest) -> Task:
    def pieces(content: bytes) -> Iterator[StartInspectionRequest]:
        chunks = split(file.name, content)
        options.report.CopyFrom(next(chunks))
        yield options
        yield from (StartInspectionRequest(report=chunk) for chunk in chunks)

    task: Task = InspectionsStub(channel).StartInspection(
        pieces(terminal.read_upload(file)), timeout=UPLOAD_SECONDS
    )
    return task


def inspect(
    file: Annotated[Path, typer.Argument(help="A thickness report: PDF, scan, DOCX, XLSX or CSV.")],
    out: Annotated[Path | None, typer.Option(help="Where to write note.docx and calculation.xlsx.")] = None,
    collection: Annotated[str, typer.Option(help="Share the task with this collection's members.")] = "",
    summary: Annotated[bool, typer.Option(help="Add a model-written summary to the draft.")] = True,
    as_json: terminal.Json = False,
) -> None:
    """Turn a thickness report into a draft approval note and a live workbook."""
    started = time.monotonic()
    channel = terminal.connection()
    if out:
        out.mkdir(parents=True, exist_ok=True)
    task = start_inspection(
        channel, file, StartInspectionRequest(collection=collection, skip_summary=not summary)
    )
    draft_ms: list[int] = []

    def on_draft() -> None:
        draft_ms.append(round((time.monotonic() - started) * 1000))
        if out and summary and len(draft_ms) == 1:  # So that it can be read while the model writes.
            task_view.save_files(channel, task_view.get_task(task.id), out)

    task = task_view.follow_with_progress(channel, task.id, on_draft=on_draft)
    task_view.show(task, out, as_json, draft_ms=next(iter(draft_ms), None))
