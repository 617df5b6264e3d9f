"""The Drawings RPCs."""

from collections.abc import Iterator
from itertools import chain

from prometheus_client import Counter, Gauge

from bundwall.drawing_graph import ORIGINAL
from bundwall.pages import letters
from bundwall.runtime import transfer
from bundwall.runtime.holders import Holders
from bundwall.runtime.node import Node
from bundwall.runtime.paging import page_position, page_size, page_token
from bundwall.runtime.store import Store
from bundwall.v1 import drawings_pb2 as pb
from bundwall.v1 import drawings_pb2_grpc
from bundwall.v1.search_pb2_grpc import SearchStub
from bundwall.v1.transfer_pb2 import Chunk
from bundwall_services.workflow.drawings.comparison import compare
from bundwall_services.workflow.drawings.equipment_file import Inspections, equipment_file
from bundwall_services.workflow.drawings.exports import Exports
from bundwall_services.workflow.drawings.isolation import isolate
from bundwall_services.workflow.drawings.kept import Kept
from bundwall_services.workflow.drawings.library import Library
from bundwall_services.workflow.drawings.narrative import narrative
from bundwall_services.workflow.drawings.plant import Plant
from bundwall_services.workflow.drawings.records import DrawingRecords
from bundwall_services.workflow.drawings.shelf import Shelf
from bundwall_services.workflow.drawings.tracing import trace

DRAWINGS = Gauge("bundwall_drawings", "P&IDs stored, of all revisions.")
ISOLATIONS = Counter(
    "bundwall_isolation_drafts", "Isolation drafts, by whether anything was open.", ["result"]
)


def offer(node: Node, store: Store, holders: Holders, inspections: Inspections) -> Library:
    records = DrawingRecords(store, node.access)
    library = Library(node, records, holders)
    servicer = DrawingsServicer(node, records, library, inspections)
    node.offer(drawings_pb2_grpc.add_DrawingsServicer_to_server, servicer, to=["gateway"])
    DRAWINGS.set_function(lambda: store.value("SELECT count(*) FROM drawings"))
    return library


class DrawingsServicer(drawings_pb2_grpc.DrawingsServicer):
    def __init__(
        self, node: Node, records: DrawingRecords, library: Library, inspections: Inspections
    ) -> None:
        self._node, self._records, self._library, self._inspections = node, records, library, inspections
        self._search = SearchStub(node.channel("retrieval"))
        self._exports = Exports(node.channel("artifact"))

    def AddDrawing(self, requests: Iterator[pb.AddDrawingRequest], context: object) -> pb.DrawingContent:
        first = next(requests, pb.AddDrawingRequest())
        name, file = transfer.join((each.chunk for each in chain([first], requests)), self._node.settings)
        drawing, added = self._library.add(name, file, first.collection)
        content = self._content(self._library.shelf(), drawing)
        content.added = added
        return content

    def ListDrawings(self, request: pb.ListDrawingsRequest, context: object) -> pb.ListDrawingsResponse:
        start, size = page_position(request.page_token), page_size(request.page_size)
        shelf = self._library.shelf()
        found = [each for each in shelf.within(request.collection).drawings if _has(each, request.containing)]
        return pb.ListDrawingsResponse(
            drawings=map(shelf.describe, found[start : start + size]),
            next_page_token=page_token(start + size) if len(found) > start + size else "",
        )

    def GetDrawing(self, request: pb.DrawingRequest, context: object) -> pb.DrawingContent:
        shelf = self._library.shelf()
        return self._content(shelf, shelf.named(request.name))

    def RemoveDrawing(self, request: pb.DrawingRequest, context: object) -> pb.StoredDrawing:
        with self._exports.rendering:  # Or a workbook could be stored for it after its files have gone.
            return self._library.remove(request.name)

    def CorrectDrawing(self, request: pb.CorrectDrawingRequest, context: object) -> pb.DrawingContent:
        drawing = self._library.correct(request)
        return self._content(self._library.shelf(), drawing)

    def CompareDrawings(self, request: pb.CompareDrawingsRequest, context: object) -> pb.DrawingComparison:
        shelf = self._library.shelf()
        return compare(
            shelf, shelf.named(request.older) if request.older else None, shelf.named(request.newer)
        )

    def DownloadDrawing(self, request: pb.DownloadDrawingRequest, context: object) -> Iterator[Chunk]:
        shelf = self._library.shelf()
        drawing = shelf.named(request.name)
        file = self._exports.file(drawing, self._content(shelf, drawing), request.file, request.page)
        yield from transfer.split(drawing.about.name if request.file == ORIGINAL else request.file, file)

    def GetTrace(self, request: pb.TagQuestion, context: object) -> pb.FlowTrace:
        plant = self._plant(request)
        return trace(plant, plant.subject(request.tag))

    def GetIsolation(self, request: pb.TagQuestion, context: object) -> pb.IsolationDraft:
        plant = self._plant(request)
        draft = isolate(plant, plant.subject(request.tag))
        ISOLATIONS.labels("complete" if draft.complete else "open").inc()
        return draft

    def GetEquipmentFile(self, request: pb.EquipmentFileRequest, context: object) -> pb.EquipmentFile:
        cards = {card for card, _ in self._records.cards().values()}
        return equipment_file(
            request.tag, Plant(self._library.shelf()), self._inspections, self._search, cards
        )

    def _content(self, shelf: Shelf, drawing: Kept) -> pb.DrawingContent:
        return pb.DrawingContent(
            drawing=shelf.describe(drawing),
            sheets=drawing.content.sheets,
            corrections=drawing.content.corrections,
            narrative=[sentence for sheet in drawing.sheets for sentence in narrative(sheet)],
            may_change=self._node.access.allows("change", drawing.resource),
        )

    def _plant(self, request: pb.TagQuestion) -> Plant:
        shelf = self._library.shelf().within(request.collection)
        return Plant(shelf, shelf.named(request.drawing) if request.drawing else None)


def _has(drawing: Kept, text: str) -> bool:
    key = letters(text)
    return text.casefold() in drawing.about.name.casefold() or any(
        key and key in each
        for sheet in drawing.sheets
        for each in (letters(sheet.block.number), letters(sheet.block.title), *sheet.tags, *sheet.lines)
    )
