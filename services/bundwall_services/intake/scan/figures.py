"""The second reading of every figure, and the check of both against the ink."""

import re
from collections import Counter
from collections.abc import Iterator

import cv2
import numpy as np

from bundwall.v1.intake_pb2 import Cell
from bundwall_services.intake.scan.glyphs import ink_agrees, settle_lookalikes
from bundwall_services.intake.scan.models import Character, text_of
from bundwall_services.intake.scan.pixels import Rect, levels
from bundwall_services.intake.scan.sheet import Sheet
from bundwall_services.intake.scan.words import ScannedWord, read_rect

# Letters that a figure with all its digits misread would consist of.
MAY_BE_FIGURE = re.compile(r".*\d.*|[OoIl|SBZ.,]{1,4}")
SAME = str.maketrans({"O": "0", "o": "0", "I": "1", "l": "1", "|": "1", "–": "-", "—": "-", " ": None})
SAME |= dict.fromkeys(map(ord, "\"'“”‘’"))
SURE = 0.9


def check_figure(sheet: Sheet, word: ScannedWord) -> None:
    """Settles the word's text, or leaves a doubt on it."""
    if not MAY_BE_FIGURE.fullmatch(word.text):
        return
    readings = [list(word.characters)]
    for reading in _other_readings(sheet, word.rect):
        readings.append([character for character in reading if character.text != " "])
        if len(readings) == 2 and _plainly_agree(sheet, word.rect, *readings):
            word.text = settle_lookalikes(sheet, word.rect, readings[0])
            return
    # The ink may rule a reading out, such as one that has lost its point. The rest must be as good as unanimous.
    possible = [reading for reading in readings if ink_agrees(sheet, word.rect, text_of(reading))]
    votes = Counter(_key(reading) for reading in possible or readings)
    winner, count = votes.most_common(1)[0]
    agreeing = [reading for reading in possible or readings if _key(reading) == winner]
    rivals = [reading for reading in possible or readings if _key(reading) != winner]
    best = max(agreeing, key=_certainty)
    word.characters, word.text = tuple(best), settle_lookalikes(sheet, word.rect, best)
    firm = count >= 3 and np.median([_certainty(reading) for reading in agreeing]) > 0.8
    if not (possible and firm and len(rivals) <= 1 and all(_certainty(rival) < SURE for rival in rivals)):
        word.doubt = Cell.DISAGREEMENT
        others = (text_of(reading) for reading in rivals + readings if _key(reading) != winner)
        word.other = next(filter(None, others), None) or _second_guess(best)


def _plainly_agree(sheet: Sheet, rect: Rect, first: list[Character], second: list[Character]) -> bool:
    sure = min(_certainty(first), _certainty(second)) > SURE
    return sure and _key(first) == _key(second) and ink_agrees(sheet, rect, text_of(first))


def _other_readings(sheet: Sheet, rect: Rect) -> Iterator[list[Character]]:
    """The word's own ink, cleaned, framed and scaled unlike the first time and unlike each other."""
    window = rect.grown(2, 2)
    local = rect.within(window)
    first, second = window.of(sheet.grey), window.of(sheet.second_grey)
    smooth = cv2.GaussianBlur(second, (0, 0), 0.035 * sheet.size)
    edge = cv2.threshold(smooth, 0, 255, cv2.THRESH_OTSU)[0]
    yield read_rect(levels(smooth, edge - 70, edge + 35), local, sheet.size, margin=0.18, stretch=1.25)
    sharp = cv2.addWeighted(first, 1.8, cv2.GaussianBlur(first, (0, 0), 0.1 * sheet.size), -0.8, 0)
    yield read_rect(sharp, local, sheet.size, margin=0.45, stretch=1.4)
    yield read_rect(levels(smooth, int(smooth.min()), edge + 10), local, sheet.size, margin=0.3, stretch=1.1)
    yield read_rect(
        cv2.GaussianBlur(first, (0, 0), 0.05 * sheet.size), local, sheet.size, margin=0.22, stretch=0.9
    )


def _key(reading: list[Character]) -> str:
    """What must agree. A decimal comma and point mean the same, as does punctuation at the end."""
    text = text_of(reading).translate(SAME).upper().rstrip(".,:;")
    return text.replace(",", ".")


def _certainty(reading: list[Character]) -> float:
    """Of its least certain letter or digit, leaving aside a choice that the key ignores."""
    return min(
        (
            1.0
            if c.runner_up and c.text.translate(SAME).upper() == c.runner_up.translate(SAME).upper()
            else c.certainty
            for c in reading
            if c.text.isalnum()
        ),
        default=0.0,
    )


def _second_guess(reading: list[Character]) -> str | None:
    weakest = min(reading, key=lambda character: character.certainty, default=None)
    if weakest is None or weakest.certainty > SURE:
        return None
    return "".join(c.runner_up if c is weakest else c.text for c in reading)
