"""Cuts a sheet's print into strips: runs of words on one line, each short enough to read at once."""

from itertools import pairwise

import cv2
import numpy as np

from bundwall_services.intake.scan.pixels import Pixels, Rect, blobs, closed, runs
from bundwall_services.intake.scan.sheet import Sheet

# The height of a digit, in pixels, at which the detector sees the page.
DETECTED_SIZE, QUICKLY_DETECTED_SIZE = 11, 9
# In heights of the strip.
LONGEST = 17


def find_strips(sheet: Sheet) -> tuple[list[Rect], list[Rect]]:
    """Gives the strips that the detector finds, then those of the ink that it passed over."""
    left_over = sheet.ink.copy()
    detected = []
    for line in sorted(_detected_lines(sheet), key=lambda line: -line.width):
        for strip in _cut(sheet, line, left_over):
            detected.append(strip)
            strip.grown(1, 1).of(left_over)[:] = False
    size = sheet.size
    missed = [
        rect
        for _, rect, _ in blobs(closed(left_over, 0.8 * size, 0.2 * size))[1]
        if rect.of(left_over).sum() > 0.03 * size * size and max(rect.width, 0.6 * rect.height) > 0.3 * size
    ]
    return detected, missed


def _detected_lines(sheet: Sheet) -> list[Rect]:
    seen_size = QUICKLY_DETECTED_SIZE if sheet.models.quick else DETECTED_SIZE
    scale = seen_size / sheet.size
    x, y, width, height = cv2.boundingRect(sheet.ink.view(np.uint8))
    if not width:
        return []
    printed = Rect(x, y, x + width, y + height).grown(sheet.size, sheet.size)
    small = cv2.resize(printed.of(sheet.grey), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    lines = []
    for _, rect, _ in blobs(sheet.models.detect(small))[1]:
        x0, y0, x1, y1 = (round(edge / scale) for edge in rect)
        if 1 < rect.height < 5 * seen_size:
            lines.append(Rect(x0 + printed.x0, y0 + printed.y0, x1 + printed.x0, y1 + printed.y0))
    return lines


def _cut(sheet: Sheet, core: Rect, ink: Pixels) -> list[Rect]:
    """Takes the glyphs that a detected line runs through, and parts them at wide gaps and ruling lines."""
    reach = max(core.height, 0.8 * sheet.size)
    window = core.grown(8 * reach, reach)
    labels, parts = blobs(window.of(ink))
    middle = (core.y0 + core.y1) / 2 - window.y0
    crossed = [p for p in parts if p.rect.y0 < middle + 0.15 * reach and p.rect.y1 > middle - 0.15 * reach]
    # A stroke that runs out of the window at both ends belongs to a drawing.
    crossed = [p for p in crossed if p.rect.height < len(labels) or p.rect.width > reach]
    proper = [
        p.rect for p in crossed if p.rect.y0 > 0 and p.rect.y1 < len(labels) and p.rect.height > 0.4 * reach
    ]
    proper = [r for r in proper if r.x1 > core.x0 - window.x0 and r.x0 < core.x1 - window.x0]
    if proper:
        top, bottom = np.percentile([r.y0 for r in proper], 20), np.median([r.y1 for r in proper])
    else:
        top, bottom = middle - 0.65 * reach, middle + 0.65 * reach
    height = max(bottom - top, 0.7 * sheet.size)
    on_line = [
        p
        for p in parts
        if p in crossed or top - 0.25 * height < (p.rect.y0 + p.rect.y1) / 2 < bottom + 0.2 * height
    ]
    kept = np.zeros(len(parts) + 1, bool)
    for part in on_line:
        kept[part.label] = not _is_speck(
            part.rect, [other.rect for other in on_line], float(bottom), float(height)
        )
        if not kept[part.label] and core.x0 - 2 * reach < window.x0 + part.rect.x0 < core.x1 + 2 * reach:
            for image, blank in (
                (sheet.grey, 255),
                (sheet.second_grey, 255),
                (sheet.ink, False),
                (ink, False),
            ):
                part.rect.grown(1, 1).of(window.of(image))[:] = blank
    mask = kept[labels]
    mask[: max(round(top - 0.35 * height), 0)] = mask[round(bottom + 0.4 * height) :] = False
    walls = [rule.at - window.x0 for rule in sheet.rules.down if rule.start < middle + window.y0 < rule.end]
    strips = []
    for x0, x1 in _stretches(runs(mask.any(axis=0)), walls, height):
        rows = np.flatnonzero(mask[:, x0:x1].any(axis=1))
        if x1 > core.x0 - window.x0 and x0 < core.x1 - window.x0 and max(len(rows), x1 - x0) > 0.3 * height:
            strips.append(
                Rect(window.x0 + x0, window.y0 + int(rows[0]), window.x0 + x1, window.y0 + int(rows[-1]) + 1)
            )
    return strips


def _is_speck(rect: Rect, line: list[Rect], baseline: float, height: float) -> bool:
    """A dot is dirt unless it stands where print has dots: at a glyph's foot, over one, or between two."""
    if max(rect.width, rect.height) > 0.25 * height:
        return False
    glyphs = [other for other in line if other.height > 0.4 * height]
    before = min((rect.x0 - other.x1 for other in glyphs if other.x0 < rect.x0), default=9 * height) / height
    after = min((other.x0 - rect.x1 for other in glyphs if other.x1 > rect.x1), default=9 * height) / height
    if abs(rect.y1 - baseline) < 0.16 * height:
        return min(before, after) > 0.5
    if rect.y1 > baseline - 0.35 * height and max(before, after) < 0.7:
        return False
    stacked = any(other != rect and other.x0 < (rect.x0 + rect.x1) / 2 < other.x1 for other in line)
    dash = rect.width > 1.4 * rect.height and min(before, after) < 0.6
    quote = rect.height > 1.4 * rect.width and before < 0.5
    return not (stacked or dash or quote or max(before, after) < 0.35)


def _stretches(glyphs: list[tuple[int, int]], walls: list[float], height: float) -> list[tuple[int, int]]:
    if len(glyphs) < 2:
        return glyphs
    gaps = [after[0] - before[1] for before, after in pairwise(glyphs)]
    for index, gap in enumerate(gaps, 1):
        if gap > 1.15 * height or any(glyphs[index - 1][1] <= wall <= glyphs[index][0] for wall in walls):
            break
    else:
        if glyphs[-1][1] - glyphs[0][0] <= LONGEST * height:
            return [(glyphs[0][0], glyphs[-1][1])]
        index = 1 + max(range(len(gaps) // 4, len(gaps) - len(gaps) // 4), key=lambda i: gaps[i])
    return _stretches(glyphs[:index], walls, height) + _stretches(glyphs[index:], walls, height)
