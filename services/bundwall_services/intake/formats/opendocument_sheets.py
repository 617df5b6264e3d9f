"""ODS: each sheet is a page holding one table, as for XLSX."""

import re
from datetime import datetime
from itertools import product

from lxml.etree import _Element as Element

from bundwall.v1.intake_pb2 import Cell, Document
from bundwall_services.intake.blocks import add_sheet, merge_cells
from bundwall_services.intake.formats.looks import Look
from bundwall_services.intake.formats.opendocument import count_of, inline_runs, rows_of
from bundwall_services.intake.formats.opendocument_styles import OFFICE, TABLE, TEXT, Package
from bundwall_services.intake.formats.runs import LINE_END, sheet_cell, tidy
from bundwall_services.intake.formats.sheet_values import figure_text, value_text
from bundwall_services.intake.source import Source

ERROR = re.compile(r"#[A-Z/0]+[!?]?|Err:\d+")
SHOWN_FIGURE = re.compile(r"([^\d-]*)-?\d[\d.,'\s]*?(?:[.,](\d+))?(\D*)")


def read(source: Source, document: Document) -> None:
    package, count = Package(source.content), 0
    sheets = package.body.findall(TABLE + "table")
    source.check_pages(len(sheets))
    for sheet in sheets:
        grid = _read_sheet(source, package, sheet)
        count, name = source.check_grid(grid, count), sheet.get(TABLE + "name", "")
        add_sheet(document.pages.add(title=name), grid, name)


def _read_sheet(source: Source, package: Package, sheet: Element) -> dict[tuple[int, int], Cell]:
    look, columns = package.look(sheet, Look()), list[Element]()
    for column in sheet.iter(TABLE + "table-column"):
        source.check_cells(len(columns) + count_of(column, "columns-repeated"))
        columns += [column] * count_of(column, "columns-repeated")
    grid, merged, top = {}, [], 0
    for row in rows_of(sheet):
        left, bottom, row_look = 0, top + count_of(row, "rows-repeated"), package.look(row, look)
        for stored in row:
            right = left + count_of(stored, "columns-repeated")
            if len(stored) or stored.get(OFFICE + "value-type"):
                source.check_cells(bottom * right)
                for column in range(left, right):
                    outer = package.look(columns[column], row_look) if column < len(columns) else row_look
                    if (cell := _cell(package, stored, outer)).text:
                        grid.update(dict.fromkeys(product(range(top, bottom), [column]), cell))
                height, width = count_of(stored, "rows-spanned"), count_of(stored, "columns-spanned")
                merged += [(top, left, top + height, left + width)] * (height * width > 1)
            left = right
        top = bottom
    merge_cells(grid, merged)
    return grid


def _cell(package: Package, stored: Element, outer: Look) -> Cell:
    look = package.look(stored, outer)
    runs = [
        run
        for p in stored.iterchildren(TEXT + "p")
        for run in (*inline_runs(package, p, look, []), *LINE_END)
    ]
    shown = tidy("".join(run.text for run in runs))
    doubt = look.run("").doubt
    if stored.get(TABLE + "formula") and ERROR.fullmatch(shown):
        return Cell(text=shown, doubt=doubt or Cell.UNREAD)
    if value := _stored_value(stored, shown):
        return Cell(text=value, doubt=doubt)
    return sheet_cell(runs)


def _stored_value(stored: Element, shown: str) -> str:
    """What a cell shows is rounded, and spelt as its author's country spells it."""
    kind = stored.get(OFFICE + "value-type")
    if kind == "date":
        return value_text(datetime.fromisoformat(stored.get(OFFICE + "date-value")), "h" * (":" in shown))
    if kind == "boolean":
        return str(stored.get(OFFICE + "boolean-value")).upper()
    if kind not in ("float", "percentage", "currency") or shown.isalpha():  # A figure may show as FALSE.
        return ""
    value, parts = float(stored.get(OFFICE + "value")), SHOWN_FIGURE.fullmatch(shown)
    before, decimals, after = parts.groups("") if parts else ("", "", "")
    if (
        len(decimals) == 3
        and abs(value) >= 1000
        and len(re.findall(r"\d", shown)) == len(f"{abs(value):.0f}")
    ):
        decimals = ""  # They were thousands.
    percent = "%" * (kind == "percentage")
    return figure_text(value, f'"{before}"0.{"0" * len(decimals)}{percent}"{after.replace("%", "")}"')
