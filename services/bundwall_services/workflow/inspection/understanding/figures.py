"""Thickness figures and their units, in a cell or in a sentence."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from bundwall_services.workflow.inspection.report import MM_PER_UNIT, Unit

from .dates import dates_in, without_dates
from .text import pattern

_UNIT = r"""mm|millimet(?:er|re)s?|mils?|thou(?:sandths)?|inch(?:es)?|ins?\b\.?|"|''"""
_NUMBER = r"\d{1,4}(?:[.,]\d+)?|[.,]\d+"
_FIGURE = re.compile(rf"(?P<number>{_NUMBER})\s?(?P<unit>{_UNIT})?", re.IGNORECASE)
_CELL = re.compile(
    rf"(?:{_NUMBER})\s?(?:{_UNIT})?(?:(?:\s?[/;|,]\s?|\s| - )(?:{_NUMBER})\s?(?:{_UNIT})?){{0,24}}",
    re.IGNORECASE,
)
_IN_PROSE = re.compile(
    rf"(?<![\d.,/])(?<![A-Za-z\d]-)(?-i:(?<![A-Z]))(?P<number>{_NUMBER})(?![\d/]|[.,]\d)"
    rf"(?:\s?(?P<unit>{_UNIT})(?![a-z]))?+"
    r"(?!-[A-Z]|\s?(?:/\s?(?:y|a\b|s\b)|per\b|%|°|(?:bar|psi|[km]pa|[mk]hz|year|yr|mpy|deg|kg|db)[a-z]*"
    r"|[my]\b))",
    re.IGNORECASE,
)
_FRACTION = re.compile(r"""(?:(\d)[ -])?(\d\d?)/(2|4|8|16|32|64)\s?("|in\.?|inch)?""")
MARKER = re.compile(
    r"(?<!\S)[*†‡]+|[*†‡§^#]+(?!\s?\d)|[(\[](?:note\s?)?(?:\d|[a-z])[)\]]|\b(?:see\s)?note\s?(?:\d|[a-z])\b",
    re.I,
)
_UNIT_NAMES: dict[Unit, re.Pattern[str]] = {
    "mil": pattern(r"(?<![a-z])(?:mils?|thous?|thousandths?)(?![a-z]|\s?/\s?y| per)|0?\.001\s?in|1/1000"),
    "mm": pattern(r"(?<![a-z/.-])mm(?![a-z]|\s?[/.-]\s?[dya]| per)|millimet|(?:thk|ness)mm|\bmetric\b"),
    "in": pattern(r"""inch|(?<![a-z-])ins?\.?\s?(?:$|[)\]])|[(\[]"[)\]]|\bimperial\b"""),
}


@dataclass(frozen=True, slots=True)
class Figure:
    number: float
    printed: str
    unit: Unit | None = None
    start: int = 0
    end: int = 0

    @property
    def decimals(self) -> int:
        found = re.search(r"[.,](\d+)", self.printed)
        return len(found[1]) if found else 0

    def mm(self, otherwise: Unit) -> float:
        unit = self.unit or otherwise
        thousands = unit == "mil" and re.match(r"\d,\d{3}\b", self.printed)
        return round(self.number * (1000 if thousands else 1) * MM_PER_UNIT[unit], 6)


@dataclass(frozen=True, slots=True)
class Entry:
    """What one cell holds: its figures, and any words beside them."""

    figures: tuple[Figure, ...] = ()
    note: str = ""


def _figure(match: re.Match[str]) -> Figure:
    name = (match["unit"] or "").lower()
    unit: Unit | None = None
    if name:
        unit = "mm" if name.startswith(("mm", "milli")) else "mil" if name.startswith(("mil", "th")) else "in"
    return Figure(float(match["number"].replace(",", ".")), match[0].strip(), unit, *match.span())


@lru_cache(maxsize=16384)
def entry(text: str) -> Entry:
    """Figures only where the cell is figures, with at most a footnote mark, a date or words in brackets."""
    bare = text.lstrip("'")
    if any(printed.precision == "day" or "(" in text for printed in dates_in(bare)):
        bare = re.sub(r"\(\s*\)|\bon\b|@", "", without_dates(bare))
    bare = MARKER.sub("", bare).strip()
    bare = re.sub(r"^(\d+) ?([.,·]) ?(\d+)$", r"\1\2\3", bare).replace("·", ".")
    if re.fullmatch(r"\d[.,]\d{1,16}[Ee][+-]0{0,2}[0-3]", bare):  # A spreadsheet's scientific format.
        bare = f"{Decimal(bare.replace(',', '.')):f}"
    fraction = _FRACTION.fullmatch(bare)
    if fraction and int(fraction[2]) % 2 and int(fraction[2]) < int(fraction[3]):
        return Entry((Figure(int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3]), bare, "in"),))
    found = _CELL.match(bare)
    note = bare[found.end() :].strip() if found else bare
    if not found or (note and not re.fullmatch(r"[(\[].*[)\]]", note, re.DOTALL)):
        return Entry(note=bare)
    figures = [_figure(match) for match in _FIGURE.finditer(found[0])]
    if len(figures) == 2 and 24 < max(f.number for f in figures) / (min(f.number for f in figures) or 1) < 27:
        figures = figures[:1]  # The same wall in both units.
    last_unit = figures[-1].unit
    return Entry(tuple(Figure(f.number, f.printed, f.unit or last_unit) for f in figures), note)


def figures_in(sentence: str) -> list[Figure]:
    """Numbers that could be lengths: not part of a date or a tag, and with no other kind of unit."""
    text = re.sub(
        r"\bin(?= (?:the|a|an|this|all|place|service|accordance|total)\b|  )", "  ", without_dates(sentence)
    )
    return [_figure(match) for match in _IN_PROSE.finditer(text)]


def unit_named(text: str) -> Unit | None:
    """The unit that a heading or a note names for other figures than its own."""
    text = re.sub(rf"(?<![\d./])(?!0?\.001)(?:{_NUMBER})[ -]?(?:{_UNIT})", " ", without_dates(text))
    return next((unit for unit, wording in _UNIT_NAMES.items() if wording.search(text.strip())), None)


def nominal_size(text: str) -> float | None:
    """A pipe size in inches, from `8"`, `NPS 8`, `1 1/2 in` or `DN200`."""
    if metric := re.search(r"\bDN\s?(\d+)|\b(\d{2,3})\s?(?:mm\s?)?NB\b", text, re.IGNORECASE):
        bore = int(metric[1] or metric[2])
        return {15: 0.5, 20: 0.75, 32: 1.25, 40: 1.5, 65: 2.5, 80: 3.0}.get(bore, bore / 25)
    size = r"(?:\d\d?[ -])?\d/\d|\d\d?(?:\.(?:5|25|75))?"
    found = re.search(
        rf"""NPS\s?({size})|(?<![\d.])({size})[ -]?(?:"|''|in\b|inch|NPS|NB)""", text, re.IGNORECASE
    )
    if not found:
        return None
    parts = (part.partition("/") for part in re.split("[ -]", found[1] or found[2]))
    return sum(float(top) / (float(bottom or 1) or 1) for top, _, bottom in parts)
