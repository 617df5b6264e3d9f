"""What all three formats word alike: the kinds of claim, citations, and tables cut to fit a page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal, localcontext

from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.rendering_pb2 import CategoryChart
from bundwall_services.workflow.deliverables.model import (
    Chart,
    Claim,
    Column,
    Deliverable,
    Formula,
    Table,
    Value,
)
from bundwall_services.workflow.shortening import shortened

KINDS = {
    "read": "Read",
    "calculated": "Calculated",
    "interpreted": "Interpreted",
    "model_written": "Model-written",
    "missing": "Missing",
}
UNKNOWN = "–"
_COLUMNS_ON_A_PAGE = 8
_LONGEST_QUOTE = 300


class Citations:
    """Numbers a deliverable's sources in the order that they are first cited."""

    def __init__(self, deliverable: Deliverable) -> None:
        cited = [
            source
            for section in deliverable.sections
            for items in (section.claims, section.charts, section.tables)
            for item in items
            for source in item.evidence
        ]
        places = dict.fromkeys(map(_describe, [*cited, *deliverable.sources]))
        self._numbers = {place: number for number, place in enumerate(places, 1)}
        self.lines = [f"[{number}] {place}" for place, number in self._numbers.items()]

    def marks(self, evidence: Iterable[Evidence]) -> str:
        return "".join(
            f"[{number}]" for number in sorted({self._numbers[_describe(one)] for one in evidence})
        )

    def cited(self, claim: Claim) -> str:
        return f"{claim.text} {self.marks(claim.evidence)}".strip()

    def caption(self, evidence: Sequence[Evidence], remark: str = "") -> str:
        return " ".join(filter(None, [remark, f"Source: {self.marks(evidence)}" if evidence else ""]))


def _describe(source: Evidence) -> str:
    parts = [
        source.document,
        source.number + f" Rev {source.revision}" * bool(source.revision),
        f"§{source.clause}" * bool(source.clause),
        f"page {source.page}" * bool(source.page),
        source.cell,
        f"SHA-256 {source.sha256[:12]}" * bool(source.sha256),
    ]
    return ", ".join(filter(None, parts)) + f": “{shortened(source.quote, _LONGEST_QUOTE)}”" * bool(
        source.quote
    )


@dataclass(frozen=True)
class Excerpt:
    """As much of a table as goes across a page."""

    headings: list[str]
    rows: list[list[str]]
    widths: list[float]
    numeric: list[bool]
    has_totals: bool
    remark: str


def excerpts(table: Table, most_rows: int, longest_cell: int) -> list[Excerpt]:
    """A wide table comes in parts that each repeat its first column. The remark tells of rows left out."""
    rows = [*table.rows[:most_rows], table.totals] if table.totals else table.rows[:most_rows]
    remark = "" if table.rows else "There are no rows."
    if len(table.rows) > most_rows:
        remark = f"The first {most_rows} of {len(table.rows):,} rows. As a workbook, it has them all."
    others, parts = range(1, len(table.columns)), []
    for start in range(0, len(others) or 1, _COLUMNS_ON_A_PAGE - 1):
        picked = [0, *others[start : start + _COLUMNS_ON_A_PAGE - 1]]
        headings = [shortened(table.columns[index].name, longest_cell) for index in picked]
        cells = [
            [shortened(shown(row[at], table.columns[at]), longest_cell) for at in picked] for row in rows
        ]
        widths = [width_of(column) for column in zip(headings, *cells, strict=True)]
        numeric = [any(isinstance(value_of(row[index]), int | float) for row in rows) for index in picked]
        parts.append(Excerpt(headings, cells, widths, numeric, bool(table.totals), remark))
    return parts


def width_of(texts: Iterable[str]) -> float:
    """In characters."""
    return min(max(8, *map(len, texts)), 50) + 4


def value_of(cell: Value | Formula) -> Value:
    return cell.value if isinstance(cell, Formula) else cell


def shown(cell: Value | Formula, column: Column) -> str:
    value = value_of(cell)
    if value is None or isinstance(value, str):
        return UNKNOWN if value is None else value
    number = value * 100 if column.percent else value
    if column.decimals is None:
        return (str(number) if isinstance(number, int) else f"{number:.15g}") + "%" * column.percent
    # Half away from zero, as a spreadsheet rounds, so that the formats agree.
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(f'{number:.15g}'):,.{column.decimals}f}" + "%" * column.percent


def chart_spec(chart: Chart) -> CategoryChart:
    categories, series = chart.plotted()
    spec = CategoryChart(
        kind=CategoryChart.Kind.Value(chart.kind.upper()),
        title=chart.title,
        y_label=chart.y_label,
        categories=categories,
    )
    for name, values in series:
        spec.series.add(name=name, values=[float("nan") if value is None else value for value in values])
    return spec
