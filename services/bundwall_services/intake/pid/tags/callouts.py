"""Follows the thin arrow from a line number to the pipe that it names."""

import numpy as np

from bundwall_services.intake.pid.lettering.text import Text, middle
from bundwall_services.intake.scan.pixels import Pixels

INK = 190
TURNS = np.radians(np.arange(0, 360, 1.0))
WAYS = np.column_stack([np.cos(TURNS), np.sin(TURNS)])
# In letter heights.
LONGEST_LEG, SHORTEST_LEG, ARRIVED = 25, 1.2, 0.6
MOST_LEGS = 3


def pointed_at(number: Text, legs: Pixels, grey: Pixels, size: float) -> int | None:
    """The leg of pipe, given as x0, y0, x1, y1, at which a line from either end of the lettering stops."""
    x, y = middle(number.box)
    x0, y0, x1, y1 = number.box
    ends = (
        [((x, y0), (0, -1)), ((x, y1), (0, 1))]
        if number.vertical
        else [((x0, y), (-1, 0)), ((x1, y), (1, 0))]
    )
    for end, way in ends:
        heading = np.array(way, float)
        aside = np.array([0, -0.1, 0.1, -0.2, 0.2, -0.3, 0.3, -0.4, 0.4])[:, None] * size * heading[::-1]
        starts = np.array(end) + 1.3 * size * heading + aside
        shades = _shades(grey, starts)
        if (
            shades.min() < INK
            and (leg := _follow(starts[shades.argmin()], heading, legs, grey, size)) is not None
        ):
            return leg
    return None


def _follow(place: Pixels, heading: Pixels, legs: Pixels, grey: Pixels, size: float) -> int | None:
    steps = np.arange(1, LONGEST_LEG * size)
    for bends in range(MOST_LEGS):
        ways = WAYS[WAYS @ heading > -0.6]
        rays = place + ways[:, None] * steps[:, None]
        white = _shades(grey, rays) > INK
        lengths = np.argmax(
            np.pad(white[:, 1:] & white[:, :-1], ((0, 0), (0, 1)), constant_values=True), axis=1
        )
        best = int(lengths.argmax())
        ray = rays[best, : max(lengths[best], 1)]
        if bends and len(ray) < SHORTEST_LEG * size:
            return None
        place, heading = ray[-1], ways[best]
        distances = _distances(place, legs)
        if distances.min() < ARRIVED * size:
            return int(distances.argmin())
    return None


def _shades(grey: Pixels, points: Pixels) -> Pixels:
    """The darkest of the four pixels around each point."""
    xs = points[..., 0].astype(int).clip(0, grey.shape[1] - 2)
    ys = points[..., 1].astype(int).clip(0, grey.shape[0] - 2)
    return np.asarray(np.min([grey[ys + down, xs + across] for down in (0, 1) for across in (0, 1)], axis=0))


def _distances(point: Pixels, legs: Pixels) -> Pixels:
    starts, spans = legs[:, :2], legs[:, 2:] - legs[:, :2]
    shares = ((point - starts) * spans).sum(axis=1) / np.maximum((spans**2).sum(axis=1), 1e-6)
    return np.asarray(np.linalg.norm(starts + shares.clip(0, 1)[:, None] * spans - point, axis=1))
