"""Reads periods of time: thresholds on the remaining life, and the longest intervals."""

import re
from collections.abc import Iterator

from bundwall_services.workflow.rulebook.drafting.candidates import (
    INSPECTION,
    INTERVAL,
    LIFE,
    Candidate,
    outcome_of,
)
from bundwall_services.workflow.rulebook.drafting.figures import Figure, figures
from bundwall_services.workflow.rulebook.drafting.statements import Statement, equipment_in
from bundwall_services.workflow.rulebook.model import ANY_CLASS
from bundwall_services.workflow.rulebook.quantities import quantities
from bundwall_services.workflow.rulebook.wording import CLASSES, classes_in, dispositions_in, pattern

_AT_MOST = re.compile(
    r"(?:≤|<=|(?:not?|never) (?:be )?(?:more|greater|longer) than|not exceed(?:ing)?|at most"
    r"|at or (?:below|under)"
    r"|(?:less than or equal to|equal to or less than)|up to(?: and including)?)[ :]*$",
    re.I,
)
_UNDER = re.compile(
    r"(?:<|(?<!not )(?<!no )\b(?:less|shorter|fewer|lower) than|(?<!not )\b(?:under|below)|short of"
    r"|not reach|\bwithin"
    r"|between \S+(?: \w+)? and|(?:\d|years?|months?) ?(?:to|[–-])|threshold|trigger|limit)"
    r"(?: \(\w+\))?(?:,? [\w ]{0,20}:| is| of|(?: is)? (?:an?|the)(?: \w+)? life of)?[ :]*$",
    re.I,
)
_OR_LESS = re.compile(r" (?:or|and) (?:less|fewer|shorter|under|below)\b(?! than)", re.I)
_LEFT = re.compile(r"(?: or less)? (?:of (?:\w+ ){0,2}life|(?:\w+ )?life\b|left|remain|to (?:go|run))", re.I)
_DEADLINE = re.compile(r"(?:\bevery|(?:repair|plan|replac)\w*.* within) $")
_WHATEVER = pattern(r"however long|whatever|regardless|irrespective")
_WHOLE_LIFE = pattern(
    r"(?:full|whole|entire|all)(?: \w+){0,3} life"
    r"|(?:equals?|equal to|lesser of|shorter of|be) the (?:\w+ )?life"
)
_CAP = pattern(
    r"maximum|max\b|exceed|cap(?:ped|s)?\b|ceiling|longest|at least|every|each|once|annual|limit"
    r"|(?:later|more|longer) than|at most"
)
_THICKNESS = pattern(r"thickness|ultrasonic|UTM?\b|internal|on-?stream|gaug|wall\b|thorough|major")
_VISUAL = pattern(r"visual|external|walk-?down")
_INJECTION = pattern(r"injection|dosing|mix(?:ing)? point|quill")
_OTHER_PERIOD = pattern(
    r"defer|postpon|exten[ds]|grace|retain|retention|kept|archiv|calibrat|certific|qualif|train|temporary",
    r"competen|eyesight|personnel|technicians?\b|operators?\b|audit",
    r"reviews?\b|reviewed|idle|out of use|mothball|dead[ -]?legs?|buried|underground|under insulation|CUI\b",
    r"soil|small[ -]bore|first (?:\w+ )?(?:inspection|survey)|new(?:ly)?\b|risk[ -]based|RBI\b"
    r"|pressure test|hydro(?:static|test)",
)
_SHORTEST_CAP_Y = 0.5  # Shorter periods are deadlines for follow-up work.


def read_periods(statement: Statement) -> Iterator[Candidate]:
    periods = figures(statement, "years")
    inclusive: bool | None = None
    thresholds, others = [], []
    for period in periods:
        varies = period.named_scope and not (_CAP.search(period.own) or INTERVAL.search(period.own))
        is_a_life = _is_a_life(statement, period)
        stated = _upper_bound(statement, period) if is_a_life else None
        # "Under 2 years for piping or 3 years for vessels": the second figure is of the same kind.
        inclusive = inclusive if stated is None and varies else stated
        if inclusive is not None:
            thresholds.append((period, inclusive))
        elif not is_a_life:
            others.append(period)

    for period, inclusive in thresholds:
        if name := _threshold_name(statement, period):
            yield Candidate(name, statement, period.scope, period.value, period.named_scope, inclusive)
    if _is_short_life_rule(statement):
        yield from (Candidate("short_life_cap_y", statement, p.scope, p.value) for p in others)
    elif not thresholds:
        yield from (cap for period in others for cap in _caps(statement, period))


