"""bundwall run, clarify and claims"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import task_view, terminal
from bundwall.cli.task_view import TaskId
from bundwall.v1.requests_pb2 import Clarification, ReviewClaimsRequest
from bundwall.v1.tasks_pb2 import Task

Out = Annotated[Path | None, typer.Option(help="Where to write the task's files.")]
Numbers = Annotated[list[int] | None, typer.Option(metavar="N", help="A claim's number. Repeat it for more.")]


def run(
    request: Annotated[str, typer.Argument(help="What you want done, in your own words.")],
    attach: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Repeat it for more files.")
    ] = None,
    out: Out = None,
    kind: Annotated[
        str, typer.Option(help="Skip the guess: inspection, question, summary, ..., other.")
    ] = "",
    collection: Annotated[str, typer.Option(help="Share the task with this collection, and use it.")] = "",
    as_json: terminal.Json = False,
) -> None:
    """Plan and carry out a request.

    It can assess a thickness report, answer from the documents, summarise, compare, make slides, calculate
    with units, plot a table, put tables in Excel, read a scan or a recording, and run Python.
    """
    if out:
        out.mkdir(parents=True, exist_ok=True)
    task = terminal.client().start_request(request, attach or [], kind=kind, collection=collection)
    _follow(task, 0, out, as_json)


def clarify(
    task_id: TaskId,
    answer: Annotated[str, typer.Argument(help="One of the kinds that it offered, or your own words.")],
    out: Out = None,
    as_json: terminal.Json = False,
) -> None:
    """Answer what a request's task has asked back."""
    seen = task_view.get_task(task_id).last_event
    task = terminal.client().requests.ClarifyRequest(Clarification(task=task_id, answer=answer))
    _follow(task, seen, out, as_json)


def claims(
    task_id: TaskId,
    accept: Numbers = None,
    reject: Numbers = None,
    why: Annotated[str, typer.Option(help="Kept with each verdict.")] = "",
    out: Out = None,
    as_json: terminal.Json = False,
) -> None:
    """Accept or reject a result's claims. The files are written again, without the rejected ones."""
    task = task_view.get_task(task_id)
    if accept or reject:
        numbers = [[min(max(number, 0), 2**31 - 1) for number in given or []] for given in (accept, reject)]
        request = ReviewClaimsRequest(task=task_id, accept=numbers[0], reject=numbers[1], why=why)
        terminal.client().requests.ReviewClaims(request)
        task = task_view.follow_with_progress(task_id, task.last_event)
    task_view.show(task, out, as_json)


def _follow(task: Task, after: int, out: Path | None, as_json: bool) -> None:
    task = task_view.follow_with_progress(task.id, after)
    result = task.request
    if result.question and sys.stdin.isatty() and not as_json:
        terminal.table(["", ""], sorted(result.choices.items()))
        terminal.say(result.question, "bold")
        clarify(task.id, typer.prompt("Answer"), out, as_json)
    elif not result.handed_over:
        task_view.show(task, None if result.question else out, as_json)
    for other in result.handed_over:
        folder = out / other if out and len(result.handed_over) > 1 else out
        done = task_view.follow_with_progress(other)
        task_view.show(done, folder, as_json, kind=result.kind, started_by=task.id)
