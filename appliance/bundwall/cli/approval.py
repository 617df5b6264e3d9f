"""bundwall approve, reject and export"""

from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import code, task_view, terminal
from bundwall.cli.task_view import TaskId
from bundwall.errors import NotReady, Stale
from bundwall.records import sha256
from bundwall.v1.tasks_pb2 import ApproveTaskRequest, RejectTaskRequest


def approve(
    task_id: TaskId,
    note: Annotated[
        Path | None,
        typer.Option("--note", "--file", help="The draft that you read; refused if it is not the latest."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Where to write the signed files.")] = None,
    as_json: terminal.Json = False,
) -> None:
    """Sign a draft that you did not prepare, in an approving post; or confirm your own change or handover."""
    task = task_view.get_task(task_id)
    drafts = [task.hashes.get("note")] if task.job == "inspection" else list(task.hashes.values())
    if note and task.state == "approval" and sha256(note.read_bytes()) not in drafts:
        raise Stale(
            "DRAFT_CHANGED",
            f"{note} is not the task's latest draft.",
            f"Read the latest: `bundwall tasks show {task.id} --out DIR`.",
        )
    folder = code.folder_to_change(task)
    terminal.client().tasks.ApproveTask(ApproveTaskRequest(task=task.id, hashes=task.hashes))
    task = task_view.follow_with_progress(task.id, after=task.last_event)
    task_view.show(code.write_change(task, folder) if folder else task, out, as_json)


def reject(
    task_id: TaskId,
    why: Annotated[str, typer.Option(help="Shown to the preparer.")] = "No reason was given.",
    as_json: terminal.Json = False,
) -> None:
    """Refuse to sign a draft. The task ends."""
    task = terminal.client().tasks.RejectTask(RejectTaskRequest(task=task_id, why=why))
    task_view.show(task, None, as_json)


def export(
    task_id: TaskId,
    out: Annotated[Path, typer.Option(help="The zip file to write.")],
    as_json: terminal.Json = False,
) -> None:
    """Save an approved task's packet."""
    task = task_view.get_task(task_id)
    if task.state == "complete" and not task.decided_by:
        raise NotReady(
            "NO_PACKET",
            f"Task {task.id} needed no approval, so it has no packet.",
            f"`bundwall tasks show {task.id} --out DIR` saves its files.",
        )
    if "packet.zip" not in task.files:
        raise NotReady(
            "NOT_APPROVED",
            f"Task {task.id} is in the state {task.state}; only an approved one has a packet.",
            f"`bundwall tasks show {task.id}` gives the next step.",
        )
    packet = terminal.client().download(task.id, "packet.zip")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(packet)
    if as_json:
        terminal.print_json({"task": task.id, "packet": str(out), "sha256": sha256(packet)})
    else:
        terminal.say(f"Saved {out}\nNext: bundwall key > key.pem && bundwall verify {out} --key key.pem")
