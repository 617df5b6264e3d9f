"""Turns any picture of a drawing into dark ink on white paper, and measures its lettering and its skew."""

import cv2
import numpy as np

from bundwall_services.intake.scan.paper import paper_shade
from bundwall_services.intake.scan.pixels import Pixels, blobs, closed, grow, levels, opened
from bundwall_services.intake.scan.posture import MAX_SKEW, slant

DARK, PALEST = 170, 248
# Of a sheet without lettering: the usual height of its capitals, as a share of its longer side.
USUAL_LETTER = 1 / 220
# Pale lines that together cross the page this often are a grid, and no part of the drawing.
GRID_LINES = 20
LEAST_SKEW = 0.08


def ink_of(image: Pixels) -> Pixels:
    grey = _darkest_channel(image if np.median(image[::8, ::8]) > 90 else 255 - image)
    if np.percentile(grey[::8, ::8], 40) >= 250:
        return _with_hairlines_darkened(grey)
    small = cv2.resize(grey, (64, 64), interpolation=cv2.INTER_AREA)
    paper = cv2.resize(cv2.blur(closed(small, 5, 5), (3, 3)), grey.shape[::-1])
    flat = cv2.divide(grey, np.maximum(paper, 40), scale=240)
    white = paper_shade(flat)
    grain = float(np.percentile(flat[::8, ::8], 90)) - white
    return levels(flat, min(float(np.percentile(flat[::4, ::4], 0.3)), 120), white - 2 * grain - 8)


def _darkest_channel(image: Pixels) -> Pixels:
    """A yellow line is as much a line as a black one, but a highlighter's broad stroke is none."""
    if image.ndim == 2:
        return image
    red, green, blue = cv2.split(image)
    darkest, lightest = cv2.min(cv2.min(red, green), blue), cv2.max(cv2.max(red, green), blue)
    tinted = (lightest > 200) & (lightest - darkest > 50)
    if tinted.any():
        broad = max(max(image.shape) / 600, 7)
        np.copyto(darkest, lightest, where=grow(opened(tinted, broad, broad), 3 * broad, 3 * broad) > 0)
    return darkest


def _with_hairlines_darkened(grey: Pixels) -> Pixels:
    """A line far thinner than a pixel is drawn pale. Only where there is no noise can it be trusted."""
    dark = grey < DARK
    near = grow(dark, 5, 5)
    halo = grey[grow(dark, 11, 11) > near]
    if np.count_nonzero(halo < 253) > 0.12 * halo.size:
        return grey
    pale = (grey < PALEST) & (closed(grey, 5, 5) >= 250)
    labels, parts = blobs(pale & (near == 0))
    wanted = np.zeros(len(parts) + 1, bool)
    wanted[[part.label for part in parts if 6 < part.area < GRID_LINES * sum(grey.shape)]] = True
    hairlines = (grow(wanted[labels], 5, 5) > 0) & pale
    return np.where(hairlines, levels(grey, 215, 255), grey)


def letter_height(grey: Pixels) -> float:
    """That of the commonest capitals, whichever way they are turned."""
    stats = cv2.connectedComponentsWithStats((grey < DARK).view(np.uint8))[2][1:]
    longer, shorter = stats[:, 2:4].max(axis=1), stats[:, 2:4].min(axis=1)
    shaped = (longer >= 6) & (longer <= 120) & (shorter >= 0.35 * longer) & (stats[:, 4] >= 2 * longer)
    if shaped.sum() < 8:
        return max(max(grey.shape) * USUAL_LETTER, 10)
    return float(np.median(longer[shaped]))


def skew_of(grey: Pixels) -> float:
    """The counter-clockwise turn that levels it."""
    # The edge of the scanner's bed is level whatever the page does.
    rim = min(grey.shape) // 50 + 1
    degrees = slant(np.argwhere(grey[rim:-rim, rim:-rim] < DARK), MAX_SKEW, both_ways=True)
    return degrees if abs(degrees) >= LEAST_SKEW else 0
