"""Pairs each piece of text outside the readings with the label that stands beside or above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import mean

from bundwall_services.workflow.inspection.report import Value

from .text import Strip, Text, one_line, overlap, sentences
from .vocabulary import WALL_WORDS, meanings, share_known

_LABEL_MEANINGS = WALL_WORDS.union(
    {"design", "allowance", "size", "quantity", "derived", "unit", "identifier", "description", "remark"},
    {"date", "survey", "in_service", "built", "paperwork", "calibration", "instrument", "label"},
    {"equipment", "document", "drawing", "other_reference", "class", "not_class", "service"},
)
_STANDARD = re.compile(
    r"""\b(?:API|ASME|NPS|DN)\s?\d+|\b1st\b|\b570\b|(?<=[a-z,] )\d\d?(?:"| in\b)""", re.IGNORECASE
)
_NEXT_FIELD = re.compile(r"\s[|•·]\s|\||\n(?=[^\n]*:)|(?<=\d)\n")
_WORDS_THAT_NAME_A_VALUE = 9


@dataclass(frozen=True)
class Phrase:
    """A sentence or a form's field. `label` comes from a neighbouring cell, and may be empty."""

    text: str
    label: str
    origin: Text
    margin: bool = False

    def naming(self, start: int, after: int = 0) -> str:
        """The words that name the value at `start`, given that the one before it ends at `after`."""
        before = self.text[after:start].rstrip(": =")
        clause = re.split(r";|, (?=\D)|: \S*\d\S*", before)[-1]
        near = " ".join((clause if meanings(clause) else before).split()[-_WORDS_THAT_NAME_A_VALUE:])
        if after or ":" in self.text[:start] or len(before.split()) > 3:
            return near
        return f"{self.label} {near}".strip()

    def value(self, text: str) -> Value[str]:
        return Value[str](value=text, printed=text, source=self.origin.source())

    @property
    def whole(self) -> str:
        return f"{self.label} {self.text}".strip()


def label_likeness(text: str) -> float:
    if text.endswith((":", "=")):
        return 1.5
    if re.search(r"\d|: ", _STANDARD.sub("", text)) or len(text.split()) > 8:
        return 0.0
    return 0.2 + 0.8 * share_known(text, _LABEL_MEANINGS)


def phrases_of(strips: list[Strip]) -> list[Phrase]:
    strips = [strip for strip in strips if strip.filled]
    phrases: list[Phrase] = []
    above: dict[Text, str] = {}
    for strip, following in zip(strips, [*strips[1:], None], strict=False):
        labels = above or _beside(strip)
        above = _below(strip, following) if following and not above else {}
        for cell in strip.filled:
            label = "" if above else labels.get(cell, "")
            phrases += [Phrase(piece, label, cell, strip.margin) for piece in _pieces(cell.text)]
    return phrases


def _pieces(text: str) -> Iterator[str]:
    for field in _NEXT_FIELD.split(text):
        # A label on a line of its own, above its value.
        head, newline, rest = field.strip().partition("\n")
        if newline and ":" not in field and "\n" not in rest and label_likeness(head) > 0.5:
            field = f"{head}: {rest}"
        yield from sentences(one_line(field))


def _beside(strip: Strip) -> dict[Text, str]:
    labels: dict[Text, str] = {}
    cells = [cell for cell in strip.filled if cell.text not in (":", "=")]
    for left, right in pairwise(cells):
        is_value = left in labels and label_likeness(left.text) <= label_likeness(labels[left])
        if label_likeness(left.text) and not (is_value and label_likeness(left.text) < 0.6):
            labels[right] = one_line(left.text)
    return labels


def _below(upper: Strip, lower: Strip) -> dict[Text, str]:
    """The lower strip's labels, if the upper one is a row of labels and not label, value, label, value."""
    tops = [label_likeness(cell.text) for cell in upper.filled]
    bottoms = [label_likeness(cell.text) for cell in lower.filled]
    if not all(tops) or len(bottoms) > len(tops) or upper.filled[0].page is not lower.filled[0].page:
        return {}
    top, bottom = upper.filled[0].box, lower.filled[0].box
    if top and bottom and bottom.y0 - top.y1 > 3 * (top.y1 - top.y0):
        return {}  # A table or a sketch stands between them.
    if len(tops) == 1:
        alone = tops[0] > 0.7 and (tops[0] > 1 or len(lower.text.split()) <= 4) and bottoms[0] < tops[0]
        return {lower.filled[0]: one_line(upper.text)} if alone else {}
    if mean(tops[1::2]) <= mean(bottoms[::2]):
        return {}
    pairs: list[tuple[Text, Text]]
    if upper.grid == lower.grid and len(upper.cells) == len(lower.cells):
        pairs = list(zip(upper.cells, lower.cells, strict=True))
    elif lower.filled[0].box:
        pairs = [(max(upper.filled, key=lambda top: overlap(top, cell)), cell) for cell in lower.filled]
    else:
        pairs = list(zip(upper.filled, lower.filled, strict=False))
    return {cell: one_line(top.text) for top, cell in pairs}
