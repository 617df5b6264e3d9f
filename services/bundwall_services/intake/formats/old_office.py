"""DOC and PPT, through office_oxide. It leaves out text that Word has formatted as hidden."""

from collections.abc import Iterator
from typing import Any

import office_oxide

from bundwall.v1.intake_pb2 import Document
from bundwall_services.intake.formats.flow import SPEAKER_NOTES, Flow, FlowCell
from bundwall_services.intake.formats.looks import Look
from bundwall_services.intake.formats.runs import LINE_END, Run
from bundwall_services.intake.source import Source

Node = dict[str, Any]
NUMBERS_LOST = "Automatic numbers in a DOC file are not read. Save it as DOCX to keep them."
# The reader does not say what lies behind a slide's or a cell's text, so white may well be seen there.
ON_ANYTHING = Look(background=None)


def read(source: Source, document: Document) -> None:
    is_deck = document.format == "ppt"
    try:
        parsed = office_oxide.Document.from_bytes(source.content, "ppt" if is_deck else "doc").to_ir()
    except office_oxide.OfficeOxideError as error:
        raise (source.encrypted() if "encrypt" in str(error).lower() else source.damaged()) from error
    flow = Flow(source, document)
    for section in parsed["sections"]:
        if is_deck:
            flow.start_page()
        look = (ON_ANYTHING if is_deck else Look())._replace(hidden=bool(section.get("hidden")))
        for name in ("first_page_header", "header", "first_page_footer", "footer"):
            for paragraph in _paragraphs(section.get(name) or {}):
                flow.paragraph(_runs(paragraph, ON_ANYTHING), margin=True)
        _add(flow, section.get("elements", []), look)
        if notes := section.get("speaker_notes"):
            flow.paragraph([] if look.hidden else SPEAKER_NOTES, heading=2)
            _add(flow, notes, look)


def _add(flow: Flow, elements: list[Node], look: Look) -> None:
    for element in elements:
        if element["type"] == "table":
            flow.table(
                [_cell(cell, look) for cell in row.get("cells", [])] for row in element.get("rows", [])
            )
        elif element["type"] == "page_break":
            flow.break_page()
        else:
            is_list = element["type"] == "list"
            if element.get("ordered") and look.background and NUMBERS_LOST not in flow.page.warnings:
                flow.page.warnings.append(NUMBERS_LOST)
            for paragraph in _paragraphs(element):
                heading = paragraph.get("level", 1) if paragraph["type"] == "heading" else 0
                flow.paragraph([look.run("- " * is_list), *_runs(paragraph, look)], heading)


def _paragraphs(node: Node) -> Iterator[Node]:
    """Through lists, notes, text boxes and tables within tables."""
    if node.get("type") in ("paragraph", "heading"):
        yield node
        return
    for key in ("content", "items", "rows", "cells"):
        for child in node.get(key) or []:
            if isinstance(child, dict):
                yield from _paragraphs(child)
    if node.get("nested"):
        yield from _paragraphs(node["nested"])


def _cell(cell: Node, look: Look) -> FlowCell:
    look = look._replace(background=None)
    runs = [run for paragraph in _paragraphs(cell) for run in (*_runs(paragraph, look), *LINE_END)]
    return FlowCell(runs, max(cell.get("col_span", 1), 1), max(cell.get("row_span", 1), 1))


def _runs(paragraph: Node, look: Look) -> list[Run]:
    return [
        look._replace(
            struck=bool(span.get("strikethrough")),
            raised=span.get("vertical_align") == "superscript",
            points=(span.get("font_size_half_pt") or 24) / 2,
            colour=tuple(span.get("color") or ()),
            background=None
            if span.get("highlight") or paragraph.get("background_color")
            else look.background,
        ).run(span.get("text", "\n" * (span["type"] == "line_break")))
        for span in paragraph.get("content", [])
    ]
