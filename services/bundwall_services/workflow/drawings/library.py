"""Adding, correcting and removing drawings, as the user of the current call."""

import secrets
import threading

from prometheus_client import Counter

from bundwall.errors import BundwallError, Stale
from bundwall.records import sha256, timestamp
from bundwall.runtime.access import SHARED_COLLECTION
from bundwall.runtime.calls import current_call
from bundwall.runtime.node import Node
from bundwall.v1.artifact_pb2 import PutFileRequest, ReleaseFilesRequest
from bundwall.v1.artifact_pb2_grpc import FilesStub
from bundwall.v1.drawings_pb2 import CorrectDrawingRequest, DrawingContent, StoredDrawing
from bundwall.v1.intake_pb2 import ReadRequest, ReadSheetsResponse
from bundwall.v1.intake_pb2_grpc import IntakeStub
from bundwall_services.workflow.drawings.corrections import apply_correction
from bundwall_services.workflow.drawings.kept import Kept
from bundwall_services.workflow.drawings.records import DrawingRecords
from bundwall_services.workflow.drawings.search_cards import SearchCards
from bundwall_services.workflow.drawings.shelf import Shelf

SHEETS = Counter("bundwall_drawing_sheets", "P&ID sheets read, by what they were read from.", ["kind"])
CORRECTIONS = Counter("bundwall_drawing_corrections", "Corrections that people made to drawings.", ["kind"])


class Library:
    def __init__(self, node: Node, records: DrawingRecords) -> None:
        self._records, self._access = records, node.access
        self._intake = IntakeStub(node.channel("intake"))
        self._files = FilesStub(node.channel("artifact"))
        self._cards = SearchCards(node.channel("retrieval"), records)
        self._parse_seconds = node.settings.parse_seconds
        self.changing = threading.Lock()

    def shelf(self) -> Shelf:
        return Shelf(self._records.readable())

    def add(self, name: str, content: bytes, collection: str) -> tuple[Kept, bool]:
        """The drawing, and whether it is new."""
        self._access.require("document.add")
        collection, digest = self._access.open_collection(collection or SHARED_COLLECTION), sha256(content)
        read = None
        while True:
            with self.changing:
                known = kept = self._records.of_file(collection, digest)  # Another call may be quicker.
                if not known and read:
                    kept = self._keep(name, content, collection, read)
                if kept:
                    self._cards.follow(self.shelf(), kept)
                    return kept, not known
            # Longer than intake's own limit, whose message is the clearer, and than a wait behind others.
            request = ReadRequest(name=name, content=content)
            read = self._intake.ReadSheets(request, timeout=4 * self._parse_seconds)

    def correct(self, request: CorrectDrawingRequest) -> Kept:
        with self.changing:
            before = self._to_change(request.name, exact=False)
            if request.version not in (0, before.about.version):
                raise Stale(
                    "DRAWING_CHANGED",
                    f"{before.about.name} has been corrected since you opened it.",
                    "Look at it again, then repeat your correction.",
                )
            content = DrawingContent()
            content.CopyFrom(before.content)
            correction = apply_correction(content, request.correction)
            correction.corrected_by, correction.corrected_at = current_call().user, timestamp()
            content.drawing.version += 1
            kept = Kept(content, before.salt, before.pictures)
            self._records.update(kept, correction)
            CORRECTIONS.labels(correction.action).inc()
            self._cards.follow(self.shelf(), kept)
            return kept

    def remove(self, name: str) -> StoredDrawing:
        with self.changing:
            kept = self._to_change(name, exact=True)
            about = self.shelf().describe(kept)
            # The record goes last: after a crash, the drawing is still there to be removed.
            self._cards.remove(kept)
            self._files.Release(ReleaseFilesRequest(holder=kept.resource.name))
            self._records.delete(kept)
            self._cards.follow(self.shelf(), kept)
            return about

    def _to_change(self, name: str, *, exact: bool) -> Kept:
        kept = self.shelf().named(name, exact=exact)
        self._access.require("change", kept.resource)
        return kept

    def _keep(self, name: str, content: bytes, collection: str, read: ReadSheetsResponse) -> Kept:
        about = StoredDrawing(id=secrets.token_hex(6), name=name, collection=collection, models=read.models)
        about.sha256, about.version = sha256(content), 1
        about.added_by, about.added_at = current_call().user, timestamp()
        for sheet in read.sheets[1:]:  # So that an id means one thing in the whole drawing.
            for node in sheet.nodes:
                node.id = f"p{sheet.page}.{node.id}"
            for edge in sheet.edges:
                edge.id, edge.source, edge.target = (
                    f"p{sheet.page}.{each}" for each in (edge.id, edge.source, edge.target)
                )
        whole = DrawingContent(drawing=about, sheets=read.sheets)
        kept = Kept(whole, secrets.token_hex(16), map(sha256, read.pictures))
        self._access.place(kept.resource)
        try:
            for file in (content, *read.pictures):
                self._files.Put(PutFileRequest(holder=kept.resource, content=file))
        except BundwallError:
            self._files.Release(ReleaseFilesRequest(holder=kept.resource.name))
            raise
        self._records.insert(kept)
        for sheet in read.sheets:
            SHEETS.labels(sheet.source).inc()
        return kept
