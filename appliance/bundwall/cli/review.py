"""bundwall review"""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import inspection_view, task_view, terminal
from bundwall.errors import Denied, InvalidInput
from bundwall.v1.inspection_pb2 import ReviewItem
from bundwall.v1.tasks_pb2 import ReviewInspectionRequest


def review(
    task_id: task_view.TaskId,
    values: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="ITEM=VALUE", help="Answer an item, or correct a value, by number or key."
        ),
    ] = None,
    confirmed: Annotated[
        list[str] | None, typer.Option("--confirm", metavar="ITEM", help="Accept an item as it was read.")
    ] = None,
    why: Annotated[str, typer.Option(help="Kept with each answer, and printed in the note.")] = "",
    out: Annotated[Path | None, typer.Option(help="Where to write the draft and the scan crops.")] = None,
    as_json: terminal.Json = False,
) -> None:
    """Settle a task's review items, or correct any value. With no answers, it shows the items; at a
    terminal it asks for each."""
    task = task_view.get_task(task_id)
    items = task.inspection.review
    answers = dict(_answer(text, items) for text in values or [])
    answers |= dict(_confirmation(name, items) for name in confirmed or [])
    if not answers and not as_json and sys.stdin.isatty() and task.state == "review":
        if out:
            terminal.client().save_files(task, out)
        answers = _ask(items, out)
        why = why or (typer.prompt("\nWhy, or what did you check against") if answers else "")
    if answers or any(item.field == "rules" for item in items):
        request = ReviewInspectionRequest(task=task.id, answers=answers, why=why, last_event=task.last_event)
        try:
            terminal.client().inspections.ReviewInspection(request)
        except Denied:
            if answers:
                raise
            terminal.say(
                f"Only an engineer who may change it, such as {task.owner}, can calculate it again.",
                stderr=True,
            )
        else:
            task = task_view.follow_with_progress(task.id, after=task.last_event)
    task_view.show(task, out, as_json)


def _answer(text: str, items: Sequence[ReviewItem]) -> tuple[str, str]:
    if not (parts := re.fullmatch(r"((?:\[.*?\]|[^=\[])+)=(.*)", text, re.DOTALL)):
        raise InvalidInput("BAD_ANSWER", f"{text!r} is not ITEM=VALUE.", "For example: --set 1=7.35")
    return _key(parts[1].strip(), items), parts[2].strip()


def _confirmation(name: str, items: Sequence[ReviewItem]) -> tuple[str, str]:
    key = _key(name, items)
    if not (read := next((item.read for item in items if item.key == key), "")):
        raise InvalidInput("NOTHING_READ", f"{key} has no reading to confirm.", "Answer it with --set.")
    return key, read


def _key(name: str, items: Sequence[ReviewItem]) -> str:
    if not name.isdecimal():
        return name
    if not 1 <= int(name) <= len(items):
        raise InvalidInput("NO_SUCH_ITEM", f"There is no review item {name}; the task has {len(items)}.")
    return items[int(name) - 1].key


def _ask(items: Sequence[ReviewItem], out: Path | None) -> dict[str, str]:
    """Enter skips an item rather than confirming it, so that nothing is accepted by habit."""
    answers = {}
    for number, item in enumerate(items, 1):
        if item.field != "rules":
            inspection_view.show_review_item(number, item, out)
            if typed := typer.prompt("   Answer (Enter skips)", default="", show_default=False).strip():
                answers[item.key] = typed
    return answers
