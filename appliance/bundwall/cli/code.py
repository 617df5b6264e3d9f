"""bundwall code and apply"""

import json
import socket
from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import task_view, terminal
from bundwall.cli.task_view import TaskId
from bundwall.errors import InvalidInput, NotReady
from bundwall.repository.applying import apply_change, finish_change, unchanged_files
from bundwall.repository.package import BASE, DIFF, NEW_FILES
from bundwall.v1.code_pb2 import ClaimChangeRequest
from bundwall.v1.permissions_pb2 import GetPermissionsRequest
from bundwall.v1.tasks_pb2 import Task

_MOST_NAMED = 10


def code(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The repository. A copy of it is changed.")],
    request: Annotated[str, typer.Argument(help="What to change. Name the function or the failing test.")],
    out: Annotated[
        Path | None, typer.Option(help="Where to write the diff and the rest of the package.")
    ] = None,
    collection: Annotated[str, typer.Option(help="Share the task, and the code, with this collection.")] = "",
    as_json: terminal.Json = False,
) -> None:
    """Have a change written and tested in the sandbox. Your files stay as they are until you approve it."""
    from bundwall.repository.snapshot import take_snapshot  # `approve` imports this module too.

    snapshot = take_snapshot(folder)
    for path, reason in list(snapshot.left_out.items())[:_MOST_NAMED]:
        terminal.say(f"Left out {path}: {reason}.", "dim", stderr=True)
    if (more := len(snapshot.left_out) - _MOST_NAMED) > 0:
        terminal.say(f"Left out {more} more.", "dim", stderr=True)
    place = {"machine": socket.gethostname(), "folder": str(folder.resolve())}
    task = terminal.client().start_change(request, snapshot.files, collection=collection, **place)
    task = task_view.follow_with_progress(task.id)
    task_view.show(task, out, as_json, left_out=snapshot.left_out)


def apply(
    task_id: TaskId,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="By default, the folder that you gave to `code`.")
    ] = None,
    as_json: terminal.Json = False,
) -> None:
    """Write an approved change into its folder, once."""
    task = task_view.get_task(task_id)
    if DIFF not in task.hashes or not task.decided_by or task.state == "rejected":
        raise NotReady(
            "NOT_APPROVED",
            f"Task {task.id} has no approved change to code.",
            f"`bundwall tasks show {task.id}` gives the next step.",
        )
    folder = folder or own_folder(task)
    if task.code.applied:
        if not (folder and finish_change(folder, _base(task), _new_files(task))):
            raise NotReady(
                "ALREADY_APPLIED", f"{task.code.applied_by} has applied it. An approval serves once."
            )
        terminal.say(f"Finished writing the change in {folder}, which had been cut short.", stderr=True)
        task_view.show(task, None, as_json)
        return
    if not folder:
        raise InvalidInput(
            "NO_FOLDER",
            "The change was not asked for by you from a folder on this machine.",
            f"Name the folder: `bundwall apply {task.id} DIR`.",
        )
    task_view.show(write_change(task, folder), None, as_json)


def own_folder(task: Task) -> Path | None:
    """Only for the requester: a path that somebody else chose is never written to unasked."""
    result = task.code
    if not result.folder or result.machine != socket.gethostname() or not Path(result.folder).is_dir():
        return None
    me = terminal.client().permissions.GetPermissions(GetPermissionsRequest()).user
    return Path(result.folder) if me == task.owner else None


def folder_to_change(task: Task) -> Path | None:
    """Before approval, so that nobody signs a change that is already void."""
    if task.state == "approval" and (folder := own_folder(task)):
        unchanged_files(folder, _base(task))
        return folder
    return None


def write_change(task: Task, folder: Path) -> Task:
    client, new = terminal.client(), _new_files(task)

    def claim(digest: str) -> None:
        client.code.ClaimChange(ClaimChangeRequest(task=task.id, diff_sha256=digest))

    apply_change(folder, _base(task), new, claim)
    terminal.say(f"Wrote {', '.join(sorted(new))} in {folder}.", stderr=True)
    return task_view.get_task(task.id)


def _new_files(task: Task) -> dict[str, bytes]:
    names = [name for name in task.hashes if name.startswith(NEW_FILES)]
    return {name.removeprefix(NEW_FILES): terminal.client().download(task.id, name) for name in names}


def _base(task: Task) -> dict[str, str]:
    base: dict[str, str] = json.loads(terminal.client().download(task.id, BASE))
    return base