def _is_a_life(statement: Statement, period: Figure) -> bool:
    """Whether the remaining life is compared with this period, which is then no interval."""
    if _LEFT.match(period.after):
        return True
    before = period.before
    if not LIFE.search(before):
        before = f"{statement.lead or statement.headings[0]} {before}"
    lives = list(LIFE.finditer(before))
    if not lives:
        return False
    opening, since = before[: lives[-1].start()][-40:], before[lives[-1].end() :]
    part_of_life = any(q.kind == "fraction" for q in quantities(f"{opening}life{since[:24]}"))
    something_else = INTERVAL.search(since) or _DEADLINE.search(since) or _WHATEVER.search(opening)
    return not (part_of_life or _WHOLE_LIFE.search(f"{opening}life") or something_else)


def _upper_bound(statement: Statement, period: Figure) -> bool | None:
    """None unless the life is said to be under this period; then, whether the period itself counts."""
    before = f"{statement.lead} {period.before}"
    if _AT_MOST.search(before) or _OR_LESS.match(period.after):
        return True
    return False if _UNDER.search(before) else None


def _is_short_life_rule(statement: Statement) -> bool:
    """A rule that lets the interval take the whole life."""
    if any(quantity.kind == "fraction" for quantity in quantities(statement.text)):
        return False
    return bool(
        _WHOLE_LIFE.search(f"{statement.lead} {statement.text}") and INTERVAL.search(statement.context)
    )


def _threshold_name(statement: Statement, period: Figure) -> str:
    if classes_in(period.own):
        return ""  # A threshold for one class only cannot be expressed.
    unfinished = not dispositions_in(statement.text) and _WHOLE_LIFE.search(statement.clause_text)
    if _is_short_life_rule(statement) or (unfinished and INTERVAL.search(statement.clause_text)):
        return "short_life_below_y"
    outcome = outcome_of(statement, period.own)
    return f"{outcome}_below_y" if outcome in ("repair", "monitor") else ""


def _caps(statement: Statement, period: Figure) -> Iterator[Candidate]:
    context = statement.context
    framed = " ".join([context, *statement.headings])
    if period.value < _SHORTEST_CAP_Y or any(
        map(_OTHER_PERIOD.search, [statement.text, statement.headings[0]])
    ):
        return
    subject = INSPECTION.search(framed) or any(
        w.search(context) for w in (_THICKNESS, _VISUAL, _INJECTION, CLASSES)
    )
    if not (INTERVAL.search(framed) or (subject and _CAP.search(context)) or classes_in(period.own)):
        return
    if {"repair", "monitor"} & set(dispositions_in(f"{statement.headings[0]}. {statement.text}")) and not (
        _THICKNESS.search(context) and _CAP.search(context)
    ):
        return
    name = _purpose(statement, period)
    with_fraction = any(q.kind == "fraction" for q in quantities(context)) and LIFE.search(context)
    score = 2 * bool(with_fraction) + bool(_THICKNESS.search(context)) + bool(_CAP.search(context))
    classes = classes_in(period.own) or classes_in(statement.headings[0])
    scope = period.scope
    if name == "injection_cap_y":
        yield Candidate(name, statement, scope & {"piping"}, period.value, score)
        return
    if classes and "vessel" not in equipment_in(period.own):
        scope &= {"piping"}
    for label in classes or [ANY_CLASS]:
        yield Candidate(f"{name}.{label}", statement, scope, period.value, score + 2 * period.named_scope)


def _purpose(statement: Statement, period: Figure) -> str:
    """What the interval is for, by the nearest words that say."""
    purpose = "cap_y"
    for text in (period.own, period.before, statement.text, statement.lead, *statement.headings):
        visual, thickness = _VISUAL.search(text), _THICKNESS.search(text)
        if visual or thickness:
            purpose = "external_visual_y" if visual and not thickness else purpose
            break
    alone = not classes_in(period.own) and not period.named_scope and len(figures(statement, "years")) == 1
    near = f"{period.own} {statement.headings[0] if alone or period.scope == {'piping'} else ''}"
    if _INJECTION.search(near) and not re.search(
        r"(?:other than|except|excluding|not an?) (?:\w+ )?injection", near
    ):
        return "injection_cap_y" if purpose == "cap_y" else "unexpressed"
    return purpose
