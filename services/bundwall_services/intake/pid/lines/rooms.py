"""A room is paper with ink all round it. The largest may be the inside of the sheet's border."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from bundwall_services.intake.pid.lettering.text import holds
from bundwall_services.intake.pid.marks import Box, Symbol
from bundwall_services.intake.scan.pixels import Pixels, Rect


@dataclass(frozen=True)
class Rooms:
    labels: Pixels
    rects: dict[int, Rect]

    def mask(self, label: int) -> Pixels:
        return np.asarray(self.rects[label].of(self.labels) == label).view(np.uint8)


def find_rooms(ink: Pixels) -> Rooms:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(1 - ink, connectivity=4)
    height, width = ink.shape
    rects = {
        label: Rect(x, y, x + w, y + h)
        for label, (x, y, w, h, _) in enumerate(stats.tolist())
        if label and x and y and x + w < width and y + h < height
    }
    return Rooms(labels, rects)


def inside_border(rooms: Rooms, symbols: Sequence[Symbol], unit: float) -> Box:
    """A ring main may be as large as a border, but has symbols on it and outside it."""
    height, width = rooms.labels.shape
    large = [rect for rect in rooms.rects.values() if rect.width > 0.7 * width and rect.height > 0.7 * height]
    for rect in sorted(large, key=lambda rect: rect.width):
        inside = rect.grown(-0.1 * unit, -0.1 * unit)
        if sum(not holds(inside, s.box) for s in symbols if s.kind != "other") <= len(symbols) // 30:
            return inside
    return 0, 0, width, height
