"""Lays a row of lettering level, and reads it into words with their boxes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from bundwall_services.intake.pid.lettering.spelling import spelt
from bundwall_services.intake.pid.lettering.text import Text, Word
from bundwall_services.intake.pid.marks import Box
from bundwall_services.intake.scan.models import Character, Models
from bundwall_services.intake.scan.pixels import Pixels, Rect, framed, grow, levels, runs

# Any ink, and the core of a stroke.
INK, STROKE = 200, 160
# In letter heights: the white around a strip, the longest that is read unsqueezed, and a sure space.
MARGIN_ALONG, MARGIN_ACROSS, LONGEST, SPACE = 0.35, 0.25, 27, 0.8
# Beside these, a gap is wide without being a space.
NARROW = set("1Iil.,:-–—/()'\"")
BROKEN = re.compile(r"\S[-–—] \S|\S [-–—]\S|\S[-–—]\w+ [-–—]$|\d \.\d|\d{3}\. \d")


@dataclass(frozen=True)
class Strip:
    # Only its own ink, as it stands on the sheet.
    pixels: Pixels
    rect: Rect
    # Degrees counter-clockwise from left-to-right in which it is taken to run.
    direction: int = 0

    def level(self) -> Pixels:
        return np.rot90(self.pixels, -self.direction // 90)

    def turned(self, degrees: int, shape: tuple[int, ...]) -> "Strip":
        """As it is found once a sheet of that shape has been turned counter-clockwise."""
        if not degrees:
            return self
        x0, y0, x1, y1 = self.rect
        rect = Rect(y0, shape[1] - x1, y1, shape[1] - x0)
        strip = Strip(np.rot90(self.pixels), rect, 90 if rect.height > rect.width else 0)
        return strip.turned(degrees - 90, shape[::-1])

    def box(self, start: float, end: float) -> Box:
        """Of a stretch along it."""
        x0, y0, x1, y1 = self.rect
        return {
            0: (x0 + start, y0, x0 + end, y1),
            90: (x0, y1 - end, x1, y1 - start),
            180: (x1 - end, y0, x1 - start, y1),
            270: (x0, y0 + start, x1, y0 + end),
        }[self.direction]


def strip_of(pixels: Pixels, ink: Pixels, window: Rect, direction: int = 0) -> Strip | None:
    if not ink.any():
        return None
    (top, bottom), (left, right) = (np.flatnonzero(ink.any(axis=axis))[[0, -1]].tolist() for axis in (1, 0))
    tight = Rect(left, top, right + 1, bottom + 1)
    own = tight.of(np.where(grow(ink, 3, 3), pixels, 255).astype(np.uint8))
    placed = Rect(window.x0 + tight.x0, window.y0 + tight.y0, window.x0 + tight.x1, window.y0 + tight.y1)
    return Strip(levels(own, min(float(own.min()), 150), 250), placed, direction)


def read_strips(models: Models, strips: Sequence[Strip]) -> list[Text | None]:
    pieces = [(i, *span) for i, strip in enumerate(strips) for span in _spans(strip.level())]
    images = []
    for index, start, end in pieces:
        level = strips[index].level()[:, start:end]
        images.append(
            framed(np.ascontiguousarray(level), MARGIN_ALONG * len(level), MARGIN_ACROSS * len(level))
        )
    words: list[list[Word]] = [[] for _ in strips]
    readings = models.recognise(images)
    for (index, start, end), characters in zip(pieces, readings, strict=True):
        words[index] += _words(strips[index], start, end, characters)
    return [
        Text(tuple(found), strip.direction % 180 == 90) if found else None
        for strip, found in zip(strips, words, strict=True)
    ]


def _gaps(level: Pixels) -> list[tuple[int, int]]:
    return runs(level.min(axis=0) >= STROKE)


def _spans(level: Pixels) -> list[tuple[int, int]]:
    """A long line is read in pieces, parted at the widest gap near its middle."""
    height, width = level.shape
    gaps = [
        gap for gap in _gaps(level) if 0.2 * width < gap[0] < 0.8 * width and gap[1] - gap[0] > 0.4 * height
    ]
    if width <= LONGEST * height or not gaps:
        return [(0, width)]
    end, start = max(gaps, key=lambda gap: gap[1] - gap[0])
    return _spans(level[:, :end]) + [(start + a, start + b) for a, b in _spans(level[:, start:])]


def _words(strip: Strip, start: int, end: int, characters: list[Character]) -> list[Word]:
    level = strip.level()[:, start:end]
    height, margin = len(level), round(MARGIN_ALONG * len(level))
    gaps = _gaps(level)
    groups: list[list[Character]] = []
    for space, run in groupby(characters, lambda character: character.text == " "):
        if not space:
            groups += _parted(list(run), [(a + margin, b + margin) for a, b in gaps], height)
    groups = _rejoined(groups)
    if not groups:
        return []
    edges = [0.0]
    for before, after in pairwise(groups):
        left, right = before[-1].x - margin, after[0].x - margin
        between = [(a, b) for a, b in gaps if left < (a + b) / 2 < right]
        edges += max(between, key=lambda gap: gap[1] - gap[0], default=((left + right) / 2,) * 2)
    edges.append(end - start)
    words, length = [], strip.level().shape[1]
    for group, left, right in zip(groups, edges[::2], edges[1::2], strict=True):
        text, certainty = spelt(group)
        first, last = ((start + character.x - margin) / length for character in (group[0], group[-1]))
        words.append(Word(text, strip.box(start + left, start + right), certainty, (first, last)))
    return words


def _parted(characters: list[Character], gaps: list[tuple[int, int]], height: int) -> list[list[Character]]:
    """The recogniser often leaves out a space."""
    likely = max(0.45 * height, 2 * np.median([end - start for start, end in gaps] or [0]) + 1)
    groups = [characters[:1]]
    for before, after in pairwise(characters):
        widest = max(
            (end - start for start, end in gaps if before.x < (start + end) / 2 < after.x), default=0
        )
        if widest > SPACE * height or (widest >= likely and not NARROW & {before.text, after.text}):
            groups.append([])
        groups[-1].append(after)
    return groups


def _rejoined(groups: list[list[Character]]) -> list[list[Character]]:
    """Drafting type sets its hyphens and points so wide that a space is seen on one side."""
    joined: list[list[Character]] = []
    for group in groups:
        before, after = ("".join(c.text for c in word) for word in (joined[-1] if joined else [], group))
        if BROKEN.search(f"{before} {after}"):
            joined[-1] += group
        else:
            joined.append(group)
    return joined
