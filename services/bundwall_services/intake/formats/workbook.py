"""XLSX: each sheet is a page holding one table."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from bundwall.v1.intake_pb2 import Cell, Document
from bundwall_services.intake.blocks import add_sheet, merge_cells
from bundwall_services.intake.formats.looks import WHITE, Colour, Look, hex_colour
from bundwall_services.intake.formats.runs import Run, sheet_cell
from bundwall_services.intake.formats.sheet_values import value_text
from bundwall_services.intake.source import Source

TRUE = ("1", "true")
SYSTEM_COLOURS = 64  # From this place in the palette on, the viewer chooses them.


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
    looks: dict[int, Look] = {}  # By style.
    with sheet._get_source() as xml:
        parser = _Parser(
            xml, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats, True
        )
        for _, row in parser.parse():
            for stored in row:
                if stored["value"] is not None:
                    styled, style = ReadOnlyCell(sheet, **stored), stored["style_id"]
                    cell = _cell(styled, looks.get(style) or looks.setdefault(style, _cell_look(styled)))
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


def _cell(stored: Any, look: Look) -> Cell:
    if stored.data_type in ("f", "e"):
        return Cell(text=stored.value, doubt=Cell.UNREAD)
    if isinstance(stored.value, CellRichText):
        return sheet_cell([_run(part, look, stored.parent.parent._colors) for part in stored.value])
    text, doubt = look.run(value_text(stored.value, stored.number_format))
    return Cell(text=text, doubt=doubt) if text else Cell()


def _cell_look(stored: Any) -> Look:
    palette, pattern = stored.parent.parent._colors, getattr(stored.fill, "patternType", "gradient")
    filled = _colour(stored.fill.fgColor, palette) if pattern == "solid" else None
    look = Look(hidden=stored.number_format == ";;;", background=filled if pattern else WHITE)
    return _in_font(look, stored.font, palette)


def _run(part: Any, look: Look, palette: Sequence[str]) -> Run:
    if isinstance(part, str):
        return look.run(part)
    raised = part.font.vertAlign == "superscript"
    return _in_font(look._replace(raised=raised), part.font, palette).run(part.text)


def _in_font(look: Look, font: Any, palette: Sequence[str]) -> Look:
    return look._replace(struck=bool(font.strike), points=font.sz or 12, colour=_colour(font.color, palette))


def _colour(colour: Any, palette: Sequence[str]) -> Colour | None:
    if colour is None or colour.tint:
        return None
    if colour.type == "indexed" and colour.value < min(len(palette), SYSTEM_COLOURS):
        return hex_colour(palette[colour.value][-6:])
    if colour.type == "rgb":
        return hex_colour(colour.value[-6:])
    return WHITE if (colour.type, colour.value) == ("theme", 0) else None
