"""DOCX, as it looks with tracked changes accepted. A new page starts at each break that the file records."""

import io
from collections.abc import Iterator

from docx.opc.package import OpcPackage
from docx.oxml.parser import parse_xml
from lxml.etree import _Element as Element

from bundwall.v1.intake_pb2 import Cell, Document, Page
from bundwall_services.intake.blocks import add_table, grid_size, raised
from bundwall_services.intake.formats.runs import LINE_END, Run, add_hidden, add_paragraph, join_runs
from bundwall_services.intake.formats.word_styles import NAMESPACES, Styles, W, value
from bundwall_services.intake.source import Source

FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
# Deleted text, formatting history, and the second copy of each text box that is kept for old programs.
SKIPPED = {W + "del", W + "moveFrom", W + "pPr", W + "rPr", FALLBACK}
CHARACTERS = {W + "tab": "\t", W + "ptab": "\t", W + "br": "\n", W + "cr": "\n", W + "noBreakHyphen": "-"}
OFF = (None, "0", "false", "off")
SMALLEST_HALF_POINTS = 6


def read(source: Source, document: Document) -> None:
    main = OpcPackage.open(io.BytesIO(source.content)).main_document_part

    def parts(kind: str) -> list[Element]:
        related = (rel for rel in main.rels.values() if rel.reltype.endswith(f"/{kind}"))
        return [parse_xml(rel.target_part.blob) for rel in related]

    styles = Styles(next(iter(parts("styles")), None), next(iter(parts("numbering")), None))
    notes = {
        (note.tag, note.get(W + "id")): note for p in parts("footnotes") + parts("endnotes") for note in p
    }
    reader = _Reader(source, document, styles, notes)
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
    def __init__(
        self, source: Source, document: Document, styles: Styles, notes: dict[tuple[str, str], Element]
    ) -> None:
        self._source, self._document, self._styles, self._notes = source, document, styles, notes
        self._page: Page = document.pages.add()
        self._cells = 0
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
                self._turn_page()
            add_paragraph(self._page, self._runs(block), margin, self._styles.heading_level(block))
            if breaks and not leading:
                self._turn_page()
        asides, self._asides = self._asides, []
        for aside in asides:
            if aside.tag == W + "tbl":
                self._add_block(aside, margin)
            else:
                self.add_blocks(aside, margin)

    def _turn_page(self) -> None:
        if any(not block.line.margin for block in self._page.blocks):
            self._source.check_pages(len(self._document.pages) + 1)
            self._page = self._document.pages.add()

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
        height, width = grid_size(grid)
        self._cells += height * width
        self._source.check_cells(self._cells)
        if any(cell.text for cell in grid.values()):
            add_table(self._page, grid)
        add_hidden(self._page, all_runs)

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
            look = self._styles.run_format(run, paragraph)
            text = "".join(self._text(child) for child in run)
            if look.get("vertAlign") == "superscript":
                text = raised(text)
            runs.append(Run(text, self._doubt(run, look)))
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
        return CHARACTERS.get(element.tag, "")

    def _doubt(self, run: Element, look: dict[str, str]) -> Cell.Doubt.ValueType:
        size = look.get("sz", "")
        tiny = size.isdigit() and int(size) < SMALLEST_HALF_POINTS
        white = look.get("color", "").upper() == "FFFFFF" and not self._on_shading(run, look)
        if tiny or white or look.get("vanish") not in OFF:
            return Cell.HIDDEN
        if look.get("strike") not in OFF or look.get("dstrike") not in OFF:
            return Cell.STRUCK_THROUGH
        return Cell.DOUBT_UNSPECIFIED

    def _on_shading(self, run: Element, look: dict[str, str]) -> bool:
        fills = []
        for owner in (run, *run.iterancestors(W + "p", W + "tc", W + "tbl", W + "txbxContent")):
            if owner.tag == W + "txbxContent":
                return True
            fills.append(value(owner, "*/w:shd", "fill"))
            for style in self._styles.ancestry(value(owner, "*/w:pStyle") or value(owner, "*/w:tblStyle")):
                fills += [shading.get(W + "fill") for shading in style.iter(W + "shd")]
        return "highlight" in look or any(fill not in (None, "auto", "FFFFFF", "ffffff") for fill in fills)
