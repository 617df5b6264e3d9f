"""The Drawings RPCs."""

from collections.abc import Iterator
from itertools import chain

from prometheus_client import Counter, Gauge

from bundwall.drawing_graph import ORIGINAL
from bundwall.pages import letters
from bundwall.runtime import transfer
from bundwall.runtime.node import Node
from bundwall.runtime.paging import page_position, page_size, page_token
from bundwall.runtime.store import Store
from bundwall.v1 import drawings_pb2 as pb
from bundwall.v1 import drawings_pb2_grpc
from bundwall.v1.transfer_pb2 import Chunk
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


def offer(node: Node, store: Store) -> "DrawingsServicer":
    servicer = DrawingsServicer(node, DrawingRecords(store, node.access))
    node.offer(drawings_pb2_grpc.add_DrawingsServicer_to_server, servicer, to=["gateway"])
    DRAWINGS.set_function(lambda: store.value("SELECT count(*) FROM drawings"))
    return servicer


class DrawingsServicer(drawings_pb2_grpc.DrawingsServicer):
    def __init__(self, node: Node, records: DrawingRecords) -> None:
        self._node = node
        self.library = Library(node, records)
        self.exports = Exports(node.channel("artifact"))

    def AddDrawing(self, requests: Iterator[pb.AddDrawingRequest], context: object) -> pb.DrawingContent:
        first = next(requests, pb.AddDrawingRequest())
        name, file = transfer.join((each.chunk for each in chain([first], requests)), self._node.settings)
        drawing, added = self.library.add(name, file, first.collection)
        content = self.content(self.library.shelf(), drawing)
        content.added = added
        return content

    def ListDrawings(self, request: pb.ListDrawingsRequest, context: object) -> pb.ListDrawingsResponse:
        start, size, shelf = (
            page_position(request.page_token),
            page_size(request.page_size),
            self.library.shelf(),
        )
        found = [each for each in shelf.within(request.collection).drawings if _has(each, request.containing)]
        return pb.ListDrawingsResponse(
            drawings=map(shelf.describe, found[start : start + size]),
            next_page_token=page_token(start + size) if len(found) > start + size else "",
        )

    def GetDrawing(self, request: pb.DrawingRequest, context: object) -> pb.DrawingContent:
        shelf = self.library.shelf()
        return self.content(shelf, shelf.named(request.name))

    def RemoveDrawing(self, request: pb.DrawingRequest, context: object) -> pb.StoredDrawing:
        with self.exports.rendering:  # Or a workbook could be stored for it after its files have gone.
            return self.library.remove(request.name)

    def CorrectDrawing(self, request: pb.CorrectDrawingRequest, context: object) -> pb.DrawingContent:
        drawing = self.library.correct(request)
        return self.content(self.library.shelf(), drawing)

    def DownloadDrawing(self, request: pb.DownloadDrawingRequest, context: object) -> Iterator[Chunk]:
        shelf = self.library.shelf()
        drawing = shelf.named(request.name)
        file = self.exports.file(drawing, self.content(shelf, drawing), request.file, request.page)
        yield from transfer.split(drawing.about.name if request.file == ORIGINAL else request.file, file)

    def GetTrace(self, request: pb.TagQuestion, context: object) -> pb.FlowTrace:
        plant = self._plant(request)
        return trace(plant, plant.subject(request.tag))

    def GetIsolation(self, request: pb.TagQuestion, context: object) -> pb.IsolationDraft:
        plant = self._plant(request)
        draft = isolate(plant, plant.subject(request.tag))
        ISOLATIONS.labels("complete" if draft.complete else "open").inc()
        return draft

    def content(self, shelf: Shelf, drawing: Kept) -> pb.DrawingContent:
        return pb.DrawingContent(
            drawing=shelf.describe(drawing),
            sheets=drawing.content.sheets,
            corrections=drawing.content.corrections,
            narrative=[sentence for sheet in drawing.sheets for sentence in narrative(sheet)],
            may_change=self._node.access.allows("change", drawing.resource),
        )

    def _plant(self, request: pb.TagQuestion) -> Plant:
        shelf = self.library.shelf().within(request.collection)
        return Plant(shelf, shelf.named(request.drawing) if request.drawing else None)


def _has(drawing: Kept, text: str) -> bool:
    key = letters(text)
    return text.casefold() in drawing.about.name.casefold() or any(
        key and key in each
        for sheet in drawing.sheets
        for each in (letters(sheet.block.number), letters(sheet.block.title), *sheet.tags, *sheet.lines)
    )
