"""Turns a request for a conversion, plain arithmetic or a known formula into a sum, with no model."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from bundwall.errors import InvalidInput
from bundwall_services.workflow.request.planning.conversions import INTO, conversion, respelt, wanted_unit
from bundwall_services.workflow.request.state import PlanStep, Unclear
from bundwall_services.workflow.tools.calculator import calculate
from bundwall_services.workflow.tools.units import Amount, amounts, fits, may_be_decimal


class Input(NamedTuple):
    name: str
    like: str  # A unit of its dimension.
    cue: str


class Formula(NamedTuple):
    name: str
    asked: str
    expression: str  # {0} is its first input.
    unit: str  # "{}" is the first input's.
    inputs: tuple[Input, ...]
    unless: str  # Words which say that a figure is not what the formula takes.


_NOW = Input("the thickness now", "mm", r"now|current|actual|measured|today|latest|present|reading|\bto\b")
_REQUIRED = Input("the required thickness", "mm", r"requir|\bmin|t-?min|retire|limit|allow|needs?\b|\bto\b")
_BEFORE = Input(
    "the earlier thickness", "mm", r"previous|initial|original|\bwas\b|before|\bfrom\b|nominal|\bnew\b"
)
_RATE = Input("the corrosion rate", "mm/y", r"rate|corro|los[se]")
_BETWEEN = Input("the time between the readings", "y", r"ago|over|after")
_PRESSURE = Input("the pressure", "bar", r"pressure|design|\bat\b")
_STRESS = Input("the allowable stress", "bar", r"stress|allowable")
_DIAMETER = Input("the diameter", "mm", r"diam|\b[oi]\.?d\b|bore|across|wide|pipe|\bdia\b")
_WALL = Input("the wall thickness", "mm", r"wall|thick")
_LENGTH = Input("the height or length", "mm", r"high|height|tall|long|length")
_FLOW = Input("the flow", "m3/h", r"flow")
_LIFE = (
    r"(?:remaining|remnant|residual) life|life (?:left|remaining)|years? (?:left|remaining)|until .*corrod"
)
_NO_DIAMETER = r"radi(?:us|i)|circumference|girth"
FORMULAS = (
    Formula(
        "Remaining life",
        _LIFE,
        "max({0} - {1}, 0 mm) / {2}",
        "years",
        (_NOW, _REQUIRED, _RATE),
        r"allowance|nominal|original|initial|previous|lost\b|deep|depth",
    ),
    Formula(
        "Remaining life",
        _LIFE,
        "max({0} - {1}, 0 mm) / (max({2} - {0}, 0 mm) / {3})",
        "years",
        (_NOW, _REQUIRED, _BEFORE, _BETWEEN),
        r"allowance|lost\b|loss|deep|depth",
    ),
    Formula(
        "Corrosion rate",
        "corrosion rate",
        "({0} - {1}) / {2}",
        "{}/y",
        (_BEFORE, _NOW, _BETWEEN),
        r"allowance|requir|lost\b|loss|deep|depth",
    ),
    Formula(
        "Hoop stress, by Barlow",
        "hoop",
        "{0} * {1} / (2 * {2})",
        "MPa",
        (_PRESSURE, _DIAMETER, _WALL),
        _NO_DIAMETER + "|spher",
    ),
    Formula(
        "Wall for pressure alone, by Barlow, with no allowance or code factor",
        r"(?:required|minimum) (?:wall|thickness)|barlow",
        "{1} * {0} / (2 * {2})",
        "{}",
        (_DIAMETER, _PRESSURE, _STRESS),
        _NO_DIAMETER + "|spher|yield|tensile",
    ),
    Formula(
        "Volume of a cylinder",
        r"(?:volume|capacity) of .*(?:tank|cylind|pipe|drum)",
        "pi / 4 * {0}^2 * {1}",
        "m³",
        (_DIAMETER, _LENGTH),
        _NO_DIAMETER + "|spher|con(?:e|ical)|rectang|square|half|level",
    ),
    Formula(
        "Mean velocity",
        "velocity",
        "{0} / (pi / 4 * {1}^2)",
        "m/s",
        (_FLOW, _DIAMETER),
        _NO_DIAMETER + r"|sch(?:edule)?\b|nps|nominal|o\.?d\b|outside|square",
    ),
)
_OPENING = r"(?i)^(?:please |can you )*(?:what(?:'s| is)|calculate|compute|evaluate|work out|convert)?:?\s*"
_SPOKEN = {
    r"\btimes\b|\bmultiplied by\b|(?<=[\d)]) ?x ?(?=[\d(])|(?<=%) of\b|(?<=percent) of\b": " * ",
    r"\bdivided by\b": "/",
    r"\bplus\b": "+",
    r"\bminus\b": "-",
    r"(?:the )?square root of ([\d.]+)": r"sqrt(\1)",
}
_BREAK = re.compile(r"[,;]|\b(?:and|with|but)\b")
_UNSAID, _ACROSS_A_BREAK, _MARGIN = 40, 60, 3  # In characters between a figure and its cue.


def known_sum(text: str) -> PlanStep | None:
    """Raises Unclear for a known formula whose figures are missing, or cannot be told apart."""
    text = respelt(text)
    given, unit = amounts(text), wanted_unit(text)
    if (doubtful := may_be_decimal(text)) and re.search(r"\d,\d\d?\b|\b0,\d", text):
        raise Unclear(f"Is the comma of {doubtful[0]} a decimal one? Give all figures again, with points.")
    asked = [formula for formula in FORMULAS if re.search(formula.asked, text, re.I)]
    if step := conversion(text):
        return step
    for formula in asked:
        if (values := _assigned(formula, given, text)) and not _misfit(formula, values, text):
            return _filled(formula, values, unit)
    if asked and given:
        *names, last = (each.name for each in asked[0].inputs)
        raise Unclear(f"Please give {', '.join(names)} and {last}, each by name and with its unit.")
    return _arithmetic(text, unit) if given else None


def _arithmetic(text: str, unit: str) -> PlanStep | None:
    before, *after = INTO.split(text, maxsplit=1)
    expression = re.sub(_OPENING, "", before).strip(" ?=.!")
    for spoken, sign in _SPOKEN.items():
        expression = " ".join(re.sub(spoken, sign, expression, flags=re.I).split())
    if re.fullmatch(r"[^%]*[\w)] ?[-+] ?[\d.,]+ ?(?:%|percent)", expression):
        raise Unclear("A share of what? Give the sum again, as in 100 * 1.1.")
    try:
        calculate(expression, unit)
    except InvalidInput as error:
        if error.reason == "BAD_EXPRESSION":  # Any other fault is the sum's own, and is told at its step.
            return None
    if after and any(amount.unit for amount in amounts(after[-1])):
        raise Unclear("Please give one sum or conversion, with all its figures.")
    return PlanStep(tool="calculate", input=expression, unit=unit)


def _misfit(formula: Formula, values: Sequence[str], text: str) -> bool:
    """An answer that gives every figure again, by its name, puts right the words before it."""
    latest = text.rpartition(";")[2]
    said = latest if len(amounts(latest)) == len(values) else text
    return any(value[0] in "-−–" for value in values) or bool(re.search(rf"(?i)\b(?:{formula.unless})", said))


def _filled(formula: Formula, values: Sequence[str], unit: str) -> PlanStep:
    bracketed = (f"({value})" if "/" in value or "^2" in formula.expression else value for value in values)
    roles = ", ".join(f"{each.name} {value}" for each, value in zip(formula.inputs, values, strict=True))
    return PlanStep(
        tool="calculate",
        input=formula.expression.format(*bracketed),
        unit=unit or formula.unit.format(amounts(values[0])[0].unit),
        label=f"{formula.name[0].lower()}{formula.name[1:]}, from {roles}",
    )


def _assigned(formula: Formula, given: Sequence[Amount], text: str) -> list[str]:
    """Each input's figure: the arrangement in which figures stand nearest their cues, if one stands out."""
    if len(given) != len(formula.inputs):
        return []
    ranked = sorted(_arrangements(formula, given, text))
    if not ranked or (len(ranked) > 1 and ranked[1][0] - ranked[0][0] < _MARGIN):
        return []
    return ranked[0][1]


