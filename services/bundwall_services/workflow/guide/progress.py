"""Walks a guide's step graph. It never blocks a person: what departs from the procedure is recorded."""

from datetime import datetime

from bundwall.errors import InvalidInput, NotReady, Stale
from bundwall.records import timestamp
from bundwall.runtime.calls import current_call
from bundwall.v1.guides_pb2 import Guide, GuideEntry, GuideQuote, GuideStep, GuideWay

_SHOWN = 3
_SPELLINGS = {"": "done", "y": "yes", "n": "no"}


def log(guide: Guide, kind: str, **fields: object) -> GuideEntry:
    fields.setdefault("step", guide.current)
    entry: GuideEntry = guide.entries.add(time=timestamp(), user=current_call().user, kind=kind, **fields)
    return entry


def step_name(step: GuideStep) -> str:
    return f"step {step.number or step.position}"


def is_plain(step: GuideStep) -> bool:
    """It asks nothing, and leads to the next."""
    return [(way.answer, way.leads_to) for way in step.ways] == [("done", step.position + 1)]


def take_step(guide: Guide, position: int, answer: str, why: str) -> None:
    answer = answer.strip().lower()
    answer = _SPELLINGS.get(answer, answer)
    if not guide.steps:
        raise NotReady(
            "NO_PROCEDURE", "This guide has no procedure, so it has no steps.", "See what it asks."
        )
    if not (position or guide.current):
        raise NotReady(
            "GUIDE_FINISHED", "The procedure is at its end.", "Hand it over, or go back to a step."
        )
    if not 0 <= position <= len(guide.steps):
        raise InvalidInput("NO_SUCH_STEP", f"This procedure has {len(guide.steps)} steps.")
    step = guide.steps[(position or guide.current) - 1]
    if answer in ("skip", "jump") and not why:
        raise InvalidInput("REASON_NEEDED", "A step is skipped or left only with a reason.", "Give one.")
    if answer == "jump":
        _jump(guide, step, why)
    elif step.position != guide.current:
        _tick_out_of_turn(guide, step, answer, why)
    elif answer == "skip":
        step.state = "skipped"
        log(guide, "skip", why=why, departure="Skipped.")
        move(guide, step.position + 1)
    else:
        _follow(guide, step, _way(step, answer), why)
    guide.proposed[:] = [each for each in guide.proposed if guide.steps[each - 1].state == "open"]


def move(guide: Guide, position: int) -> None:
    """Past any step that was ticked ahead of its turn."""
    while position <= len(guide.steps) and guide.steps[position - 1].state == "done":
        position += 1
    is_open = position <= len(guide.steps)
    guide.state, guide.current = ("open", position) if is_open else ("finished", 0)
    guide.current_since = timestamp()


def look_ahead(guide: Guide) -> None:
    """Fills in what the screen shows beside the current step."""
    step = guide.steps[guide.current - 1] if guide.current else None
    while step and len(guide.next) < _SHOWN:
        targets = {way.leads_to for way in step.ways}
        if len(targets) > 1 or not step.position < min(targets) <= len(guide.steps):
            break
        step = guide.steps[min(targets) - 1]
        guide.next.extend([step.position] * (step.state == "open"))
    del guide.rule_out[_SHOWN:]
    if not guide.rule_out and guide.current:  # The procedure's own questions, then.
        ahead = [each for each in guide.steps[guide.current :] if "?" in each.text and each.state == "open"]
        for each in ahead[:_SHOWN]:
            guide.rule_out.append(
                GuideQuote(text=each.text[: each.text.index("?") + 1], citation=each.citation)
            )


def _way(step: GuideStep, answer: str) -> GuideWay:
    ways = {way.answer: way for way in step.ways}
    if way := ways.get(answer) or (answer == "yes" and ways.get("done")):
        return way
    raise InvalidInput(
        "ANSWER_NEEDED", f"At {step_name(step)}: {step.text}", f"Answer {' or '.join(ways)}; or skip it."
    )


def _follow(guide: Guide, step: GuideStep, way: GuideWay, why: str) -> None:
    applies = not (way.answer == "no" and step.ways[0].answer == "done")
    step.state = "done" if applies else "passed"
    log(guide, "step", text=way.answer, why=why, departure=_mistimed(guide, step) * applies)
    for each in guide.steps[step.position : way.leads_to - 1]:
        each.state = "passed" if each.state == "open" else each.state
    for each in guide.steps[way.leads_to - 1 : step.position]:
        each.state = "open"
    move(guide, way.leads_to)


def _mistimed(guide: Guide, step: GuideStep) -> str:
    taken = datetime.fromisoformat(timestamp()) - datetime.fromisoformat(guide.current_since)
    seconds, timer = taken.total_seconds(), step.timer
    is_early = timer.kind == "wait" and seconds < timer.seconds
    is_late = timer.kind == "within" and seconds > timer.seconds and len(step.ways) == 1
    if is_early or is_late:
        return f"Ticked after {seconds // 60:.0f} min {seconds % 60 // 1:.0f} s; it says “{timer.words}”."
    return ""


def _tick_out_of_turn(guide: Guide, step: GuideStep, answer: str, why: str) -> None:
    if step.state != "open" or answer != "done" or not is_plain(step):
        raise Stale("NOT_THE_CURRENT_STEP", f"The guide is not at {step_name(step)}.", "Look at it again.")
    step.state = "done"
    log(guide, "step", step=step.position, text=answer, why=why, departure="Done out of order.")


def _jump(guide: Guide, step: GuideStep, why: str) -> None:
    """Steps that are jumped over stay open."""
    left = step_name(guide.steps[guide.current - 1]) if guide.current else "the end"
    for each in [step, *guide.steps[step.position : (guide.current or len(guide.steps) + 1) - 1]]:
        each.state = "open"
    log(guide, "jump", step=step.position, why=why, departure=f"Went from {left} to {step_name(step)}.")
    move(guide, step.position)
