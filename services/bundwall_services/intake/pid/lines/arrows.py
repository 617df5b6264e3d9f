"""Reads which way an arrow's head or an off-page connector points."""

import math
from itertools import pairwise

import cv2
import numpy as np

from bundwall_services.intake.pid.lettering.text import longer_side, middle
from bundwall_services.intake.pid.lines.bodies import window
from bundwall_services.intake.pid.lines.drawing import FINE, Drawing, facing
from bundwall_services.intake.pid.lines.strokes import Point, ahead, aside, cross, dot, heading, length
from bundwall_services.intake.pid.lines.web import Finder, Web
from bundwall_services.intake.pid.lines.web import runs as runs_of
from bundwall_services.intake.scan.pixels import Pixels, runs


def mark_arrows(web: Web, drawing: Drawing) -> None:
    """Adds each arrow to the piece under it."""
    finder = Finder(web)
    for box in drawing.arrows:
        centre, size = middle(box), longer_side(box)
        best: tuple[float, tuple[Point, Point], Point] | None = None
        for a, b in finder.near(centre, centre, 0.4 * size):
            way = heading(a, b)
            offset = aside(a, way, centre)
            if math.dist(a, b) < 0.4 * size or abs(offset) > 0.3 * size:
                continue
            taper = _taper(_spread(drawing.darkness, ahead(centre, (way[1], -way[0]), offset), way, size))
            if abs(taper) > 0.2 and math.dist(a, b) > (best[0] if best else 0):
                best = math.dist(a, b), (a, b), way if taper > 0 else heading(b, a)
        if best:
            web.edges[best[1]].setdefault("arrows", []).append((centre, best[2]))


def mark_chevrons(web: Web, unit: float) -> None:
    """An open arrow leaves two barbs, one on each side of its line, that both lean back."""
    for run in runs_of(web):
        barbed = [(n, barb) for n, point in enumerate(run) for barb in web.nodes[point].get("barbs", [])]
        for n, _ in barbed:
            near = [barb for m, barb in barbed if math.dist(run[m], run[n]) < 0.3 * unit]
            if len(near) == 2 and 0 < n < len(run) - 1:
                a, b = max(pairwise(run[n - 1 : n + 2]), key=length)
                way = heading(a, b)
                (lean, side), (other_lean, other_side) = ((dot(way, barb), cross(way, barb)) for barb in near)
                if 0.5 < abs(lean) < 0.96 and abs(lean - other_lean) < 0.2 and side * other_side < 0:
                    arrow = run[n], way if lean < 0 else heading(b, a)
                    web.edges[a, b].setdefault("arrows", []).append(arrow)


def _spread(darkness: Pixels, centre: Point, way: Point, size: float) -> Pixels:
    """How far the ink reaches to both sides of a line, step by step along it, up to any line across it."""
    half, side = round(0.75 * size * FINE), round(0.62 * size * FINE)
    ink = facing(darkness, centre, way, half, side) > 110
    # Only the ink that hangs together with the line counts, and not the lettering beside it.
    labels = cv2.connectedComponents(ink.view(np.uint8))[1]
    ink &= np.isin(labels, labels[side])
    steps = np.arange(side + 1)[:, None]
    left, right = (ink[side:] * steps).max(axis=0), (ink[side::-1] * steps).max(axis=0)
    across = (ink[side:].mean(axis=0) > 0.9) | (ink[side::-1].mean(axis=0) > 0.9)
    clear = runs(~np.convolve(across, np.ones(2 * FINE + 1, bool), "same"))
    start, end = max(clear, key=lambda span: span[1] - span[0], default=(0, 0))
    return np.asarray(np.minimum(left, right)[start:end] / FINE)


def _taper(spread: Pixels) -> float:
    """From 1, if the ink widens at once and narrows slowly, as a head that points onward does, to -1."""
    if len(spread) < 4 * FINE:
        return 0
    spread = np.convolve(spread, np.ones(FINE) / FINE, "valid")
    peak = int(spread.argmax())
    shaft = max(np.percentile(side, 15) for side in (spread[: peak + 1], spread[peak:]))
    rise = spread[peak] - shaft
    if rise < 0.6:
        return 0
    start, end = next(span for span in runs(spread > shaft + 0.2 * rise) if span[0] <= peak < span[1])
    widest = np.flatnonzero(spread[start:end] > spread[peak] - 0.2 * rise).mean()
    return float(1 - 2 * (widest + 0.5) / (end - start)) if end - start > 2.5 * FINE else 0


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
