"""A guide in a terminal."""

from collections.abc import Iterable
from typing import Any

from bundwall.citations import source_name
from bundwall.cli import terminal
from bundwall.v1.guides_pb2 import Guide, GuideEntry, GuideQuote, GuideStep

_BOXES = {"open": "[ ]", "done": "[x]", "skipped": "[!]", "passed": "[-]"}


def as_json(guide: Guide) -> dict[str, Any]:
    data = terminal.plain(guide)
    return {"guide": data.pop("id"), **data}


def labels(guide: Guide) -> dict[int, str]:
    """By position: the procedure's own numbers, unless some are missing or repeat."""
    is_numbered = len({step.number for step in guide.steps} - {""}) == len(guide.steps)
    return {step.position: step.number if is_numbered else str(step.position) for step in guide.steps}


def show(guide: Guide, json_only: bool, checklist: bool = False) -> None:
    if json_only:
        terminal.print_json(as_json(guide))
        return
    terminal.say(f"Guide {guide.id}: {guide.procedure.title or guide.situation}", "bold")
    if guide.steps:
        terminal.say(f"Severity: {guide.procedure.severity or 'not stated'}")
    for caution in guide.cautions:
        terminal.say(caution, "yellow")
    _show_latest(guide.entries[-1], guide)
    if not guide.steps:
        _show_search(guide)
        return
    names = labels(guide)
    if checklist:
        terminal.say()
        terminal.table(["", "", ""], ([_BOXES[s.state], names[s.position], s.text] for s in guide.steps))
        _list("Rule out", guide.rule_out)
        _list("Whom to call", guide.contacts)
    for position in guide.proposed:
        terminal.say(f"\nIs this done? {guide.steps[position - 1].text}", "cyan")
        terminal.say(f"If so: bundwall guide tick {names[position]}")
    if guide.current:
        _show_step(guide, guide.steps[guide.current - 1], names)
    else:
        terminal.say("\nThat is the end of the procedure.\nNext: bundwall guide handover")


def _show_latest(entry: GuideEntry, guide: Guide) -> None:
    spoken = guide.entries[-2] if entry.kind == "procedure" else entry
    if spoken.heard_by:
        terminal.say(f"Heard by {spoken.heard_by}, which can mishear: {spoken.text}")
    elif entry.kind in ("fact", "photograph"):
        terminal.say(f"Logged at {entry.time[11:19]} UTC: {entry.text}")
    elif entry.kind == "question":
        _list(entry.text, entry.answer or [GuideQuote(text="No confirmed answer. Ask your supervisor.")])
    elif entry.departure:
        terminal.say(f"Noted for the handover: {entry.departure}")


def _show_search(guide: Guide) -> None:
    if guide.state == "choosing":
        terminal.say("\nWhich procedure applies?")
        for number, each in enumerate(guide.choices, 1):
            terminal.say(f"  {number}. {each.title}  [{source_name(each.citation)}]")
    else:
        terminal.say("\n" + ("\n".join(guide.questions) or "No procedure fits. Call your supervisor."))
    _list("Whom to call", guide.contacts)
    step = "choose N (0 for none)" if guide.choices else 'say "MORE ABOUT IT"'
    terminal.say(f"\nNext: bundwall guide {step}")


def _show_step(guide: Guide, step: GuideStep, names: dict[int, str]) -> None:
    terminal.say()
    for warning in step.warnings:
        terminal.say(warning.text, "bold red")
    terminal.say(f"Step {names[step.position]}. {step.text}", "bold")
    for line in [*(note.text for note in step.notes), source_name(step.citation)]:
        terminal.say(f"  {line}", "dim")
    for mark in step.marks:
        terminal.say(f"  {mark}", "yellow")
    for below in guide.steps[step.position : step.position + 1]:  # Some authors warn under the step.
        for warning in below.warnings if below.section == step.section else ():
            terminal.say(f"  Printed below this step: {warning.text}", "yellow")
    if step.HasField("timer"):
        terminal.say(f"  Timer: {step.timer.words}, from {guide.current_since[11:19]} UTC")
    for position in guide.next:
        following = guide.steps[position - 1]
        terminal.say(f"  Then: {'(has a warning) ' * bool(following.warnings)}{following.text}", "dim")
    for way in step.ways:
        option = f" --answer {way.answer}" * (way.answer != "done")
        terminal.say(f"Next: bundwall guide next {guide.id}{option}  {way.words}".rstrip())


def _list(heading: str, quotes: Iterable[GuideQuote]) -> None:
    lines = [each.text + f"  [{source_name(each.citation)}]" * each.HasField("citation") for each in quotes]
    if lines:
        terminal.say("\n  ".join([f"\n{heading}", *lines]))
