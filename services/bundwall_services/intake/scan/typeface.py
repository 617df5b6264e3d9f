"""Compares each digit with the page's other digits. Print repeats its shapes exactly; a hand does not."""

from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np

from bundwall_services.intake.scan.glyphs import digit_boxes, word_inks
from bundwall_services.intake.scan.pixels import Pixels, Rect
from bundwall_services.intake.scan.sheet import Sheet
from bundwall_services.intake.scan.words import ScannedWord

PATCH = 20
# Fewer digits than this say little of the page's typeface.
ENOUGH = 40
# Correlations between glyphs: two prints of one digit pass the first, and a hand seldom reaches the second.
TWIN, HAND = 0.95, 0.84


class _Match(NamedTuple):
    """How like one digit of a word is to the best print of that digit elsewhere, and of any other."""

    place: int
    own: float | None
    rival: float
    rival_digit: str


class Typeface:
    def __init__(self, sheet: Sheet, words: list[ScannedWord]) -> None:
        self._sheet = sheet
        self._printed_in_colour = np.count_nonzero(sheet.ink & sheet.coloured) > 0.5 * np.count_nonzero(
            sheet.ink
        )
        self._glyphs = {(word, word.text): _glyphs(sheet, word) for word in words}
        known = [(word, *glyph) for (word, _), glyphs in self._glyphs.items() for glyph in glyphs.items()]
        self._shapes = np.array([shape for _, _, shape in known], np.float32).reshape(-1, PATCH * PATCH)
        self._digits = np.array([word.text[place] for word, place, _ in known], "U1")
        self._owners = np.array([id(word) for word, _, _ in known], np.int64)

    def _matches(self, word: ScannedWord) -> list[_Match]:
        if (word, word.text) not in self._glyphs:
            self._glyphs[word, word.text] = _glyphs(self._sheet, word)
        matches = []
        elsewhere = self._owners != id(word)
        for place, shape in self._glyphs[word, word.text].items():
            likeness, same = self._shapes @ shape, self._digits == word.text[place]
            own, rivals = likeness[elsewhere & same], np.flatnonzero(elsewhere & ~same)
            if len(rivals):
                rival = rivals[likeness[rivals].argmax()]
                best = float(own.max()) if len(own) > 1 else None
                matches.append(_Match(place, best, float(likeness[rival]), str(self._digits[rival])))
        return matches

    def confirms(self, word: ScannedWord) -> bool:
        """Whether each digit is clearly more like its own prints than any other digit's."""
        matches = self._matches(word)
        return bool(matches) and all(m.own and m.own > max(HAND, m.rival + 0.025) for m in matches)

    def other_reading(self, word: ScannedWord) -> str | None:
        """What the word says if one of its glyphs is plainly the twin of another digit."""
        for place, own, rival, digit in self._matches(word):
            if own is not None and rival > max(TWIN, own + 0.04):
                return word.text[:place] + digit + word.text[place + 1 :]
        return None

    def is_handwritten(self, word: ScannedWord) -> bool:
        ink = word.rect.of(self._sheet.ink)
        likeness = [match.own for match in self._matches(word) if match.own is not None]
        coloured = (ink & word.rect.of(self._sheet.coloured)).sum() > 0.5 * ink.sum()
        if coloured and not self._printed_in_colour:
            # Coloured print is told from a pen only by being the twin of other print.
            return not likeness or min(likeness) < 0.9
        ordinary = (
            0.8 < word.rect.height / self._sheet.size < 2.2 and not word.rect.of(self._sheet.lifted).any()
        )
        return ordinary and len(self._digits) >= ENOUGH and len(likeness) > 1 and fmean(likeness) < HAND


def _glyphs(sheet: Sheet, word: ScannedWord) -> dict[int, Pixels]:
    """The shape of each digit by its place in the word; none if the glyphs cannot be told apart."""
    tall = [place for place, character in enumerate(word.text) if character not in ".,-:·•'\"°"]
    for ink in word_inks(sheet, word.rect):
        boxes = digit_boxes(ink)
        digits = {place: box for place, box in zip(tall, boxes, strict=False) if word.text[place].isdigit()}
        # Broken and touching glyphs can add up to the right count by chance, but not with the right widths.
        whole = all(0.42 * (word.text[p] != "1") < box.width / box.height < 1 for p, box in digits.items())
        if len(boxes) == len(tall) and whole:
            return {place: _shape(sheet.grey, word.rect, box) for place, box in digits.items()}
    return {}


def _shape(grey: Pixels, word: Rect, box: Rect) -> Pixels:
    """The glyph, centred on its ink and scaled by its spread, as a vector of length 1."""
    ink = 255 - Rect(word.x0 + box.x0, word.y0 + box.y0, word.x0 + box.x1, word.y0 + box.y1).grown(1, 1).of(
        grey
    )
    moments = cv2.moments(ink)
    mass = max(moments["m00"], 1)
    scale = PATCH / (4.4 * max(moments["mu02"] / mass, 1) ** 0.5)
    shift = [PATCH / 2 - scale * moments[name] / mass for name in ("m10", "m01")]
    matrix = np.array([[scale, 0, shift[0]], [0, scale, shift[1]]])
    smooth = cv2.GaussianBlur(ink.astype(np.float32), (0, 0), 0.5 / scale, borderType=cv2.BORDER_CONSTANT)
    patch = cv2.GaussianBlur(cv2.warpAffine(smooth, matrix, (PATCH, PATCH)), (0, 0), 0.6).ravel()
    patch -= patch.mean()
    return np.asarray(patch / max(float(np.linalg.norm(patch)), 1e-6))
