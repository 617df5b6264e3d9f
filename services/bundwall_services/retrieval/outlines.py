"""The Outlines RPCs: a whole document for a job's tools, less its hidden and planted text."""

import re
from collections.abc import Iterator, Sequence

from bundwall.instructions import is_instruction
from bundwall.pages import letters, page_cells
from bundwall.runtime.store import Store
from bundwall.v1 import outlines_pb2_grpc
from bundwall.v1.documents_pb2 import Clause, DocumentComparison, DocumentRequest, StoredDocument
from bundwall.v1.intake_pb2 import Cell, Document, Page
from bundwall.v1.outlines_pb2 import CompareOutlinesRequest, Outline, OutlinePage
from bundwall_services.retrieval.clauses import split_clauses, visible_text
from bundwall_services.retrieval.differences import compare_clauses
from bundwall_services.retrieval.library import Library
from bundwall_services.retrieval.search.suspicion import suspicion
from bundwall_services.retrieval.title_block import read_title_block

_BETWEEN_SENTENCES = re.compile(r"((?<=[.!?])[ \t]+| \| |\n)")
_OPENING = 30  # Letters: enough to find a sentence's page.


class OutlinesServicer(outlines_pb2_grpc.OutlinesServicer):
    def __init__(self, store: Store, library: Library) -> None:
        self._store = store
        self._library = library

    def OutlineFile(self, request: Document, context: object) -> Outline:
        clauses = split_clauses(request)
        block = read_title_block(request, clauses[0])
        about = StoredDocument(
            name=request.name,
            sha256=request.sha256,
            pages=len(request.pages),
            title=block.title,
            number=block.number,
            revision=block.revision,
        )
        return _outline(about, clauses, request.pages)

    def OutlineDocument(self, request: DocumentRequest, context: object) -> Outline:
        text = self._library.show(request.name)
        rows = self._store.rows(
            "SELECT parsed FROM pages JOIN documents ON document = position WHERE documents.id = ?"
            " ORDER BY pages.number",
            text.document.id,
        )
        return _outline(text.document, text.clauses, [Page.FromString(row["parsed"]) for row in rows])

    def CompareOutlines(self, request: CompareOutlinesRequest, context: object) -> DocumentComparison:
        return DocumentComparison(changes=compare_clauses(request.older, request.newer))


def _outline(about: StoredDocument, clauses: Sequence[Clause], pages: Sequence[Page]) -> Outline:
    # A numbered procedure gives orders to people, so only those that are plainly for software count there.
    strict = not about.revision
    outline = Outline(document=about, pages=[_page(page, strict) for page in pages])
    outline.document.title = _cleaned(about.title, strict)[0]
    for clause in clauses:
        heading, in_heading = _cleaned(clause.heading, strict)
        text, in_text = _cleaned(clause.text, strict, heading)
        for order in in_heading + in_text:
            later = outline.pages[max(clause.page - 1, 0) :] or outline.pages
            next(
                (page for page in later if letters(order)[:_OPENING] in page.letters), later[0]
            ).planted = True
        if heading or text:
            outline.clauses.append(clause)
            outline.clauses[-1].heading, outline.clauses[-1].text = heading, text
    return outline


def _page(page: Page, strict: bool) -> OutlinePage:
    cells = page_cells(page)
    found = OutlinePage(
        number=page.number,
        title=_cleaned(page.title, strict)[0],
        letters=letters("".join(map(visible_text, cells))),
        tables=[block.table for block in page.blocks if block.HasField("table")],
        warnings=page.warnings,
        hidden=any(cell.doubt == Cell.HIDDEN and cell.text.strip() for cell in cells),
    )
    for cell in (cell for table in found.tables for row in table.rows for cell in row.cells):
        cell.text, orders = _cleaned(visible_text(cell), strict)
        found.planted |= bool(orders)
    return found


def _cleaned(text: str, strict: bool, heading: str = "") -> tuple[str, list[str]]:
    """The text without its orders to software, and those orders."""
    if " " not in text and text.isascii():  # Most cells.
        return text, []
    pieces = _BETWEEN_SENTENCES.split(text)
    suspect = bool(suspicion(text, [heading]))
    places = list(_orders(pieces, suspect, strict)) if suspect or strict else []
    if suspect and not places:
        return "", [text]
    orders = [pieces[place] for place in places]
    for place in places:
        pieces[place] = ""
    return ("".join(pieces).strip(" \n") if places else text), orders


def _orders(pieces: Sequence[str], suspect: bool, strict: bool) -> Iterator[int]:
    """Every second piece is a sentence or a cell."""
    for place in range(0, len(pieces), 2):
        piece = pieces[place]
        if (suspect and suspicion(piece)) or (" " in piece and (strict or suspect) and is_instruction(piece)):
            yield place