def _arrangements(formula: Formula, given: Sequence[Amount], text: str) -> Iterator[tuple[int, list[str]]]:
    lengths = {amount.unit for amount in given if amount.unit and fits(amount.unit, "mm")}
    # "8.1 mm now, 6.4 required": a bare thickness has the unit of the others.
    implied = lengths.pop() if len(lengths) == 1 else ""
    for order in permutations(given):
        pairs = list(zip(formula.inputs, order, strict=True))
        if all(
            fits(amount.unit, each.like) if amount.unit else implied and each.like == "mm"
            for each, amount in pairs
        ):
            values = [amount.text if amount.unit else f"{amount.text} {implied}" for amount in order]
            yield sum(_distance(each, amount, given, text) for each, amount in pairs), values


def _distance(wanted: Input, amount: Amount, given: Sequence[Amount], text: str) -> int:
    distances = [_UNSAID]
    for cue in re.finditer(rf"(?:{wanted.cue})\w*", text, re.I):
        start, end = (cue.end(), amount.start) if cue.start() < amount.start else (amount.end, cue.start())
        if cue[0].lower() in ("to", "from", "at", "was") and cue.start() > amount.start:
            continue  # These stand before their figure.
        parted = _BREAK.search(text[start:end]) or any(start <= other.start < end for other in given)
        distances.append(end - start + _ACROSS_A_BREAK * bool(parted))
    return min(distances)
