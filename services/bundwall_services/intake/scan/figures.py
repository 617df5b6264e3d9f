"""The second reading of every figure, and the check of both against the ink."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from bundwall.v1.intake_pb2 import Cell
from bundwall_services.intake.scan.glyphs import ink_agrees, roman_numeral, settle_lookalikes
from bundwall_services.intake.scan.models import Character, text_of
from bundwall_services.intake.scan.pixels import Rect, levels
from bundwall_services.intake.scan.sheet import Sheet
from bundwall_services.intake.scan.typeface import Typeface
from bundwall_services.intake.scan.words import DIRT, ScannedWord, View, read_views

Reading = list[Character]
# Text with a digit, or of only the letters that digits are mistaken for.
MAY_BE_FIGURE = re.compile(r".*\d.*|[OoIl|SBZ.,]{1,4}")
# Differences that are left to the glyphs' shapes, or that change no value.
SAME = str.maketrans("OoIl|–—,:·，。：", "00111--......", " \"'*•")
SURE = 0.9


def check_figures(sheet: Sheet, words: list[ScannedWord]) -> Typeface:
    """Settles each figure's text or leaves a doubt on it. Gives the typeface of those beyond question."""
    figures = [word for word in words if MAY_BE_FIGURE.fullmatch(word.text)]
    contested = _read_again(sheet, figures)
    plain = [word for word in figures if word not in contested]
    typeface = Typeface(sheet, plain)
    for word, readings in contested.items():
        _settle(sheet, typeface, word, readings)
    for word in plain:
        if other := typeface.other_reading(word):
            word.doubt, word.other = Cell.DISAGREEMENT, other
    for word in words:
        word.text = _without_specks(word.text)
    return typeface


def _read_again(sheet: Sheet, figures: list[ScannedWord]) -> dict[ScannedWord, list[Reading]]:
    """All five readings of each figure whose first is not borne out by its second and by the ink."""
    views = {}
    for word in figures:
        if numeral := roman_numeral(sheet, word.rect, word.text):
            word.text = numeral
        else:
            views[word] = _other_views(sheet, word.rect)
    contested = {}
    for word, second in zip(views, _read(sheet, [next(each) for each in views.values()]), strict=True):
        first = list(word.characters)
        agreed = min(_certainty(first), _certainty(second)) > SURE and _key(first) == _key(second)
        if agreed and _fits_ink(sheet, word.rect, first) and not _is_cluttered(sheet, word.rect):
            word.text = settle_lookalikes(sheet, word.rect, first)
        else:
            contested[word] = [first, second]
    further = [(word, view) for word in contested for view in views[word]]
    for (word, _), reading in zip(further, _read(sheet, [view for _, view in further]), strict=True):
        contested[word].append(reading)
    return contested


def _read(sheet: Sheet, views: list[View]) -> list[Reading]:
    return [[character for character in line if character.text != " "] for line in read_views(sheet, views)]


def _fits_ink(sheet: Sheet, rect: Rect, reading: Reading) -> bool:
    return ink_agrees(sheet, rect, _without_specks(text_of(reading)).rstrip(DIRT))


def _is_cluttered(sheet: Sheet, rect: Rect) -> bool:
    """Whether other ink, such as a black stamp's, runs into the word. All readings may then err alike."""
    touching = int(rect.grown(0, 2).of(sheet.ink).sum()) - int(rect.of(sheet.ink).sum())
    return touching > 0.6 * sheet.size


def _other_views(sheet: Sheet, rect: Rect) -> Iterator[View]:
    """The word's own ink, cleaned, framed and scaled unlike the first time and unlike each other."""
    window = rect.grown(2, 2)
    first, second, size = window.of(sheet.grey), window.of(sheet.second_grey), sheet.size
    view = partial(View, rect=rect.within(window))
    smooth = cv2.GaussianBlur(second, (0, 0), 0.035 * size)
    edge = cv2.threshold(smooth, 0, 255, cv2.THRESH_OTSU)[0]
    yield view(levels(smooth, edge - 70, edge + 45), margin=0.18, stretch=1.15)
    yield view(
        cv2.addWeighted(first, 1.8, cv2.GaussianBlur(first, (0, 0), 0.1 * size), -0.8, 0),
        margin=0.45,
        stretch=1.4,
    )
    yield view(levels(smooth, int(smooth.min()), edge + 25), margin=0.3, stretch=1.1)
    yield view(cv2.GaussianBlur(first, (0, 0), 0.05 * size), margin=0.22, stretch=0.9)


def _settle(sheet: Sheet, typeface: Typeface, word: ScannedWord, readings: list[Reading]) -> None:
    """The ink may rule a reading out. The rest must be all but unanimous, or the typeface must decide."""
    possible = [reading for reading in readings if _fits_ink(sheet, word.rect, reading)]
    winner, count = Counter(map(_key, possible or readings)).most_common(1)[0]
    agreeing = [reading for reading in possible or readings if _key(reading) == winner]
    rivals = [reading for reading in possible if _key(reading) != winner]
    best = max(agreeing, key=lambda reading: sum(character.certainty for character in reading))
    word.characters, word.text = tuple(best), settle_lookalikes(sheet, word.rect, best)
    certainty = np.median([_certainty(reading) for reading in agreeing])
    unopposed = len(rivals) <= 1 and not any(
        _certainty(r) > SURE and _digits(r) != _digits(best) for r in rivals
    )
    settled = count >= 3 and (
        (certainty > 0.8 and unopposed and not _is_cluttered(sheet, word.rect)) or typeface.confirms(word)
    )
    twin = typeface.other_reading(word)
    if twin or not (possible and settled):
        others = (text_of(reading) for reading in rivals + readings if _key(reading) != winner)
        word.doubt, word.other = Cell.DISAGREEMENT, twin or next(filter(None, others), _second_guess(best))


def _without_specks(text: str) -> str:
    """A figure has one point at most, and no word starts with one."""
    return re.sub(r"^[.,:·•]+(?=[A-Za-z]|\d+[-./,:]\d)", "", text).strip("·•")


def _key(reading: Reading) -> str:
    """What must agree between readings."""
    return _without_specks(text_of(reading).translate(SAME).upper()).rstrip(".;")


def _digits(reading: Reading) -> str:
    return re.sub(r"[^\w.]", "", _key(reading))


def _certainty(reading: Reading) -> float:
    """Of its least certain letter or digit, leaving aside a choice that the key ignores."""
    weighed = (c for c in reading if c.text.isalnum())
    alike = (
        c.text.translate(SAME).upper() == c.runner_up.translate(SAME).upper() or c.certainty for c in weighed
    )
    return float(min(alike, default=0.0))


def _second_guess(reading: Reading) -> str | None:
    weakest = min(reading, key=lambda character: character.certainty, default=None)
    if weakest is None or weakest.certainty > SURE:
        return None
    return "".join(c.runner_up if c is weakest else c.text for c in reading)
