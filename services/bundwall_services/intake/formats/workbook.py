"""XLSX: each sheet is a page holding one table."""

import io
import warnings
from typing import Any

from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from bundwall.v1.intake_pb2 import Cell, Document
from bundwall_services.intake.blocks import add_sheet, merge_cells, raised
from bundwall_services.intake.formats.runs import Run, join_runs
from bundwall_services.intake.formats.sheet_values import value_text
from bundwall_services.intake.source import Source

TRUE = ("1", "true")


class _Parser(WorkSheetParser):  # type: ignore[misc]
    """openpyxl's streaming parser. Its public modes either drop merges and hidden rows or hold every cell."""

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        no_result = not element.findtext(VALUE_TAG) and element.get("t") not in ("str", "inlineStr")
        if no_result and element.find(FORMULA_TAG) is not None:
            cell.update(value="", data_type="f")
        return cell


def read(source: Source, document: Document) -> None:
    with warnings.catch_warnings(action="ignore"):  # About features that saving would lose.
        book = load_workbook(io.BytesIO(source.content), read_only=True, rich_text=True, keep_links=False)
        source.check_pages(len(book.worksheets))
        count = 0
        for sheet in book.worksheets:
            grid = _read_sheet(source, sheet, count)
            count = source.check_grid(grid, count)
            add_sheet(document.pages.add(title=sheet.title), grid, sheet.title)


def _read_sheet(source: Source, sheet: Any, count: int) -> dict[tuple[int, int], Cell]:
    book, grid = sheet.parent, {}
    with sheet._get_source() as xml:
        parser = _Parser(
            xml, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats, True
        )
        for _, row in parser.parse():
            for stored in row:
                if stored["value"] is not None:
                    cell = _cell(ReadOnlyCell(sheet, **stored))
                    if cell.text or cell.doubt:
                        grid[stored["row"] - 1, stored["column"] - 1] = cell
            source.check_cells(count + len(grid))
    hidden_rows = {int(row) - 1 for row, look in parser.row_dimensions.items() if look.get("hidden") in TRUE}
    hidden_columns = {
        column
        for look in parser.column_dimensions.values()
        if look.get("hidden") in TRUE
        for column in range(int(look["min"]) - 1, int(look["max"]))
    }
    for (row, column), cell in grid.items():
        if sheet.sheet_state != "visible" or row in hidden_rows or column in hidden_columns:
            cell.doubt = Cell.HIDDEN
    merged = parser.merged_cells.mergeCell if parser.merged_cells else []
    merge_cells(grid, [(m.min_row - 1, m.min_col - 1, m.max_row, m.max_col) for m in merged])
    return grid


def _cell(stored: Any) -> Cell:
    if stored.data_type in ("f", "e"):
        return Cell(text=stored.value, doubt=Cell.UNREAD)
    if isinstance(stored.value, CellRichText):
        return join_runs([_run(part) for part in stored.value])
    cell = Cell(text=value_text(stored.value, stored.number_format))
    if cell.text and stored.font.strike:
        cell.doubt = Cell.STRUCK_THROUGH
    if cell.text and (stored.number_format == ";;;" or _is_white_on_white(stored)):
        cell.doubt = Cell.HIDDEN
    return cell


def _run(part: Any) -> Run:
    if isinstance(part, str):
        return Run(part)
    text = raised(part.text) if part.font.vertAlign == "superscript" else part.text
    return Run(text, Cell.STRUCK_THROUGH if part.font.strike else Cell.DOUBT_UNSPECIFIED)


def _is_white_on_white(stored: Any) -> bool:
    def white(colour: Any) -> bool:
        return colour is not None and not colour.tint and colour.value in (0, "FFFFFFFF", "00FFFFFF")

    if not white(stored.font.color):
        return False
    pattern = getattr(stored.fill, "patternType", "gradient")
    return pattern is None or (pattern == "solid" and white(stored.fill.fgColor))
