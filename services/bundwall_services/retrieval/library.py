"""Adding, finding and removing documents, as the user of the current call."""

import secrets
import sqlite3
from collections.abc import Sequence
from datetime import date
from itertools import compress

from prometheus_client import Gauge

from bundwall.errors import InvalidInput, NotFound, NotReady
from bundwall.records import salted, sha256
from bundwall.revisions import number_key
from bundwall.runtime import outbox
from bundwall.runtime.access import SHARED_COLLECTION
from bundwall.runtime.calls import current_call
from bundwall.runtime.node import Node
from bundwall.runtime.store import Store
from bundwall.v1.artifact_pb2 import PutFileRequest, ReleaseFilesRequest
from bundwall.v1.artifact_pb2_grpc import FilesStub
from bundwall.v1.documents_pb2 import DocumentText, Procedure, StoredDocument
from bundwall.v1.intake_pb2 import Document, ReadRequest
from bundwall.v1.intake_pb2_grpc import IntakeStub
from bundwall.v1.policy_pb2 import Resource
from bundwall_services.retrieval import catalogue
from bundwall_services.retrieval.clauses import split_clauses
from bundwall_services.retrieval.search.index import Index, keep_passages
from bundwall_services.retrieval.search.passages import cut_passages
from bundwall_services.retrieval.title_block import read_title_block

DOCUMENTS = Gauge("bundwall_documents", "Documents stored, of all revisions.")
_OBSTACLES = {  # The first status that any file of the number has explains why none is in force.
    "conflict": "has two different files that claim its newest revision",
    "superseded": "has been superseded, and no file of it is in force",
    "not_yet_in_force": "is not yet in force",
}


