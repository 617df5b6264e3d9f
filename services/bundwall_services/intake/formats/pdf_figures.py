"""For the knowledge base: tells a typed page's charts, photographs and formulas from print that must be read.

Reading a chart's axis labels would take thirty times as long as reading its page.
"""

import cv2
import numpy as np

from bundwall.v1.intake_pb2 import Cell
from bundwall_services.intake.formats.pdf_page import LEAST_PICTURED, TypedPage
from bundwall_services.intake.formats.pdf_pixels import SCAN, in_pixels, render_without_words
from bundwall_services.intake.layout.shapes import Area, bounds
from bundwall_services.intake.scan.pixels import Pixels, blobs, closed, opened

FIGURE_PASSED_OVER = "Any lettering in its charts, drawings or photographs was not read."
SYMBOLS_PASSED_OVER = "Some symbols are in a font that does not name them, and were not read."
DPI = 100
# A page with fewer typed words than this, under a picture that covers it, is a scan with a stamp.
LEAST_TYPED_WORDS = 100
# Of the page's words. More than this are text, not the odd formula.
MOST_SYMBOLS = 0.04
# About a dozen lines of letters drawn as outlines.
MOST_CURVES = 25_000
# The share of a picture's ink, ruling lines aside, that stands in words if the picture is print.
PRINT = 0.5
# More words, or runs of words, than a chart's labels come to.
MANY_WORDS = 45
CONTRAST = 40


def pass_over_figures(typed: TypedPage) -> bool:
    """Gives whether the page holds no print beyond its text layer, and then notes what was left unread."""
    symbols, words = typed.unmapped(), len(typed.words)
    if (
        not words
        or len(symbols) > MOST_SYMBOLS * words
        or (typed.pictured() > SCAN and words < LEAST_TYPED_WORDS)
    ):
        return False
    if typed.is_outlined() and (typed.content.curves > MOST_CURVES or words < LEAST_TYPED_WORDS / 2):
        return False
    if typed.pictured() > LEAST_PICTURED and _pictures_hold_print(typed):
        return False
    if typed.pictured() > LEAST_PICTURED or typed.is_outlined():
        typed.warnings.append(FIGURE_PASSED_OVER)
    if symbols:
        typed.warnings.append(SYMBOLS_PASSED_OVER)
    for word in symbols:
        word.text, word.doubt = "\ufffd", word.doubt or Cell.UNREAD
    return True


def _pictures_hold_print(typed: TypedPage) -> bool:
    image = cv2.cvtColor(render_without_words(typed, DPI), cv2.COLOR_RGB2GRAY)
    scale = image.shape[1] / typed.width
    pictures = [area for area, _, _ in typed.content.pictures]
    large = [
        area for area in pictures if area.width * area.height > LEAST_PICTURED * typed.width * typed.height
    ]
    # One picture may be stored as many strips.
    areas = large + [Area(*bounds(pictures))] * (len(large) < len(pictures))
    return any(_is_print(in_pixels(area, scale).of(image)) for area in areas)


def _is_print(grey: Pixels) -> bool:
    if grey.size == 0 or int(np.ptp(grey)) < CONTRAST:
        return False
    ink = (cv2.absdiff(cv2.medianBlur(grey, 21), grey) > CONTRAST).view(np.uint8)
    ink &= ~(opened(ink, 45, 1) | opened(ink, 1, 45))
    # Bars and slices count against it, but not a shadow, or a band of shading across a table.
    smooth = cv2.blur(grey, (3, 3))
    solid = opened(closed(smooth, 91, 91) - smooth > CONTRAST, 7, 7)
    drawn = np.count_nonzero(ink) + sum(
        part.area
        for part in blobs(solid)[1]
        if part.rect.width < max(4 * part.rect.height, grey.shape[1] / 8)
    )
    return any(
        worded > max(PRINT * (np.count_nonzero(ink) if words > MANY_WORDS else drawn), 150)
        for words, worded in map(_words, (ink, cv2.transpose(ink)))
    )


def _words(ink: Pixels) -> tuple[int, int]:
    """How many, and their ink. Letters close up into level, well-filled bars of a line's height."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(closed(ink, 9, 1))
    width, height, area = stats[:, 2:].T
    is_word = (height >= 5) & (height <= 60) & (width > 1.5 * height) & (area > 0.4 * width * height)
    return int(is_word.sum()), int(np.count_nonzero(is_word[labels[ink > 0]]))
