"""Showing a task's progress and result. Shared by the commands that handle tasks."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from bundwall.cli import terminal
from bundwall.client import Client
from bundwall.errors import BundwallError, error_for_status
from bundwall.posts import post_key
from bundwall.v1.tasks_pb2 import GetTaskRequest, Task, TaskEvent

TaskId = Annotated[str, typer.Argument(metavar="TASK")]
# By job, the module in cli/ whose `show(task, folder)` prints its result and returns any next step.
VIEWS = {
    "code": "code_view",
    "data": "data_view",
    "inspection": "inspection_view",
    "request": "request_view",
}


def get_task(task_id: str) -> Task:
    return terminal.client().tasks.GetTask(GetTaskRequest(task=task_id))


def follow_with_progress(
    task_id: str, after: int = 0, on_draft: Callable[[], object] = lambda: None, client: Client | None = None
) -> Task:
    """Raises the task's own error if it fails."""
    with terminal.working(f"Task {task_id}") as progress:

        def on_event(event: TaskEvent) -> None:
            if event.kind == "step":
                progress(f"Task {task_id}: {event.text}")
            elif event.kind == "alert":
                terminal.say(f"BELOW MINIMUM. {event.text}", "bold red", stderr=True)
            elif event.kind == "note":
                terminal.say(event.text, "dim", stderr=True)
            elif event.kind == "draft":
                on_draft()

        task = (client or terminal.client()).follow(task_id, on_event, after)
    if task.state == "failed":
        raise error_for_status(task.error.status)(task.error.reason, task.error.message, task.error.remedy)
    if task.state == "cancelled":
        raise BundwallError("CANCELLED", f"Task {task_id} was cancelled.")
    return task


def as_json(task: Task) -> dict[str, Any]:
    """The job's result at the top level, beside the task's own fields."""
    data = terminal.plain(task)
    details = [data.pop(field.name) for field in Task.DESCRIPTOR.oneofs_by_name["details"].fields]
    return {"task": data.pop("id"), **next(filter(None, details), {}), **data}


def show(task: Task, folder: Path | None, json_only: bool, **extra: object) -> None:
    saved = terminal.client().save_files(task, folder) if folder else []
    if json_only:
        terminal.print_json(as_json(task) | extra)
        return
    terminal.say(f"Task {task.id}, {task.title}: {_state(task)}", "bold")
    if task.alert:
        terminal.say(f"BELOW MINIMUM. {task.alert}", "bold red")
    view = import_module(f"bundwall.cli.{VIEWS[task.job]}").show if task.job in VIEWS else _show_plainly
    own_step = view(task, folder)
    for purpose, model in sorted(task.models.items()):
        terminal.say(f"Model for the {purpose}: {model.name}. {model.reason}", "dim")
    if task.HasField("error"):
        terminal.say(f"{task.error.message} {task.error.remedy}")
    if documents := [str(path) for path in saved if path.suffix != ".png"]:
        terminal.say(f"\nSaved {' and '.join(documents)}")
    if step := own_step or _next_step(task):
        terminal.say(f"Next: {step}")


def _show_plainly(task: Task, folder: Path | None) -> str:
    rows = {"Job": task.job, "Result": task.headline, "Files": ", ".join(sorted(task.files))}
    terminal.table(["", ""], [row for row in rows.items() if row[1]])
    return ""


def _state(task: Task) -> str:
    if task.state == "complete" and task.decided_by:
        return "confirmed" if task.signer == "requester" else "approved"
    return f"waits for {task.state}" if task.state in ("review", "approval") else task.state


def _next_step(task: Task) -> str:
    if task.state == "approval":
        account, who = {
            "requester": (task.owner, ""),
            "any_post": ("NAME", " (anyone else who holds an approving post)"),
        }.get(task.signer, (post_key(task.approver_post), " (or any account that holds that post)"))
        work = "the note" if task.job == "inspection" else "its files"
        return f"read {work}, then `bundwall --as {account} approve {task.id}`{who}"
    if "packet.zip" in task.files:
        return f"bundwall export {task.id} --out packet.zip"
    return f"bundwall tasks watch {task.id}" if task.state == "running" else ""
