"""The first reading: each strip is recognised whole, then cut into words where its ink has gaps."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bundwall_services.intake.layout.shapes import Word
from bundwall_services.intake.scan.models import Character, text_of
from bundwall_services.intake.scan.pixels import Pixels, Rect, blobs, framed, runs
from bundwall_services.intake.scan.sheet import Sheet

# A digit's height as a share of its font's, and how far the font reaches below the line.
DIGIT_HEIGHT, DESCENT = 0.64, 0.2
# Narrower lines cost the recogniser less. Below this it starts to drop letters.
QUICK_SQUEEZE = 0.75
# What the recogniser makes of a speck.
DIRT = ".,:·•'`"


@dataclass(slots=True, eq=False)
class ScannedWord(Word):
    # Tight round its ink.
    rect: Rect = Rect(0, 0, 0, 0)  # noqa: RUF009
    characters: tuple[Character, ...] = ()

    @property
    def certainty(self) -> float:
        return min((character.certainty for character in self.characters), default=0.0)


class View(NamedTuple):
    """One way to show the recogniser a rectangle: alone on white, with this margin and stretch."""

    grey: Pixels
    rect: Rect
    margin: float = 0.3
    stretch: float = 1.0


def read_views(sheet: Sheet, views: list[View]) -> list[list[Character]]:
    """Places are given on each view's image."""
    images, lefts = [], []
    for view in views:
        rect = view.rect.grown(2, 2)
        height = max(rect.height - 4, 0.8 * sheet.size)
        side = round(0.4 * height)
        images.append(
            framed(rect.of(view.grey), side, max(view.margin * height + (height - rect.height) / 2, 0))
        )
        lefts.append(rect.x0 - side)
    lines = sheet.models.recognise(images, [view.stretch for view in views])
    return [
        [Character(c.text, c.x + left, c.certainty, c.runner_up) for c in line]
        for left, line in zip(lefts, lines, strict=True)
    ]


def read_strips(sheet: Sheet, strips: list[Rect]) -> list[list[ScannedWord]]:
    """Ink that gives no text comes back as one word without any."""
    squeeze = QUICK_SQUEEZE if sheet.models.quick else 1
    lines = read_views(sheet, [View(sheet.grey, strip, stretch=squeeze) for strip in strips])
    return [_words(sheet, strip, line) for strip, line in zip(strips, lines, strict=True)]


def _words(sheet: Sheet, strip: Rect, characters: list[Character]) -> list[ScannedWord]:
    ink = strip.of(sheet.ink)
    glyphs = [part.rect for part in blobs(ink)[1] if part.rect.height > 0.45 * strip.height]
    if not glyphs or strip.height < 0.5 * sheet.size:
        size, baseline = sheet.size, (strip.y0 + strip.y1) / 2 + 0.4 * sheet.size
    else:
        bottom = float(np.percentile([glyph.y1 for glyph in glyphs], 35))
        size, baseline = bottom - min(glyph.y0 for glyph in glyphs), strip.y0 + bottom
        if not any(c.text.isupper() or c.text.isdigit() or c.text in "bdfhkl" for c in characters):
            size = max(size, min(sheet.size, 1.4 * size))
    font = max(size, 0.5 * sheet.size) / DIGIT_HEIGHT
    y0, y1 = baseline - (1 - DESCENT) * font, baseline + DESCENT * font
    words = []
    for x0, x1, read in _split(
        characters, [(strip.x0 + a, strip.x0 + b) for a, b in runs(ink.any(axis=0))], size
    ):
        rows = np.flatnonzero(sheet.ink[strip.y0 : strip.y1, x0:x1].any(axis=1))
        rect = Rect(x0, strip.y0 + int(rows[0]), x1, strip.y0 + int(rows[-1]) + 1)
        words.append(ScannedWord(x0, y0, x1, y1, text_of(read), rect=rect, characters=tuple(read)))
    return words


def pad_if_typewritten(words: list[ScannedWord]) -> None:
    """A typewriter's glyphs stand in boxes wider than their ink, so a space looks like a column gap."""
    pitches = np.array([word.width / len(word.text) / word.height for word in words if _is_plain(word.text)])
    if len(pitches) < 10:
        return
    pitch = float(np.median(pitches))
    if pitch > 0.51 and np.mean(np.abs(pitches / pitch - 1) < 0.07) > 0.6:
        for word in words:
            bearing = 0.12 * pitch * word.height
            word.x0, word.x1 = (
                word.x0 - bearing,
                word.x1 + bearing * (3 if word.text.endswith(tuple(DIRT)) else 1),
            )


def _is_plain(text: str) -> bool:
    return len(text) >= 4 and text.isalpha()


def _split(
    characters: list[Character], glyphs: list[tuple[int, int]], size: float
) -> list[tuple[int, int, list[Character]]]:
    """The recogniser drops and adds spaces, so each must be borne out by a gap in the ink."""
    if not glyphs:
        return []
    gaps = [(before[1], after[0]) for before, after in pairwise(glyphs)]
    usual = float(np.median([end - start for start, end in gaps])) if len(gaps) > 2 else 0.15 * size
    printed = [(index, character) for index, character in enumerate(characters) if character.text != " "]
    cuts: dict[tuple[int, int], int] = {}
    # The spaces that were read take their gaps first: a narrow letter's place is known only roughly.
    for as_space in (True, False):
        for count, ((previous, before), (index, after)) in enumerate(pairwise(printed), 1):
            slack = 0.3 * size * as_space
            between = [
                gap for gap in gaps if before.x - slack < (gap[0] + gap[1]) / 2 < after.x + 0.1 * size + slack
            ]
            gap = max(
                (gap for gap in between if gap not in cuts), key=lambda gap: gap[1] - gap[0], default=(0, 0)
            )
            ahead = "".join(character.text for _, character in printed[count : count + 2])
            if as_space == (index > previous + 1) and gap[1] - gap[0] > _least_space(
                before.text, ahead, as_space, size, usual
            ):
                cuts[gap] = count
    edges = [glyphs[0][0], *(edge for gap in sorted(cuts) for edge in gap), glyphs[-1][1]]
    counts = [0, *sorted(cuts.values()), len(printed)]
    return [
        (x0, x1, [character for _, character in printed[first:last]])
        for x0, x1, (first, last) in zip(edges[::2], edges[1::2], pairwise(counts), strict=True)
    ]


def _least_space(before: str, ahead: str, read_as_space: bool, size: float, usual: float) -> float:
    """A point, a hyphen or a 1 leaves room beside it that is no space."""
    after = ahead[0]
    narrow = after in ".,:;-/)" or before in "-/(" or (before in ".,:" and after.isdigit())
    if read_as_space:
        return max(0.33 * size, 1.6 * usual) if narrow else 0.12 * size
    if before.isdigit() and re.fullmatch("[A-Z][a-z]|°[CF]", ahead):
        return max(0.25 * size, 1.3 * usual)
    if before.isalpha() and after == "1":
        return max(0.52 * size, 2.5 * usual)
    if narrow or "1" in (before, after) or (before.isdigit() and after.isdigit()):
        return max(0.85 * size, 3 * usual)
    return max(0.42 * size, 2.8 * usual)
