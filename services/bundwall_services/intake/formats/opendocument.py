"""ODT and ODP, with tracked changes accepted. Each slide is a page."""

from collections.abc import Iterator

from lxml.etree import _Element as Element

from bundwall.v1.intake_pb2 import Document
from bundwall_services.intake.formats.flow import SPEAKER_NOTES, Flow, FlowCell
from bundwall_services.intake.formats.looks import Look
from bundwall_services.intake.formats.opendocument_styles import (
    DRAW,
    OFFICE,
    PRESENTATION,
    STYLE,
    TABLE,
    TEXT,
    Package,
)
from bundwall_services.intake.formats.runs import LINE_END, Run
from bundwall_services.intake.source import Source

PARAGRAPHS = (TEXT + "p", TEXT + "h")
CHARACTERS = {TEXT + "s": " ", TEXT + "tab": "\t", TEXT + "line-break": "\n"}
ASIDES = (TEXT + "note-body", OFFICE + "annotation")
SKIPPED = (TEXT + "tracked-changes", TEXT + "table-of-content", OFFICE + "binary-data", OFFICE + "annotation")


def read(source: Source, document: Document) -> None:
    package = Package(source.content)
    reader = _Reader(package, Flow(source, document))
    if document.format == "odt":
        for page in package.master_pages:
            for margin in page.iterchildren(STYLE + "header", STYLE + "footer"):
                for paragraph in margin.iter(*PARAGRAPHS):
                    reader.flow.paragraph(inline_runs(package, paragraph, Look(), []), margin=True)
    reader.add_blocks(package.body, Look())


def inline_runs(package: Package, element: Element, outer: Look, asides: list[Element]) -> list[Run]:
    """Notes, comments and frames within it are left in `asides`."""
    look = package.look(element, outer)
    if element.tag in (TEXT + "hidden-text", TEXT + "note-citation"):
        look = (
            look._replace(hidden=True) if element.tag == TEXT + "hidden-text" else look._replace(raised=True)
        )
    runs = [look.run(CHARACTERS.get(element.tag) or (element.text or "").replace("\n", " "))]
    for child in element:
        if child.tag in ASIDES or child.tag.startswith(DRAW):
            asides.append(child)
        else:
            runs += inline_runs(package, child, look, asides)
        runs.append(look.run((child.tail or "").replace("\n", " ")))
    return runs


def rows_of(table: Element) -> Iterator[Element]:
    for child in table:
        if child.tag == TABLE + "table-row":
            yield child
        elif child.tag.endswith(("-rows", "-row-group")):
            yield from rows_of(child)


def count_of(element: Element, attribute: str) -> int:
    return max(int(element.get(f"{TABLE}number-{attribute}", 1)), 1)


class _Reader:
    def __init__(self, package: Package, flow: Flow) -> None:
        self._package, self.flow = package, flow
        self._mark, self._list_style, self._depth = "", "", 0
        self._in_title = False
        # Set while a table's cell is read, to gather its text.
        self._cell: list[Run] | None = None

    def add_blocks(self, parent: Element, look: Look) -> None:
        titles_first = sorted(parent, key=lambda child: child.get(PRESENTATION + "class") != "title")
        for child in titles_first:
            if child.tag in PARAGRAPHS:
                self._add_paragraph(child, look)
            elif child.tag not in SKIPPED:
                self._add_container(child, self._package.look(child, look))

    def _add_container(self, element: Element, look: Look) -> None:
        if element.tag == TABLE + "table" and self._cell is None:
            self.flow.table([list(self._cells(row, look)) for row in rows_of(element)])
        elif element.tag == TEXT + "list":
            self._add_list(element, look)
        else:
            if element.tag == DRAW + "page":
                self.flow.start_page()
            elif element.tag == TEXT + "soft-page-break":
                self.flow.break_page()
            elif element.tag == PRESENTATION + "notes" and "".join(element.itertext()).strip():
                self.flow.paragraph([] if look.hidden else SPEAKER_NOTES, heading=2)
            if kind := element.get(PRESENTATION + "class"):
                self._in_title = kind == "title"
            # What lies behind a drawing's text is not worked out.
            self.add_blocks(element, look._replace(background=None) if element.tag.startswith(DRAW) else look)
            self._in_title = False

    def _add_list(self, element: Element, look: Look) -> None:
        outer_style = self._list_style
        self._list_style = element.get(TEXT + "style-name", outer_style)
        if not self._depth and not (
            element.get(TEXT + "continue-list") or element.get(TEXT + "continue-numbering") == "true"
        ):
            self._package.restart(self._list_style)
        self._depth += 1
        for item in element:
            if item.tag == TEXT + "list-item" and len(item) and item[0].tag in PARAGRAPHS:
                self._mark = self._package.next_mark(self._list_style, self._depth)
            self.add_blocks(item, look)
        self._depth, self._list_style = self._depth - 1, outer_style

    def _add_paragraph(self, paragraph: Element, look: Look) -> None:
        heading = int(paragraph.get(TEXT + "outline-level", 1)) if paragraph.tag == TEXT + "h" else 0
        numbered = heading and not self._depth and paragraph.get(TEXT + "is-list-header") != "true"
        mark, self._mark = self._package.next_mark(None, heading) if numbered else self._mark, ""
        asides: list[Element] = []
        runs = inline_runs(self._package, paragraph, look, asides)
        if first := next((run for run in runs if run.text.strip()), None):
            runs.insert(0, Run(mark, first.doubt))
        if self._cell is not None:
            self._cell += [*runs, *LINE_END]
        else:
            breaks = self._package.settings(paragraph).get("break-before") == "page"
            if breaks or paragraph.find(TEXT + "soft-page-break") is not None:
                self.flow.break_page()
            self.flow.paragraph(runs, heading or int(self._in_title))
        for aside in asides:
            self.add_blocks(aside, look._replace(background=None))

    def _cells(self, row: Element, look: Look) -> Iterator[FlowCell]:
        for cell in row.iterchildren(TABLE + "table-cell"):
            runs = self._cell = []
            self.add_blocks(cell, self._package.look(cell, look))
            self._cell = None
            repeats = count_of(cell, "columns-repeated")
            self.flow.count(repeats - 1)
            yield from [
                FlowCell(runs, count_of(cell, "columns-spanned"), count_of(cell, "rows-spanned"))
            ] * repeats
