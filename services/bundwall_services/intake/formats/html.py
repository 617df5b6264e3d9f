"""HTML, as a browser shows it without scripts. Nothing that it links to is fetched."""

import re

import lxml.html
from charset_normalizer.utils import any_specified_encoding
from lxml.html import HtmlElement

from bundwall.v1.intake_pb2 import Document
from bundwall_services.intake.formats.flow import Flow, FlowCell
from bundwall_services.intake.formats.html_styles import Styles
from bundwall_services.intake.formats.looks import Look
from bundwall_services.intake.formats.runs import LINE_END, Run
from bundwall_services.intake.source import Source

HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCKS = re.compile(
    "h[1-6r]|p|div|li|[oud]l|d[dt]|pre|blockquote|section|article|aside|main|nav|header|footer|address"
    "|fig(ure|caption)|details|summary|form|fieldset|center|caption|table|t[rdh]|body|option"
)
NOT_TEXT = {"head", "title", "script", "style"}
SPACES = re.compile(r"\s+")
WIDEST_SPAN = 1000  # As in browsers.


def read(source: Source, document: Document) -> None:
    write_html(source, source.text(any_specified_encoding(source.content)), Flow(source, document))


def write_html(source: Source, text: str, flow: Flow) -> None:
    source.check_cells(text.count("<") // 2)
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    # The parser would drop whatever follows an early end tag, such as a mail server's footer.
    text = re.sub(r"</(?:html|body)\s*>", "", text, flags=re.I)
    root = lxml.html.document_fromstring(f"{text}<p>".encode(errors="replace"), parser)
    if any("depth" in error.message for error in parser.error_log):
        raise source.damaged()
    _Reader(flow, Styles(root)).add(root, Look())


def _number(element: HtmlElement, attribute: str) -> int:
    digits = re.match(r"\s*(\d{1,6})", element.get(attribute, ""))
    return max(int(digits[1]), 1) if digits else 1


class _Reader:
    def __init__(self, flow: Flow, styles: Styles) -> None:
        self._flow, self._styles = flow, styles
        self._runs: list[Run] = []
        self._in_cell = False
        self._mark = ""
        self._next_item: dict[HtmlElement, int] = {}

    def add(self, element: HtmlElement, outer: Look, verbatim: bool = False) -> None:
        tag = element.tag
        if tag in NOT_TEXT:
            return
        look, is_block = self._styles.look(element, outer), BLOCKS.fullmatch(tag)
        if is_block:
            self._end_paragraph()
        if tag == "table" and (rows := _data_rows(element)):
            self._add_table(element, rows, look)
            return
        if tag == "br":
            self._runs += LINE_END
        elif tag == "li":
            self._mark = self._item_mark(element.getparent())
        verbatim |= tag == "pre"
        self._add_text(element.text, look, verbatim)
        for child in element:
            self.add(child, look, verbatim)
            self._add_text(child.tail, look, verbatim)
        if is_block:
            self._end_paragraph(HEADINGS.get(tag, 0))

    def _item_mark(self, parent: HtmlElement) -> str:
        if parent.tag != "ol" or parent.get("type", "1") != "1":
            return "- "
        number = self._next_item.get(parent, _number(parent, "start"))
        self._next_item[parent] = number + 1
        return f"{number}. "

    def _add_text(self, text: str | None, look: Look, verbatim: bool) -> None:
        if text and text.strip():
            text, self._mark = self._mark + text, ""
        if text:
            self._runs.append(look.run(text if verbatim else SPACES.sub(" ", text)))

    def _end_paragraph(self, heading: int = 0) -> None:
        if self._in_cell:
            self._runs += LINE_END
        elif self._runs:
            self._flow.paragraph(self._runs, heading)
            self._runs = []

    def _add_table(self, table: HtmlElement, rows: list[HtmlElement], look: Look) -> None:
        for caption in table.iterfind("caption"):
            self.add(caption, look)
        grid = []
        for row in rows:
            group = look if row.getparent() is table else self._styles.look(row.getparent(), look)
            row_look = self._styles.look(row, group)
            grid.append([self._cell(cell, row_look) for cell in row.xpath(".//td | .//th")])
        self._flow.table(grid)

    def _cell(self, cell: HtmlElement, look: Look) -> FlowCell:
        self._in_cell = True
        self.add(cell, look)
        runs, self._runs, self._in_cell = self._runs, [], False
        return FlowCell(runs, min(_number(cell, "colspan"), WIDEST_SPAN), _number(cell, "rowspan"))


def _data_rows(table: HtmlElement) -> list[HtmlElement]:
    """Gives none for a table that only lays a page out, or has text outside its cells."""
    rows: list[HtmlElement] = table.xpath("tr | */tr")
    lays_out = table.get("role") == "presentation" or table.xpath(".//table | .//h1 | .//h2")
    if lays_out or all(len(row) < 2 for row in rows):
        return []
    stray = table.xpath("(. | * [tr] | tr | */tr)/text()[normalize-space()] | p | div | span")
    return [] if stray else rows
