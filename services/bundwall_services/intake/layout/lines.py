"""Groups words into printed lines, and splits those at wide gaps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from bundwall_services.intake.layout.shapes import Area, Phrase, Rule, Word, bounds, phrase_of

# In font heights. A space is about 0.25, or 0.55 in a typewriter font.
WIDE_GAP = 0.75


@dataclass(slots=True, eq=False)
class TextLine(Area):
    phrases: list[Phrase]

    @property
    def words(self) -> list[Word]:
        return [word for phrase in self.phrases for word in phrase.words]


def word_rows(words: Iterable[Word]) -> list[list[Word]]:
    """Words by line, top to bottom and left to right."""
    rows: list[list[Word]] = []
    middle = height = 0.0
    for word in sorted(words, key=lambda word: word.y0 + word.y1):
        below = (word.y0 + word.y1) / 2 - middle
        if rows and below < 0.4 * height and below < 0.4 * (word.y1 - word.y0):
            rows[-1].append(word)
            middle += below / len(rows[-1])
        else:
            rows.append([word])
            middle, height = word.y, word.height
    return [sorted(row, key=attrgetter("x0")) for row in rows]


def text_lines(words: Iterable[Word], down: Sequence[Rule] = ()) -> list[TextLine]:
    lines = []
    for row in word_rows(words):
        walls = [rule.at for rule in down if rule.start < row[0].y < rule.end]
        groups = [[row[0]]]
        for before, word in pairwise(row):
            wide = word.x0 - before.x1 > WIDE_GAP * (word.y1 - word.y0)
            if wide or (walls and any(before.x < wall < word.x for wall in walls)):
                groups.append([])
            groups[-1].append(word)
        phrases = [phrase_of(group) for group in groups]
        lines.append(TextLine(*bounds(phrases), phrases))
    return lines
