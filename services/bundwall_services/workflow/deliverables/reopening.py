"""Opens a rendered file as another program would, and holds it against the deliverable."""

import io
import math
import re
import zipfile
from collections.abc import Callable, Iterable
from typing import Any

from bundwall.errors import BundwallError
from bundwall.signature_block import printable
from bundwall_services.workflow.deliverables.briefing import briefing_excerpts
from bundwall_services.workflow.deliverables.model import Deliverable, Format, Formula, Table, Value
from bundwall_services.workflow.deliverables.report import report_excerpts
from bundwall_services.workflow.deliverables.wording import UNKNOWN, Citations, Excerpt, value_of
from bundwall_services.workflow.deliverables.workbook import HEADING_ROW, sheet_tables

_CHART = re.compile(r"\w+/charts/chart\d+\.xml")
# Office writes some letters so, and programs differ in whether they read them back.
_ESCAPE = re.compile(r"(?:_x005F)?_x[0-9A-Fa-f]{4}_|\s")


def check_rendered(deliverable: Deliverable, file_format: Format, content: bytes) -> None:
    """Raises unless the file has every heading, claim, source, row and chart."""
    citations, sections = Citations(deliverable), deliverable.sections
    texts = {"docx": _report, "xlsx": _workbook, "pptx": _briefing}[file_format](deliverable, content)
    whole = _bare("".join(texts))
    wanted = {
        "title": [deliverable.title],
        "heading": [section.heading for section in sections],
        "claim": [citations.cited(claim) for section in sections for claim in section.claims],
        "source": citations.lines,
    }
    for what, expected in wanted.items():
        if any(_bare(text) not in whole for text in expected):
            raise _differs(what)
    drawn = list(filter(_CHART.fullmatch, zipfile.ZipFile(io.BytesIO(content)).namelist()))
    if len(drawn) < sum(len(section.charts) for section in sections):
        raise _differs("chart")


def _report(deliverable: Deliverable, content: bytes) -> list[str]:
    import docx

    body = docx.Document(io.BytesIO(content)).element.body
    _check_rows(deliverable, report_excerpts, body.iter("{*}tr"))
    return [_text(body)]


def _briefing(deliverable: Deliverable, content: bytes) -> list[str]:
    import pptx

    slides: list[Any] = list(pptx.Presentation(io.BytesIO(content)).slides)
    _check_rows(
        deliverable, briefing_excerpts, (row for each in slides for row in each.element.iter("{*}tr"))
    )
    titles = [slide.shapes.title for slide in slides]
    # Titles last, so that a claim which runs over two slides is found whole.
    bodies = [shape for slide in slides for shape in slide.placeholders if shape != slide.shapes.title]
    return [_text(shape.element) for shape in (*bodies, *titles)]


def _check_rows(deliverable: Deliverable, cut: Callable[[Table], list[Excerpt]], rows: Iterable[Any]) -> None:
    found = iter([[_bare(_text(cell)) for cell in row.iter("{*}tc")] for row in rows])
    parts = (part for section in deliverable.sections for table in section.tables for part in cut(table))
    for part in parts:
        for row in (part.headings, *part.rows):
            if list(map(_bare, row)) not in found:  # Uses up the iterator, so the order counts too.
                raise _differs("table row")


def _workbook(deliverable: Deliverable, content: bytes) -> list[str]:
    import openpyxl

    results, formulas = (
        openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=only).worksheets
        for only in (True, False)
    )
    for number, (table, _) in enumerate(sheet_tables(deliverable), 1):
        if number >= len(results):
            raise _differs("sheet")
        area = {"min_row": HEADING_ROW + 2, "max_col": len(table.columns)}
        stored, written = (list(book[number].iter_rows(**area)) for book in (results, formulas))
        if len(stored) != len(table.all_rows):
            raise _differs("table row")
        for rows in zip(table.all_rows, stored, written, strict=True):
            for cell, result, entry in zip(*rows, strict=True):
                live = isinstance(cell, Formula) and bool(table.rows)
                if not _same(value_of(cell), result.value) or (entry.data_type == "f") != live:
                    raise _differs("cell")
    return [str(value) for row in results[0].iter_rows(values_only=True) for value in row if value]


def _same(value: Value, stored: object) -> bool:
    if value is None:
        return stored in (None, UNKNOWN)
    if isinstance(value, str):
        return _bare(value) == _bare(str(stored or ""))
    return isinstance(stored, int | float) and math.isclose(value, stored, rel_tol=1e-14)


def _text(element: Any) -> str:
    return "".join(piece.text or "" for piece in element.iter("{*}t"))


def _bare(text: str) -> str:
    return _ESCAPE.sub("", printable(text))


def _differs(what: str) -> BundwallError:
    return BundwallError(
        "DELIVERABLE_DIFFERS",
        f"Opened again, the file lacks a {what} of the result, or has it changed. It was not offered.",
        "Try another format. A workbook's cell holds at most 32,767 characters.",
    )
