"""Finds equipment that was missed, in whole or in part, lest its walls be followed as pipes.

Pipes enclose rooms too, but those have a valve or an arrow in their walls, or walls that run
on past a corner.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import cv2

from bundwall_services.intake.pid.lettering.text import (
    area,
    around,
    gap,
    holds,
    longer_side,
    middle,
    shorter_side,
)
from bundwall_services.intake.pid.lines.bodies import window
from bundwall_services.intake.pid.lines.rooms import Rooms
from bundwall_services.intake.pid.lines.strokes import Point
from bundwall_services.intake.pid.marks import Box, Symbol
from bundwall_services.intake.scan.pixels import Pixels, Rect

# In units.
SMALLEST_EQUIPMENT = 0.9
THICKEST_WALL = 0.3
RUNS_ON = 0.8
COVER_GAP, COVER_OVERHANG = 0.2, 0.5
MARGIN = 0.03  # Of the sheet. The border's zones and the title block reach into it.


def complete_equipment(
    ink: Pixels, rooms: Rooms, symbols: Sequence[Symbol], arrows: Sequence[Box], unit: float
) -> list[Symbol]:
    """The symbols, with equipment grown to its whole outline; then one for each outline that is left."""
    known = [symbol.box for symbol in symbols if is_equipment(symbol, unit)]
    fittings = [middle(box) for box in (*arrows, *(s.box for s in symbols)) if box not in known]
    fills = dict(_unclaimed(rooms, fittings, known, unit))
    left = sorted((room for room in fills if 2 not in _runs_on(room, room, ink, unit)), key=area)
    margins = _margins(ink)
    while reached := [room for room in left if any(gap(room, m) < THICKEST_WALL * unit for m in margins)]:
        left, margins = [room for room in left if room not in reached], reached
    found = [
        replace(s, box=_with_covers(_grown(s.box, left, ink, unit) or s.box, ink, unit))
        if s.box in known
        else s
        for s in symbols
    ]
    while seeds := [room for room in left if fills[room] > 0.58]:
        box = _grown(seeds[-1], left, ink, unit)
        if box and is_equipment(symbol := Symbol(_kind(box, ink, unit), "", box, 0.5), unit):
            found.append(symbol)
    return found


def is_equipment(symbol: Symbol, unit: float) -> bool:
    return symbol.kind in ("vessel", "pump", "other") and shorter_side(symbol.box) > SMALLEST_EQUIPMENT * unit


def _kind(box: Box, ink: Pixels, unit: float) -> str:
    """A vessel has a dished or conical end."""
    square = sum(window(corner * 2, 0.1 * unit).of(ink).any() for corner in product(box[::2], box[1::2]))
    return "vessel" if square < 3 and longer_side(box) > 2 * unit else "other"


def _margins(ink: Pixels) -> list[Box]:
    (height, width), depth = ink.shape, MARGIN * min(ink.shape)
    return [
        (0, 0, width, depth),
        (0, 0, depth, height),
        (0, height - depth, width, height),
        (width - depth, 0, width, height),
    ]


def _unclaimed(
    rooms: Rooms, fittings: list[Point], known: list[Box], unit: float
) -> Iterator[tuple[Box, float]]:
    """The box of each room that no symbol accounts for, walls included, and the share of it that it fills."""
    for label, rect in rooms.rects.items():
        if longer_side(rect) < 0.55 * unit or area(rect) > rooms.labels.size / 5:
            continue
        if any(holds(box, rect) and longer_side(rect) < 1.2 * longer_side(box) for box in known):
            continue
        walls, _ = cv2.findContours(
            rooms.mask(label), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=rect[:2]
        )
        hull, fill = cv2.convexHull(walls[0]), cv2.contourArea(walls[0]) / area(rect)
        if fill > 0.35 and all(
            cv2.pointPolygonTest(hull, point, True) < -1 - 0.06 * unit for point in fittings
        ):
            yield rect.grown(1, 1), fill


def _grown(box: Box, rooms: list[Box], ink: Pixels, unit: float) -> Box | None:
    """Takes from the rooms the heads, channels and inner parts that belong with a box."""
    parts = [box]
    while more := [room for room in rooms if _belongs(room, around(parts), unit)]:
        parts += more
        rooms[:] = [room for room in rooms if room not in more]
    whole = around(parts)
    return None if sum(sum(_runs_on(part, whole, ink, unit)) for part in parts) > 1 else whole


def _with_covers(box: Box, ink: Pixels, unit: float) -> Box:
    """A bolted cover is drawn as a plate just clear of the shell. Unlike a pipe, it stops at both ends."""
    sides, rect = list(box), window(box, 0)
    depth, overhang = round(COVER_GAP * unit), round(COVER_OVERHANG * unit)
    for side, way in enumerate((-1, -1, 1, 1)):
        rows, start, end = (ink, rect.x0, rect.x1) if side % 2 else (ink.T, rect.y0, rect.y1)
        for row in range(rect[side] + 2 * way, rect[side] + depth * way, way):
            if 0 <= row < len(rows) and rows[row, start:end].mean() > 0.9:
                inked = Rect(start, row, end, row).grown(overhang, depth).of(rows).max(axis=0)
                if not (inked[:overhang].all() or inked[-overhang:].all()):
                    sides[side] = row + 2 * way  # Past its far edge.
    return sides[0], sides[1], sides[2], sides[3]


def _belongs(room: Box, box: Box, unit: float) -> bool:
    def abreast(axis: int) -> bool:
        starts, ends = (room[axis], box[axis]), (room[axis + 2], box[axis + 2])
        return min(ends) - max(starts) > 0.55 * (max(ends) - min(starts))

    return holds(box, room) or (gap(room, box) < THICKEST_WALL * unit and (abreast(0) or abreast(1)))


def _runs_on(part: Box, whole: Box, ink: Pixels, unit: float) -> Iterator[int]:
    """For each corner of a part, how many of its two walls run on out of the whole."""
    reach, slack = RUNS_ON * unit, 1 + 0.05 * unit
    for (x, dx), (y, dy) in product(*(((part[n], -reach), (part[n + 2], reach)) for n in (0, 1))):
        level = (min(x, x + dx), y - slack, max(x, x + dx), y + slack)
        upright = (x - slack, min(y, y + dy), x + slack, max(y, y + dy))
        yield sum(
            gap(whole, middle(strip) * 2) > 0.3 * unit and bool(window(strip, 0).of(ink).any(axis).all())
            for axis, strip in enumerate((level, upright))
        )
