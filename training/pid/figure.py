"""Outlines in a symbol's own frame, where its pipe runs along the x axis."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Point = tuple[float, float]


def arc(
    x: float, y: float, radius: float, start: float = 0, end: float = 360, tall: float = 0
) -> list[Point]:
    angles = np.radians(np.linspace(start, end, max(5, int(abs(end - start) / 12))))
    return list(zip(x + radius * np.cos(angles), y + (tall or radius) * np.sin(angles), strict=True))


@dataclass
class Figure:
    # A key of the detector's CLASSES, or empty for ink that is no symbol.
    name: str = ""
    outlines: list[Points] = field(default_factory=list)
    solids: list[Points] = field(default_factory=list)
    # Drawn with it, but outside its box.
    supports: list[Points] = field(default_factory=list)
    # Where lettering may go: x, y and the width to fill.
    captions: list[tuple[float, float, float]] = field(default_factory=list)
    # Where a nozzle may go: x, y and its direction in degrees.
    ports: list[tuple[float, float, float]] = field(default_factory=list)

    def line(self, *points: Point) -> Self:
        self.outlines.append(np.array(points, float))
        return self

    def shape(self, *points: Point, solid: bool = False) -> Self:
        if solid:
            self.solids.append(np.array(points, float))
        return self.line(*points, points[0])

    def box(self, x0: float, y0: float, x1: float, y1: float, solid: bool = False) -> Self:
        return self.shape((x0, y0), (x1, y0), (x1, y1), (x0, y1), solid=solid)

    def circle(self, x: float, y: float, radius: float, solid: bool = False) -> Self:
        return self.shape(*arc(x, y, radius), solid=solid)

    def bar(self, x: float, half: float) -> Self:
        return self.line((x, -half), (x, half))

    def capsule(self, x0: float, x1: float, half: float, bulge: float, y: float = 0) -> Self:
        return self.shape(*arc(x0, y, bulge, 90, 270, half), *arc(x1, y, bulge, -90, 90, half))
