"""Reads which way an arrow's head or an off-page connector points."""

import math

import cv2
import numpy as np

from bundwall_services.intake.pid.lines.bodies import window
from bundwall_services.intake.pid.lines.drawing import Drawing
from bundwall_services.intake.pid.lines.strokes import Point, ahead, aside, heading
from bundwall_services.intake.pid.lines.web import Finder, Web
from bundwall_services.intake.pid.marks import Box
from bundwall_services.intake.scan.pixels import Pixels

FINE = 2  # Samples to a pixel.


def centre(box: Box) -> Point:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def mark_arrows(web: Web, drawing: Drawing) -> None:
    """Gives the piece under each arrow its "flow", and the "arrow" itself as a point."""
    finder = Finder(web)
    for box in drawing.arrows:
        middle, size = centre(box), max(box[2] - box[0], box[3] - box[1])
        best: tuple[float, tuple[Point, Point], Point] | None = None
        for a, b in finder.near(middle, middle, 0.4 * size):
            way = heading(a, b)
            offset = aside(a, way, middle)
            if math.dist(a, b) < 0.4 * size or abs(offset) > 0.3 * size:
                continue
            taper = _taper(_spread(drawing.darkness, ahead(middle, (way[1], -way[0]), offset), way, size))
            if abs(taper) > (best[0] if best else 0.02 * size):
                best = abs(taper), (a, b), way if taper > 0 else heading(b, a)
        if best:
            web.edges[best[1]].update(flow=best[2], arrow=middle)


def _spread(darkness: Pixels, middle: Point, way: Point, size: float) -> Pixels:
    """How far the ink reaches to both sides of a line, step by step along it, skipping lines across it."""
    half, side = round(0.8 * size * FINE), round(0.62 * size * FINE)
    x, y = way[0] / FINE, way[1] / FINE
    turn = np.array([[x, -y, middle[0] - x * half + y * side], [y, x, middle[1] - y * half - x * side]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    ink = cv2.warpAffine(darkness, turn, (2 * half + 1, 2 * side + 1), flags=flags) > 110
    steps = np.arange(side + 1)[:, None]
    left, right = (ink[side:] * steps).max(axis=0), (ink[side::-1] * steps).max(axis=0)
    across = (ink[side:].sum(axis=0) > 0.9 * side) | (ink[side::-1].sum(axis=0) > 0.9 * side)
    clear = ~np.convolve(across, np.ones(3, bool), "same") & (np.minimum(left, right) < side)
    return np.asarray(np.minimum(left, right)[clear] / FINE)


def _taper(spread: Pixels) -> float:
    """Positive if the ink widens at once and then narrows slowly, as a head that points onward does."""
    if len(spread) < 4 * FINE:
        return 0
    change = spread[2 * FINE :] - spread[: -2 * FINE]
    return float(np.cbrt(np.mean(change**3)))


def connector_way(drawing: Drawing, symbol: int) -> Point | None:
    """The way to a connector's point, if just one of its ends is pointed."""
    body = window(drawing.symbols[symbol].box, 0.3 * drawing.unit).of(drawing.bodies) == symbol + 1
    level = body.any(axis=0).sum() >= body.any(axis=1).sum()
    breadth = np.trim_zeros(body.sum(axis=0 if level else 1))
    if not breadth.size:
        return None
    tip = max(int(breadth.max()) // 4, 1)
    first, last = (float(end.mean() / breadth.max()) for end in (breadth[:tip], breadth[-tip:]))
    if abs(first - last) < 0.25:
        return None
    onward = 1.0 if last < first else -1.0
    return (onward, 0) if level else (0, onward)