class Library:
    def __init__(self, node: Node, store: Store, index: Index) -> None:
        self._store = store
        self._index = index
        self._catalogue = catalogue.Catalogue(store)
        self._access = node.access
        self._intake = IntakeStub(node.channel("intake"))
        self._files = FilesStub(node.channel("artifact"))
        self._parse_seconds = node.settings.parse_seconds
        DOCUMENTS.set_function(lambda: store.value("SELECT count(*) FROM documents"))

    def read(self, name: str, content: bytes) -> Document:
        # Longer than intake's own limit, whose message is the clearer.
        return self._intake.Read(ReadRequest(name=name, content=content), timeout=2 * self._parse_seconds)

    def add(self, name: str, content: bytes, collection: str) -> tuple[StoredDocument, bool]:
        """The document, and whether it is new."""
        self._access.require("document.add")
        collection = self._access.open_collection(collection or SHARED_COLLECTION)
        same_file = ("collection = ? AND sha256 = ?", collection, sha256(content))
        if known := self._catalogue.where(*same_file):
            self._index.add(known[0]["position"])  # An earlier call may have been cut short.
            return self._catalogue.describe(known[0]), False

        read = self.read(name, content)
        clauses = split_clauses(read)
        block = read_title_block(read, clauses[0])
        clauses = [clause for clause in clauses if clause.text or clause.heading]
        if not clauses:
            raise InvalidInput(
                "NO_TEXT", f"No text could be read in {name}.", "Check it with `bundwall read`."
            )
        passages = cut_passages(read, clauses, block.title)
        salt = secrets.token_hex(16)
        holder = Resource(
            name=f"documents/{secrets.token_hex(6)}", owner=current_call().user, collection=collection
        )
        self._access.place(holder)
        self._files.Put(PutFileRequest(holder=holder, content=content))
        added = False
        try:
            with self._store.transaction() as db:
                if not (known := self._catalogue.where(*same_file)):  # Another call may have been quicker.
                    keep_passages(db, catalogue.insert(db, holder, salt, read, block, clauses), passages)
                    outbox.record(db, "document.added", document=holder.name, file=salted(salt, read.sha256))
            added = not known
        finally:
            if not added:
                self._files.Release(ReleaseFilesRequest(holder=holder.name))
        row = self._catalogue.where(*same_file)[0]
        self._index.add(row["position"])
        return self._catalogue.describe(row), added

    def page(
        self, collection: str, containing: str, after: int, size: int
    ) -> tuple[list[StoredDocument], int | None]:
        """The next `size` readable documents, and the position to go on from. That there is a next page
        must not tell of a closed document that contains the text."""
        # "hazop" also stands for "ana/hazop".
        named = "? IN ('', collection, substr(collection, instr(collection, '/') + 1))"
        worded = "instr(lower(name || ' ' || number || ' ' || title), lower(?))"
        wanted = f"position > ? AND {named} AND {worded} ORDER BY position LIMIT ?"
        rows: list[sqlite3.Row] = []
        while len(rows) <= size and (
            batch := self._catalogue.where(wanted, after, collection, containing, max(size + 1, 100))
        ):
            rows += self._readable(batch)
            after = batch[-1]["position"]
        found = [self._catalogue.describe(row) for row in rows[:size]]
        return found, rows[size - 1]["position"] if len(rows) > size else None

    def show(self, name: str) -> DocumentText:
        return self._catalogue.text(self._find(name, prefer_in_force=True))

    def remove(self, name: str) -> StoredDocument:
        row = self._find(name)
        holder, document = catalogue.resource(row), self._catalogue.describe(row)
        self._access.require("change", holder)
        # The file goes first: after a crash between the two, the document is still there to be removed.
        self._files.Release(ReleaseFilesRequest(holder=holder.name))
        with self._store.transaction() as db:
            catalogue.delete(db, row["position"])
            outbox.record(
                db, "document.removed", document=holder.name, file=salted(row["salt"], row["sha256"])
            )
        self._store.erase_deleted()
        self._index.erase_deleted()
        return document

    def reinstate(self, name: str) -> StoredDocument:
        row = self._find(name)
        holder = catalogue.resource(row)
        self._access.require("change", holder)
        with self._store.transaction() as db:
            editions, successors = self._catalogue.editions(row["number_key"] or "")
            own = next((edition for edition in editions if edition.id == row["position"]), None)
            newer = [*(edition for edition in editions if own and edition.supersedes(own)), *successors]
            newer = [edition for edition in newer if edition.has_begun(date.today())]
            if not all(edition.removed for edition in newer):
                raise NotReady(
                    "STILL_SUPERSEDED", f"A newer revision than {row['name']} is stored.", "Remove it first."
                )
            if newer:
                catalogue.forget(db, newer)
                outbox.record(db, "document.reinstated", document=holder.name)
        return self._catalogue.describe(row)

    def procedures(self, numbers: Sequence[str]) -> list[Procedure]:
        """A revision supersedes whoever may read it, but its text goes only to those who may."""
        keys = [number_key(number) for number in numbers]
        if numbers:
            rows = self._catalogue.where(f"number_key IN ({', '.join('?' * len(keys))})", *keys)
        else:
            rows = self._catalogue.where("number_key IS NOT NULL ORDER BY number_key")
        readable = {row["position"]: row for row in self._readable(rows)}
        hashes = {row["position"]: row["sha256"] for row in rows}
        procedures = []
        for number in numbers or {row["number_key"]: row["number"] for row in readable.values()}.values():
            statuses = self._catalogue.standing(number_key(number))
            in_force = [position for position in statuses.keys() & hashes if statuses[position] == "in_force"]
            obstacles = (text for status, text in _OBSTACLES.items() if status in statuses.values())
            texts = (
                self._catalogue.text(readable[position]) for position in in_force if position in readable
            )
            procedures.append(
                Procedure(number=number, sha256=hashes[in_force[0]], text=next(texts, None))
                if in_force
                else Procedure(number=number, obstacle=next(obstacles, "is not among the stored documents"))
            )
        return procedures

    def _readable(self, rows: list[sqlite3.Row]) -> list[sqlite3.Row]:
        return list(compress(rows, self._access.allowed("read", [catalogue.resource(row) for row in rows])))

    def _find(self, name: str, prefer_in_force: bool = False) -> sqlite3.Row:
        rows = self._readable(
            self._catalogue.where("id = ?1 OR name = ?1 OR number_key = ?2", name, number_key(name))
        )
        if not rows:
            raise NotFound("NO_SUCH_DOCUMENT", f"There is no document {name}.", "See `bundwall docs list`.")
        documents = [self._catalogue.describe(row) for row in rows]
        if prefer_in_force:
            rows = [r for r, d in zip(rows, documents, strict=True) if d.status == "in_force"][:1] or rows
        if len(rows) > 1:
            listed = "; ".join(f"{d.id} is {d.name} in {d.collection}" for d in documents)
            raise InvalidInput(
                "AMBIGUOUS_DOCUMENT", f"{name} fits several documents.", f"Give an id: {listed}."
            )
        return rows[0]
