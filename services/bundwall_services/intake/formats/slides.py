"""PPTX: each slide is a page, with its title first and its speaker notes last."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from lxml import etree
from pptx.package import Package
from pptx.shapes.group import GroupShape

from bundwall.v1.intake_pb2 import Document
from bundwall_services.intake.formats.flow import SPEAKER_NOTES, Flow, FlowCell
from bundwall_services.intake.formats.looks import WHITE, Colour, Look, hex_colour
from bundwall_services.intake.formats.runs import LINE_END, Run
from bundwall_services.intake.source import Source

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
TRUE = ("1", "true")


def read(source: Source, document: Document) -> None:
    deck = Package.open(io.BytesIO(source.content)).main_document_part.presentation
    flow = Flow(source, document)
    for slide in deck.slides:
        title = slide.shapes.title
        flow.start_page()
        look = Look(hidden=slide.element.get("show") in ("0", "false"), background=_background(slide))
        for shape in sorted(_in_reading_order(slide.shapes), key=lambda shape: shape != title):
            left, top, width, height = (
                side or 0 for side in (shape.left, shape.top, shape.width, shape.height)
            )
            outside = (
                left >= deck.slide_width or top >= deck.slide_height or min(left + width, top + height) < 0
            )
            _add_shape(flow, shape, look._replace(hidden=look.hidden or outside), heading=int(shape == title))
        for diagram in (rel for rel in slide.part.rels.values() if rel.reltype.endswith("/diagramData")):
            for runs in _paragraphs(
                etree.fromstring(diagram.target_part.blob), look._replace(background=None)
            ):
                flow.paragraph(runs)
        notes = slide.has_notes_slide and slide.notes_slide.notes_placeholder
        if notes and notes.text_frame.text.strip():
            if not look.hidden:
                flow.paragraph(SPEAKER_NOTES, heading=2)
            _add_shape(flow, notes, Look(hidden=look.hidden))


def _in_reading_order(shapes: Iterable[Any]) -> list[Any]:
    return sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0))


def _background(slide: Any) -> Colour | None:
    """Gives None where a picture, a filled shape or the theme may lie behind the text."""
    layers = [layer.element for layer in (slide, slide.slide_layout, slide.slide_layout.slide_master)]
    if any(layer.xpath(".//p:pic | .//p:style | .//p:spPr/a:solidFill | .//a:gradFill") for layer in layers):
        return None
    fill = next((found[0] for layer in layers if (found := layer.xpath("p:cSld/p:bg/*"))), None)
    if fill is None or fill.find(f".//{A}schemeClr[@val='bg1']") is not None:
        return WHITE if layers[-1].xpath("p:clrMap[@bg1='lt1']") else None
    return _colour(fill)


def _colour(owner: Any) -> Colour | None:
    colour = owner.find(f"{A}solidFill/*")
    if colour is None or len(colour):
        return None
    if colour.tag == A + "srgbClr":
        return hex_colour(colour.get("val"))
    return WHITE if colour.get("val") in ("bg1", "white") else None


def _add_shape(flow: Flow, shape: Any, look: Look, heading: int = 0) -> None:
    if any(flag in TRUE for flag in shape.element.xpath("*/p:cNvPr/@hidden")):
        look = look._replace(hidden=True)
    if isinstance(shape, GroupShape):
        for member in _in_reading_order(shape.shapes):
            _add_shape(flow, member, look)
    elif getattr(shape, "has_table", False):
        on_cells = look._replace(background=None)
        flow.table([_cell(c, on_cells) for c in row.cells if not c.is_spanned] for row in shape.table.rows)
    elif getattr(shape, "has_chart", False):
        for runs in _paragraphs(shape.chart.element, look._replace(background=None)):
            flow.paragraph(runs)
    else:
        is_margin = bool(shape.element.xpath(".//p:ph[@type='ftr' or @type='sldNum' or @type='dt']"))
        for runs in _paragraphs(shape.element, look):
            flow.paragraph(runs, heading, is_margin)


def _cell(cell: Any, look: Look) -> FlowCell:
    runs = [run for paragraph in _paragraphs(cell._tc, look) for run in (*paragraph, *LINE_END)]
    return FlowCell(runs, cell.span_width, cell.span_height)


def _paragraphs(owner: Any, look: Look) -> Iterator[list[Run]]:
    for paragraph in owner.iter(A + "p"):
        parts = paragraph.iterchildren(A + "r", A + "fld", A + "br")
        yield [_look(part.find(A + "rPr"), look).run(part.findtext(A + "t", "\n")) for part in parts]


def _look(settings: Any, outer: Look) -> Look:
    if settings is None:
        return outer
    alpha = settings.find(f"{A}solidFill/*/{A}alpha")
    unfilled = settings.find(A + "noFill") is not None and settings.find(A + "ln") is None
    return outer._replace(
        hidden=outer.hidden or unfilled or (alpha is not None and alpha.get("val") in ("0", "0%")),
        struck=settings.get("strike", "noStrike") != "noStrike",
        raised=float(settings.get("baseline", "0").rstrip("%")) > 0,
        points=int(settings.get("sz", 1200)) / 100,
        colour=_colour(settings),
    )
