"""Tables whose columns show only in how the text lines up.

A table grows from the two neighbouring lines that agree best: down and up while lines keep to its
columns, then over the merged headings above.
"""

import re
from itertools import pairwise

from bundwall_services.intake.layout.columns import Columns
from bundwall_services.intake.layout.headings import heading_slots
from bundwall_services.intake.layout.lines import TextLine, text_lines
from bundwall_services.intake.layout.rows import group_rows, row_edges, row_slots, rule_between
from bundwall_services.intake.layout.shapes import Grid, Rule, Rules, without
from bundwall_services.intake.layout.side_block import side_block

# In font heights: the furthest that two rows stand apart.
MAX_PITCH = 3.6
LIST_MARK = re.compile(r"\W|\(?\w{1,3}[.)]|\d+(\.\d+)*\.?")


def aligned_grids(lines: list[TextLine], rules: Rules) -> list[Grid]:
    if block := side_block(lines):
        words = [word for line in lines for word in line.words]
        parts = (text_lines(block, rules.down), text_lines(without(words, block), rules.down))
        return [grid for part in parts for grid in _grids_among(part, rules.across)]
    return _grids_among(lines, rules.across)


def _grids_among(lines: list[TextLine], across: list[Rule]) -> list[Grid]:
    seeds = [
        (_agreement(lines[first], lines[second]), -first, second)
        for first in range(len(lines))
        if len(lines[first].phrases) > 1
        for second in _next_full_line(lines, first)
    ]
    # A table may have a single row of readings, which then has no neighbour to agree with.
    for index, line in enumerate(lines):
        nearby = lines[max(index - 3, 0) : index + 4]
        if len(line.phrases) > 3 and _figures(line) > 1 and sum(_figures(other) > 1 for other in nearby) == 1:
            seeds.append((len(line.phrases) + 1, -index, index))
    for score, first, second in sorted(seeds, reverse=True):
        if not score:
            break
        table = _Table(lines, -first, second, across)
        if table.is_convincing():
            above, below = lines[: table.top], lines[table.bottom + 1 :]
            return [*_grids_among(above, across), table.grid(), *_grids_among(below, across)]
    return []


def _next_full_line(lines: list[TextLine], first: int) -> list[int]:
    """The next line with about as many phrases, past the run-on lines of wrapped cells."""
    for index in range(first + 1, min(first + 5, len(lines))):
        if lines[index].y - lines[index - 1].y > MAX_PITCH * lines[first].height:
            break
        if len(lines[index].phrases) > max(1, len(lines[first].phrases) / 2):
            return [index]
    return []


def _agreement(upper: TextLine, lower: TextLine) -> float:
    """How many phrases share an edge or a centre with one below. Figures count for more."""
    slack, score, count = 0.6 * upper.height, 0.0, 0
    for a in upper.phrases:
        under = [b for b in lower.phrases if b.x0 < a.x1 and a.x0 < b.x1]
        if len(under) > 1:
            return 0
        for b in under:
            if min(abs(a.x0 - b.x0), abs(a.x1 - b.x1), abs(a.x - b.x)) < slack:
                count += 1
                score += 1.5 if a.is_figure and b.is_figure else 1
    return score if count >= max(2, 0.6 * min(len(upper.phrases), len(lower.phrases))) else 0


def _figures(line: TextLine) -> int:
    return sum(phrase.is_figure for phrase in line.phrases[1:])


def _has_labels(line: TextLine) -> bool:
    return any(word.text.endswith(":") for word in line.words)


