"""A request's plan and claims, for people."""

from itertools import groupby
from pathlib import Path

from bundwall.citations import source_name
from bundwall.cli import terminal
from bundwall.v1.request_result_pb2 import ResultClaim
from bundwall.v1.tasks_pb2 import Task

_MARKS = {"calculated": "Calculated", "model_written": "Model-written"}


def show(task: Task, folder: Path | None) -> str:
    result = task.request
    if result.question and task.state == "review":
        terminal.say(result.question)
        if result.choices:
            terminal.table(["", ""], sorted(result.choices.items()))
        return f"bundwall clarify {task.id} ANSWER"
    if result.plan:
        terminal.say(
            f"Kind: {result.kind}. Plan: {'by ' + result.planned_by if result.planned_by else 'fixed'}."
        )
        terminal.table(
            ["Step", "Does", "After", "Risk", "State"],
            (
                [step.number, step.what, ", ".join(map(str, step.needs)) or None, step.risk, step.state]
                for step in result.plan
            ),
        )
    for section, claims in groupby(result.claims, lambda claim: claim.section):
        terminal.say(f"\n{section}", "bold")
        for claim in claims:
            _show_claim(claim)
    terminal.say()
    if result.guide:
        return f"bundwall guide show {result.guide}"
    if result.handed_over:
        return f"bundwall tasks show {result.handed_over[0]}"
    made = [name for name in sorted(task.files) if "." in name and not name.startswith("sources/")]
    if not folder and (
        made := [name for name in made if name not in ("result.txt", "task.json", "packet.zip")]
    ):
        terminal.say(f"To save {', '.join(made)}: bundwall tasks show {task.id} --out DIR")
    if task.state == "approval":
        terminal.say(f"To leave a claim out: bundwall claims {task.id} --reject N")
    return ""


def _show_claim(claim: ResultClaim) -> None:
    verdict = f"{claim.verdict} by {claim.reviewed_by}" * bool(claim.verdict)
    notes = [_MARKS.get(claim.kind), *dict.fromkeys(map(source_name, claim.evidence)), verdict]
    said = "; ".join(filter(None, notes))
    style = "strike" if claim.verdict == "rejected" else "yellow" if claim.kind == "missing" else ""
    terminal.say(f"{claim.number:3}. {claim.text}" + f"  [{said}]" * bool(said), style)
    if claim.rows:
        terminal.table(claim.rows[0].cells, (row.cells for row in claim.rows[1:]))
