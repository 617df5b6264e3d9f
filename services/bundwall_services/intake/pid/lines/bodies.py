"""Where each symbol ends and the lines begin. A box is too coarse if the symbol is large or round."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from bundwall_services.intake.pid.marks import Box, Symbol
from bundwall_services.intake.scan.pixels import Pixels, Rect, blobs


def window(box: Box, margin: float) -> Rect:
    x0, y0 = math.floor(box[0] - margin + 0.5), math.floor(box[1] - margin + 0.5)
    return Rect(max(x0, 0), max(y0, 0), max(round(box[2] + margin), 0), max(round(box[3] + margin), 0))


def paint_bodies(ink: Pixels, symbols: Sequence[Symbol], unit: float) -> Pixels:
    """1 + the index of the symbol at each pixel. The small lie over the large, as a flange on a vessel."""
    bodies = np.zeros(ink.shape, np.uint16)
    boxes = [window(symbol.box, 0) for symbol in symbols]
    for index in sorted(range(len(symbols)), key=lambda n: -boxes[n].width * boxes[n].height):
        symbol, box = symbols[index], boxes[index]
        roomy = symbol.kind != "valve" and min(box.width, box.height) > 0.6 * unit
        hull = _hull(ink, box, unit) if roomy else None
        if hull is not None and symbol.kind not in ("instrument", "off_page"):
            hull = _stretched(hull, box, 0.06 * unit)
        if hull is None and symbol.kind == "instrument":
            radii = box.width // 2, box.height // 2
            hull = np.array(cv2.ellipse2Poly((0, 0), [r - 1 for r in radii], 0, 0, 360, 15)) + box[:2] + radii
        if hull is None:
            window(symbol.box, 0.02 * unit).of(bodies)[:] = index + 1
        else:
            cv2.fillConvexPoly(bodies, hull, (index + 1,))
            cv2.polylines(bodies, [hull], True, (index + 1,), round(0.11 * unit))
    return bodies


def _hull(ink: Pixels, box: Rect, unit: float) -> Pixels | None:
    """The hull of the paper that is walled in by the symbol's outline, if that about fills the box."""
    around = box.grown(0.2 * unit + 0.12 * box.width, 0.2 * unit + 0.12 * box.height)
    paper = around.of(ink) == 0
    if not paper.size:
        return None
    _, labels, stats, _ = cv2.connectedComponentsWithStats(paper.view(np.uint8), connectivity=4)
    inside = np.bincount(box.within(around).of(labels).ravel(), minlength=len(stats))
    walled = inside > 0.6 * stats[:, cv2.CC_STAT_AREA]
    walled[np.concatenate([[0], labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = False
    rooms = walled[labels]
    if rooms.sum() < 0.35 * box.width * box.height:
        return None
    # Rooms that a wall's thickness parts are one body. Those further off are nozzles and neighbours.
    labels, parts = blobs(cv2.dilate(rooms.view(np.uint8), np.ones((5, 5), np.uint8)))
    largest = max(parts, key=lambda part: part.area)
    if largest.rect.width < 0.75 * box.width or largest.rect.height < 0.75 * box.height:
        return None
    body = (rooms & (labels == largest.label)).view(np.uint8)
    outlines, _ = cv2.findContours(body, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=around[:2])
    return cv2.convexHull(np.concatenate(outlines))


def _stretched(hull: Pixels, box: Rect, inset: float) -> Pixels:
    """Double walls and skirts enclose next to nothing, so equipment's hull is made to reach its box."""
    low, high = hull.min(axis=0), hull.max(axis=0)
    room = np.array([box.width, box.height]) - 1 - 2 * inset
    stretched = (hull - low) / (high - low) * room + box[:2] + inset
    return cv2.convexHull(np.concatenate([hull, stretched.round().astype(hull.dtype)]))
