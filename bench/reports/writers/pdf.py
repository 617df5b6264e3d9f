"""A sheet as a text PDF."""

from io import BytesIO
from pathlib import Path
from random import Random
from typing import Any

from reportlab.lib.pagesizes import A4, landscape, letter
from reportlab.platypus import Flowable, HRFlowable, KeepInFrame, PageBreak, SimpleDocTemplate, Spacer, Table

from bench.reports.plan import Plan
from bench.reports.sheet import Sheet
from bench.reports.writers.drawings import Signature, Sketch
from bench.reports.writers.pdf_style import Style, draw_style
from bench.reports.writers.pdf_table import column_widths, readings_table

MARGIN = 40
FRAME_PADDING = 6
EVERYWHERE = ((0, 0), (-1, -1))
GRID = ("GRID", *EVERYWHERE, 0.6, "black")


def write_pdf(sheet: Sheet, plan: Plan, path: Path, rng: Random) -> None:
    path.write_bytes(render_pdf(sheet, plan, rng))


def render_pdf(sheet: Sheet, plan: Plan, rng: Random) -> bytes:
    style = draw_style(rng)
    page = A4 if plan.unit == "mm" else letter
    inset = 2 * (MARGIN + FRAME_PADDING)
    if sum(column_widths(sheet.table, style)) > page[0] - inset:
        style.heading_width = 11
    one_page = plan.medium in ("png", "jpeg")
    if sum(column_widths(sheet.table, style)) > page[0] - inset or (rng.random() < 0.15 and not one_page):
        page = landscape(page)
    width = page[0] - inset
    while sum(column_widths(sheet.table, style)) > width:
        style.size -= 0.25
    story = _story(sheet, plan, style, width, rng)

    def footer(canvas: Any, document: Any) -> None:
        canvas.setFont(style.font, 7.5)
        canvas.drawString(MARGIN, 24, "Fictional report")
        canvas.drawRightString(page[0] - MARGIN, 24, f"Page {document.page}")

    output = BytesIO()
    margins = dict.fromkeys(["leftMargin", "rightMargin", "topMargin", "bottomMargin"], MARGIN)
    SimpleDocTemplate(output, pagesize=page, invariant=True, **margins).build(
        [KeepInFrame(0, 0, story)] if one_page else story, onFirstPage=footer, onLaterPages=footer
    )
    return output.getvalue()


def _story(sheet: Sheet, plan: Plan, style: Style, width: float, rng: Random) -> list[Flowable]:
    def heading(text: str) -> Flowable:
        return style.text(text, bold=True, scale=1.1, spaceBefore=9, spaceAfter=4)

    front = [*_masthead(sheet, style, width, rng), Spacer(0, 9), _fields(sheet, style, width, rng)]
    front += [style.text(text, spaceBefore=7) for text in sheet.introduction]
    if sheet.sketch_labels and (width < 600 or plan.table_on_own_page):
        front.append(Sketch(sheet.sketch_labels, plan.vessel, width, style, rng))
    results = [heading(sheet.table.caption), readings_table(sheet, plan, style, width, rng)]
    results += [style.text(text, scale=0.95, spaceBefore=4) for text in sheet.footnotes]
    numbered = rng.random() < 0.3
    remarks = [heading(sheet.remarks_heading)]
    remarks += [style.text(f"{n}. {text}" if numbered else text) for n, text in enumerate(sheet.remarks, 1)]
    signed = [[Signature(rng), Signature(rng)]] if plan.medium != "pdf" else []
    names = [[style.text(text) for text in sheet.signatures]]
    closing = [
        Spacer(0, 10),
        Table(signed + names, [width / 2] * 2, style=rng.choice([[GRID], []]) if not signed else []),
    ]
    if plan.table_on_own_page:
        return [*front, *remarks, PageBreak(), *results, *closing]
    return front + (remarks + results if rng.random() < 0.2 else results + remarks) + closing


def _masthead(sheet: Sheet, style: Style, width: float, rng: Random) -> list[Flowable]:
    look = rng.choice(["boxed", "banner", "centred", "left"])
    if look == "boxed":
        cells = [style.text(sheet.company, bold=True), style.text(sheet.title, True, 1.35, alignment=1)]
        return [
            Table([cells], [width * 0.3, width * 0.7], 44, style=[GRID, ("VALIGN", *EVERYWHERE, "MIDDLE")])
        ]
    if look == "banner":
        title = style.text(sheet.title, True, 1.4, textColor="white")
        banner = Table([[title]], [width], style=[("BACKGROUND", *EVERYWHERE, style.colour)])
        return [style.text(sheet.company, scale=1.1, spaceAfter=4), banner]
    alignment = int(look == "centred")
    return [
        style.text(sheet.company, True, 1.6, textColor=style.colour, alignment=alignment),
        style.text(sheet.title, scale=1.25, alignment=alignment),
        HRFlowable(width="100%", color=style.colour, spaceBefore=4),
    ]


def _fields(sheet: Sheet, style: Style, width: float, rng: Random) -> Table:
    look = rng.choice(["paired", "paired", "paired", "stacked", "above", "strip", "joined"])
    ruled = rng.random() < 0.55
    text, colon = style.text, "" if ruled else rng.choice([":", ":", " :", ""])
    rows: list[list[Any]] = []
    if look in ("paired", "stacked"):
        for fields in sheet.field_rows(2 if look == "paired" else 1):
            rows.append(
                [p for name, value in fields for p in (text(name and name + colon, True), text(value.text))]
            )
    elif look == "joined":
        rows = [
            [text(name and f"{name}: {value.text}") for name, value in row] for row in sheet.field_rows(2)
        ]
    elif look == "above":
        for fields in sheet.field_rows(rng.choice([3, 4])):
            rows.append([[text(name, scale=0.85), text(value.text, True)] for name, value in fields])
    else:
        for fields in sheet.field_rows(4):
            rows += [[text(name, True) for name, _ in fields], [text(value.text) for _, value in fields]]
    count = len(rows[0])
    widths = [width * 0.36, width * 0.64] if look == "stacked" else [width / count] * count
    return Table(rows, widths, style=[("VALIGN", *EVERYWHERE, "TOP"), *([GRID] if ruled else [])])
