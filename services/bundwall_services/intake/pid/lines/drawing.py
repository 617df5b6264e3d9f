"""A sheet made ready for following its lines: its scale, its ink, and where symbols and lettering lie."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

import cv2
import numpy as np

from bundwall_services.intake.pid.lettering.text import longer_side, shorter_side
from bundwall_services.intake.pid.lines.bodies import paint_bodies, window
from bundwall_services.intake.pid.lines.bowties import find_bowties
from bundwall_services.intake.pid.lines.outlines import complete_equipment
from bundwall_services.intake.pid.lines.rooms import find_rooms, inside_border
from bundwall_services.intake.pid.lines.strokes import Point
from bundwall_services.intake.pid.marks import ARROW, Box, Symbol
from bundwall_services.intake.scan.paper import whiten
from bundwall_services.intake.scan.pixels import Pixels, levels

FINEST_UNIT = 52  # More pixels than this to a bubble cost time and show nothing new.
COARSEST_UNIT = 16
FINE = 3  # Samples to a pixel.


@dataclass(frozen=True)
class Drawing:
    """Positions are in working pixels, which are the sheet's times `scale`."""

    scale: float
    unit: float  # The size of an instrument bubble. Every tolerance is a share of it.
    darkness: Pixels  # 0 for paper, 255 for full ink.
    ink: Pixels
    border: Box  # Its inside.
    symbols: list[Symbol]
    recognised: int  # How many of them were given. The rest are bare outlines.
    arrows: list[Box]
    bodies: Pixels  # 1 + the index of the symbol at each pixel, or 0.
    lettering: Pixels

    def symbol_at(self, point: Point) -> int | None:
        body = int(at(self.bodies, point))
        return body - 1 if body else None

    def lettered(self, path: Sequence[Point]) -> float:
        """The share of a path that lies in text boxes."""
        return float(np.concatenate([under(self.lettering, a, b) for a, b in pairwise(path)]).mean())


def at(image: Pixels, point: Point) -> float:
    height, width = image.shape
    return float(image[min(max(round(point[1]), 0), height - 1), min(max(round(point[0]), 0), width - 1)])


def under(image: Pixels, start: Point, end: Point) -> Pixels:
    """An image's values at even steps of at most a pixel, both ends included."""
    steps = max(math.ceil(math.dist(start, end)), 1)
    share = np.arange(steps + 1) / steps
    columns = (start[0] + 0.5 + share * (end[0] - start[0])).astype(int)
    rows = (start[1] + 0.5 + share * (end[1] - start[1])).astype(int)
    return np.asarray(image.take(rows * image.shape[1] + columns, mode="clip"))


def facing(image: Pixels, centre: Point, way: Point, along: int, across: int) -> Pixels:
    """So many fine samples to each side of a point, turned so that the way runs to the right."""
    x, y = way[0] / FINE, way[1] / FINE
    turn = np.array([[x, -y, centre[0] - x * along + y * across], [y, x, centre[1] - y * along - x * across]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, turn, (2 * along + 1, 2 * across + 1), flags=flags)


def prepare(grey: Pixels, symbols: Sequence[Symbol], text_boxes: Sequence[Box]) -> Drawing:
    unit = max(_unit(grey, symbols, text_boxes), COARSEST_UNIT)
    scale = min(1, FINEST_UNIT / unit)
    unit *= scale
    if scale < 1:
        grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

    def scaled(box: Box) -> Box:
        return box[0] * scale, box[1] * scale, box[2] * scale, box[3] * scale

    darkness, ink = _ink(grey, unit)
    nodes = [replace(symbol, box=scaled(symbol.box)) for symbol in symbols if symbol.kind != ARROW]
    arrows = [scaled(symbol.box) for symbol in symbols if symbol.kind == ARROW]
    texts, rooms, recognised = [scaled(box) for box in text_boxes], find_rooms(ink), len(nodes)
    border = inside_border(rooms, nodes, unit)
    nodes = complete_equipment(ink, rooms, nodes, arrows, unit)
    # A valve is easily read as a letter or two.
    nodes += find_bowties(
        rooms, [*(n.box for n in nodes), *(t for t in texts if longer_side(t) > unit)], unit
    )
    lettering = np.zeros_like(ink)
    for box in texts:
        window(box, 1).of(lettering)[:] = 1
    # A flange is easily read as an H, and a valve as an X.
    for box in [node.box for node in nodes if node.kind in ("valve", "other")]:
        if longer_side(box) < unit:
            window(box, 0).of(lettering)[:] = 0
    bodies = paint_bodies(ink, nodes, unit)
    return Drawing(scale, unit, darkness, ink, border, nodes, recognised, arrows, bodies, lettering)


def _unit(grey: Pixels, symbols: Sequence[Symbol], text_boxes: Sequence[Box]) -> float:
    bubbles = [shorter_side(symbol.box) for symbol in symbols if symbol.kind == "instrument"]
    valves = [2.5 * shorter_side(symbol.box) for symbol in symbols if symbol.kind == "valve"]
    letters = [3 * shorter_side(box) for box in text_boxes]
    guesses = [median(sizes) for sizes in (valves, letters) if sizes]
    return float(median(bubbles if len(bubbles) > 2 else bubbles + guesses or [max(grey.shape) / 60]))


def _ink(grey: Pixels, unit: float) -> tuple[Pixels, Pixels]:
    """Ink is darker than the paper's grain and half as dark as the darkest nearby.

    So a faint hairline is kept, while a heavy line does not bleed into its neighbours.
    """
    shade = 255 - whiten(grey, 0.5 * unit)
    if _grain(shade) > 12:
        shade = cv2.GaussianBlur(shade, (3, 3), 0.7)
    paper, grain = float(np.median(shade[::5, ::5])), _grain(shade)
    full = max(float(np.percentile(shade[::3, ::3], 99.8)), paper + 3 * grain, 60)
    darkness = levels(shade, paper, full)
    floor = max(45, 1.6 * grain * 255 / (full - paper))
    nearby = cv2.dilate(darkness, np.ones((3, 3), np.uint8))
    return darkness, ((darkness > floor) & (darkness > nearby // 5 * 2)).view(np.uint8)


def _grain(shade: Pixels) -> float:
    """About three standard deviations of the bare paper."""
    middle, upper = np.percentile(shade[::5, ::5], (50, 75))
    return float(4.5 * (upper - middle))
