"""A sheet as a workbook with real number and date cells, or as a CSV export."""

import csv
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from random import Random

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.worksheet.worksheet import Worksheet

from bench.reports.plan import Plan
from bench.reports.sheet import Cell, Sheet

Rows = list[Sequence[Cell]]


def _lines(*texts: str) -> Rows:
    return [[Cell(text)] if text else [] for text in texts]


def _field_block(sheet: Sheet, rng: Random) -> Rows:
    style, colon = rng.choice(["stacked", "stacked", "paired", "strip", "joined"]), rng.choice(["", ":"])
    if style == "joined":
        return _lines(*(f"{label}: {value.text}" for label, value in sheet.fields))
    if style == "strip":
        return [
            row
            for fields in sheet.field_rows(5)
            for row in ([Cell(label) for label, _ in fields], [value for _, value in fields])
        ]
    return [
        [cell for label, value in fields for cell in (Cell(label and label + colon), value, Cell(""))][:-1]
        for fields in sheet.field_rows(1 if style == "stacked" else 2)
    ]


def _parts(sheet: Sheet, rng: Random) -> tuple[Rows, Rows, Rows]:
    """The rows above the table, of the table, and below it."""
    above = (
        _lines(sheet.company, sheet.title, "") + _field_block(sheet, rng) + _lines(*sheet.introduction, "")
    )
    headings: Rows = [[Cell(text) for text in row] for row in sheet.table.heading_rows()]
    below = _lines("", *sheet.footnotes, sheet.remarks_heading, *sheet.remarks, "", *sheet.signatures)
    return above, [*headings, *sheet.table.rows()], below


def write_csv(sheet: Sheet, plan: Plan, path: Path, rng: Random) -> None:
    above, table, below = _parts(sheet, rng)
    rows = [[cell.text.replace("\n", " ") for cell in row] for row in above + table + below]
    width = max(map(len, rows)) if rng.random() < 0.6 else 0
    with path.open("w", encoding=rng.choice(["utf-8", "utf-8-sig"]), newline="") as file:
        writer = csv.writer(file, delimiter=rng.choice(";;;\t,|"), lineterminator=rng.choice(["\r\n", "\n"]))
        writer.writerows(row + [""] * (width - len(row)) for row in rows)


def write_xlsx(sheet: Sheet, plan: Plan, path: Path, rng: Random) -> None:
    above, table, below = _parts(sheet, rng)
    book = Workbook()
    page = book.active
    page.title = rng.choice(["Sheet1", "Report", "Survey"])
    left = rng.choice([1, 1, 2])
    if rng.random() < 0.2:
        _fill(page, above, left, plan)
        page, above = book.create_sheet("Readings"), []
    above += _lines(sheet.table.caption)
    _fill(page, above + table + below, left, plan)
    top, heading_count, thin = len(above) + 1, len(sheet.table.heading_rows()), Side("thin")
    for row in page.iter_rows(top, top + len(table) - 1, left, left + len(sheet.table.columns) - 1):
        for cell in row:
            cell.border = Border(thin, thin, thin, thin)
            if cell.row < top + heading_count:
                cell.font, cell.fill = Font(bold=True), PatternFill("solid", fgColor="DDE5F0")
                cell.alignment = Alignment("center", "center", wrap_text=True)
    for first, start, last, end in sheet.table.merges():
        page.merge_cells(None, top + first, left + start, top + last, left + end)
    book.worksheets[0].cell(2, left).font = Font(bold=True, size=14)
    book.save(path)


def _fill(page: Worksheet, rows: Rows, left: int, plan: Plan) -> None:
    for number, row in enumerate(rows, 1):
        for column, cell in enumerate(row, left):
            target = page.cell(number, column, cell.text or None if cell.value is None else cell.value)
            page.column_dimensions[target.column_letter].width = 21
            if isinstance(cell.value, date):
                target.number_format = "dd-mmm-yyyy" if "%b" in plan.date_format else "dd/mm/yyyy"
            elif isinstance(cell.value, float):
                places = len(cell.text.replace(",", ".").partition(".")[2])
                target.number_format = f"{0:.{places}f}"
