"""Finds the ruling lines of a scan."""

import cv2
import numpy as np

from bundwall_services.intake.layout.shapes import Rule, Rules
from bundwall_services.intake.scan.pixels import Pixels, Rect, blobs, closed, grow, kernel, opened

# How much darker than its surroundings the faintest line is, of 255.
FAINTEST = 22


def find_rules(grey: Pixels, size: float, bands: list[Rect]) -> tuple[Rules, Pixels]:
    """Gives the lines, and a mask of their ink."""
    darkness = 255 - grey
    across = _lines(darkness, size, 3.5 * size)
    down = _lines(cv2.transpose(darkness), size, 1.6 * size)
    edges = [Rule(y, band.x0, band.x1) for band in bands for y in (band.y0, band.y1)]
    level = [rule for rule, _, _ in across] + edges
    # A tall letter is a short upright line too, but does not run from one level line to another.
    down = [line for line in down if line[1].width > 5 * size or _is_held(line[0], level, 0.35 * size)]
    mask = np.zeros(grey.shape, np.uint8)
    for lines, target in ((across, mask), (down, mask.T)):
        for _, rect, ink in lines:
            rect.of(target)[ink] = 1
    return Rules(level, [_through_bands(rule, bands, size) for rule, _, _ in down]), grow(mask, 3, 3)


def _lines(darkness: Pixels, size: float, shortest: float) -> list[tuple[Rule, Rect, Pixels]]:
    """Level lines: thin ridges of darkness that go on for longer than any letter."""
    ridge = cv2.morphologyEx(cv2.blur(darkness, (5, 1)), cv2.MORPH_TOPHAT, kernel(1, 0.45 * size))
    thin = closed(ridge > FAINTEST, 0.3 * size, 1)
    labels, parts = blobs(closed(opened(grow(thin, 1, 3), shortest, 1) & thin, size, 1))
    lines = []
    for label, rect, _ in parts:
        if rect.width < shortest or rect.height > 0.45 * size + 0.012 * rect.width:
            continue
        ink = rect.of(labels) == label
        if _is_drawn(darkness, rect, ink, size):
            lines.append((Rule((rect.y0 + rect.y1) / 2, rect.x0, rect.x1), rect, ink))
    return lines


def _is_drawn(darkness: Pixels, rect: Rect, ink: Pixels, size: float) -> bool:
    """The tops and feet of a row of letters make a ridge too, but an uneven one with ink beside it."""
    window = rect.grown(0, 0.3 * size)
    around, line = window.of(darkness), np.zeros(window.of(darkness).shape, bool)
    rect.within(window).of(line)[:] = ink
    depth = np.where(line, around, 0).max(axis=0)
    gaps, low, usual = np.percentile(depth, (1.5, 10, 60))
    thickness = around.sum(axis=0) / max(usual, 1)
    thin, thick = np.percentile(thickness, (15, 80))
    if thick < 1.35 * thin + 0.5 and thin < 0.45 * size:
        return True
    if rect.width > 14 * size:
        return bool(
            (low > 0.55 * usual and thin < 0.3 * size)
            or (np.mean(thickness > 0.3 * size) < 0.15 and thick < 0.22 * size)
        )
    crowded = np.mean((np.where(grow(line, 1, 5), 0, around) > max(60, 0.5 * usual)).any(axis=0))
    return bool(thin < 0.25 * size and (gaps > 0.72 * usual or (crowded < 0.06 and thick < 0.3 * size)))


def _is_held(down: Rule, across: list[Rule], slack: float) -> bool:
    crossing = [rule.at for rule in across if rule.start - slack < down.at < rule.end + slack]
    return sum(down.start - slack < at < down.end + slack for at in crossing) >= 2


def _through_bands(down: Rule, bands: list[Rect], size: float) -> Rule:
    """A line that runs into a dark heading band from below goes on through it, unseen."""
    for band in bands:
        if band.x0 - size < down.at < band.x1 + size and band.y0 < down.start < band.y1 + 0.5 * size:
            return down._replace(start=band.y0)
    return down
