"""What a shift handover says. Its words are the procedure's, the user's, or counted from the timeline."""

from bundwall.citations import source_name
from bundwall.v1.guides_pb2 import Guide, GuideEntry, GuideStep
from bundwall_services.workflow.deliverables import Claim, Column, Deliverable, Section, Table
from bundwall_services.workflow.deliverables.model import Formula, Value
from bundwall_services.workflow.guide.progress import step_name

_ROWS = 500  # A Word table shows no more.
_KINDS = {
    "situation": "Situation",
    "procedure": "Procedure",
    "step": "Answer",
    "skip": "Skipped",
    "jump": "Went to this step",
    "fact": "Reported",
    "question": "Asked",
    "photograph": "Photograph",
    "handover": "Handover begun",
}


def headline(guide: Guide) -> str:
    if not guide.steps:
        return "No procedure was followed."
    done = sum(step.state == "done" for step in guide.steps)
    departures = sum(bool(entry.departure) for entry in guide.entries)
    return f"Steps done: {done} of {len(guide.steps)}. Open: {len(_open(guide))}. Departures: {departures}."


def handover_document(guide: Guide) -> Deliverable:
    departures = [entry for entry in guide.entries if entry.departure]
    departed = [[*_when(entry), _about(guide, entry), entry.departure, entry.why] for entry in departures]
    timeline = [[*_when(entry), _about(guide, entry), _told(entry)] for entry in guide.entries]
    return Deliverable(
        title="Shift handover",
        sections=[
            Section(heading="Where things stand", claims=_standing(guide)),
            Section(heading="Open steps", claims=[*map(_open_step, _open(guide))] or [_counted("None.")]),
            Section(
                heading="Departures from the procedure",
                claims=[] if departures else [_counted("None was recorded.")],
                tables=_tables("Departures", ["Departure", "Reason given"], departed),
            ),
            Section(heading="One lesson for review", claims=[_lesson(guide, departures)]),
            Section(heading="Timeline", tables=_tables("Entries", ["What happened"], timeline)),
        ],
    )


def _open(guide: Guide) -> list[GuideStep]:
    return [step for step in guide.steps if step.state in ("open", "skipped")]


def _counted(text: str) -> Claim:
    return Claim(text=text, kind="calculated")


def _standing(guide: Guide) -> list[Claim]:
    last, procedure = guide.entries[-1], guide.procedure
    claims = [
        _counted(f"From {last.user} to {last.text or 'the next shift'}, at {_when(last)[0]} UTC."),
        _counted(f"The situation, as {guide.owner} gave it in guide {guide.id}: {guide.situation}"),
    ]
    if guide.steps:
        severity = procedure.severity or "not stated"
        text = f"Procedure: {procedure.title}. Severity: {severity}."
        claims.append(Claim(text=text, kind="read", evidence=[procedure.citation]))
    now = f" It stands at {step_name(guide.steps[guide.current - 1])}." if guide.current else ""
    claims.append(_counted(headline(guide) + now))
    return claims + [Claim(text=caution, kind="missing") for caution in guide.cautions]


def _open_step(step: GuideStep) -> Claim:
    name = step_name(step).capitalize() + " (skipped)" * (step.state == "skipped")
    lines = [*(each.text for each in step.warnings), f"{name}: {step.text}", *step.marks]
    return Claim(text="\n".join(lines), kind="read", evidence=[step.citation])


def _lesson(guide: Guide, departures: list[GuideEntry]) -> Claim:
    last = guide.entries[-1]
    if last.why:
        return _counted(f"From {last.user}: {last.why}")
    if departures:
        entry = next((each for each in departures if each.why), departures[0])
        reason = f" The reason given: {entry.why}" * bool(entry.why)
        return _counted(f"Can this be done as written? {_about(guide, entry)} {entry.departure}{reason}")
    if not guide.steps:
        return _counted("Does the site need a procedure for this situation?")
    return Claim(text="No lesson was given, and no departure suggests one.", kind="missing")


def _when(entry: GuideEntry) -> list[str]:
    return [f"{entry.time[:10]} {entry.time[11:19]}", entry.user]


def _about(guide: Guide, entry: GuideEntry) -> str:
    if not entry.step:
        return ""
    step = guide.steps[entry.step - 1]
    name = step_name(step).capitalize()
    return f"{name}: {step.text}" if entry.kind in ("step", "skip", "jump") else f"At {name.lower()}"


def _told(entry: GuideEntry) -> str:
    parts = [
        ": ".join(filter(None, [_KINDS[entry.kind], entry.text])),
        f"(Model-written from speech, by {entry.heard_by})" * bool(entry.heard_by),
        *(f"{each.text} [{source_name(each.citation)}]" for each in entry.answer),
        entry.why,
    ]
    return "\n".join(filter(None, parts))


def _tables(title: str, names: list[str], rows: list[list[str]]) -> list[Table]:
    columns = [Column(name=name) for name in ["Time (UTC)", "Who", "Step", *names]]
    cells: list[list[Value | Formula]] = [list(row) for row in rows]
    return [
        Table(title=title, columns=columns, rows=cells[at : at + _ROWS]) for at in range(0, len(rows), _ROWS)
    ]
