"""Adding, correcting and removing drawings, as the user of the current call."""

import secrets
import threading
from collections.abc import Sequence

from prometheus_client import Counter

from bundwall.errors import Stale
from bundwall.records import sha256, timestamp
from bundwall.runtime.access import SHARED_COLLECTION
from bundwall.runtime.calls import current_call
from bundwall.runtime.holders import Holders
from bundwall.runtime.node import Node
from bundwall.v1.artifact_pb2 import PutFileRequest
from bundwall.v1.artifact_pb2_grpc import FilesStub
from bundwall.v1.drawings_pb2 import CorrectDrawingRequest, DrawingContent, StoredDrawing
from bundwall.v1.intake_pb2 import ReadRequest
from bundwall.v1.intake_pb2_grpc import IntakeStub
from bundwall_services.workflow.drawings.corrections import apply_correction
from bundwall_services.workflow.drawings.kept import Kept
from bundwall_services.workflow.drawings.records import DrawingRecords
from bundwall_services.workflow.drawings.search_cards import SearchCards
from bundwall_services.workflow.drawings.shelf import Shelf

SHEETS = Counter("bundwall_drawing_sheets", "P&ID sheets read, by what they were read from.", ["kind"])
CORRECTIONS = Counter("bundwall_drawing_corrections", "Corrections that people made to drawings.", ["kind"])


class Library:
    def __init__(self, node: Node, records: DrawingRecords, holders: Holders) -> None:
        self._records, self._holders, self._access = records, holders, node.access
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
                    kept = self._keep(read[0], [content, *read[1]])
                if kept:
                    self._cards.follow(self.shelf(), kept)
                    return kept, not known
            read = self.read(name, content, collection)

    def read(self, name: str, content: bytes, collection: str) -> tuple[Kept, Sequence[bytes]]:
        """The drawing and its sheets' pictures. Nothing is stored."""
        # Longer than intake's own limit, whose message is the clearer, and than a wait behind others.
        read = self._intake.ReadSheets(
            ReadRequest(name=name, content=content), timeout=4 * self._parse_seconds
        )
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
        for sheet in read.sheets:
            SHEETS.labels(sheet.source).inc()
        whole = DrawingContent(drawing=about, sheets=read.sheets)
        return Kept(whole, secrets.token_hex(16), map(sha256, read.pictures)), read.pictures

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
            self._cards.remove(kept)  # First: after a crash, the drawing is still there to be removed.
            self._records.delete(kept)
            self._holders.erase(kept.resource.name)
            self._cards.follow(self.shelf(), kept)
            return about

    def _to_change(self, name: str, *, exact: bool) -> Kept:
        kept = self.shelf().named(name, exact=exact)
        self._access.require("change", kept.resource)
        return kept

    def _keep(self, kept: Kept, files: Sequence[bytes]) -> Kept:
        self._access.place(kept.resource)
        with self._holders.creating(kept.resource.name):
            for file in files:
                self._files.Put(PutFileRequest(holder=kept.resource, content=file))
            self._records.insert(kept)
        return kept
