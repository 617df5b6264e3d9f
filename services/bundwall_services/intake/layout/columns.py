"""The columns of an unruled table: the stretches of the page's width that its text covers."""

import re
from itertools import pairwise

from bundwall_services.intake.layout.lines import TextLine
from bundwall_services.intake.layout.rows import Placed, PlacedLine
from bundwall_services.intake.layout.shapes import FIGURE, Area, Phrase, Word, phrase_of

DATE = re.compile(r"\d+[-./ ]\w+[-./ ]\d+|\w{3} \d+, \d+")


class Columns:
    def __init__(self, first: TextLine, second: TextLine) -> None:
        self.spans = [(phrase.x0, phrase.x1) for phrase in first.phrases]
        self._figures: set[int] = set()
        self.widen(second)

    def __len__(self) -> int:
        return len(self.spans)

    def reach(self, area: Area) -> list[int]:
        return [index for index, (x0, x1) in enumerate(self.spans) if area.x0 < x1 and x0 < area.x1]

    def gutters(self) -> list[float]:
        return [(left[1] + right[0]) / 2 for left, right in pairwise(self.spans)]

    def split(self, line: TextLine) -> list[Phrase]:
        """The line's phrases, cut again where a narrow gap between two cells lies in a gutter."""
        pieces = []
        for phrase in line.phrases:
            groups = [[phrase.words[0]]]
            bridges = len(self.reach(phrase)) > 1
            for before, word in pairwise(phrase.words):
                if bridges and self._is_gutter(before, word):
                    groups.append([])
                groups[-1].append(word)
            cut = [phrase_of(group) for group in groups] if len(groups) > 1 else []
            pieces += cut if cut and all(len(self.reach(piece)) < 2 for piece in cut) else [phrase]
        return pieces

    def _is_gutter(self, before: Word, word: Word) -> bool:
        for (_, left_end), (start, end) in pairwise(self.spans):
            if before.x1 <= start + 0.1 * word.height and word.x0 >= left_end and word.x0 < end:
                flush = abs(word.x0 - start) < 0.15 * word.height
                figure = FIGURE.fullmatch(word.text) is not None and word.x1 > start
                gap = (word.x0 - before.x1) / word.height
                wider_than_a_space = gap > 0.4 and gap * word.height > 1.2 * word.width / max(
                    len(word.text), 1
                )
                return (
                    wider_than_a_space
                    or (gap > 0.3 and flush)
                    or (figure and abs(word.x1 - end) < 0.15 * word.height)
                )
        return False

    def fits(self, line: TextLine) -> bool:
        reaches = [self.reach(phrase) for phrase in self.split(line)]
        return all(len(reach) <= 1 for reach in reaches) and sum(map(len, reaches)) >= len(reaches) / 2

    def widen(self, line: TextLine) -> None:
        """Takes a row in. Text in a gutter opens a column, as a rare remark does."""
        for phrase in self.split(line):
            self._cover(phrase, self.reach(phrase))
            if (phrase.is_figure and phrase is not line.phrases[0]) or DATE.fullmatch(phrase.text):
                self._figures.add(round(phrase.x))

    def _cover(self, area: Area, reach: list[int]) -> None:
        if len(reach) == 1:
            x0, x1 = self.spans[reach[0]]
            self.spans[reach[0]] = min(x0, area.x0), max(x1, area.x1)
        elif not reach:
            self.spans = sorted([*self.spans, (area.x0, area.x1)])

    def add_headings(self, headings: list[Phrase]) -> None:
        """Widens columns to their headings, and opens one for a heading with nothing under it."""
        for heading in sorted(headings, key=lambda heading: not self.reach(heading)):
            headed = {column for other in headings for column in self.reach(other)}
            reach = self.reach(heading)
            # A heading set to the left over figures set to the right may miss them altogether.
            reach = reach or [column for column in self.neighbours(heading) if column not in headed][:1]
            self._cover(heading, reach)

    def are_figures(self, first: int, last: int) -> bool:
        """Whether each of these columns holds figures or dates."""
        return all(any(x0 <= x <= x1 for x in self._figures) for x0, x1 in self.spans[first : last + 1])

    def neighbours(self, area: Area) -> list[int]:
        """The columns on either side of text in a gutter, the nearer first."""
        after = sum(x1 <= area.x0 for _, x1 in self.spans)
        sides = [column for column in (after - 1, after) if 0 <= column < len(self)]
        return sorted(sides, key=lambda c: max(self.spans[c][0] - area.x1, area.x0 - self.spans[c][1]))

    def assign(self, phrases: list[Phrase]) -> list[Placed]:
        """Gives phrases, from left to right, their columns. Two in one column become one."""
        cells: list[Placed] = []
        for phrase in phrases:
            reach = self.reach(phrase) or self.neighbours(phrase)[:1]
            first, last = reach[0], reach[-1]
            if cells and first <= cells[-1].last < last:
                first = cells[-1].last + 1
            if cells and first <= cells[-1].last:
                before = cells.pop()
                phrase, first, last = phrase_of(before.phrase.words + phrase.words), before.first, before.last
            cells.append(Placed(phrase, first, last))
        return cells

    def place(self, line: TextLine) -> PlacedLine:
        return PlacedLine(line.x0, line.y0, line.x1, line.y1, self.assign(self.split(line)))
