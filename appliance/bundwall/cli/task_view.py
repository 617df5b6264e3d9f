"""Showing a task's progress and result. Shared by the commands that handle tasks."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import grpc
import typer

from bundwall.cli import terminal
from bundwall.client import Client
from bundwall.errors import BundwallError, error_for_status
from bundwall.posts import post_key
from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.inspection_pb2 import Inspection, ReviewItem
from bundwall.v1.tasks_pb2 import GetTaskRequest, Task, TaskEvent

TaskId = Annotated[str, typer.Argument(metavar="TASK")]


def get_task(task_id: str) -> Task:
    return terminal.client().tasks.GetTask(GetTaskRequest(task=task_id))


def follow_with_progress(
    channel: grpc.Channel, task_id: str, after: int = 0, on_draft: Callable[[], object] = lambda: None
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

        task = Client(channel).follow(task_id, on_event, after)
    if task.state == "failed":
        raise error_for_status(task.error.status)(task.error.reason, task.error.message, task.error.remedy)
    if task.state == "cancelled":
        raise BundwallError("CANCELLED", f"Task {task_id} was cancelled.")
    return task


def as_json(task: Task) -> dict[str, Any]:
    """The job's result at the top level, beside the task's own fields."""
    data = terminal.plain(task)
    return {"task": data.pop("id"), **(data.pop("inspection") or {}), **data}


def show(task: Task, folder: Path | None, json_only: bool, **extra: object) -> None:
    saved = terminal.client().save_files(task, folder) if folder else []
    if json_only:
        terminal.print_json(as_json(task) | extra)
        return
    terminal.say(f"Task {task.id}, {task.title}: {_STATES.get(task.state, task.state)}", "bold")
    if task.alert:
        terminal.say(f"BELOW MINIMUM. {task.alert}", "bold red")
    if task.HasField("inspection"):
        show_inspection(task.inspection)
        for number, item in enumerate(task.inspection.review, 1):
            show_review_item(number, item, folder)
    if task.HasField("error"):
        terminal.say(f"{task.error.message} {task.error.remedy}")
    if documents := [str(path) for path in saved if path.suffix != ".png"]:
        terminal.say(f"\nSaved {' and '.join(documents)}")
    if step := _next_step(task):
        terminal.say(f"Next: {step}")


def show_review_item(number: int, item: ReviewItem, folder: Path | None) -> None:
    terminal.say(f"\n{number}. {item.key}", "bold yellow")
    terminal.say(f"   {item.question}")
    crop = item.crop and (str(folder / item.crop) if folder else "saved with --out DIR")
    details = {
        "Read as": item.read,
        "Choices": ", ".join(item.choices),
        "Where": _where(item.source),
        "Crop": crop,
    }
    for label, text in details.items():
        if text:
            terminal.say(f"   {label}: {text}")


_STATES = {"review": "waits for review", "approval": "waits for approval", "complete": "approved"}


def show_inspection(result: Inspection) -> None:
    kind = f"Class {result.piping_class} piping" if result.piping_class else result.equipment_type
    life = f"{_down(result.remaining_life_y)} years" if result.HasField("remaining_life_y") else ""
    interval = f" ({_down(result.next_inspection_years)} years)"
    rows = {
        "Equipment": ", ".join(filter(None, [result.equipment_tag, kind])),
        "Inspected": f"{result.inspection_date or 'date unknown'}, {len(result.points)} locations",
        "Disposition": result.disposition.replace("_", " ") + (" (provisional)" if result.review else ""),
        "Remaining life": life and f"{life} at {result.governing_point}",
        "Next inspection": result.next_inspection_date and result.next_inspection_date + interval,
        "Flags": ", ".join(flag.replace("_", " ") for flag in result.flags),
        "To be signed by": result.approver_post,
        "Corrections": "; ".join(f"{each.key} = {each.new} ({each.by})" for each in result.corrections),
        "Model's summary": result.summary,
        "Rules": "SAMPLE rulebook: never use it on a real plant" if result.sample_rules else "",
    }
    if not result.disposition:
        del rows["Disposition"]
    terminal.table(["", ""], [row for row in rows.items() if row[1]])


def _down(years: float) -> str:
    return f"{math.floor(round(years * 100, 6)) / 100:.2f}"


def _where(source: Evidence) -> str:
    return ", ".join(filter(None, [f"page {source.page}" if source.page else "", source.cell]))


def _next_step(task: Task) -> str:
    if task.state == "review":
        if all(item.field == "rules" for item in task.inspection.review):
            return f"once `bundwall rules show` finds the rules in force, `bundwall review {task.id}`"
        return f'bundwall review {task.id} --set NUMBER=VALUE --why "..."'
    return {
        "running": f"bundwall tasks watch {task.id}",
        "approval": f"read the note, then `bundwall --as {post_key(task.approver_post)} approve {task.id}`"
        " (or any account that holds that post)",
        "complete": f"bundwall export {task.id} --out packet.zip",
    }.get(task.state, "")
