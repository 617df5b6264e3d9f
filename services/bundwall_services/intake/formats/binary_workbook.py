"""XLSB. Its reader gives values and hidden sheets, but no formats, merges or hidden rows."""

import io
from typing import Any

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from bundwall.v1.intake_pb2 import Cell, Document
from bundwall_services.intake.blocks import add_sheet
from bundwall_services.intake.formats.sheet_values import value_text
from bundwall_services.intake.source import Source


def read(source: Source, document: Document) -> None:
    book = CalamineWorkbook.from_filelike(io.BytesIO(source.content))
    source.check_pages(len(book.sheet_names))
    count = 0
    for about in (about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet):
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
        count += (sheet.total_height + 1) * (sheet.total_width + 1)
        source.check_cells(count)
        rows: Any = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        grid = {
            (row, column): _cell(value, hidden=about.visible != SheetVisibleEnum.Visible)
            for row, values in enumerate(rows)
            for column, value in enumerate(values)
            if value != ""
        }
        add_sheet(document.pages.add(title=about.name), grid, about.name)


def _cell(value: object, hidden: bool) -> Cell:
    if isinstance(value, CellError):
        return Cell(text=value.value, doubt=Cell.HIDDEN if hidden else Cell.UNREAD)
    return Cell(text=value_text(value, "General"), doubt=Cell.HIDDEN if hidden else Cell.DOUBT_UNSPECIFIED)
