"""A page as it is worked on: in ink, level, upright, and no larger than its lettering needs."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from bundwall.v1.sheets_pb2 import Sheet
from bundwall_services.intake.pid.ink import DARK, ink_of, letter_height, skew_of
from bundwall_services.intake.pid.lettering.text import Text
from bundwall_services.intake.pid.lines.strokes import Stroke
from bundwall_services.intake.pid.marks import Box
from bundwall_services.intake.pid.page import MAX_WORKING_PIXELS, Page
from bundwall_services.intake.scan.pixels import Pixels, opened, turned, turning

# Capitals taller than the first are shrunk to the second, in pixels.
TOO_TALL, TALL_ENOUGH = 22, 18
SMALLEST_SIDE = 64
# The share of a line drawing that is ink.
LEAST_INK, MOST_INK = 0.0002, 0.25


@dataclass(frozen=True)
class View:
    grey: Pixels
    # The height of its usual capitals.
    size: float
    # From the page's pixels to its own, in homogeneous coordinates.
    matrix: Pixels

    def turned(self, degrees: float) -> "View":
        matrix = np.vstack([turning(self.grey.shape[1], self.grey.shape[0], degrees)[0], (0, 0, 1)])
        # That map is between the middles of pixels, and boxes run along their edges.
        matrix[:2, 2] += 0.5 - matrix[:2, :2].sum(axis=1) / 2
        return View(turned(self.grey, degrees), self.size, matrix @ self.matrix)

    def text(self, text: Text) -> Text:
        return replace(text, words=tuple(replace(w, box=_moved_box(w.box, self.matrix)) for w in text.words))

    def stroke(self, stroke: Stroke) -> Stroke:
        x0, y0, x1, y1 = _moved([*stroke.start, *stroke.end], self.matrix)
        return Stroke((x0, y0), (x1, y1), stroke.width * float(np.hypot(*self.matrix[0, :2])), stroke.dashed)

    def restore(self, sheet: Sheet) -> None:
        """Puts every position of the sheet back into the page's pixels."""
        back = np.linalg.inv(self.matrix)
        for box in (*(node.box for node in sheet.nodes), *(text.box for text in sheet.texts)):
            x0, y0, x1, y1 = box
            box[:] = np.clip(_moved_box((x0, y0, x1, y1), back), 0, (sheet.width, sheet.height) * 2).round(1)
        for edge in sheet.edges:
            edge.path[:] = [round(value, 1) for value in _moved(list(edge.path), back)]
        for text in sheet.texts:
            text.vertical ^= bool(abs(back[0, 1]) > abs(back[0, 0]))


def view_of(page: Page) -> View | None:
    """Gives None for what is no line drawing: a blank, plain text, a photograph or noise."""
    height, width = page.image.shape[:2]
    if min(height, width) < SMALLEST_SIDE:
        return None
    grey = ink_of(_shrunk(page.image, (MAX_WORKING_PIXELS / width / height) ** 0.5))
    if not LEAST_INK < np.count_nonzero(grey < DARK) / grey.size < MOST_INK:
        return None
    if (size := letter_height(grey)) > TOO_TALL and min(grey.shape) * TALL_ENOUGH / size > SMALLEST_SIDE:
        grey, size = _shrunk(grey, TALL_ENOUGH / size), TALL_ENOUGH
    view = View(grey, size, np.diag([grey.shape[1] / width, grey.shape[0] / height, 1]))
    view = view if page.vector else view.turned(skew_of(grey))
    ink, length = view.grey < 215, 4 * size
    return view if opened(ink, length, 1).any() or opened(ink, 1, length).any() else None


def _shrunk(image: Pixels, scale: float) -> Pixels:
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) if scale < 1 else image


def _moved_box(box: Box, matrix: Pixels) -> Box:
    x0, y0, x1, y1 = box
    corners = _moved([x0, y0, x1, y0, x1, y1, x0, y1], matrix)
    return min(corners[::2]), min(corners[1::2]), max(corners[::2]), max(corners[1::2])


def _moved(points: list[float], matrix: Pixels) -> list[float]:
    return list((np.reshape(points, (-1, 2)) @ matrix[:2, :2].T + matrix[:2, 2]).ravel().tolist())
