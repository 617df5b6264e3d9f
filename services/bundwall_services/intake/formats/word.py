"""DOCX, as it looks with tracked changes accepted. A new page starts at each break that the file records."""

import io
import re
from collections.abc import Iterator

from docx.opc.package import OpcPackage
from docx.oxml.parser import parse_xml
from lxml.etree import _Element as Element

from bundwall.v1.intake_pb2 import Cell, Document
from bundwall_services.intake.blocks import raised
from bundwall_services.intake.formats.flow import Flow
from bundwall_services.intake.formats.looks import Look, hex_colour
from bundwall_services.intake.formats.runs import (
    LINE_END,
    SYMBOL_FONT_SIGNS,
    Run,
    join_runs,
)
from bundwall_services.intake.formats.word_styles import NAMESPACES, Styles, W, value
from bundwall_services.intake.source import Source

FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
# Deleted text, formatting history, and the second copy of each text box that is kept for old programs.
SKIPPED = {W + "del", W + "moveFrom", W + "pPr", W + "rPr", FALLBACK}
CHARACTERS = {W + "tab": "\t", W + "ptab": "\t", W + "br": "\n", W + "cr": "\n", W + "noBreakHyphen": "-"}
OFF = (None, "0", "false", "off")
COLOUR = re.compile("[0-9a-fA-F]{6}")


def read(source: Source, document: Document) -> None:
    main = OpcPackage.open(io.BytesIO(source.content)).main_document_part

    def parts(kind: str) -> list[Element]:
        related = (rel for rel in main.rels.values() if rel.reltype.endswith(f"/{kind}"))
        return [parse_xml(rel.target_part.blob) for rel in related]

    styles = Styles(next(iter(parts("styles")), None), next(iter(parts("numbering")), None))
    notes = {
        (note.tag, note.get(W + "id")): note for p in parts("footnotes") + parts("endnotes") for note in p
    }
    reader = _Reader(Flow(source, document), styles, notes)
    for header in parts("header"):
        reader.add_blocks(header, margin=True)
    reader.add_blocks(main.element.body)
    for comments in parts("comments"):
        reader.add_blocks(comments)
    for footer in parts("footer"):
        reader.add_blocks(footer, margin=True)


def _within(parent: Element, *tags: str) -> Iterator[Element]:
    """The nearest descendants with these tags, through content controls, links and insertions."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in SKIPPED:
            yield from _within(child, *tags)


class _Reader:
    def __init__(self, flow: Flow, styles: Styles, notes: dict[tuple[str, str], Element]) -> None:
        self._flow, self._styles, self._notes = flow, styles, notes
        self._note_marks: dict[Element, str] = {}
        # Text boxes, notes and nested tables, which follow the block that holds them.
        self._asides: list[Element] = []

    def add_blocks(self, parent: Element, margin: bool = False) -> None:
        for block in _within(parent, W + "p", W + "tbl"):
            self._add_block(block, margin)

    def _add_block(self, block: Element, margin: bool) -> None:
        if block.tag == W + "tbl":
            self._add_table(block)
        else:
            breaks = block.findall("w:r/w:br[@w:type='page']", NAMESPACES)
            leading = bool(breaks) and not "".join(breaks[0].xpath("../preceding-sibling::*//text()"))
            starts_page = value(block, "w:pPr/w:pageBreakBefore") not in OFF
            if leading or starts_page or value(block, "w:r/w:lastRenderedPageBreak"):
                self._flow.break_page()
            self._flow.paragraph(self._runs(block), self._styles.heading_level(block), margin)
            if breaks and not leading:
                self._flow.break_page()
        asides, self._asides = self._asides, []
        for aside in asides:
            if aside.tag == W + "tbl":
                self._add_block(aside, margin)
            else:
                self.add_blocks(aside, margin)

    def _add_table(self, table: Element) -> None:
        grid: dict[tuple[int, int], Cell] = {}
        above: dict[int, Cell] = {}
        all_runs: list[Run] = []
        rows = (row for row in _within(table, W + "tr") if value(row, "w:trPr/w:del") is None)
        for index, row in enumerate(rows):
            column = int(value(row, "w:trPr/w:gridBefore") or 0)
            for element in _within(row, W + "tc"):
                span = int(value(element, "w:tcPr/w:gridSpan") or 1)
                runs = self._cell_runs(element)
                all_runs += runs
                cell = join_runs(runs)
                continues = value(element, "w:tcPr/w:vMerge") not in (None, "restart")
                if continues and column in above and not cell.text:
                    above[column].row_span = max(above[column].row_span, 1) + 1
                else:
                    cell.column_span = span if span > 1 else 0
                    grid[index, column] = above[column] = cell
                column += span
        self._flow.grid(grid, all_runs)

    def _cell_runs(self, cell: Element) -> list[Run]:
        runs = []
        for block in _within(cell, W + "p", W + "tbl"):
            if block.tag == W + "tbl":
                self._asides.append(block)
            else:
                runs += [*self._runs(block), *LINE_END]
        return runs

    def _runs(self, paragraph: Element) -> list[Run]:
        number = self._styles.next_number(paragraph)
        runs = []
        for run in _within(paragraph, W + "r"):
            runs.append(self._look(run, paragraph).run("".join(map(self._text, run))))
            self._asides += _within(run, W + "txbxContent")
        is_lone_bullet = number == "-" and not any(run.text.strip() and not run.doubt for run in runs)
        return [Run(f"{number} "), *runs] if number and not is_lone_bullet else runs

    def _text(self, element: Element) -> str:
        if element.tag == W + "t":
            return element.text or ""
        if element.tag in (W + "footnoteReference", W + "endnoteReference"):
            note = self._notes.pop((element.tag.removesuffix("Reference"), element.get(W + "id")), None)
            if note is None:
                return ""
            self._asides.append(note)
            self._note_marks[note] = raised(str(len(self._note_marks) + 1))
            return self._note_marks[note]
        if element.tag in (W + "footnoteRef", W + "endnoteRef"):
            return "".join(self._note_marks.get(parent, "") for parent in element.iterancestors())
        if element.tag == W + "sym" and element.get(W + "font") == "Symbol":
            return chr(int(element.get(W + "char"), 16) % 256).translate(SYMBOL_FONT_SIGNS)
        return CHARACTERS.get(element.tag, "")

    def _look(self, run: Element, paragraph: Element) -> Look:
        settings = self._styles.run_format(run, paragraph)
        size, colour = settings.get("sz", ""), settings.get("color", "")
        look = Look(
            hidden=settings.get("vanish") not in OFF,
            struck=settings.get("strike") not in OFF or settings.get("dstrike") not in OFF,
            raised=settings.get("vertAlign") == "superscript",
            points=int(size) / 2 if size.isdigit() else 12,
            colour=hex_colour(colour) if COLOUR.fullmatch(colour) else None,
        )
        if look.blends_in() and ("highlight" in settings or self._on_shading(run)):
            return look._replace(background=None)
        return look

    def _on_shading(self, run: Element) -> bool:
        fills = []
        for owner in (run, *run.iterancestors(W + "p", W + "tc", W + "tbl", W + "txbxContent")):
            if owner.tag == W + "txbxContent":
                return True
            fills.append(value(owner, "*/w:shd", "fill"))
            for style in self._styles.ancestry(value(owner, "*/w:pStyle") or value(owner, "*/w:tblStyle")):
                fills += [shading.get(W + "fill") for shading in style.iter(W + "shd")]
        return any(fill not in (None, "auto", "FFFFFF", "ffffff") for fill in fills)
