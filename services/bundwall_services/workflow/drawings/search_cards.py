"""Each drawing's tags join the search index on a card: a short document named after its file."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import grpc

from bundwall.errors import BundwallError, NotFound
from bundwall.runtime.transfer import split
from bundwall.v1.documents_pb2 import AddDocumentRequest, DocumentRequest
from bundwall.v1.documents_pb2_grpc import DocumentsStub
from bundwall_services.workflow.drawings.kept import Kept, KeptSheet
from bundwall_services.workflow.drawings.records import DrawingRecords
from bundwall_services.workflow.drawings.shelf import Shelf

_GROUPS = {
    "Equipment": ("vessel", "pump", "other"),
    "Valves": ("valve",),
    "Instruments": ("instrument",),
}
_INDEX_SECONDS = 300


class SearchCards:
    def __init__(self, retrieval: grpc.Channel, records: DrawingRecords) -> None:
        self._documents, self._records = DocumentsStub(retrieval), records

    def follow(self, shelf: Shelf, changed: Kept) -> None:
        """Brings the cards of a changed drawing's collection up to date. Only current sheets are on one."""
        beside = Shelf([each for each in shelf.drawings if each.about.collection == changed.about.collection])
        cards = self._records.cards()
        for drawing in beside.drawings:
            current = [sheet for sheet in drawing.sheets if not beside.successor(sheet)]
            basis = f"{drawing.about.version} {[sheet.page for sheet in current]}"
            card, made_from = cards[drawing.id]
            # The changed one's is sent in any case: somebody may have removed it as a document.
            if made_from != basis or drawing.id == changed.id:
                try:
                    new = self._add(drawing, current) if current else ""
                    if new != card:
                        self._remove(card)
                except BundwallError as error:
                    message = f"The change is kept, but the search index lacks it. {error.message}"
                    remedy = f"Once `bundwall status` is healthy, read {drawing.about.name} again."
                    raise type(error)(error.reason, message, remedy) from None
                self._records.set_card(drawing, new, basis)

    def remove(self, drawing: Kept) -> None:
        self._remove(self._records.cards()[drawing.id][0])

    def _add(self, drawing: Kept, sheets: Sequence[KeptSheet]) -> str:
        requests = (
            AddDocumentRequest(collection=drawing.about.collection, chunk=chunk)
            for chunk in split(f"{drawing.about.name} (drawing tags)", card_text(drawing, sheets).encode())
        )
        return str(self._documents.AddDocument(requests, timeout=_INDEX_SECONDS).document.id)

    def _remove(self, card: str) -> None:
        if card:
            with suppress(NotFound):
                self._documents.RemoveDocument(DocumentRequest(name=card), timeout=_INDEX_SECONDS)


def card_text(drawing: Kept, sheets: Sequence[KeptSheet]) -> str:
    """It opens with a whole sentence and lists without commas. Otherwise its heading would be read as a
    title block, and it might supersede a controlled document of that number."""
    return "\n\n".join(_paragraphs(drawing, sheets))


def _paragraphs(drawing: Kept, sheets: Sequence[KeptSheet]) -> Iterator[str]:
    yield "Tags on a piping and instrumentation diagram (P&ID)."
    for kept in sheets:
        yield " ".join(f"## Drawing {kept.name} {kept.block.title}".split())
        listed = {
            group: {node.tag for node in kept.tagged if node.kind in kinds}
            for group, kinds in _GROUPS.items()
        }
        for group, tags in (listed | {"Lines": {edge.line_number for edge in kept.sheet.edges}}).items():
            if tags - {""}:
                yield f"{group}: {' '.join(' · '.join(sorted(tags - {''})).split())}"
    yield f"To see the drawing: bundwall pid show {drawing.id}"