class _Table:
    def __init__(self, lines: list[TextLine], first: int, second: int, across: list[Rule]) -> None:
        self._lines, self._across = lines, across
        self._size = lines[first].height
        self._columns = Columns(lines[first], lines[second])
        self._has_readings = min(_figures(lines[first]), _figures(lines[second])) > 0
        self._has_readings &= not _has_labels(lines[first])
        self._pitch = max(
            (b.y - a.y for a, b in pairwise(lines[first : second + 1])), default=1.6 * self._size
        )
        self.top = self.bottom = first
        self._grow_down()
        self._grow_up()
        self._body = self.top
        if self._has_readings:
            self._take_headings()

    def _near(self, upper: int, factor: float) -> bool:
        """Whether a line and the next are no further apart than rows of this table may be."""
        above, below = self._lines[upper : upper + 2]
        ruled = rule_between(above, below, self._across)
        return below.y - above.y <= max(factor * self._pitch, 1.7 * self._size) + 0.6 * self._size * ruled

    def _is_row(self, line: TextLine) -> bool:
        if self._has_readings and _has_labels(line) and not _figures(line):
            return False
        # A further reading of the point above leaves most columns empty.
        readings = [
            column
            for phrase in line.phrases[1:]
            if phrase.is_figure
            for column in self._columns.reach(phrase)
        ]
        if self._has_readings and any(self._columns.are_figures(column, column) for column in readings):
            return True
        return len(line.phrases) > 1 and len(line.phrases) >= 0.5 * len(self._columns)

    def _grow_down(self) -> None:
        """Sparse or merged lines are kept on trial: they belong if a proper row follows them."""
        for index in range(self.bottom + 1, len(self._lines)):
            line = self._lines[index]
            fits = self._columns.fits(line)
            strong = fits and self._has_readings and _figures(line) > 1 and self._is_row(line)
            if not self._near(index - 1, 2.6 if strong else 1.5) or index - self.bottom > 4:
                break
            on_trial = self._lines[self.bottom + 1 : index]
            if fits and self._is_row(line):
                merged = [other for other in on_trial if not self._columns.fits(other)]
                if merged and not (self._has_readings and _figures(line) and len(merged) < 3):
                    break
                if self._has_readings and not _figures(line) and self._starts_another(index):
                    break
            elif on_trial or not self._is_last_line(index, fits):
                continue
            for member in (*on_trial, line):
                self._columns.widen(member)
            self.bottom = index

    def _starts_another(self, index: int) -> bool:
        """Whether a line without figures, under rows of readings, is a heading or a signature line."""
        line = self._lines[index]
        wordy = sum(len(phrase.text) > 3 and phrase.text[0].isalpha() for phrase in line.phrases)
        return wordy == len(line.phrases) and (index > self.bottom + 1 or not self._near(index - 1, 1.15))

    def _is_last_line(self, index: int, fits: bool) -> bool:
        """A line that belongs though no row follows: the end of a wrapped cell, or a sparse row."""
        line, above = self._lines[index], self._lines[index - 1]
        indented = line.x0 > self._columns.spans[0][1]
        if fits and line.y - above.y < (1.5 if indented else 1.25) * self._size:
            return indented or self._pitch > 1.35 * self._size or len(line.phrases) > 1
        starts_alike = not indented and self._columns.reach(line.phrases[0]) == [0]
        named = any(character.isdigit() for character in line.phrases[0].text) or _figures(line) > 0
        sparse_row = starts_alike and named and len(line.phrases) > 1 and not _has_labels(line)
        return self._has_readings and sparse_row and self._near(index - 1, 1.15)

    def _grow_up(self) -> None:
        for index in reversed(range(self.top)):
            line = self._lines[index]
            if not self._near(index, 1.5) or self.top - index > 4:
                break
            on_trial = self._lines[index + 1 : self.top]
            if not (self._is_row(line) and self._columns.fits(line)):
                continue
            if self._has_readings and not self._holds_readings(line):
                break
            if not self._has_readings and not all(self._columns.fits(other) for other in on_trial):
                break
            for member in (*on_trial, line):
                self._columns.widen(member)
            self.top = index
        self._take_run_on_above()
        self._take_skipped_rows()

    def _holds_readings(self, line: TextLine) -> bool:
        """Not headings that happen to be years or clock positions: those have no point, and readings do."""
        figures = [phrase.text for phrase in line.phrases[1:] if phrase.is_figure]
        pointed = any(re.search(r"\d[.,]\d", word.text) for word in self._lines[self.top].words)
        named = any(character.isdigit() for character in line.phrases[0].text)
        return bool(figures) and (named or not pointed or not all(text.isdigit() for text in figures))

    def _take_run_on_above(self) -> None:
        """A wrapped cell that is centred on its row starts above it."""
        while self.top > 0:
            line, below = self._lines[self.top - 1 : self.top + 1]
            if below.y - line.y > 0.8 * self._size or not self._columns.fits(line):
                return
            self._columns.widen(line)
            self.top -= 1

    def _take_skipped_rows(self) -> None:
        """Rows without readings and section titles may stand between the headings and the first reading."""
        if not self._has_readings:
            return
        for index in reversed(range(max(self.top - 4, 0), self.top)):
            line = self._lines[index]
            if not self._near(index, 1.9):
                return
            skipped = self._lines[index + 1 : self.top]
            if any(other.x0 > self._columns.spans[0][1] for other in skipped[:1]):
                return
            if self._is_row(line) and not any(character.isdigit() for character in line.phrases[0].text):
                apart = skipped and skipped[0].y - line.y > 1.3 * self._size
                if apart and len(line.phrases) >= 0.7 * len(self._columns):
                    self.top = index + 1
                return

    def _take_headings(self) -> None:
        covered: set[int] = set()
        while self.top > 0 and self._body - self.top < 14 and self._is_heading(self.top - 1, covered):
            self.top -= 1
            covered.update(c for phrase in self._lines[self.top].phrases for c in self._columns.reach(phrase))

    def _is_heading(self, index: int, covered: set[int]) -> bool:
        """`covered` holds the columns that the lines below have given a heading."""
        line, below = self._lines[index : index + 2]
        complete = len(covered) >= 0.7 * len(self._columns)
        if not self._near(index, 1.3 if complete else 1.9) or (
            _has_labels(line) and len(line.phrases) < len(self._columns)
        ):
            return False
        if line.x0 >= self._columns.spans[0][1]:
            # Only a merged heading stands clear of the left edge. A centred title is longer, or further off.
            return not complete or (
                below.y0 - line.y1 < 1.2 * self._size and line.phrases[0].height < 1.35 * self._size
            )
        phrases = self._columns.split(line)
        spills = len(self._columns.reach(phrases[0])) > 1
        tight = covered and below.y - line.y < min(1.3 * self._size, 0.9 * self._pitch)
        if len(phrases) == 1:
            return bool(tight) and not spills
        if not complete or tight:
            return True
        full = len(phrases) >= 0.7 * len(self._columns) or 0 not in covered
        return full and not spills and not rule_between(line, below, self._across) and self._near(index, 1.1)

    def is_convincing(self) -> bool:
        rows = [line for line in self._lines[self.top : self.bottom + 1] if len(line.phrases) > 1]
        if len(rows) < 2 or (len(rows) == 2 and len(self._columns) < 3 and not _has_labels(rows[0])):
            return False
        # A sketch's labels line up here and there by chance.
        wordless = not any(re.search("[A-Za-z]{2}", word.text) for line in rows for word in line.words)
        if wordless and sum(len(line.phrases) for line in rows) < 0.85 * len(rows) * len(self._columns):
            return False
        # Numbered paragraphs, bullets and text set in columns line up too.
        lengths = [[len(phrase.words) for phrase in line.phrases] for line in rows]
        prose = sum(min(counts) >= 5 for counts in lengths) > len(rows) / 2
        marks = sum(
            len(line.phrases) == 2 and LIST_MARK.fullmatch(line.phrases[0].text) is not None for line in rows
        )
        return not prose and (self._has_readings or marks <= len(rows) / 2)

    def grid(self) -> Grid:
        members = self._lines[self.top : self.bottom + 1]
        slots, tops = heading_slots(self._lines[self.top : self._body], self._columns, self._across)
        body = [self._columns.place(line) for line in self._lines[self._body : self.bottom + 1]]
        rows = group_rows(body, self._across)
        slots += [slot for number, row in enumerate(rows, len(tops)) for slot in row_slots(row, number)]
        pad = 0.2 * self._size
        xs = [min(line.x0 for line in members) - pad, *self._columns.gutters()]
        xs.append(max(line.x1 for line in members) + pad)
        ys = [*(top - pad for top in tops), body[0].y0 - pad, *row_edges(rows), body[-1].y1 + pad]
        return Grid(xs, ys, slots)
