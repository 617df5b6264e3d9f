"""Renders a WorkbookSpec as XLSX, each formula with its stored result."""

import io
import math
import re
from datetime import date, datetime
from functools import cache
from itertools import pairwise
from typing import Any

import xlsxwriter
from xlsxwriter.color import Color
from xlsxwriter.utility import quote_sheetname, xl_rowcol_to_cell

from bundwall.errors import InvalidInput
from bundwall.signature_block import printable
from bundwall.v1.rendering_pb2 import CategoryChart
from bundwall.v1.rendering_pb2 import WorkbookSpec as Spec
from bundwall_services.artifact.page_styles import ACCENTS, ALARM, INK, MUTED, RULE, TINT
from bundwall_services.artifact.workbook_template import WorkbookLook, look_of

# Excel 2016 and LibreOffice both have these, and none of them reaches outside the workbook.
FUNCTIONS = {
    *("AND", "IF", "IFERROR", "ISNUMBER", "NOT", "OR"),
    *("AVERAGE", "COUNT", "COUNTA", "COUNTIF", "MAX", "MIN", "ROWS", "SUM"),
    *("ABS", "COUNTIFS", "MEDIAN", "SQRT", "STDEV", "SUMIF", "SUMIFS", "SUMPRODUCT"),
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
MOST_MARKED_POINTS = 40
_DASHES = ("solid", "dash", "dash_dot")  # For black and white.


def render_workbook(spec: Spec, template: bytes | None = None) -> bytes:
    site = look_of(template) if template else WorkbookLook()
    saved = io.BytesIO()
    defaults = {"font_name": "Arial", "font_size": 9, "valign": "top", **site.font}
    book = xlsxwriter.Workbook(saved, {"in_memory": True, "default_format_properties": defaults})
    if site.theme:
        book.use_custom_theme(io.StringIO(site.theme))
    created = datetime.fromisoformat(spec.date)
    book.set_properties(
        {"title": printable(spec.title), "author": printable(spec.author), "created": created}
    )

    @cache
    def cell_format(style: int, number_format: str) -> Any:
        own = site.heading if style == Spec.Cell.HEADING else {}
        return book.add_format({**_STYLES[style], **own, "num_format": number_format or "General"})

    for sheet in spec.sheets:
        page = book.add_worksheet(sheet.name)
        _lay_out(page, sheet, spec.notice, site)
        if sheet.HasField("chart"):
            page.insert_chart(sheet.chart.heading_row + 1, len(sheet.widths) + 1, _chart(book, sheet, site))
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
    if site.logo:
        picture = {
            "image_data": io.BytesIO(site.logo),
            "x_scale": site.logo_scale,
            "y_scale": site.logo_scale,
        }
        book.worksheets()[0].insert_image(0, len(spec.sheets[0].widths), "logo", picture)
    for name, cells_named in sorted(spec.names.items()):
        book.define_name(name, f"={_checked(cells_named)}")
    book.close()
    return saved.getvalue()


def _lay_out(page: Any, sheet: Spec.Sheet, notice: str, site: WorkbookLook) -> None:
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
    page.set_header(
        site.header + ("" if "&R" in site.header else "&R") + " " + printable(notice).replace("&", "&&")
    )
    page.set_footer(site.footer or "&L&A&RPage &P of &N")


def _chart(book: Any, sheet: Spec.Sheet, site: WorkbookLook) -> Any:
    spec, last_row, last_column = sheet.chart, len(sheet.rows) - 1, len(sheet.widths) - 1
    if last_row <= spec.heading_row or last_column < 1 + (spec.kind == CategoryChart.PARETO):
        raise InvalidInput("BAD_SPEC", "A chart needs rows, and a column for each series.")
    chart = book.add_chart({"type": "line" if spec.kind == CategoryChart.LINE else "column"})
    shares = book.add_chart({"type": "line"}) if spec.kind == CategoryChart.PARETO else None
    for index, column in enumerate(range(1, last_column + 1)):
        colour = Color((4 + index % 6, 0)) if site.theme or index >= len(ACCENTS) else f"#{ACCENTS[index]}"
        is_share = shares is not None and column == last_column
        series = {
            "name": [sheet.name, spec.heading_row, column],
            "categories": [sheet.name, spec.heading_row + 1, 0, last_row, 0],
            "values": [sheet.name, spec.heading_row + 1, column, last_row, column],
            "y2_axis": is_share,
        }
        if is_share or spec.kind == CategoryChart.LINE:
            series["line"] = {"color": colour, "width": 1.75, "dash_type": _DASHES[index % len(_DASHES)]}
            if last_row - spec.heading_row <= MOST_MARKED_POINTS:
                series["marker"] = {"type": "circle", "fill": {"color": colour}, "border": {"none": True}}
        else:
            series |= {"fill": {"color": colour}, "gap": 60}
        (shares if shares and is_share else chart).add_series(series)
    if shares:
        shares.set_y2_axis({"min": 0, "max": 1, "num_format": "0%"})
        chart.combine(shares)
    below_zero = any(cell.number < 0 for row in sheet.rows for cell in row.cells)
    floor = {} if below_zero or spec.kind == CategoryChart.LINE else {"min": 0}
    grid = {"visible": True, "line": {"color": f"#{TINT}"}}
    chart.set_title({"name": _label(spec.title), "name_font": {"size": 11}})
    chart.set_x_axis({"label_position": "low"})
    chart.set_y_axis({"name": _label(spec.y_label), "major_gridlines": grid, **floor})
    chart.set_legend({"position": "bottom"} if last_column > 1 else {"none": True})
    chart.set_size({"width": 720, "height": 380})
    return chart


def _label(text: str) -> str:
    """XlsxWriter would take a title such as "Sheet!A1" for a reference. A full-width mark keeps it text."""
    return printable(text).replace("!", "！")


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
