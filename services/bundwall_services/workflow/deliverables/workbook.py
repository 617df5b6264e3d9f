"""A deliverable as an Excel workbook: a summary, then a sheet for each chart and each table."""

import re
from collections.abc import Iterator

from bundwall.v1.rendering_pb2 import CategoryChart
from bundwall.v1.rendering_pb2 import WorkbookSpec as Spec
from bundwall_services.workflow.deliverables.model import (
    REFERENCE,
    Chart,
    Column,
    Deliverable,
    Formula,
    Imprint,
    Table,
    Value,
)
from bundwall_services.workflow.deliverables.wording import (
    KINDS,
    UNKNOWN,
    Citations,
    shown,
    value_of,
    width_of,
)

HEADING_ROW = 2  # From 0, below the title and the sources.
_ROWS_MEASURED = 200
_LONGEST_SHEET_NAME = 31


def sheet_tables(deliverable: Deliverable) -> Iterator[tuple[Table, Chart | None]]:
    """What each sheet after the summary holds."""
    for section in deliverable.sections:
        yield from ((_chart_table(chart), chart) for chart in section.charts)
        yield from ((table, None) for table in section.tables)


def workbook_spec(deliverable: Deliverable, imprint: Imprint) -> Spec:
    citations = Citations(deliverable)
    sheets = [_summary(deliverable, imprint, citations)]
    for number, (table, chart) in enumerate(sheet_tables(deliverable), 1):
        sheets.append(sheet := _sheet(number, table, citations))
        if chart:
            drawn = Spec.Chart(
                kind=CategoryChart.Kind.Value(chart.kind.upper()),
                title=chart.title,
                y_label=chart.y_label,
                heading_row=HEADING_ROW,
            )
            sheet.chart.CopyFrom(drawn)
    return Spec(title=deliverable.title, author=imprint.author, date=imprint.day.isoformat(), sheets=sheets)


def _summary(deliverable: Deliverable, imprint: Imprint, citations: Citations) -> Spec.Sheet:
    sheet = Spec.Sheet(name="Summary", widths=[16, 110])

    def across(text: str, style: "Spec.Cell.Style.ValueType") -> None:
        sheet.rows.add(cells=[Spec.Cell(text=text, style=style, extra_columns=1)])

    across(deliverable.title, Spec.Cell.TITLE)
    across(str(imprint), Spec.Cell.NOTE)
    for section in deliverable.sections:
        across(section.heading, Spec.Cell.HEADING)
        lines = [(KINDS[claim.kind], citations.cited(claim)) for claim in section.claims]
        lines += [("Chart", chart.title) for chart in section.charts]
        for line in [*lines, *(("Table", table.title) for table in section.tables)]:
            sheet.rows.add(cells=[Spec.Cell(text=text) for text in line])
    if citations.lines:
        across("Sources", Spec.Cell.HEADING)
    for source in citations.lines:
        across(source, Spec.Cell.PLAIN)
    return sheet


def _chart_table(chart: Chart) -> Table:
    categories, series = chart.plotted()
    columns = [Column(name=""), *(Column(name=name) for name, _ in series)]
    rows: list[list[Value | Formula]] = [
        list(row) for row in zip(categories, *(values for _, values in series), strict=True)
    ]
    if chart.kind == "pareto":
        columns[-1] = Column(name=columns[-1].name, decimals=1, percent=True)
        for row in rows:
            row[-1] = Formula(
                formula=f"SUM($B${HEADING_ROW + 2}:{{1}})/SUM({{1:all}})", value=value_of(row[-1])
            )
    return Table(title=chart.title, columns=columns, rows=rows, evidence=chart.evidence)


def _sheet(number: int, table: Table, citations: Citations) -> Spec.Sheet:
    name = " ".join([str(number), *re.findall(r"[^\W_]+", table.title)])[:_LONGEST_SHEET_NAME].strip()
    widths = [
        width_of([column.name, *(shown(row[index], column) for row in table.rows[:_ROWS_MEASURED])])
        for index, column in enumerate(table.columns)
    ]
    sheet = Spec.Sheet(name=name, widths=widths, frozen_rows=HEADING_ROW + 1)
    sheet.rows.add(cells=[Spec.Cell(text=table.title, style=Spec.Cell.TITLE)])
    caption = citations.caption(table.evidence)
    sheet.rows.add(cells=[Spec.Cell(text=caption, style=Spec.Cell.NOTE, extra_columns=len(widths) - 1)])
    sheet.rows.add(cells=[Spec.Cell(text=column.name, style=Spec.Cell.HEADING) for column in table.columns])
    first, last = HEADING_ROW + 2, HEADING_ROW + 1 + len(table.rows)  # As Excel counts.
    for row, values in enumerate(table.all_rows, first):
        cells = [_cell(value, column) for value, column in zip(values, table.columns, strict=True)]
        for cell in cells:
            if cell.formula:
                # With no rows, a range would take in the totals themselves.
                cell.formula = _addressed(cell.formula, row, first, last) if table.rows else ""
                cell.style = Spec.Cell.RESULT if row > last else Spec.Cell.CALCULATED
        sheet.rows.add(cells=cells)
    return sheet


def _cell(content: Value | Formula, column: Column) -> Spec.Cell:
    value, formula = value_of(content), content.formula if isinstance(content, Formula) else ""
    if value is None:
        return Spec.Cell(text=UNKNOWN * bool(formula), formula=formula)
    if isinstance(value, str):
        return Spec.Cell(text=value, formula=formula)
    digits = "0.00" if column.percent else ""
    if column.decimals is not None:
        digits = f"#,##0.{'0' * column.decimals}".rstrip(".")
    return Spec.Cell(
        number=value, formula=formula, style=Spec.Cell.INPUT, number_format=digits + "%" * column.percent
    )


def _addressed(formula: str, row: int, first: int, last: int) -> str:
    from xlsxwriter.utility import xl_col_to_name

    def address(reference: re.Match[str]) -> str:
        letter = xl_col_to_name(int(reference[1]))
        return f"${letter}${first}:${letter}${last}" if reference[2] else f"{letter}{row}"

    return REFERENCE.sub(address, formula)
