"""The columns of an unruled table: the stretches of the page's width that its text covers."""

from collections.abc import Sequence
from itertools import pairwise

from bundwall_services.intake.layout.lines import TextLine
from bundwall_services.intake.layout.rows import Placed, PlacedLine
from bundwall_services.intake.layout.shapes import FIGURE, Area, Phrase, Rule, Word, phrase_of


class Columns:
    def __init__(self, first: TextLine, second: TextLine) -> None:
        self.spans = [(phrase.x0, phrase.x1) for phrase in first.phrases]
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
            pieces += [phrase_of(group) for group in groups] if len(groups) > 1 else [phrase]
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
            reach = self.reach(phrase)
            if len(reach) == 1:
                x0, x1 = self.spans[reach[0]]
                self.spans[reach[0]] = min(x0, phrase.x0), max(x1, phrase.x1)
            elif not reach:
                self.spans = sorted([*self.spans, (phrase.x0, phrase.x1)])

    def add_empty(self, heading: TextLine) -> None:
        """Widens columns to their headings, and opens one for a heading with nothing under it."""
        phrases = self.split(heading)
        if len(phrases) < 0.7 * len(self):
            return
        headed = {column for phrase in phrases for column in self.reach(phrase)}
        for phrase in phrases:
            reach = self.reach(phrase)
            # A heading set to the left over figures set to the right may miss them altogether.
            bare = [c for c in self._neighbours(phrase) if c not in headed] if not reach else []
            if len(reach) == 1 or bare:
                column = (reach or bare)[0]
                x0, x1 = self.spans[column]
                self.spans[column] = min(x0, phrase.x0), max(x1, phrase.x1)
                headed.add(column)
            elif not reach:
                self.spans = sorted([*self.spans, (phrase.x0, phrase.x1)])
                new = self.spans.index((phrase.x0, phrase.x1))
                headed = {column + (column >= new) for column in headed} | {new}

    def _neighbours(self, area: Area) -> list[int]:
        """The columns on either side of text in a gutter, the nearer first."""
        after = sum(x1 <= area.x0 for _, x1 in self.spans)
        sides = [column for column in (after - 1, after) if 0 <= column < len(self)]
        return sorted(sides, key=lambda c: max(self.spans[c][0] - area.x1, area.x0 - self.spans[c][1]))

    def place(self, line: TextLine) -> PlacedLine:
        cells: list[Placed] = []
        for phrase in self.split(line):
            reach = self.reach(phrase) or self._neighbours(phrase)[:1]
            first, last = reach[0], reach[-1]
            if cells and first <= cells[-1].last < last:
                first = cells[-1].last + 1
            if cells and first <= cells[-1].last:
                before = cells.pop()
                phrase, first = phrase_of(before.phrase.words + phrase.words), before.first
            cells.append(Placed(phrase, first, last))
        return PlacedLine(line.x0, line.y0, line.x1, line.y1, cells)

    def spread(self, heading: PlacedLine, below: Sequence[TextLine], across: Sequence[Rule]) -> None:
        """Stretches each merged heading over the columns that it is underlined for, or centred on."""
        under = [phrase for line in below for phrase in self.split(line)]
        headed = {column for phrase in under for column in self.reach(phrase)}
        if len(heading.cells) >= len(headed) and heading.columns >= headed:
            return
        for index, (phrase, first, last) in enumerate(heading.cells):
            free = headed - {
                c
                for cell in heading.cells
                if cell.phrase is not phrase
                for c in range(cell.first, cell.last + 1)
            }
            ranges = [
                (a, b)
                for a in range(first + 1)
                for b in range(last, len(self))
                if free.issuperset(range(a, b + 1))
            ]
            underlined = [
                (reach[0], reach[-1])
                for rule in across
                if phrase.y < rule.at < below[0].y and rule.start < phrase.x < rule.end
                if 0 < len(reach := self.reach(Area(rule.start, 0, rule.end, 0))) < len(self)
            ]
            chosen = [span for span in underlined if span in ranges] or self._centred(phrase, ranges, under)
            if chosen:
                heading.cells[index] = Placed(phrase, *chosen[0])

    def _centred(
        self, phrase: Phrase, ranges: list[tuple[int, int]], under: list[Phrase]
    ) -> list[tuple[int, int]]:
        over_one = len(self.reach(phrase)) == 1 and any(
            min(abs(phrase.x0 - other.x0), abs(phrase.x1 - other.x1), abs(phrase.x - other.x))
            < 0.3 * phrase.height
            for other in under
        )
        if over_one and phrase.y1 + 0.35 * phrase.height > min(other.y0 for other in under):
            return []

        def miss(span: tuple[int, int]) -> float:
            return abs((self.spans[span[0]][0] + self.spans[span[1]][1]) / 2 - phrase.x)

        # Of the ranges that it is centred on, the widest that leaves the leading columns alone.
        close = [span for span in ranges if miss(span) < 1.6 * phrase.height and span[0] > 0]
        return sorted(close, key=lambda span: (span[0] - span[1], miss(span))) or sorted(ranges, key=miss)
