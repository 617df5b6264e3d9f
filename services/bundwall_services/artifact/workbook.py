"""Renders a WorkbookSpec as XLSX, each formula with its stored result."""

import io
import math
import re
from datetime import date, datetime
from functools import cache
from itertools import pairwise
from typing import Any

import xlsxwriter
from xlsxwriter.utility import quote_sheetname, xl_rowcol_to_cell

from bundwall.errors import InvalidInput
from bundwall.signature_block import printable
from bundwall.v1.rendering_pb2 import WorkbookSpec as Spec
from bundwall_services.artifact.page_styles import ALARM, INK, MUTED, RULE, TINT

# Excel 2016 and LibreOffice both have these, and none of them reaches outside the workbook.
FUNCTIONS = {
    *("AND", "IF", "IFERROR", "ISNUMBER", "NOT", "OR"),
    *("AVERAGE", "COUNT", "COUNTA", "COUNTIF", "MAX", "MIN", "ROWS", "SUM"),
    *("INT", "ROUND", "ROUNDDOWN", "INDEX", "MATCH", "VLOOKUP"),
}
_CALL = re.compile(r"(?<![\w.])([\w.]+)\s*\(")
_OTHER_FILE = re.compile(r"[\[|'{]")
_QUOTED = re.compile(r'"[^"]*"')

_BOX = {"border": 1, "border_color": f"#{RULE}", "text_wrap": True, "align": "left", "indent": 1}
_STYLES: dict[int, dict[str, Any]] = {
    Spec.Cell.PLAIN: _BOX,
    Spec.Cell.TITLE: {"bold": True, "font_size": 14, "font_color": f"#{INK}"},
    Spec.Cell.HEADING: {**_BOX, "bold": True, "bg_color": f"#{TINT}", "font_color": f"#{INK}"},
    Spec.Cell.NOTE: {"font_color": f"#{MUTED}", "text_wrap": True},
    Spec.Cell.INPUT: {**_BOX, "font_color": "#0B3FA8", "align": "right"},
    Spec.Cell.OVERRIDE: {
        **_BOX,
        "font_color": "#0B3FA8",
        "align": "right",
        "underline": 1,
        "bg_color": "#FFF4CC",
    },
    Spec.Cell.CALCULATED: {**_BOX, "italic": True, "align": "right"},
    Spec.Cell.RESULT: {**_BOX, "italic": True, "bold": True, "align": "right"},
    Spec.Cell.ALARM: {"bold": True, "font_color": f"#{ALARM}", "text_wrap": True},
}
_ERROR_CODES = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
_EXCEL_EPOCH = date(1899, 12, 30)
_LINE_POINTS, _TALLEST_ROW = 12, 409
_LETTERS_PER_DIGIT = 1.15  # Columns are measured in digits, and running text is narrower.
_A4, _DIGITS_ACROSS_PAGE = 9, 138


def render_workbook(spec: Spec) -> bytes:
    saved = io.BytesIO()
    defaults = {"font_name": "Arial", "font_size": 9, "valign": "top"}
    book = xlsxwriter.Workbook(saved, {"in_memory": True, "default_format_properties": defaults})
    created = datetime.fromisoformat(spec.date)
    book.set_properties(
        {"title": printable(spec.title), "author": printable(spec.author), "created": created}
    )

    @cache
    def cell_format(style: int, number_format: str) -> Any:
        return book.add_format({**_STYLES[style], "num_format": number_format or "General"})

    for sheet in spec.sheets:
        page = book.add_worksheet(sheet.name)
        _lay_out(page, sheet, spec.notice)
        for row, cells in enumerate(sheet.rows):
            column, lines = 0, 1
            for cell in cells.cells:
                look = cell_format(cell.style, cell.number_format or ("d mmm yyyy" if cell.date else ""))
                last = column + cell.extra_columns
                if last > column:
                    page.merge_range(row, column, row, last, "", look)
                _write(page, row, column, cell, look)
                if cell.name:
                    address = xl_rowcol_to_cell(row, column, row_abs=True, col_abs=True)
                    book.define_name(cell.name, f"={quote_sheetname(sheet.name)}!{address}")
                lines = max(lines, _lines(cell, sum(sheet.widths[column : last + 1])))
                column = last + 1
            # Previewers do not fit rows to wrapped text, and Excel does not for merged cells.
            page.set_row(row, min(lines * _LINE_POINTS + 2, _TALLEST_ROW))
    for name, cells_named in sorted(spec.names.items()):
        book.define_name(name, f"={_checked(cells_named)}")
    book.close()
    return saved.getvalue()


def _lay_out(page: Any, sheet: Spec.Sheet, notice: str) -> None:
    for column, width in enumerate(sheet.widths):
        page.set_column(column, column, width)
    page.hide_gridlines(2)
    if sheet.frozen_rows or sheet.frozen_columns:
        page.freeze_panes(sheet.frozen_rows, sheet.frozen_columns)
    if sheet.frozen_rows:
        page.repeat_rows(0, sheet.frozen_rows - 1)
    if sheet.frozen_columns:
        page.repeat_columns(0, sheet.frozen_columns - 1)
    page.set_landscape()
    page.set_paper(_A4)
    page.set_margins(left=0.5, right=0.5)
    if sheet.page_breaks:  # Fitting to pages would override them.
        bands = pairwise([sheet.frozen_columns, *sheet.page_breaks, len(sheet.widths)])
        widest = sum(sheet.widths[: sheet.frozen_columns]) + max(sum(sheet.widths[a:b]) for a, b in bands)
        page.set_v_pagebreaks(list(sheet.page_breaks))
        page.set_print_scale(max(10, min(100, int(100 * _DIGITS_ACROSS_PAGE / widest))))
    else:
        page.fit_to_pages(1, 0)
    page.set_header("&R " + printable(notice).replace("&", "&&"))
    page.set_footer("&L&A&RPage &P of &N")


def _write(page: Any, row: int, column: int, cell: Spec.Cell, look: Any) -> None:
    value: str | float = printable(cell.text)
    if cell.HasField("number"):
        value = cell.number
    elif cell.date:
        value = (date.fromisoformat(cell.date) - _EXCEL_EPOCH).days
    if cell.formula:
        result = f"{value} " if value in _ERROR_CODES else value  # The space keeps it text.
        page.write_formula(row, column, _checked(cell.formula), look, result)
    elif not isinstance(value, str):
        page.write_number(row, column, value, look)
    elif value.startswith("<r>"):
        # XlsxWriter would take this text for its own markup, and write it unescaped.
        page.write_rich_string(row, column, "<", "r", value[2:], look)
    elif value:
        page.write_string(row, column, value, look)
    else:
        page.write_blank(row, column, None, look)


def _checked(formula: str) -> str:
    bare = _QUOTED.sub("", formula)
    if _OTHER_FILE.search(bare) or not FUNCTIONS.issuperset(_CALL.findall(bare)):
        raise InvalidInput(
            "BAD_SPEC",
            "A formula refers to another file, or uses a function that is not allowed.",
            f"Allowed: {', '.join(sorted(FUNCTIONS))}.",
        )
    return formula


def _lines(cell: Spec.Cell, width: float) -> int:
    if cell.style == Spec.Cell.TITLE:
        return 2
    return sum(
        math.ceil(len(line) / max(width * _LETTERS_PER_DIGIT - 2, 1)) for line in cell.text.split("\n")
    )
