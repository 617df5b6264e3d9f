"""Where the lines of lettering are."""

import cv2
import numpy as np

from bundwall_services.intake.scan.models import Models
from bundwall_services.intake.scan.pixels import Pixels, Rect, blobs, closed, grow

# The height of capitals, in pixels, at which the detector parts close lines and still costs little.
DETECTED_HEIGHT = 12
MOST_DETECTED_PIXELS = 14_000_000
# In letter heights. No stroke of a letter is this long.
SHORTEST_LINE = 4


def without_lines(grey: Pixels, size: float) -> Pixels:
    """Takes out pipes, rules and underlines, but leaves the strokes of letters that cross them."""
    clean, ink = grey.copy(), (grey < 215).view(np.uint8)
    length, reach = SHORTEST_LINE * size, max(size / 2.5, 5)
    for along, across, fringe in (((length, 1), (1, reach), (1, 3)), ((1, length), (reach, 1), (3, 1))):
        shade = closed(grey, *along)
        line = grow(shade < 200, *fringe) & (shade < 250)
        crossing = closed(ink & (1 - line), *across)
        clean[line > crossing] = 255
    return clean


def find_lines(models: Models, clean: Pixels, size: float) -> list[Rect]:
    """A box along the middle of each line of lettering, and of some things that only look like one."""
    scale = min(DETECTED_HEIGHT / size, (MOST_DETECTED_PIXELS / clean.size) ** 0.5)
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    labels, parts = blobs(models.detect(cv2.resize(clean, None, fx=scale, fy=scale, interpolation=how)))
    rects = (_band(part.rect.of(labels) == part.label, part.rect) for part in parts)
    found = (Rect(*(round(side / scale) for side in rect)) for rect in rects)
    return [rect for rect in found if min(rect.width, rect.height) >= 0.3 * size]


def _band(mask: Pixels, rect: Rect) -> Rect:
    """Leaves out the bulge where a symbol stands close by."""
    vertical = rect.height > rect.width
    filled = mask.sum(axis=0 if vertical else 1)
    first, last = np.flatnonzero(filled >= 0.4 * filled.max())[[0, -1]].tolist()
    if vertical:
        return rect._replace(x0=rect.x0 + first, x1=rect.x0 + last + 1)
    return rect._replace(y0=rect.y0 + first, y1=rect.y0 + last + 1)
