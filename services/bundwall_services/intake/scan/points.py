"""Checks each scanned figure's decimal point against the rest of its column."""

import re
from collections import Counter

from bundwall.v1.intake_pb2 import Cell
from bundwall_services.intake.layout.shapes import Grid
from bundwall_services.intake.scan.words import DIRT, ScannedWord

# A speck over a point makes a colon of it, and over a comma a semicolon.
POINTED = re.compile(r"(\d*)([.,:;·])(\d+)")
YEAR_OR_ANGLE = re.compile(r"(19|20)\d\d|\d\d?0")


def check_points(grid: Grid) -> None:
    for column in range(len(grid.xs) - 1):
        alone = [
            (slot.row, slot.words[0]) for slot in grid.slots if slot.column == column and len(slot.words) == 1
        ]
        words = [
            word
            for row, word in alone
            if isinstance(word, ScannedWord) and (row or not YEAR_OR_ANGLE.fullmatch(word.text))
        ]
        # A dot after a few of a column's entries is a speck; after most of them, it is print.
        dotted = [word for word in words if re.search(r"\d[.,:]+$", word.text)]
        for word in dotted if len(dotted) <= len(words) / 2 else []:
            word.text = word.text.rstrip(DIRT)
        pointed = {word: match for word in words if (match := POINTED.fullmatch(word.text))}
        whole = [word for word in words if word.text.isdecimal()]
        if len(pointed) >= max(3, 2 * len(whole)):
            _among_decimals(pointed, whole)
        elif len(whole) >= max(3, 2 * len(pointed)):
            for word in (word for word in pointed if not word.doubt and not pointed[word][1]):
                word.doubt, word.other = Cell.DISAGREEMENT, word.text[1:]


def _among_decimals(pointed: dict[ScannedWord, re.Match[str]], whole: list[ScannedWord]) -> None:
    usual = Counter(match[2] for match in pointed.values()).most_common(1)[0][0]
    places = max(len(match[3]) for match in pointed.values())
    largest = max(int(match[1] or 0) for match in pointed.values()) + 1
    for word, match in pointed.items():
        # At low resolution a comma and a point look alike, and one column does not mix them.
        word.text = match[1] + usual + match[3]
    for word in whole:
        if (
            not word.doubt
            and len(word.text) >= places
            and (int(word.text) > 2 * largest or word.text[0] == "0" != word.text)
        ):
            word.doubt, word.other = Cell.DISAGREEMENT, word.text[:-places] + usual + word.text[-places:]
