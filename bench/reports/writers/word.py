"""A sheet as a Word document."""

from pathlib import Path
from random import Random

import docx
from docx.document import Document
from docx.enum.section import WD_ORIENT
from docx.shared import Cm, Pt

from bench.reports.plan import Plan
from bench.reports.sheet import Sheet, Table


def write_docx(sheet: Sheet, plan: Plan, path: Path, rng: Random) -> None:
    document = docx.Document()
    font = document.styles["Normal"].font
    font.name, font.size = rng.choice(["Calibri", "Arial", "Times New Roman"]), Pt(9.5)
    section = document.sections[0]
    section.left_margin = section.right_margin = Cm(1.8)
    if len(sheet.table.columns) > 8:
        section.orientation = WD_ORIENT.LANDSCAPE
        section.page_width, section.page_height = section.page_height, section.page_width
    section.header.paragraphs[0].text = sheet.company
    section.footer.paragraphs[0].text = "Fictional report"
    document.add_heading(sheet.title, 1)
    _add_fields(document, sheet, rng)
    for text in sheet.introduction:
        document.add_paragraph(text)
    document.add_heading(sheet.table.caption, 2)
    _add_table(document, sheet.table, rng.choice(["Table Grid", "Table Grid", "Light List", "Light Shading"]))
    for text in sheet.footnotes:
        document.add_paragraph(text)
    document.add_heading(sheet.remarks_heading, 2)
    style = rng.choice(["Normal", "List Bullet"])
    for text in sheet.remarks:
        document.add_paragraph(text, style)
    document.add_paragraph("\t\t".join(sheet.signatures))
    document.save(str(path))


def _add_fields(document: Document, sheet: Sheet, rng: Random) -> None:
    style = rng.choice(["paired", "paired", "stacked", "above", "lines", "tabbed"])
    if style in ("lines", "tabbed"):
        for fields in sheet.field_rows(1 if style == "lines" else 2):
            document.add_paragraph("\t\t".join(f"{label}: {value.text}" for label, value in fields if label))
        return
    if style == "above":
        rows = [[f"{label}\n{value.text}" for label, value in fields] for fields in sheet.field_rows(4)]
    else:
        field_rows = sheet.field_rows(2 if style == "paired" else 1)
        rows = [[text for label, value in fields for text in (label, value.text)] for fields in field_rows]
    table = document.add_table(0, len(rows[0]), "Table Grid")
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text


def _add_table(document: Document, source: Table, style: str) -> None:
    headings = source.heading_rows()
    table = document.add_table(len(headings), len(source.columns), style)
    for top, left, bottom, right in source.merges():
        table.cell(top, left).merge(table.cell(bottom, right))
    for row, texts in zip(table.rows, headings, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            if text:
                cell.paragraphs[0].add_run(text).bold = True
    for cells in source.rows():
        for cell, content in zip(table.add_row().cells, cells, strict=True):
            cell.text = content.text
