"""Reads periods, lengths and fractions as procedures write them: "five (5) years", "48 months", "half"."""

import re
from dataclasses import dataclass
from typing import Literal

from bundwall_services.workflow.count_words import NUMBER_WORDS

Kind = Literal["years", "mm", "fraction"]
DAYS_PER_YEAR = 365.25

_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_SIGNS = {"½": 1 / 2, "⅓": 1 / 3, "⅔": 2 / 3, "¼": 1 / 4, "¾": 3 / 4, "⅕": 1 / 5}
_CASE_TWINS = str.maketrans("İıſ", "iis")  # re.I takes them for these, and `lower` does not.
_UNITS: list[tuple[str, Kind, float]] = [
    (r"years?|yearly|yrs?|y", "years", 1),
    (r"months?|monthly|mths?|mos?", "years", 1 / 12),
    (r"weeks?", "years", 7 / DAYS_PER_YEAR),
    (r"days?", "years", 1 / DAYS_PER_YEAR),
    (r"hours?|hrs?|h", "years", 1 / 24 / DAYS_PER_YEAR),
    (r"mm|millimet(?:re|er)s?", "mm", 1),
    (r"mils?|thou", "mm", 0.0254),
    (r"inch(?:es)?|in(?=[.),]|$| \(| (?:or|above|over|since|thicker|greater|more|is)\b)|″", "mm", 25.4),
    (r"%|per ?cent", "fraction", 0.01),
]

_WORD = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
_DIGITS = r"\d{1,2}/[1-9]\d?|\d{0,6}[.,]\d{1,6}|\d{1,6}"
_IN_WORDS = rf"(?:{_WORD})(?: hundred(?: and)?)?(?:[ -](?:{_WORD})){{0,2}}"
_UNIT = "|".join(pattern for pattern, _, _ in _UNITS)
_MEASURE = re.compile(
    rf"(?<![\w.,/])(?P<number>{_DIGITS}|{_IN_WORDS}|half an?|an?(?= year| month))"
    rf"(?P<half> ?½| and (?:a|one)[ -]half)?(?: \([\d.,]+\))?[ -]?(?:(?:calendar|working|business) )?"
    rf"(?P<unit>{_UNIT})(?!\w)(?! ?(?:/|per )(?:y|annum|a\b))",
    re.I,
)
_FRACTION = re.compile(
    rf"\b(?:(?P<count>{_WORD}|a)[ -])?(?P<part>{'|'.join(_PARTS)})s?\b(?! an? (?:year|month))(?!-party"
    r"| party)"
    rf"|(?P<sign>[{''.join(_SIGNS)}])|(?<![\w./])(?P<ratio>[1-9]/[1-9]0?)(?![\w/])"
    r"|(?<![\w.])(?P<factor>0[.,]\d+)(?= ?(?:[x×*]|times|of)(?!\w))"
    r"|(?:multiplied by|factor of) (?P<multiplier>0[.,]\d+)"
    rf"|(?:divided by|(?:life|RL) ?[/÷]) ?(?P<divisor>[2-9]|two|three|four)(?![\w]|\.\d)"
    r"|\bone in (?P<group>three|four|five|ten)\b",
    re.I,
)
# "Less than 3 years, and for a vessel less than 4."
_UNIT_LEFT_OUT = re.compile(
    rf"(?:(?<=than )|(?<=below )|(?<=under ))(?:\d\d?|{_WORD})(?=[,.;](?!\d)|$|\)| for )", re.I
)
_YEARLY = re.compile(r"\b(?:annually|once a year|every year|each year)\b", re.I)
_BARE = re.compile(
    rf"(?:^|(?<=[<>≤≥])|(?<=[a-z<>≤≥=] )|(?<=\d[–-]))(?<!lass )(?:{_DIGITS}|{_IN_WORDS})(?=$| [a-z]|\*)", re.I
)
_LIST_JOINT = r", and |, | and | or | to "
_LIST = re.compile(
    rf"(?<![\w.])(?<!lass )(?:(?:{_DIGITS}|{_WORD})(?:{_LIST_JOINT})){{1,6}}(?:{_DIGITS}"
    rf"|{_WORD}) (?P<unit>{_UNIT})\b",
    re.I,
)
_LABEL_UNIT = re.compile(rf"(?<!\w)(?:{_UNIT}|fraction|factor)(?!\w)", re.I)


@dataclass(frozen=True)
class Quantity:
    kind: Kind
    value: float
    start: int
    end: int


def quantities(text: str) -> list[Quantity]:
    """In the order in which they stand. A rate, such as 0.1 mm per year, is none of them."""
    text = text.translate(_CASE_TWINS)
    found = [
        _measure(_number(m["number"]) + (0.5 if m["half"] else 0), m["unit"], m)
        for m in _MEASURE.finditer(text)
    ]
    for bare in _UNIT_LEFT_OUT.finditer(text):
        if earlier := list(_MEASURE.finditer(text, 0, bare.start())):
            found.append(_measure(_number(bare[0]), earlier[-1]["unit"], bare))
    taken = {position for quantity in found for position in range(quantity.start, quantity.end)}
    found += [Quantity("years", 1, *m.span()) for m in _YEARLY.finditer(text) if m.end() - 1 not in taken]
    found += [
        Quantity("fraction", _fraction(m), *m.span())
        for m in _FRACTION.finditer(text)
        if taken.isdisjoint(range(*m.span()))
    ]
    return sorted(found, key=lambda quantity: quantity.start)


def with_unit(cell: str, labels: list[str]) -> str:
    """A table's cell, each bare figure followed by the unit that a label gives: "Interval (months)"."""
    unit = next((m[0] for label in labels if not quantities(label) and (m := _LABEL_UNIT.search(label))), "")
    if quantities(cell) or not unit:
        return cell
    return _BARE.sub(lambda m: f"{m[0]} {'times' if unit.lower() in ('fraction', 'factor') else unit}", cell)


def with_shared_units(text: str) -> str:
    """Spells out a unit that a list gives once: "5 or 10 years" becomes "5 years or 10 years"."""
    return _LIST.sub(lambda m: re.sub(_LIST_JOINT, lambda joint: f" {m['unit']}{joint[0]}", m[0]), text)


def _measure(number: float, unit: str, match: re.Match[str]) -> Quantity:
    kind, scale = next((kind, scale) for pattern, kind, scale in _UNITS if re.fullmatch(pattern, unit, re.I))
    return Quantity(kind, round(number * scale, 10), *match.span())


def _number(printed: str) -> float:
    text = printed.lower()
    if text.startswith("half"):
        return 0.5
    if text in ("a", "an"):
        return 1
    if "/" in text:
        above, below = text.split("/")
        return int(above) / int(below)
    if text[-1].isdigit():
        return float(text.replace(",", "."))
    total = 0
    for word in re.split("[ -]", text):
        total = total * 100 if word == "hundred" else total + NUMBER_WORDS.get(word, 0)
    return total


def _fraction(match: re.Match[str]) -> float:
    if match["part"]:
        return _number(match["count"] or "a") / _PARTS[match["part"].lower()]
    if match["sign"]:
        return _SIGNS[match["sign"]]
    if divisor := match["divisor"] or match["group"]:
        return 1 / _number(divisor)
    return _number(match["ratio"] or match["factor"] or match["multiplier"])
