"""A worded report that any writer can save."""

from dataclasses import dataclass, field
from datetime import date
from itertools import groupby

from bench.reports.plan import Plan


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | date | None = None  # what a spreadsheet stores instead of the text
    marked: bool = False


@dataclass
class Column:
    heading: str
    cells: list[Cell]
    group: str = ""  # a heading merged over neighbours of the same group
    prose: bool = False


@dataclass
class Table:
    caption: str
    columns: list[Column]

    def heading_rows(self) -> list[list[str]]:
        """One row, or two under merged headings. A merged heading's text is in its first position."""
        if not any(column.group for column in self.columns):
            return [[column.heading for column in self.columns]]
        starts = {left for _, left, _, _ in self.merges()}
        return [
            [(c.group or c.heading) if index in starts else "" for index, c in enumerate(self.columns)],
            [column.heading if column.group else "" for column in self.columns],
        ]

    def merges(self) -> list[tuple[int, int, int, int]]:
        """Merged heading cells as (top, left, bottom, right), inclusive."""
        if not any(column.group for column in self.columns):
            return []
        merges = []
        for group, members in groupby(range(len(self.columns)), lambda index: self.columns[index].group):
            run = list(members)
            merges += [(0, run[0], 0, run[-1])] if group else [(0, index, 1, index) for index in run]
        return merges

    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


@dataclass
class Sheet:
    company: str
    title: str
    fields: list[tuple[str, Cell]]
    table: Table
    remarks_heading: str
    remarks: list[str]
    signatures: list[str]
    introduction: list[str] = field(default_factory=list)
    footnotes: list[str] = field(default_factory=list)
    sketch_labels: list[str] = field(default_factory=list)
    stamp: str = ""

    def field_rows(self, per_row: int) -> list[list[tuple[str, Cell]]]:
        padded = self.fields + [("", Cell(""))] * (-len(self.fields) % per_row)
        return [padded[start : start + per_row] for start in range(0, len(padded), per_row)]


def figure(value: float, plan: Plan, decimals: int | None = None) -> Cell:
    places = plan.decimals if decimals is None else decimals
    text = f"{value:.{places}f}"
    return Cell(text.replace(".", ",") if plan.decimal_comma else text, round(value, places))


def length(value: float, plan: Plan) -> str:
    return f"{figure(value, plan).text} {plan.unit}"


def dated(day: date, plan: Plan) -> Cell:
    return Cell(day.strftime(plan.date_format), day)
