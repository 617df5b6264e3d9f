"""Adding, finding and removing documents, as the user of the current call."""

import json
import secrets
import sqlite3
from collections.abc import Sequence
from datetime import date

from prometheus_client import Gauge

from bundwall.errors import InvalidInput, NotFound, NotReady, OverLimit
from bundwall.records import salted, sha256
from bundwall.revisions import number_key
from bundwall.runtime import holders, outbox
from bundwall.runtime.access import SHARED_COLLECTION
from bundwall.runtime.calls import current_call
from bundwall.runtime.node import Node
from bundwall.runtime.store import Store
from bundwall.v1 import documents_pb2 as pb
from bundwall.v1.artifact_pb2 import PutFileRequest
from bundwall.v1.artifact_pb2_grpc import FilesStub
from bundwall.v1.documents_pb2 import DocumentText, Procedure, StoredDocument
from bundwall.v1.intake_pb2 import Document, ReadRequest
from bundwall.v1.intake_pb2_grpc import IntakeStub
from bundwall.v1.policy_pb2 import Resource
from bundwall_services.retrieval import catalogue
from bundwall_services.retrieval.clauses import split_clauses
from bundwall_services.retrieval.corrections import corrected, store_correction
from bundwall_services.retrieval.differences import compare_clauses
from bundwall_services.retrieval.search.index import Index, keep_passages
from bundwall_services.retrieval.search.passages import cut_passages
from bundwall_services.retrieval.search.tables import AMONG
from bundwall_services.retrieval.title_block import read_title_block

