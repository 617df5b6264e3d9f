"""A straight piece of drawn line: what pixels are traced into, and what a vector file already holds."""

from dataclasses import dataclass

Point = tuple[float, float]


@dataclass(frozen=True)
class Stroke:
    """In the sheet's pixels. A curve is given as short chords."""

    start: Point
    end: Point
    width: float
    dashed: bool = False
