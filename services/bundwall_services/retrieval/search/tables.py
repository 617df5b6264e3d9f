"""The tables of passages and their vectors, from which both indexes are made."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterable
from functools import cache

from bundwall_services.retrieval.search.passages import Passage

_LEADER = re.compile(r"[._=|-](?: ?[._=|-]){3,}")
_COUNTED_CHANGES = ";".join(
    f"CREATE TRIGGER {table}_{change} AFTER {change} ON {table} BEGIN"
    " UPDATE search_state SET catalogue_version = catalogue_version + 1; END"
    for table in ("documents", "editions", "replacements")
    for change in ("insert", "update", "delete")
)
TABLES = f"""
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
        ordinal INTEGER NOT NULL, page INTEGER NOT NULL, clause TEXT NOT NULL, doubtful INTEGER NOT NULL,
        continues INTEGER NOT NULL, suspicion TEXT NOT NULL, released_by TEXT NOT NULL DEFAULT '',
        headings TEXT NOT NULL, text TEXT NOT NULL
    );
    CREATE INDEX passages_by_document ON passages (document);
    CREATE INDEX suspect_passages ON passages (id) WHERE suspicion != '';
    CREATE INDEX documents_by_shelf ON documents (collection, added_by);
    CREATE TABLE embedders (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, revision TEXT NOT NULL,
        dimensions INTEGER NOT NULL, UNIQUE (name, revision, dimensions)
    );
    CREATE TABLE vectors (
        passage INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE,
        embedder INTEGER NOT NULL REFERENCES embedders ON DELETE CASCADE,
        float16 BLOB NOT NULL, UNIQUE (passage, embedder)
    );
    -- `site` keeps two appliances apart on one Qdrant server.
    CREATE TABLE search_state (site TEXT NOT NULL, catalogue_version INTEGER NOT NULL);
    INSERT INTO search_state VALUES (lower(hex(randomblob(6))), 0);
    {_COUNTED_CHANGES}
"""
PASSAGES = """
    SELECT passages.*, documents.id AS document_id, name, collection, added_by, sha256, number,
        coalesce(revision, '') AS revision
    FROM passages JOIN documents ON position = passages.document
    LEFT JOIN editions ON editions.document = position
"""
AMONG = "IN (SELECT value FROM json_each(?))"  # Takes `listed(...)`.


def listed(numbers: Iterable[int]) -> str:
    return json.dumps(list(numbers))


@cache
def shelf(collection: str, owner: str) -> int:
    """Policy sees only a document's collection and owner, so one decision covers a whole shelf."""
    return int.from_bytes(hashlib.sha256(f"{collection}\n{owner}".encode()).digest()[:7])


def passage_id(row: sqlite3.Row) -> str:
    """Counted within its document, so that it says nothing of how much else is stored."""
    return f"{row['document_id']}-{row['ordinal']}"


def with_headings(row: sqlite3.Row) -> str:
    """A passage as it is indexed. A heading is not said twice, and dot leaders would only cost tokens."""
    headings = [heading for heading in json.loads(row["headings"]) if not row["text"].startswith(heading)]
    return _LEADER.sub(" ", "\n".join([*headings, row["text"]]))


def insert_passages(db: sqlite3.Connection, document: int, passages: Iterable[Passage]) -> None:
    db.executemany(
        "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, '', ?, ?)",
        (
            (
                document,
                ordinal,
                p.page,
                p.clause,
                p.doubtful,
                p.continues,
                p.suspicion,
                json.dumps(p.headings),
                p.text,
            )
            for ordinal, p in enumerate(passages, 1)
        ),
    )
