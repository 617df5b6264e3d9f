"""Small steps on images that the stages of reading a scan share."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Pixels = NDArray[Any]
MAX_WORKING_PIXELS = 9_000_000


class Rect(NamedTuple):
    x0: int
    y0: int
    x1: int
    y1: int

    @property
    def width(self) -> int:
        return self.x1 - self.x0

    @property
    def height(self) -> int:
        return self.y1 - self.y0

    def grown(self, across: float, down: float) -> "Rect":
        dx, dy = round(across), round(down)
        return Rect(max(self.x0 - dx, 0), max(self.y0 - dy, 0), self.x1 + dx, self.y1 + dy)

    def within(self, window: "Rect") -> "Rect":
        return Rect(self.x0 - window.x0, self.y0 - window.y0, self.x1 - window.x0, self.y1 - window.y0)

    def of(self, image: Pixels) -> Pixels:
        return image[self.y0 : self.y1, self.x0 : self.x1]


class Blob(NamedTuple):
    label: int
    rect: Rect
    area: int


def blobs(mask: Pixels) -> tuple[Pixels, list[Blob]]:
    """The connected parts of a mask, and an image of their labels."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(mask).view(np.uint8))
    rows = enumerate(stats[1:].tolist(), 1)
    return labels, [Blob(label, Rect(x, y, x + w, y + h), area) for label, (x, y, w, h, area) in rows]


def kernel(width: float, height: float) -> Pixels:
    """Odd sides, so that nothing shifts."""
    return np.ones((int(height) | 1, int(width) | 1), np.uint8)


def grow(mask: Pixels, width: float, height: float) -> Pixels:
    return cv2.dilate(np.ascontiguousarray(mask).view(np.uint8), kernel(width, height))


def opened(image: Pixels, width: float, height: float) -> Pixels:
    return cv2.morphologyEx(image.view(np.uint8), cv2.MORPH_OPEN, kernel(width, height))


def closed(image: Pixels, width: float, height: float) -> Pixels:
    return cv2.morphologyEx(image.view(np.uint8), cv2.MORPH_CLOSE, kernel(width, height))


def runs(flags: ArrayLike) -> list[tuple[int, int]]:
    """The start and end of each stretch of true values."""
    edges = np.flatnonzero(np.diff(np.asarray(flags, np.int8), prepend=0, append=0)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def levels(grey: Pixels, black: float, white: float) -> Pixels:
    table = np.clip((np.arange(256) - black) * 255 / max(white - black, 1), 0, 255).astype(np.uint8)
    return cv2.LUT(grey, table)


def framed(grey: Pixels, across: float, down: float) -> Pixels:
    dx, dy = round(across), round(down)
    return cv2.copyMakeBorder(grey, dy, dy, dx, dx, cv2.BORDER_CONSTANT, value=(255,))


def to_grey(image: Pixels) -> Pixels:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image


def turning(width: float, height: float, degrees: float) -> tuple[Pixels, int, int]:
    """The affine map that turns a page counter-clockwise and keeps all of it, and the page's new size."""
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    new_width, new_height = np.rint(np.abs(matrix[:, :2]) @ (width, height)).astype(int).tolist()
    matrix[:, 2] += (new_width - width) / 2, (new_height - height) / 2
    return matrix, new_width, new_height


def turned(image: Pixels, degrees: float, fill: float = 255) -> Pixels:
    if degrees % 90 == 0:
        return np.ascontiguousarray(np.rot90(image, int(degrees // 90)))
    matrix, width, height = turning(image.shape[1], image.shape[0], degrees)
    return cv2.warpAffine(image, matrix, (width, height), flags=cv2.INTER_CUBIC, borderValue=(fill,) * 3)


def reading_scale(width: float, height: float, dpi: float) -> float:
    """How far to shrink an image before reading it: finer than about 220 dpi costs time and gains nothing."""
    scale = max(2600 / max(width, height), 220 / dpi if dpi >= 150 else 0)
    return float(min(1, scale, (MAX_WORKING_PIXELS / width / height) ** 0.5))
