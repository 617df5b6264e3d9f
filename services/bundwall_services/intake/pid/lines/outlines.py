"""Finds equipment that was missed, in whole or in part, lest its walls be followed as pipes.

A room is paper with ink all round it. Pipes enclose rooms too, but those have a valve or an arrow in their
walls, or lines that run on past their corners.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from bundwall_services.intake.pid.lettering.text import around, gap, holds, longer_side, middle
from bundwall_services.intake.pid.lines.bodies import window
from bundwall_services.intake.pid.marks import Box, Symbol
from bundwall_services.intake.scan.pixels import Pixels

# In units.
SMALLEST_EQUIPMENT = 0.9
THICKEST_WALL = 0.3
RUNS_ON = 0.8
MARGIN = 0.03  # Of the sheet. The border's zones and the title block reach into it.


def complete(ink: Pixels, symbols: Sequence[Symbol], arrows: Sequence[Box], unit: float) -> list[Symbol]:
    """The symbols, with equipment grown to its whole outline; then one for each outline that is left."""
    whole = [symbol for symbol in symbols if _is_equipment(symbol, unit)]
    fittings = [middle(box) for box in (*arrows, *(s.box for s in symbols if s not in whole))]
    rooms = sorted(_rooms(ink, fittings, [s.box for s in whole], unit), key=_area)
    margins = _margins(ink)
    while reached := [room for room in rooms if any(gap(room, m) < THICKEST_WALL * unit for m in margins)]:
        rooms, margins = [room for room in rooms if room not in reached], reached
    found = [replace(s, box=_grown(s.box, rooms, ink, unit) or s.box) if s in whole else s for s in symbols]
    while rooms:
        box = _grown(rooms.pop(), rooms, ink, unit)
        if box and _is_equipment(symbol := Symbol(_kind(box, ink, unit), "", box, 0.5), unit):
            found.append(symbol)
    return found


def _is_equipment(symbol: Symbol, unit: float) -> bool:
    x0, y0, x1, y1 = symbol.box
    return symbol.kind in ("vessel", "pump", "other") and min(x1 - x0, y1 - y0) > SMALLEST_EQUIPMENT * unit


def _kind(box: Box, ink: Pixels, unit: float) -> str:
    """A vessel has a dished or conical end."""
    square = sum(window(corner * 2, 0.1 * unit).of(ink).any() for corner in product(box[::2], box[1::2]))
    return "vessel" if square < 3 and longer_side(box) > 2 * unit else "other"


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _margins(ink: Pixels) -> list[Box]:
    (height, width), depth = ink.shape, MARGIN * min(ink.shape)
    return [
        (0, 0, width, depth),
        (0, 0, depth, height),
        (0, height - depth, width, height),
        (width - depth, 0, width, height),
    ]


def _rooms(ink: Pixels, fittings: list[tuple[float, float]], known: list[Box], unit: float) -> Iterator[Box]:
    """The boxes, walls included, of the compact rooms that no symbol accounts for."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(1 - ink, connectivity=4)
    sides = stats[:, 2:4]
    sized = (sides.max(axis=1) > 0.55 * unit) & (sides.prod(axis=1) < ink.size / 5)
    for label in np.flatnonzero(sized[1:]) + 1:
        x, y, width, height = stats[label, :4].tolist()
        box = (x - 1, y - 1, x + width + 1, y + height + 1)
        if any(holds(other, box) and longer_side(box) < 1.2 * longer_side(other) for other in known):
            continue
        room = (labels[y : y + height, x : x + width] == label).view(np.uint8)
        wall = cv2.findContours(room, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(x, y))[0][0]
        hull = cv2.convexHull(wall)
        compact = cv2.contourArea(wall) > 0.58 * (width - 1) * (height - 1)
        if compact and all(cv2.pointPolygonTest(hull, point, True) < -1 - 0.06 * unit for point in fittings):
            yield box


def _grown(box: Box, rooms: list[Box], ink: Pixels, unit: float) -> Box | None:
    """Takes from the rooms the heads, channels and inner parts that belong with a box."""
    parts = [box]
    while more := [room for room in rooms if _belongs(room, around(parts), unit)]:
        parts += more
        rooms[:] = [room for room in rooms if room not in more]
    whole = around(parts)
    return None if sum(_corners_run_on(part, whole, ink, unit) for part in parts) > 1 else whole


def _belongs(room: Box, box: Box, unit: float) -> bool:
    def abreast(axis: int) -> bool:
        starts, ends = (room[axis], box[axis]), (room[axis + 2], box[axis + 2])
        return min(ends) - max(starts) > 0.55 * (max(ends) - min(starts))

    return holds(box, room) or (gap(room, box) < THICKEST_WALL * unit and (abreast(0) or abreast(1)))


def _corners_run_on(part: Box, whole: Box, ink: Pixels, unit: float) -> int:
    count, reach, slack = 0, RUNS_ON * unit, 1 + 0.05 * unit
    for (x, dx), (y, dy) in product(
        ((part[0], -reach), (part[2], reach)), ((part[1], -reach), (part[3], reach))
    ):
        level = (min(x, x + dx), y - slack, max(x, x + dx), y + slack)
        upright = (x - slack, min(y, y + dy), x + slack, max(y, y + dy))
        count += any(
            gap(whole, middle(strip) * 2) > 0.3 * unit and window(strip, 0).of(ink).any(axis).all()
            for axis, strip in enumerate((level, upright))
        )
    return count
