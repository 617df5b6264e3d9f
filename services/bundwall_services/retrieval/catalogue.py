"""The tables of documents and clauses."""

import json
import sqlite3
from collections.abc import Sequence
from datetime import date
from itertools import compress

from bundwall.records import timestamp
from bundwall.revisions import number_key
from bundwall.runtime.access import Access
from bundwall.runtime.store import Store
from bundwall.v1.documents_pb2 import Clause, DocumentText, StoredDocument
from bundwall.v1.intake_pb2 import Document
from bundwall.v1.policy_pb2 import Resource
from bundwall_services.retrieval.standing import Edition, Status, standing
from bundwall_services.retrieval.title_block import TitleBlock

TABLES = """
    CREATE TABLE documents (
        position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL,
        collection TEXT NOT NULL, sha256 TEXT NOT NULL, salt TEXT NOT NULL, pages INTEGER NOT NULL,
        title TEXT NOT NULL, number TEXT NOT NULL, marked_obsolete INTEGER NOT NULL, cautions TEXT NOT NULL,
        added_by TEXT NOT NULL, added_at TEXT NOT NULL, format TEXT NOT NULL, locked INTEGER NOT NULL,
        origin TEXT NOT NULL, corrected_by TEXT NOT NULL, corrected_at TEXT NOT NULL,
        UNIQUE (collection, sha256)
    );
    CREATE INDEX documents_by_origin ON documents (origin);
    CREATE INDEX documents_by_name ON documents (name);
    CREATE TABLE clauses (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
        number TEXT NOT NULL, heading TEXT NOT NULL, page INTEGER NOT NULL, text TEXT NOT NULL,
        doubtful INTEGER NOT NULL
    );
    CREATE INDEX clauses_by_document ON clauses (document);
    CREATE TABLE pages (
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE, number INTEGER NOT NULL,
        parsed BLOB NOT NULL, PRIMARY KEY (document, number)
    );
    CREATE INDEX documents_by_hash ON documents (sha256);
    -- An edition outlives its document: that is what keeps older revisions superseded.
    CREATE TABLE editions (
        document INTEGER PRIMARY KEY, number_key TEXT NOT NULL, revision TEXT NOT NULL,
        effective TEXT NOT NULL, draft INTEGER NOT NULL
    );
    CREATE INDEX editions_by_number ON editions (number_key);
    CREATE TABLE replacements (
        number_key TEXT NOT NULL, successor INTEGER NOT NULL REFERENCES editions ON DELETE CASCADE
    );
    CREATE INDEX replacements_by_number ON replacements (number_key)
"""
_DOCUMENTS = "SELECT * FROM documents LEFT JOIN editions ON document = position"
_EDITIONS = "SELECT editions.*, sha256 FROM editions LEFT JOIN documents ON document = position"
_CONFLICT = "Another file claims the same revision. Neither is used until one is removed."
_OBSOLETE = "It is marked as superseded or withdrawn, but no newer revision has been added."


def resource(row: sqlite3.Row) -> Resource:
    return Resource(name=f"documents/{row['id']}", owner=row["added_by"], collection=row["collection"])


def readable(access: Access, rows: Sequence[sqlite3.Row]) -> list[sqlite3.Row]:
    return list(compress(rows, access.allowed("read", list(map(resource, rows)))))


class Catalogue:
    def __init__(self, store: Store) -> None:
        self._store = store

    def where(self, condition: str, *parameters: object) -> list[sqlite3.Row]:
        return self._store.rows(f"{_DOCUMENTS} WHERE {condition}", *parameters)

    def editions(self, key: str) -> tuple[list[Edition], list[Edition]]:
        """Those of this number, and those of other numbers that replace it."""
        own = self._store.rows(f"{_EDITIONS} WHERE number_key = ?", key)
        successors = self._store.rows(
            f"{_EDITIONS} WHERE document IN (SELECT successor FROM replacements WHERE number_key = ?)", key
        )
        return [_edition(row) for row in own], [_edition(row) for row in successors]

    def standing(self, key: str) -> dict[int, Status]:
        return standing(*self.editions(key), date.today())

    def describe(self, row: sqlite3.Row) -> StoredDocument:
        key = row["number_key"]
        status = self.standing(key).get(row["position"], "superseded") if key else "uncontrolled"
        cautions = json.loads(row["cautions"])
        if status == "conflict":
            cautions.append(_CONFLICT)
        if status == "in_force" and row["marked_obsolete"]:
            cautions.append(_OBSOLETE)
        stored = {name: row[name] for name in set(row.keys()) & set(StoredDocument.DESCRIPTOR.fields_by_name)}
        stored.update(status=status, cautions=cautions)
        return StoredDocument(**stored)

    def text(self, row: sqlite3.Row) -> DocumentText:
        clauses = self._store.rows(
            "SELECT number, heading, page, text, doubtful FROM clauses WHERE document = ? ORDER BY id",
            row["position"],
        )
        return DocumentText(
            document=self.describe(row),
            clauses=[Clause(**clause) for clause in clauses],
        )


def insert(
    db: sqlite3.Connection,
    holder: Resource,
    salt: str,
    read: Document,
    block: TitleBlock,
    clauses: list[Clause],
    origin: str = "",
) -> int:
    position = db.execute(
        "INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '', '')",
        (
            *(holder.name.removeprefix("documents/"), read.name, holder.collection, read.sha256, salt),
            *(len(read.pages), block.title, block.number, block.marked_obsolete),
            *(json.dumps(block.cautions + _warnings(read)), holder.owner, timestamp()),
            *(read.format, read.locked, origin),
        ),
    ).lastrowid
    db.executemany(
        "INSERT INTO clauses VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        ((position, c.number, c.heading, c.page, c.text, c.doubtful) for c in clauses),
    )
    db.executemany(
        "INSERT INTO pages VALUES (?, ?, ?)",
        ((position, page.number, page.SerializeToString()) for page in read.pages),
    )
    if block.number:
        edition = (
            position,
            number_key(block.number),
            block.revision,
            str(block.effective or ""),
            block.draft,
        )
        db.execute("INSERT INTO editions VALUES (?, ?, ?, ?, ?)", edition)
        replaced = [(number_key(number), position) for number in block.replaces]
        db.executemany("INSERT INTO replacements VALUES (?, ?)", replaced)
    return position or 0


def _warnings(read: Document) -> list[str]:
    pages: dict[str, list[str]] = {}
    for page in read.pages:
        for warning in page.warnings:
            pages.setdefault(warning, []).append(str(page.number))
    return [f"Page{'s' * (len(on) > 1)} {', '.join(on)}: {warning}" for warning, on in pages.items()]


def delete(db: sqlite3.Connection, position: int) -> None:
    db.execute("DELETE FROM documents WHERE position = ?", [position])
    # One that never came into force has superseded nothing.
    db.execute(
        "DELETE FROM editions WHERE document = ? AND (draft OR effective > ?)", (position, str(date.today()))
    )


def forget(db: sqlite3.Connection, editions: list[Edition]) -> None:
    db.executemany("DELETE FROM editions WHERE document = ?", [(edition.id,) for edition in editions])


def _edition(row: sqlite3.Row) -> Edition:
    effective = date.fromisoformat(row["effective"]) if row["effective"] else None
    removed = row["sha256"] is None
    return Edition(row["document"], row["sha256"] or "", row["revision"], effective, row["draft"], removed)
