"""Decides which printed lines make up one row of a table, where ruling lines do not say."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from bundwall_services.intake.layout.shapes import Area, Phrase, Rule, Slot


class Placed(NamedTuple):
    phrase: Phrase
    first: int
    last: int


@dataclass(slots=True, eq=False)
class PlacedLine(Area):
    """A printed line whose phrases have been given their columns."""

    cells: list[Placed]

    @property
    def columns(self) -> set[int]:
        return {column for cell in self.cells for column in range(cell.first, cell.last + 1)}

    @property
    def figures(self) -> set[int]:
        return {cell.first for cell in self.cells if cell.phrase.is_figure}


def rule_between(upper: Area, lower: Area, across: Sequence[Rule]) -> bool:
    left, right = min(upper.x0, lower.x0), max(upper.x1, lower.x1)
    return any(
        upper.y < rule.at < lower.y and min(rule.end, right) - max(rule.start, left) > 0.6 * (right - left)
        for rule in across
    )


def group_rows(lines: list[PlacedLine], across: Sequence[Rule]) -> list[list[PlacedLine]]:
    ruled = [rule_between(upper, lower, across) for upper, lower in pairwise(lines)]
    pitches = [lower.y - upper.y for upper, lower in pairwise(lines)]
    # Lines of one cell are set closer than rows are, unless the whole table is set solid.
    tight = 0.86 * sorted(pitches)[len(pitches) * 4 // 5] if pitches else 0
    size = median(line.height for line in lines)
    rows = [[lines[0]]]
    for index, line in enumerate(lines[1:]):
        row = rows[-1]
        close = pitches[index] < min(tight, 1.4 * size)
        nearer_above = index + 1 == len(pitches) or pitches[index] <= 1.1 * pitches[index + 1]
        filled = set().union(*(above.columns for above in row))
        runs_on = not line.figures and 0 not in line.columns and len(line.cells) <= max(1, len(filled) / 2)
        runs_on = runs_on and nearer_above and pitches[index] < 1.6 * size and line.columns <= filled
        if not ruled[index] and (close or runs_on) and _can_join(row, line):
            row.append(line)
        else:
            rows.append([line])
    return rows


def _can_join(row: list[PlacedLine], line: PlacedLine) -> bool:
    """Two figures never share a cell, nor does a merged heading share one with the headings under it."""
    if any(above.figures & line.figures for above in row):
        return False
    return all(
        (a.first, a.last) == (b.first, b.last) or a.last < b.first or b.last < a.first
        for above in row
        for a in above.cells
        for b in line.cells
    )


def row_slots(row: list[PlacedLine], number: int) -> list[Slot]:
    slots: dict[int, Slot] = {}
    for line in row:
        for phrase, first, last in line.cells:
            slot = slots.setdefault(first, Slot(number, first, [], columns=last - first + 1))
            slot.words += phrase.words
    return list(slots.values())


def row_edges(rows: list[list[PlacedLine]]) -> list[float]:
    """The edges between the rows."""
    return [(upper[-1].y1 + lower[0].y0) / 2 for upper, lower in pairwise(rows)]
