"""The readings table of a printed form."""

import re
import textwrap
from random import Random
from typing import Any

from reportlab import platypus
from reportlab.pdfbase.pdfmetrics import stringWidth

from bench.reports.plan import Plan
from bench.reports.sheet import Sheet, Table
from bench.reports.writers.drawings import MarkedReading
from bench.reports.writers.pdf_style import Style

GUTTER = 13
REMARK_CHARACTERS = 34
UNITS = re.compile(r"\b(MM/YR|MM|MPY|MILS)\b")


def _wrap(text: str, width: int) -> str:
    lines = [
        textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False)
        for line in text.split("\n")
    ]
    return "\n".join(lines)


def _texts(table: Table, style: Style) -> tuple[list[list[str]], list[list[str]]]:
    def heading(text: str, width: int) -> str:
        text = UNITS.sub(lambda unit: unit[0].lower(), text.upper()) if style.upper_headings else text
        # A date stays on one line.
        return "\n".join(
            line if re.search(r"\d{4}", line) and len(line) < 19 else _wrap(line, width)
            for line in text.split("\n")
        )

    groups = {column.group for column in table.columns}
    headings = [
        [heading(text, 24 if text in groups else style.heading_width) for text in row]
        for row in table.heading_rows()
    ]
    return headings, [[_wrap(cell.text, REMARK_CHARACTERS) for cell in row] for row in table.rows()]


def column_widths(table: Table, style: Style) -> list[float]:
    def width(text: str, font: str) -> float:
        return float(max(stringWidth(line, font, style.size) for line in text.split("\n"))) + GUTTER

    headings, body = _texts(table, style)
    widths = [
        max(
            width(headings[-1][i] or headings[0][i], style.bold), *(width(row[i], style.font) for row in body)
        )
        for i in range(len(table.columns))
    ]
    for _, left, _, right in table.merges():
        shortfall = max(0, width(headings[0][left], style.bold) - sum(widths[left : right + 1]))
        for index in range(left, right + 1):
            widths[index] += shortfall / (right + 1 - left)
    return widths


def readings_table(sheet: Sheet, plan: Plan, style: Style, frame_width: float, rng: Random) -> platypus.Table:
    table = sheet.table
    headings, body = _texts(table, style)
    natural = column_widths(table, style)
    widths = [width + (frame_width - sum(natural)) / len(natural) for width in natural]
    rows: list[list[Any]] = [
        [
            MarkedReading(text, plan.mark, sheet.stamp, style, rng) if cell.marked and plan.mark else text
            for cell, text in zip(cells, texts, strict=True)
        ]
        for cells, texts in zip(table.rows(), body, strict=True)
    ]
    last = len(headings) - 1
    everywhere, head = ((0, 0), (-1, -1)), ((0, 0), (-1, last))
    commands: list[tuple[Any, ...]] = [
        ("FONT", *everywhere, style.font, style.size),
        ("FONT", *head, style.bold, style.size),
        ("VALIGN", *everywhere, "MIDDLE"),
        ("TOPPADDING", *everywhere, style.padding),
        ("BOTTOMPADDING", *everywhere, style.padding),
        *(
            ("ALIGN", (i, 0), (i, -1), "LEFT" if c.prose else style.align)
            for i, c in enumerate(table.columns)
        ),
        *_rules(style, last),
    ]
    for top, left, bottom, right in table.merges():
        commands.append(("SPAN", (left, top), (right, bottom)))
        if top == bottom:
            commands.append(("ALIGN", (left, 0), (right, 0), "CENTER"))
            commands.append(("LINEBELOW", (left, 0), (right, 0), 0.5, "black"))
    return platypus.Table(
        headings + rows, widths, style=commands, repeatRows=len(headings) * style.repeat_headings
    )


def _rules(style: Style, last_heading: int) -> list[tuple[Any, ...]]:
    head, body = ((0, 0), (-1, last_heading)), ((0, last_heading + 1), (-1, -1))
    under_head = ("LINEBELOW", (0, last_heading), (-1, last_heading), 1, "black")
    rules: dict[str, list[tuple[Any, ...]]] = {
        "grid": [("GRID", (0, 0), (-1, -1), 0.6, "black"), ("BACKGROUND", *head, "#e6e6e6")],
        "horizontal": [under_head, ("LINEBELOW", *body, 0.4, "#666666")],
        "zebra": [under_head, ("ROWBACKGROUNDS", *body, ["#ffffff", "#e9edf1"])],
        "none": [],
    }
    return rules[style.rules]
