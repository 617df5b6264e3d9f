"""What stands on an upright page. Any unit will do; y grows downwards."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bundwall.v1.intake_pb2 import Cell

FIGURE = re.compile(r"[<>~(]?[-+−]?\d*[.,]?\d+\)?\s?(mm|in|mils?|%)?[*†‡⁰¹²³⁴⁵⁶⁷⁸⁹ᵃᵇᶜ]*")


@dataclass(slots=True, eq=False)
class Area:
    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def x(self) -> float:
        return (self.x0 + self.x1) / 2

    @property
    def y(self) -> float:
        return (self.y0 + self.y1) / 2

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    def holds(self, other: "Area") -> bool:
        """Whether the other's centre is inside."""
        return self.x0 <= other.x <= self.x1 and self.y0 <= other.y <= self.y1


@dataclass(slots=True, eq=False)
class Word(Area):
    """Its height is that of its font, about one em, whatever letters it has."""

    text: str
    doubt: Cell.Doubt.ValueType = Cell.DOUBT_UNSPECIFIED
    # What another reading gave.
    other: str | None = None


@dataclass(slots=True, eq=False)
class Phrase(Area):
    """Words on one line with no wide gap or ruling line between them."""

    words: list[Word]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words if word.text)

    @property
    def is_figure(self) -> bool:
        return FIGURE.fullmatch(self.text) is not None


class Rule(NamedTuple):
    """A ruling line at `at` on one axis, running from `start` to `end` on the other."""

    at: float
    start: float
    end: float


@dataclass
class Rules:
    across: list[Rule] = field(default_factory=list)
    down: list[Rule] = field(default_factory=list)


@dataclass(eq=False)
class Slot:
    """A cell of a grid."""

    row: int
    column: int
    words: list[Word]
    rows: int = 1
    columns: int = 1


@dataclass(eq=False)
class Grid:
    """`xs` and `ys` are the edges of its columns and rows."""

    xs: list[float]
    ys: list[float]
    slots: list[Slot]

    def area(self, slot: Slot) -> Area:
        right, bottom = self.xs[slot.column + slot.columns], self.ys[slot.row + slot.rows]
        return Area(self.xs[slot.column], self.ys[slot.row], right, bottom)

    @property
    def words(self) -> list[Word]:
        return [word for slot in self.slots for word in slot.words]


def bounds(areas: Sequence[Area]) -> tuple[float, float, float, float]:
    if len(areas) == 1:
        return areas[0].x0, areas[0].y0, areas[0].x1, areas[0].y1
    return (
        min([area.x0 for area in areas]),
        min([area.y0 for area in areas]),
        max([area.x1 for area in areas]),
        max([area.y1 for area in areas]),
    )


def is_figure(words: Sequence[Word]) -> bool:
    return len(words) == 1 and FIGURE.fullmatch(words[0].text) is not None


def phrase_of(words: list[Word]) -> Phrase:
    return Phrase(*bounds(words), words)


def without(words: Iterable[Word], taken: Iterable[Word]) -> list[Word]:
    gone = set(taken)
    return [word for word in words if word not in gone]
