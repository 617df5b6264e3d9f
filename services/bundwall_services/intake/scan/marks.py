"""Finds what a hand has added: strokes through print, handwriting, and ink that gave no value."""

import re

import cv2
import numpy as np

from bundwall.v1.intake_pb2 import Cell
from bundwall_services.intake.layout.page import Layout
from bundwall_services.intake.layout.shapes import Area, Grid, Slot, Word, is_figure
from bundwall_services.intake.scan.pixels import Rect, blobs
from bundwall_services.intake.scan.points import check_points
from bundwall_services.intake.scan.sheet import Sheet
from bundwall_services.intake.scan.typeface import Typeface
from bundwall_services.intake.scan.words import ScannedWord


def mark_layout(sheet: Sheet, layout: Layout, stray: list[ScannedWord], typeface: Typeface) -> None:
    words = [word for grid in layout.grids for word in grid.words]
    words += [word for line in layout.lines for word in line.words]
    figures = [word for word in words if isinstance(word, ScannedWord) and re.search(r"\d", word.text)]
    for word in figures:
        if _is_struck(sheet, word):
            word.doubt = Cell.STRUCK_THROUGH
        elif typeface.is_handwritten(word):
            word.doubt = max(word.doubt, Cell.HANDWRITING)
    unread = [word for word in stray if _could_be_writing(sheet, word.rect)]
    for grid in layout.grids:
        _mark_unread(sheet, grid, unread)
        check_points(grid)
    # Ink beside a figure on a line may be a correction. In a table the cell's edges say what is beside what.
    for word in (word for line in layout.lines for word in line.words if word in figures and not word.doubt):
        near = Area(word.x0 - sheet.size, word.y0, word.x1 + 2 * sheet.size, word.y1)
        if any(
            near.y0 < (ink.rect.y0 + ink.rect.y1) / 2 < near.y1 and _overlap(near, ink.rect) for ink in unread
        ):
            word.doubt = Cell.UNREAD


def _overlap(area: Area, rect: Rect) -> bool:
    return area.x0 < rect.x1 and rect.x0 < area.x1 and area.y0 < rect.y1 and rect.y0 < area.y1


def _could_be_writing(sheet: Sheet, rect: Rect) -> bool:
    """Not a speck, nor a crumb of a ruling line."""
    size = sheet.size
    return (
        rect.height > 0.55 * size
        and rect.width > 0.25 * size
        and rect.of(sheet.ink).sum() > 0.12 * size * size
    )


def _is_struck(sheet: Sheet, word: ScannedWord) -> bool:
    """A stroke in another ink lies over the print, or a straight one crosses the gaps between its glyphs."""
    size, rect = sheet.size, word.rect
    ink, coloured = rect.of(sheet.ink), rect.of(sheet.coloured)
    middle = slice(rect.height // 4, rect.height - rect.height // 4)
    if coloured[middle].any(axis=0).mean() > 0.6 and (ink & ~coloured).sum() > 0.3 * ink.sum():
        return True
    if len(word.text) < 3 or rect.width < 1.3 * size:
        return False
    window = rect.grown(0.3 * size, 0)
    ink = window.of(sheet.ink)
    columns = np.arange(ink.shape[1])
    ends = np.arange(rect.height)
    left, right = (end.ravel()[:, None] for end in np.meshgrid(ends, ends))
    through = np.abs((left + right) / 2 - rect.height / 2)[:, 0] < 0.25 * rect.height
    rows = np.rint(left + (right - left) * columns / len(columns)).astype(int)[through]
    # A pen overshoots, which tells its stroke from bold glyphs that touch.
    hits = ink[rows, columns][:, rect.x0 - window.x0 :][:, : rect.width]
    beyond = ink[:, rect.x0 - window.x0 :][:, : rect.width].sum(axis=0)
    thin_ends = (
        min(beyond[: max(round(0.15 * size), 1)].max(), beyond[-max(round(0.15 * size), 1) :].max())
        < 0.25 * size
    )
    return bool(hits.size and hits.mean(axis=1).max() > (0.95 if thin_ends else 0.995))


def _mark_unread(sheet: Sheet, grid: Grid, unread: list[ScannedWord]) -> None:
    """Ink that gave no text, a blot, or a stamp over an empty cell among figures may each hide a value."""
    covered = {(s.row + r, s.column + c) for s in grid.slots for r in range(s.rows) for c in range(s.columns)}
    positions = [(row, column) for row in range(len(grid.ys) - 1) for column in range(len(grid.xs) - 1)]
    grid.slots += [Slot(row, column, []) for row, column in positions if (row, column) not in covered]
    counts = np.bincount(
        [slot.column for slot in grid.slots if is_figure(slot.words)], minlength=len(grid.xs)
    )
    for slot in grid.slots:
        area = grid.area(slot)
        among_figures = counts[slot.column] > 0.4 * (len(grid.ys) - 1)
        inked = any(area.holds(Area(*word.rect)) for word in unread)
        matters = among_figures or not slot.words or any(re.search(r"\d", word.text) for word in slot.words)
        rect = Rect(*map(round, (area.x0, area.y0, area.x1, area.y1))).grown(
            -0.2 * sheet.size, -0.2 * sheet.size
        )
        hidden = (
            among_figures
            and slot.row > 0
            and (_is_blotted(sheet, rect) or (not slot.words and _is_tinted(sheet, rect)))
        )
        overrun = (
            not slot.words and counts[slot.column] > 1 and rect.of(sheet.ink).sum() > 0.35 * sheet.size**2
        )
        if (inked and matters) or hidden or overrun:
            slot.words.append(Word(area.x0, area.y0, area.x1, area.y1, "", Cell.UNREAD))


def _is_blotted(sheet: Sheet, rect: Rect) -> bool:
    solid = rect.of(sheet.solid)
    return 0.7 * sheet.size**2 < int(np.count_nonzero(solid)) < 0.97 * solid.size


def _is_tinted(sheet: Sheet, rect: Rect) -> bool:
    """Whether a stamp was lifted here, or writing too faint to count as ink remains."""
    grey = rect.of(sheet.grey)
    faint = grey.size > 0 and any(
        0.6 * sheet.size < part.rect.height and part.area > 0.1 * sheet.size**2
        for part in blobs(cv2.GaussianBlur(grey, (0, 0), 0.06 * sheet.size) < 225)[1]
    )
    return faint or int(np.count_nonzero(rect.of(sheet.lifted))) > 0.3 * sheet.size**2
