"""Lettering as it was read, and the geometry of its boxes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bundwall_services.intake.pid.marks import Box


@dataclass(frozen=True)
class Word:
    text: str
    box: Box
    # That of its least certain character.
    certainty: float = 1
    # Where its first and last characters were seen, as shares of its strip's length.
    seen: tuple[float, float] = (0, 1)


@dataclass(frozen=True)
class Text:
    """Words on one line, in the order of reading."""

    words: tuple[Word, ...]
    vertical: bool = False

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def box(self) -> Box:
        return around(word.box for word in self.words)

    @property
    def certainty(self) -> float:
        return min(word.certainty for word in self.words)

    @property
    def height(self) -> float:
        """Of its letters."""
        x0, y0, x1, y1 = self.box
        return x1 - x0 if self.vertical else y1 - y0


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def middle(box: Sequence[float]) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def holds(box: Sequence[float], inner: Sequence[float]) -> bool:
    """Whether the middle of `inner` lies in the box."""
    x, y = middle(inner)
    return box[0] <= x <= box[2] and box[1] <= y <= box[3]


def gap(a: Sequence[float], b: Sequence[float]) -> float:
    return math.hypot(max(a[0] - b[2], b[0] - a[2], 0), max(a[1] - b[3], b[1] - a[3], 0))


def share_within(inner: Sequence[float], box: Sequence[float]) -> float:
    """How much of `inner` lies in the box."""
    across, down = (max(min(inner[i + 2], box[i + 2]) - max(inner[i], box[i]), 0) for i in (0, 1))
    return across * down / max(area(inner), 1)


def area(box: Sequence[float]) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def shorter_side(box: Sequence[float]) -> float:
    return min(box[2] - box[0], box[3] - box[1])


def longer_side(box: Sequence[float]) -> float:
    return max(box[2] - box[0], box[3] - box[1])


def top_to_bottom(texts: Iterable[Text]) -> list[Text]:
    """In the order of reading: what stands on one row, left to right."""
    rows: list[list[Text]] = []
    for text in sorted(texts, key=lambda text: middle(text.box)[1]):
        if rows and middle(text.box)[1] < rows[-1][0].box[3]:
            rows[-1].append(text)
        else:
            rows.append([text])
    return [text for row in rows for text in sorted(row, key=lambda text: text.box[0])]
