"""An inspection's result and review items in the terminal."""

import math
from pathlib import Path

from bundwall.cli import terminal
from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.inspection_pb2 import Inspection, ReviewItem
from bundwall.v1.tasks_pb2 import Task


def show(task: Task, folder: Path | None) -> str:
    if not task.HasField("inspection"):
        return ""
    show_inspection(task.inspection)
    for number, item in enumerate(task.inspection.review, 1):
        show_review_item(number, item, folder)
    if task.state != "review":
        return ""
    if all(item.field == "rules" for item in task.inspection.review):
        return f"once `bundwall rules show` finds the rules in force, `bundwall review {task.id}`"
    return f'bundwall review {task.id} --set NUMBER=VALUE --why "..."'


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
