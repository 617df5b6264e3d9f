"""A straight piece of drawn line: what pixels are traced into, and what a vector file already holds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

Point = tuple[float, float]


@dataclass(frozen=True)
class Stroke:
    """In the sheet's pixels. A curve is given as short chords."""

    start: Point
    end: Point
    width: float
    dashed: bool = False


def heading(start: Point, end: Point) -> Point:
    span = math.dist(start, end) or 1
    return (end[0] - start[0]) / span, (end[1] - start[1]) / span


def ahead(start: Point, way: Point, distance: float) -> Point:
    return start[0] + way[0] * distance, start[1] + way[1] * distance


def dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1]


def cross(a: Point, b: Point) -> float:
    return a[0] * b[1] - a[1] * b[0]


def aside(start: Point, way: Point, point: Point) -> float:
    """How far a point is from the line through `start`. The sign tells the side."""
    return cross(way, (point[0] - start[0], point[1] - start[1]))


def oblique(way: Point) -> bool:
    """Further from level or upright than a skewed scan would make it."""
    return min(abs(way[0]), abs(way[1])) > 0.12


def length(path: Sequence[Point]) -> float:
    return sum(math.dist(a, b) for a, b in pairwise(path))


def along(path: Sequence[Point], distance: float) -> Point:
    """The point that far along a path, or its end."""
    for a, b in pairwise(path):
        if distance <= math.dist(a, b):
            return ahead(a, heading(a, b), distance)
        distance -= math.dist(a, b)
    return path[-1]


def course(path: Sequence[Point], blot: float) -> Point:
    """The way that a path sets out, past the hook that thinning leaves within a blot of this size."""
    for a, b in pairwise(path):
        if math.dist(path[0], a) > blot:
            break
        if math.dist(a, b) > blot:
            return heading(a, b)
    return heading(path[0], along(path, 2 * blot))


def corners(path: Sequence[Point], tolerance: float) -> list[Point]:
    """A path with its ends, and only those bends that exceed the tolerance."""
    if path[0] == path[-1] and len(path) > 3:
        half = len(path) // 2
        return corners(path[: half + 1], tolerance) + corners(path[half:], tolerance)[1:]
    kept = cv2.approxPolyDP(np.array(path, np.float32), tolerance, closed=False)
    return [path[0], *((x, y) for x, y in kept[1:-1, 0].tolist()), path[-1]]
