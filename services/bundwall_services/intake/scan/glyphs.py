"""What a word's ink shows without the recogniser: its points, its count of glyphs, their shapes."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from bundwall_services.intake.scan.models import Character
from bundwall_services.intake.scan.pixels import Pixels, Rect, runs
from bundwall_services.intake.scan.sheet import Sheet

PLAIN_FIGURE = re.compile(r"\d*[.,]?\d+")
# A reading that has lost its point and looks like a year is caught by its column.
YEAR = re.compile(r"(19|20)\d\d")


def word_inks(sheet: Sheet, rect: Rect) -> Iterator[Pixels]:
    """Masks of a word: at its own threshold, then thinner to part glyphs that touch, then bolder."""
    smooth = cv2.GaussianBlur(rect.grown(2, 2).of(sheet.grey), (0, 0), 0.025 * sheet.size)
    edge = cv2.threshold(smooth, 0, 255, cv2.THRESH_OTSU)[0]
    for shift in (0, -40, 30):
        yield rect.within(rect.grown(2, 2)).of(smooth) <= edge + shift


def digit_boxes(ink: Pixels) -> list[Rect]:
    """Stretches of ink that stand tall, each a glyph or several that touch."""
    height = len(ink)
    boxes = []
    for x0, x1 in runs(ink[: round(0.66 * height)].any(axis=0)):
        rows = np.flatnonzero(ink[:, x0:x1].any(axis=1))
        if len(rows) > 0.55 * height:
            # A speck just above or below is no part of the glyph.
            stretches = [run for run in runs(ink[:, x0:x1].any(axis=1)) if run[1] - run[0] > 0.15 * height]
            top, bottom = (stretches[0][0], stretches[-1][1]) if stretches else (rows[0], rows[-1] + 1)
            boxes.append(Rect(x0, int(top), x1, int(bottom)))
    return boxes


def ink_agrees(sheet: Sheet, rect: Rect, text: str) -> bool:
    """Whether a plain figure has as many digits as its ink, with the point where the ink has one."""
    if not PLAIN_FIGURE.fullmatch(text) or YEAR.fullmatch(text):
        return bool(text)
    if text.isdigit() and text.endswith("0") and _ends_raised(next(word_inks(sheet, rect))):
        return False
    verdicts = (_fits(ink, text) for ink in word_inks(sheet, rect))
    # A lost point is the costliest slip, so a whole number gets no second chance.
    return next(verdicts) if text.isdigit() else any(verdicts)


def _ends_raised(ink: Pixels) -> bool:
    """Whether the last glyph stands clear of the line, as a degree sign does and a 0 does not."""
    glyphs = [(x0, x1) for x0, x1 in runs(ink.any(axis=0)) if x1 - x0 > 0.25 * len(ink)]
    return bool(glyphs) and not ink[round(0.7 * len(ink)) :, slice(*glyphs[-1])].any()


def _fits(ink: Pixels, text: str) -> bool:
    boxes = digit_boxes(ink)
    if not boxes:
        return False
    top, bottom = int(np.median([box.y0 for box in boxes])), int(np.median([box.y1 for box in boxes]))
    height = max(bottom - top, 1)

    def can_hold(part: list[Rect], digits: str) -> bool:
        """Digits that touch make one box, so a box may hold a range of them."""
        fewest = sum(math.ceil(box.width / height / 1.05) for box in part)
        return fewest <= len(digits) <= sum(max(1, int(box.width / height / 0.42)) for box in part)

    gaps = [(0, boxes[0].x0), *((before.x1, after.x0) for before, after in pairwise(boxes))]
    dots = [index for index, gap in enumerate(gaps) if _holds_point(ink, gap, top, bottom)]
    whole, point, decimals = text.replace(",", ".").partition(".")
    if not point:
        return can_hold(boxes, whole) and not dots and not _has_room_for_point(boxes, height)
    places = [i for i in range(len(gaps)) if can_hold(boxes[:i], whole) and can_hold(boxes[i:], decimals)]
    # A point may be too faint to show, or touch a digit; but then no other place may have one.
    return any(i in dots or (not dots and gaps[i][1] - gaps[i][0] > 0.15 * height) for i in places)


def _holds_point(ink: Pixels, gap: tuple[int, int], top: int, bottom: int) -> bool:
    """A point is a lump of low ink between digits that is no part of either one's foot."""
    height = bottom - top
    if gap[1] - gap[0] < 0.2 * height:
        return False
    low = ink[bottom - round(0.25 * height) :, gap[0] : gap[1]].sum(axis=0)
    lumps = [(a, b) for a, b in runs(low >= max(0.1 * height, 2)) if a > 0 or b < len(low)]
    inner = [(a, b) for a, b in lumps if (a > 0 or gap[0] == 0) and b < len(low)]
    return any(b - a >= 0.08 * height for a, b in inner)


def _has_room_for_point(boxes: list[Rect], height: int) -> bool:
    """Digits are evenly spaced, so a longer step between two shows where a point has faded away."""
    singles = [(a, b) for a, b in pairwise(boxes) if max(a.width, b.width) < 0.85 * height]
    steps = [(b.x0 + b.x1 - a.x0 - a.x1) / 2 for a, b in singles]
    return bool(steps) and (
        max(steps) > 1.25 * height or (max(steps) > 1.38 * min(steps) and max(steps) > 0.95 * height)
    )


def roman_numeral(sheet: Sheet, rect: Rect, text: str) -> str | None:
    """Counts the strokes of a class such as III, which the recogniser shortens or spells with an l."""
    if not re.fullmatch("[Il|]{2,3}", text):
        return None
    ink = next(word_inks(sheet, rect))
    strokes = runs(ink[len(ink) // 3 : 2 * len(ink) // 3].mean(axis=0) > 0.6)
    return "I" * len(strokes) if len(strokes) in (2, 3) else None


def settle_lookalikes(sheet: Sheet, rect: Rect, characters: list[Character]) -> str:
    """Chooses between O and 0, and I, l and 1, by the glyph's width and its neighbours."""
    text = "".join(character.text for character in characters)
    if not re.search(r"[A-Za-z|]", text) or not re.search(r"\d", text):
        return text
    boxes = digit_boxes(next(word_inks(sheet, rect)))
    settled = list(text)
    for index, character in enumerate(characters):
        before, after = text[index - 1 : index] if index else "", text[index + 1 : index + 2]
        box = min(boxes, key=lambda box: abs(rect.x0 + (box.x0 + box.x1) / 2 - character.x), default=None)
        shape = box.width / box.height if box else 2.0
        among_digits = re.fullmatch(r"(?=.*\d)[\dOoIl|.,]+", _group(text, index)) is not None
        if character.text in "O0o" and (among_digits or character.text != "o"):
            settled[index] = _round_glyph(character.text, before, after, shape, among_digits)
        elif character.text in "Il|" and among_digits and (index > 0 or shape > 0.28 or "." in text):
            settled[index] = "1"
    return "".join(settled)


def _group(text: str, index: int) -> str:
    """The part of a tag or date, between its separators, in which a character stands."""
    return re.split(r"[-/:()]", text[:index])[-1] + re.split(r"[-/:()]", text[index:])[0]


def _round_glyph(read: str, before: str, after: str, shape: float, among_digits: bool) -> str:
    if after.islower() and not before.isdigit() and after not in "ol":
        return "O"
    if 0.86 < shape < 1.15 and read == "O":
        return "O"
    if among_digits or after.isdigit() or before.isdigit():
        return "0" if shape < 0.86 or among_digits else read
    return "O" if (before.isalpha() and after.isalpha()) or 0.86 < shape < 1.15 else read
