"""Where each step leads: its branches, jumps and loops. A jump that cannot be placed is marked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from bundwall.v1.guides_pb2 import GuideStep

_NUMBER = r"((?:(?-i:[A-Z])[.-]?)?\d{1,3}(?:\.\d{1,3})*)(?!\.?\d)"
_JUMP = re.compile(
    r"(?:\b(?:go|proceed|return|skip|jump|continue|move|resume|repeat|restart|start again)\b"
    r"(?: \w+){0,2}? (?:to|at|with|from) |\bgoto |\brepeat |(?:→|->|^(?:if )?(?:yes|no)\W+) ?)"
    rf"(?P<unit>steps?|item|clause|section|paragraph|§) ?{_NUMBER}"
    rf"|\b(?:go|proceed|skip)(?: back)? to {_NUMBER}(?=[.,;)]|$| if\b)",
    re.I,
)
_ELSEWHERE = re.compile(r" (?:of|in) (?!this\b|order\b|turn\b)")
_FORBIDDEN = re.compile(r"\b(?:not|never|don't) $", re.I)
_END = re.compile(
    r"\b(?:stop here|end of (?:the |this )?procedure|procedure (?:ends|is (?:complete|finished))"
    r"|(?:exit|end|leave) th(?:is|e) procedure|no further (?:action|steps))\b",
    re.I,
)
_THEN = r"\s*(?:[,:→–—-]|then\b|go\b|proceed\b|continue\b|return\b)"
_IT = r"(?:it|they|there) (?:is|are|does|do|has|have)"
_FALLBACK = r"(?:(?:expected )?response not obtained|contingency(?: actions?)?):"  # Headings of a column.
_YES = re.compile(rf"(?:if (?:yes|so|{_IT})|yes){_THEN}", re.I)
_NO = re.compile(rf"(?:if (?:no|not|{_IT}(?: not|n['’]t))|no){_THEN}|(?:otherwise|else)\b|{_FALLBACK}", re.I)
_IF = re.compile(r"\b(?:if|unless)\b", re.I)
_CONDITION = re.compile(
    r"\b(?:in case|in the event|provided)\b|^(?:should|when\w*|where|for|on|with)\b", re.I
)
_OPENS_A_LIST = re.compile(r"(?::|\bthen)$", re.I)
_UNREAD_JUMP = re.compile(r"\b(?:(?:skip|omit) steps? \d|(?:go|return|skip)(?: back)? to step [a-z])", re.I)
_BETWEEN_CASES = re.compile(
    r"\n(?:\w{1,3}\) )?|(?<=[.?!;])\s+|,? (?=(?:otherwise|else)\b|if (?:no|not),|(?-i:NO|No) ?[:→])", re.I
)


@dataclass
class _Case:
    words: str = ""
    leads_to: int = 0


@dataclass
class _Said:
    """What one step says about where to go."""

    onward: int  # For any case that names no step.
    asks: bool
    yes: _Case = field(default_factory=_Case)
    no: _Case = field(default_factory=_Case)
    conditions: list[_Case] = field(default_factory=list)
    again: _Case | None = None


def is_case(text: str, plain: bool = False) -> bool:
    """Whether it is one outcome of the step above. If `plain`, only "If yes" and "If no" count."""
    return bool(_YES.match(text) or _NO.match(text) or (not plain and _IF.match(text)))


def link(steps: Sequence[GuideStep]) -> None:
    for position, step in enumerate(steps, 1):
        step.position = position
    for step in steps:
        _add_ways(step, steps)


def _add_ways(step: GuideStep, steps: Sequence[GuideStep]) -> None:
    said = _read_cases(step, steps)
    cases = _answers(said, step, steps)
    if said.again:
        cases["again"] = said.again
    if _opens_a_conditional_section(step, steps) and "no" not in cases:
        beyond = (each.position for each in steps[step.position :] if each.section != step.section)
        cases["no"] = _Case(f"This does not apply: {step.section}", next(beyond, len(steps) + 1))
    for answer, case in cases.items():
        step.ways.add(answer=answer, words=case.words, leads_to=case.leads_to or said.onward)


def _read_cases(step: GuideStep, steps: Sequence[GuideStep]) -> _Said:
    columns = [note.text for note in step.notes if is_case(note.text, plain=True)]
    pieces = [piece.strip() for piece in _BETWEEN_CASES.split("\n".join([step.text, *columns]))]
    said, last = _Said(step.position + 1, asks=any(piece.endswith("?") for piece in pieces)), None
    for piece in filter(None, pieces):
        target = _target(piece, step, steps)
        if _YES.match(piece) or _NO.match(piece):
            last = said.yes if _YES.match(piece) else said.no
            last.words, last.leads_to = piece, target
        elif _IF.search(piece) or (target and _CONDITION.search(piece)):
            said.conditions.append(case := _Case(piece, target))
            last = case if _OPENS_A_LIST.search(piece) else None
        elif target and last and not last.leads_to:
            last.words, last.leads_to = f"{last.words} {piece}", target
        elif target and target <= step.position and re.search(r"(?i)\b(?:until|repeat steps?)\b", piece):
            said.again = _Case(piece, target)
        elif target:
            said.onward = target
    said.conditions = [case for case in said.conditions if case.leads_to]
    return said


def _answers(said: _Said, step: GuideStep, steps: Sequence[GuideStep]) -> dict[str, _Case]:
    yes, no, conditions = said.yes, said.no, said.conditions
    if len(conditions) == 1 and not (said.asks or yes.words or "unless" in conditions[0].words.lower()):
        return {"yes": conditions[0], "no": no}
    if conditions:  # "Yes" could mean the question or a condition, so each case is picked by its words.
        no.words = no.words or "None of these."
        return {
            str(number): case for number, case in enumerate([*conditions, *[yes] * bool(yes.words), no], 1)
        }
    if said.asks or yes.leads_to or no.leads_to:
        return {"yes": yes, "no": no}
    if _IF.match(step.text) and not no.words:
        return {"done": _Case(), "no": _Case("It does not apply.", _after(step, steps))}
    return {"done": _Case()}


def _opens_a_conditional_section(step: GuideStep, steps: Sequence[GuideStep]) -> bool:
    is_first = step.position == 1 or steps[step.position - 2].section != step.section
    return is_first and bool(re.match(r"(?i)[\d. ]*if ", step.section))


def _after(step: GuideStep, steps: Sequence[GuideStep]) -> int:
    """Past 4.2.1 and 4.2.2, for 4.2."""
    others = (each for each in steps[step.position :] if not each.number.startswith(f"{step.number}."))
    return next((each.position for each in others), len(steps) + 1)


def _target(text: str, step: GuideStep, steps: Sequence[GuideStep]) -> int:
    """A position, or 0 if the text sends the reader nowhere in this procedure."""
    jump = _JUMP.search(text)
    if not jump and (unread := _UNREAD_JUMP.search(text)) and not _FORBIDDEN.search(text[: unread.start()]):
        step.marks.append("It names other steps in a way that the guide cannot follow. Follow the page.")
    if not jump or _FORBIDDEN.search(text[: jump.start()]):
        return len(steps) + 1 if _END.search(text) else 0
    number, unit = jump[2] or jump[3], (jump["unit"] or "step").lower()
    rest = text[jump.end() :]
    if part := re.match(r" (?:of|in) [Ss]ection (\d+)", rest):
        steps = [each for each in steps if each.section.startswith(f"{part[1]} ")]
    elif _ELSEWHERE.match(rest):
        steps = []
    same = [each for each in steps if each.number == number]
    found = [each for each in same if each.section == step.section] or same
    if not found or (unit == "section" and "." not in number):
        found = [each for each in steps if each.section.startswith(f"{number} ")][:1]
        found *= "." in number or not unit.startswith("step") or all("." in each.number for each in found)
    if len(found) == 1:
        return found[0].position
    step.marks.append(f"It sends you to {number}, which the guide cannot place. Follow the page.")
    return 0