DOCUMENTS = Gauge("bundwall_documents", "Documents stored, of all revisions.")
_MOST_HASHES = 1000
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
        self._holders = holders.Holders(store, node.channel("artifact"))
        self._parse_seconds = node.settings.parse_seconds
        DOCUMENTS.set_function(lambda: store.value("SELECT count(*) FROM documents"))

    def read(self, name: str, content: bytes, how: pb.AddDocumentRequest) -> Document:
        request = ReadRequest(name=name, content=content, password=how.password, quick=not how.thorough)
        # Longer than intake's own limit, whose message is the clearer, and than a wait behind other files.
        return self._intake.Read(request, timeout=4 * self._parse_seconds)

    def stored(self, collection: str, hashes: Sequence[str]) -> list[StoredDocument]:
        if len(hashes) > _MOST_HASHES:
            raise OverLimit("TOO_MANY_HASHES", f"At most {_MOST_HASHES:,} files can be looked for at once.")
        among = f"collection = ? AND sha256 {AMONG}"
        rows = self._readable(self._catalogue.where(among, self._open(collection), json.dumps(list(hashes))))
        for row in rows:
            self._index.add(row["position"])  # An earlier call may have been cut short.
        return list(map(self._catalogue.describe, rows))

    def add(self, name: str, content: bytes, how: pb.AddDocumentRequest) -> pb.AddDocumentResponse:
        collection, origin = self._open(how.collection), how.origin and sha256(how.origin.encode())
        document, added = self._keep(name, content, collection, how, origin)
        earlier = "origin = ? AND collection = ? AND added_by = ? AND id != ? AND number = ''"
        rows = (
            self._catalogue.where(earlier, origin, collection, current_call().user, document.id)
            if origin
            else []
        )
        return pb.AddDocumentResponse(document=document, added=added, replaced=map(self._erase, rows))

    def _open(self, collection: str) -> str:
        self._access.require("document.add")
        return self._access.open_collection(collection or SHARED_COLLECTION)

    def _keep(
        self, name: str, content: bytes, collection: str, how: pb.AddDocumentRequest, origin: str
    ) -> tuple[StoredDocument, bool]:
        """The document, and whether it is new."""
        same_file = ("collection = ? AND sha256 = ?", collection, sha256(content))
        if known := self._catalogue.where(*same_file):
            self._index.add(known[0]["position"])  # An earlier call may have been cut short.
            return self._catalogue.describe(known[0]), False

        read = self.read(name, content, how)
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
        with self._holders.creating(holder.name):
            self._files.Put(PutFileRequest(holder=holder, content=content))
            with self._store.transaction() as db:
                if not (known := self._catalogue.where(*same_file)):  # Another call may have been quicker.
                    keep_passages(
                        db, catalogue.insert(db, holder, salt, read, block, clauses, origin), passages
                    )
                    outbox.record(db, "document.added", document=holder.name, file=salted(salt, read.sha256))
                    holders.keep(db, holder.name)
        row = self._catalogue.where(*same_file)[0]
        self._index.add(row["position"])
        return self._catalogue.describe(row), not known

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
        return self._erase(self._find(name))

    def _erase(self, row: sqlite3.Row) -> StoredDocument:
        self._access.require("change", catalogue.resource(row))
        return self.erase(row, by="request")

    def erase(self, row: sqlite3.Row, by: str) -> StoredDocument:
        """Asks nobody."""
        holder, document = catalogue.resource(row), self._catalogue.describe(row)
        with self._store.transaction() as db:
            if not self._catalogue.where("position = ?", row["position"]):  # Another call was quicker.
                return document
            catalogue.delete(db, row["position"])
            holders.let_go(db, holder.name)
            outbox.record(
                db, "document.removed", by=by, document=holder.name, file=salted(row["salt"], row["sha256"])
            )
        try:
            self._store.erase_deleted()
            self._index.mend()
        finally:
            self._holders.erase(holder.name)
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

    def correct(self, request: pb.CorrectDocumentRequest) -> StoredDocument:
        row = self._find(request.name)
        position, number = row["position"], row["number"]
        holder = catalogue.resource(row)
        self._access.require("change", holder)
        with self._store.transaction() as db:
            for row in self._catalogue.where("position = ?", position):  # Afresh: it may have changed.
                values = corrected(row, request)
                if changed := store_correction(db, row, values, current_call().user):
                    stated = salted(row["salt"], sha256("\n".join(values.values()).encode()))
                    outbox.record(
                        db,
                        "document.corrected",
                        document=holder.name,
                        fields=",".join(changed),
                        stated=stated,
                    )
        if (row := self._find(row["id"]))["number"] != number:
            self._index.mend()  # Its passages have the number as a tag.
        return self._catalogue.describe(row)

    def compare(self, older: str, newer: str) -> pb.DocumentComparison:
        row = self._find(newer, prefer_in_force=True)
        before = self._find(older, prefer_in_force=True) if older else self._revision_before(row)
        was, now = self._catalogue.text(before), self._catalogue.text(row)
        changes = compare_clauses(was.clauses, now.clauses)
        return pb.DocumentComparison(older=was.document, newer=now.document, changes=changes)

    def _revision_before(self, row: sqlite3.Row) -> sqlite3.Row:
        """Or a rival that claims the same revision."""
        editions = {each.id: each for each in self._catalogue.editions(row["number_key"] or "")[0]}
        rows = self._readable(
            self._catalogue.where("number_key = ? AND sha256 != ?", row["number_key"], row["sha256"])
        )
        latest = None
        for other in (
            each for each in rows if not editions[each["position"]].supersedes(editions[row["position"]])
        ):
            if latest is None or editions[other["position"]].supersedes(editions[latest["position"]]):
                latest = other
        if latest is None:
            raise NotFound(
                "NO_EARLIER_REVISION",
                f"No earlier revision of {row['name']} is stored.",
                "Name both documents.",
            )
        return latest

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
        return catalogue.readable(self._access, rows)

    def _find(self, name: str, prefer_in_force: bool = False) -> sqlite3.Row:
        named = "id = ?1 OR name = ?1 OR sha256 = ?1 OR number_key = ?2"
        rows = self._readable(self._catalogue.where(named, name, number_key(name)))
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
