"""Paints a DEXPI file's figures."""

import math
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from PIL import Image, ImageDraw

from bundwall_services.intake.pid.dexpi.figures import (
    MOST_LETTERS,
    TYPE_SIZE,
    Caption,
    Curve,
    Figure,
    typeface,
)
from bundwall_services.intake.scan.pixels import Pixels

LONGER_SIDE = 4200
THICKEST, DASH = 12, 14
# OpenCV takes positions in sixteenths of a pixel.
SHIFT = 4


class Canvas:
    """The part of the drawing between two corners, at a size that shows its lettering."""

    def __init__(self, low: Pixels, high: Pixels) -> None:
        self.scale = LONGER_SIDE / float((high - low).max())
        self._top_left = np.array([low[0], high[1]])
        self.width, self.height = (max(round(side * self.scale), 1) for side in (high - low).tolist())

    def pixels(self, points: Pixels) -> Pixels:
        return np.asarray((points - self._top_left) * (self.scale, -self.scale))

    def box(self, points: Pixels, least: float = 0) -> list[float]:
        low, high = (self.pixels(points).min(axis=0), self.pixels(points).max(axis=0))
        spare = np.maximum(least - (high - low), 0) / 2
        corners = np.clip([low - spare, high + spare], 0, (self.width, self.height))
        return list(corners.ravel().round(1).tolist())

    def paint(self, figures: Sequence[Figure]) -> Pixels:
        picture = np.full((self.height, self.width, 3), 255, np.uint8)
        for figure in figures:
            if isinstance(figure, Curve):
                self._draw(picture, figure)
        for figure in figures:
            if isinstance(figure, Caption):
                self._write(picture, figure)
        return picture

    def _draw(self, picture: Pixels, curve: Curve) -> None:
        points = self.pixels(curve.points)
        pieces = _dashes(points) if curve.dashed else [points]
        fixed = [np.rint(piece * 2**SHIFT).astype(np.int32) for piece in pieces]
        if curve.filled:
            cv2.fillPoly(picture, fixed, curve.colour, cv2.LINE_AA, SHIFT)
        else:
            thickness = min(max(round(curve.weight * self.scale) - 1, 2), THICKEST)
            cv2.polylines(picture, fixed, False, _visible(curve), thickness, cv2.LINE_AA, SHIFT)

    def _write(self, picture: Pixels, caption: Caption) -> None:
        text = caption.text[:MOST_LETTERS]
        letters = Image.new("L", (math.ceil(typeface().getlength(text)) + 1, round(1.15 * TYPE_SIZE)))
        ImageDraw.Draw(letters).text((0, 0.9 * TYPE_SIZE), text, 255, typeface(), anchor="ls")
        left, top, right, bottom = (round(side) for side in self.box(caption.points))
        if right <= left or bottom <= top:
            return
        corners = self.pixels(caption.points)[:3] - (left, top)
        width, height = (max(round(math.dist(*side)), 1) for side in pairwise(corners))
        fitted = cv2.resize(np.asarray(letters), (width, height), interpolation=cv2.INTER_AREA)
        flat = np.array([(0, height), (width, height), (width, 0)], np.float32)
        placing = cv2.getAffineTransform(flat, corners.astype(np.float32))
        cover = cv2.warpAffine(fitted, placing, (right - left, bottom - top))[..., None] / 255
        under = picture[top:bottom, left:right]
        under[:] = under * (1 - cover) + cover * _visible(caption)


def _visible(figure: Figure) -> tuple[int, int, int]:
    """White ink was meant for a CAD program's black screen."""
    return (0, 0, 0) if min(figure.colour) > 240 else figure.colour


def _dashes(points: Pixels) -> list[Pixels]:
    dashes = []
    for start, end in pairwise(points):
        marks = np.linspace(start, end, 2 * math.ceil(math.dist(start, end) / DASH / 2) + 2)
        dashes += list(marks.reshape(-1, 2, 2))
    return dashes
