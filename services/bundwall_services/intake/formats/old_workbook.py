"""XLS: each sheet is a page holding one table, as for XLSX."""

import io
from typing import Any

import xlrd

from bundwall.v1.intake_pb2 import Cell, Document
from bundwall_services.intake.blocks import add_sheet, merge_cells
from bundwall_services.intake.formats.looks import WHITE, Look
from bundwall_services.intake.formats.sheet_values import value_text
from bundwall_services.intake.source import Source


def read(source: Source, document: Document) -> None:
    try:
        book = xlrd.open_workbook(
            file_contents=source.content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        raise (source.encrypted() if "encrypted" in str(error) else source.damaged()) from error
    source.check_pages(book.nsheets)
    count = 0
    for sheet in book.sheets():
        cells = (
            ((row, column), _cell(book, stored, _is_hidden(sheet, row, column)))
            for row in range(sheet.nrows)
            for column, stored in enumerate(sheet.row(row))
            if stored.value != ""
        )
        grid = {position: cell for position, cell in cells if cell.text}
        merge_cells(grid, [(top, left, bottom, right) for top, bottom, left, right in sheet.merged_cells])
        count = source.check_grid(grid, count)
        add_sheet(document.pages.add(title=sheet.name), grid, sheet.name)


def _is_hidden(sheet: Any, row: int, column: int) -> bool:
    lines = (sheet.rowinfo_map.get(row), sheet.colinfo_map.get(column))
    return bool(sheet.visibility) or any(line and line.hidden for line in lines)


def _cell(book: Any, stored: Any, hidden: bool) -> Cell:
    if stored.ctype == xlrd.XL_CELL_ERROR:
        return Cell(
            text=xlrd.error_text_from_code[stored.value], doubt=Cell.HIDDEN if hidden else Cell.UNREAD
        )
    style, value = book.xf_list[stored.xf_index], stored.value
    font, number_format = book.font_list[style.font_index], book.format_map[style.format_key].format_str or ""
    if stored.ctype == xlrd.XL_CELL_DATE:
        moment = xlrd.xldate_as_datetime(value, book.datemode)
        value = moment.time() if value < 1 else moment
    elif stored.ctype == xlrd.XL_CELL_BOOLEAN:
        value = bool(value)
    fill = style.background
    look = Look(
        hidden=hidden or number_format == ";;;",
        struck=bool(font.struck_out),
        colour=book.colour_map.get(font.colour_index),
        background=book.colour_map.get(fill.pattern_colour_index) if fill.fill_pattern else WHITE,
    )
    text, doubt = look.run(value_text(value, number_format))
    return Cell(text=text, doubt=doubt)
