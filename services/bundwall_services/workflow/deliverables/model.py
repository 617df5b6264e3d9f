"""What a deliverable says, whatever its format. It can be stored in a task's data."""

import re
from datetime import date
from itertools import accumulate
from typing import Literal, Self

from pydantic import BaseModel, FiniteFloat, model_validator

from bundwall.errors import InvalidInput, OverLimit
from bundwall_services.workflow.sources import Source

Format = Literal["docx", "xlsx", "pptx"]
Value = int | FiniteFloat | str | None  # None is a value that is not known.
# In a formula: {2} is this row's cell in column 2, from 0, and {2:all} is that column without the totals.
REFERENCE = re.compile(r"\{(\d+)(:all)?\}")
MOST_CELLS = 200_000
MOST_COLUMNS = 200
MOST_POINTS = 2000


class Claim(BaseModel):
    text: str
    kind: Literal["read", "calculated", "interpreted", "model_written", "missing"]
    evidence: list[Source] = []

    @model_validator(mode="after")
    def _has_its_source(self) -> Self:
        if self.kind == "read" and not self.evidence:
            raise InvalidInput("BAD_DELIVERABLE", "A claim that was read must say where.")
        return self


class Formula(BaseModel):
    """Live in a workbook. Only code writes one: a user's text never goes into `formula`."""

    formula: str  # Without "=". See REFERENCE.
    value: Value  # What it comes to. Other formats and previewers show this.


class Column(BaseModel):
    name: str
    decimals: int | None = None  # As many as the value has, if not given.
    percent: bool = False  # 0.25 shows as 25%.


class Table(BaseModel):
    title: str
    columns: list[Column]
    rows: list[list[Value | Formula]]
    totals: list[Value | Formula] = []
    evidence: list[Source] = []

    @model_validator(mode="after")
    def _is_a_grid(self) -> Self:
        count = len(self.columns)
        if count > MOST_COLUMNS or count * len(self.rows) > MOST_CELLS:
            raise OverLimit(
                "TABLE_TOO_LARGE",
                f"A deliverable's table has at most {MOST_COLUMNS} columns and {MOST_CELLS:,} cells.",
                "Group or filter the result.",
            )
        if not count or any(len(row) != count for row in self.all_rows):
            raise InvalidInput("BAD_DELIVERABLE", "Each row of a table needs one value for each column.")
        formulas = {cell.formula for row in self.all_rows for cell in row if isinstance(cell, Formula)}
        if any(int(found[1]) >= count for formula in formulas for found in REFERENCE.finditer(formula)):
            raise InvalidInput("BAD_DELIVERABLE", "A formula refers to a column that its table lacks.")
        return self

    @property
    def all_rows(self) -> list[list[Value | Formula]]:
        return [*self.rows, self.totals] if self.totals else self.rows


class Chart(BaseModel):
    kind: Literal["bar", "line", "pareto"]
    title: str
    categories: list[str]
    series: dict[str, list[FiniteFloat | None]]  # A Pareto chart takes one, in any order.
    y_label: str = ""
    evidence: list[Source] = []

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        if len(self.categories) > MOST_POINTS:
            raise OverLimit("CHART_TOO_LARGE", f"A chart has at most {MOST_POINTS} points.", "Group them.")
        if not self.categories or {len(values) for values in self.series.values()} != {len(self.categories)}:
            raise InvalidInput("BAD_DELIVERABLE", "A chart needs categories, and a value for each.")
        counts = [value for values in self.series.values() for value in values]
        countable = any(counts) and all(count is not None and count >= 0 for count in counts)
        if self.kind == "pareto" and (len(self.series) > 1 or not countable):
            raise InvalidInput("BAD_DELIVERABLE", "A Pareto chart needs one series of counts, not all zero.")
        return self

    def plotted(self) -> tuple[list[str], list[tuple[str, list[float | None]]]]:
        """The categories and series as drawn: a Pareto chart's sorted, with their running share."""
        if self.kind != "pareto":
            return self.categories, list(self.series.items())
        ((name, values),) = self.series.items()
        pairs = zip(self.categories, (value or 0 for value in values), strict=True)
        categories, counts = zip(*sorted(pairs, key=lambda pair: -pair[1]), strict=True)
        total = sum(counts)
        shares = [running / total for running in accumulate(counts)]
        return list(categories), [(name, list(counts)), ("Cumulative share", shares)]


class Section(BaseModel):
    heading: str
    claims: list[Claim] = []
    tables: list[Table] = []
    charts: list[Chart] = []


class Deliverable(BaseModel):
    title: str
    sections: list[Section]
    sources: list[Source] = []  # Beyond those that its claims, tables and charts cite.


class Imprint(BaseModel):
    """Who made it, and when."""

    task: str
    author: str
    day: date

    def __str__(self) -> str:
        return f"Prepared by {self.author} on {self.day.isoformat()}, task {self.task}"
