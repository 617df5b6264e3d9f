"""From the rough boxes that the text detector gives to whole rows of letters, each with only its own ink."""

from collections.abc import Iterator, Sequence

import numpy as np

from bundwall_services.intake.pid.lettering.strips import INK, Strip, strip_of
from bundwall_services.intake.pid.lettering.text import share_within
from bundwall_services.intake.scan.pixels import Blob, Pixels, Rect, blobs

# In the row's own height: how far brackets and tails stick out, and the widest gap within a word.
OVERHANG, WIDEST_GAP = 0.45, 0.7
# In usual letters: how far a row is followed beyond its box.
BEYOND = 10


def cut_rows(clean: Pixels, middles: Sequence[Rect], size: float) -> list[Strip]:
    """A box may hold two rows, miss a row's ends, or take in a symbol."""
    found = [strip for middle in middles for strip in _strips(clean, middle, size)]
    kept: list[Strip] = []
    for strip in sorted(found, key=lambda strip: -max(strip.rect.width, strip.rect.height)):
        if not any(share_within(strip.rect, other.rect) > 0.7 for other in kept):
            kept.append(strip)
    return kept


def _strips(clean: Pixels, middle: Rect, size: float) -> Iterator[Strip]:
    vertical, thickness = middle.height > middle.width, min(middle.width, middle.height)
    along, across = BEYOND * size, max(thickness, size)
    window = middle.grown(across, along) if vertical else middle.grown(along, across)
    pixels, inner = window.of(clean), middle.within(window)
    if vertical:
        pixels, inner = pixels.T, Rect(inner.y0, inner.x0, inner.y1, inner.x1)
    for ink in _rows(pixels < INK, inner, size):
        if strip := strip_of(window.of(clean), ink.T if vertical else ink, window, 90 if vertical else 0):
            yield strip


def _rows(ink: Pixels, middle: Rect, size: float) -> Iterator[Pixels]:
    labels, parts = blobs(ink)
    met = set(np.unique(middle.of(labels)).tolist())
    touched = [part for part in parts if part.label in met]
    tallest = 2 * max(middle.height, 0.7 * size)
    tall = [p for p in touched if 0.5 * size < p.rect.height < 1.5 * tallest and 0 < p.rect.y0 < len(ink) - 1]
    letters = [part for part in tall if part.rect.height < tallest]
    # The box of a row in large type may be no thicker than that of a usual one.
    rows = _stacked(tall if len(tall) > 3 + 2 * len(letters) else letters)
    for number, row in enumerate(rows):
        top = round(np.percentile([part.rect.y0 for part in row], 25, method="nearest"))
        bottom = round(np.median([part.rect.y1 for part in row]))
        height = bottom - top
        if number and len(row) < 3:
            continue
        low, high = top - OVERHANG * height, bottom + OVERHANG * height
        fitting = [p for p in parts if low <= p.rect.y0 < bottom and top < p.rect.y1 <= high]
        left, right = _extent(row, fitting, top, bottom)
        own = np.isin(labels, [p.label for p in fitting if p.rect.x0 >= left and p.rect.x1 <= right])
        # Letters that run into a symbol or a line are cut free.
        others = [part for other in rows if other is not row for part in other if len(other) > 2]
        stuck = [p.label for p in touched if p not in fitting and p not in others]
        band = Rect(min(middle.x0, left), top, max(middle.x1, right), bottom).grown(0.1 * height, 1)
        band.of(own)[:] |= np.isin(band.of(labels), stuck)
        yield own


def _stacked(letters: list[Blob]) -> list[list[Blob]]:
    """Those that stand side by side, the fullest row first."""
    rows: list[list[Blob]] = []
    for letter in sorted(letters, key=lambda letter: letter.rect.y0 + letter.rect.y1):
        if rows and letter.rect.y0 + letter.rect.y1 < 2 * rows[-1][-1].rect.y1:
            rows[-1].append(letter)
        else:
            rows.append([letter])
    return sorted(rows, key=len, reverse=True)


def _extent(row: list[Blob], fitting: list[Blob], top: int, bottom: int) -> tuple[int, int]:
    """Follows the row both ways, over hyphens and points, to its last letter."""
    height, ends = bottom - top, []
    for way in (-1, 1):
        spans = sorted((r.x0, r.x1, r) if way > 0 else (-r.x1, -r.x0, r) for _, r, _ in fitting)
        end = reached = max(way * x for part in row for x in (part.rect.x0, part.rect.x1))
        for near, far, rect in spans:
            if far <= reached:
                continue
            if near - reached > WIDEST_GAP * height or rect.width > 1.5 * height:
                break
            reached = far
            stands = rect.y1 >= bottom - 0.15 * height - 1
            if stands and (rect.height > 0.6 * height or near - end < 0.3 * height):
                end = far
        ends.append(way * end)
    return ends[0], ends[1]
