"""Finds valves that were missed, lest the pipes on their two sides be taken for one."""

import math
from collections.abc import Iterator, Sequence

import cv2
import networkx as nx
import numpy as np
import shapely

from bundwall_services.intake.pid.lettering.text import around, gap, longer_side, middle
from bundwall_services.intake.pid.lines.bodies import window
from bundwall_services.intake.pid.lines.rooms import Rooms
from bundwall_services.intake.pid.marks import Box, Symbol
from bundwall_services.intake.scan.pixels import Pixels

# In units.
SMALLEST_HALF, LARGEST_HALF = 0.1, 0.6
WAIST = 0.35  # A ball may lie between the halves.
STEM = 0.45


def find_bowties(rooms: Rooms, taken: Sequence[Box], unit: float) -> Iterator[Symbol]:
    """Two like triangular rooms, close together, outside the boxes that are taken."""
    claimed = np.zeros(rooms.labels.shape, bool)
    for box in taken:
        window(box, -1).of(claimed)[:] = True
    small = {
        rect: rooms.mask(label)
        for label, rect in rooms.rects.items()
        if all(SMALLEST_HALF * unit < side < LARGEST_HALF * unit for side in (rect.width, rect.height))
        and not rect.of(claimed).any()
    }
    halves = [rect for rect, mask in small.items() if _is_triangle(mask)]
    boxes = shapely.box(*np.reshape(halves, (-1, 4)).T)
    near = shapely.STRtree(boxes).query(boxes, "dwithin", WAIST * unit).T.tolist()
    areas = [small[rect].sum() for rect in halves]
    pairs = nx.Graph((halves[a], halves[b]) for a, b in near if a < b and 0.5 < areas[a] / areas[b] < 2)
    for group in nx.connected_components(pairs):
        if len(group) < 5 and longer_side(body := around(group)) < 1.3 * unit:
            actuators = [room for room in small if _is_on_stem(room, body, unit)]
            yield Symbol("valve", "", window(around([body, *actuators]), 1 + 0.04 * unit), 0.5)


def _is_triangle(room: Pixels) -> bool:
    hull = cv2.convexHull(np.argwhere(room).astype(np.float32)[:, None])
    return bool(cv2.contourArea(hull) > 0.72 * cv2.minEnclosingTriangle(hull)[0])


def _is_on_stem(room: Box, body: Box, unit: float) -> bool:
    pipe = 0 if body[2] - body[0] > body[3] - body[1] else 1
    centred = math.isclose(middle(room)[pipe], middle(body)[pipe], abs_tol=0.08 * unit)
    return centred and gap(room, body) < STEM * unit
