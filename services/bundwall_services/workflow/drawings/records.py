"""The stored drawings, as far as policy lets the current user see them."""

import json
import sqlite3
from itertools import compress

from bundwall.records import salted, sha256
from bundwall.runtime import holders, outbox
from bundwall.runtime.access import Access
from bundwall.runtime.store import Store
from bundwall.v1.drawings_pb2 import DrawingContent, SheetCorrection
from bundwall.v1.policy_pb2 import Resource
from bundwall_services.workflow.drawings.kept import Kept

# `card` is the document through which search finds its tags, and `card_basis` what that was made from.
TABLES = """
CREATE TABLE drawings (
    position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL,
    collection TEXT NOT NULL, sha256 TEXT NOT NULL, salt TEXT NOT NULL, version INTEGER NOT NULL,
    pictures TEXT NOT NULL, card TEXT NOT NULL, card_basis TEXT NOT NULL, content BLOB NOT NULL,
    UNIQUE (collection, sha256)
)
"""
_HEADS = "SELECT id, owner, collection, version FROM drawings"


class DrawingRecords:
    def __init__(self, store: Store, access: Access) -> None:
        self._store, self._access = store, access
        self._parsed: dict[str, Kept] = {}

    def readable(self) -> list[Kept]:
        """Oldest first."""
        rows = self._store.rows(f"{_HEADS} ORDER BY position")
        for gone in self._parsed.keys() - {row["id"] for row in rows}:
            self._parsed.pop(gone, None)
        resources = [
            Resource(name=f"drawings/{row['id']}", owner=row["owner"], collection=row["collection"])
            for row in rows
        ]
        return list(filter(None, map(self._kept, compress(rows, self._access.allowed("read", resources)))))

    def of_file(self, collection: str, digest: str) -> Kept | None:
        row = self._store.row(f"{_HEADS} WHERE collection = ? AND sha256 = ?", collection, digest)
        return self._kept(row) if row else None

    def insert(self, kept: Kept) -> None:
        about = kept.about
        with self._store.transaction() as db:
            db.execute(
                "INSERT INTO drawings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, '', '', ?)",
                (
                    *(about.id, about.added_by, about.collection, about.sha256, kept.salt, about.version),
                    *(json.dumps(kept.pictures), kept.content.SerializeToString()),
                ),
            )
            holders.keep(db, kept.resource.name)
            _record(db, "drawing.added", kept, file=salted(kept.salt, about.sha256))

    def update(self, kept: Kept, correction: SheetCorrection) -> None:
        stated = salted(kept.salt, sha256(correction.SerializeToString(deterministic=True)))
        with self._store.transaction() as db:
            db.execute(
                "UPDATE drawings SET version = ?, content = ? WHERE id = ?",
                (kept.about.version, kept.content.SerializeToString(), kept.id),
            )
            version = str(kept.about.version)
            _record(db, "drawing.corrected", kept, action=correction.action, version=version, stated=stated)

    def delete(self, kept: Kept) -> None:
        with self._store.transaction() as db:
            db.execute("DELETE FROM drawings WHERE id = ?", [kept.id])
            holders.let_go(db, kept.resource.name)
            _record(db, "drawing.removed", kept, file=salted(kept.salt, kept.about.sha256))
        self._parsed.pop(kept.id, None)
        self._store.erase_deleted()

    def cards(self) -> dict[str, tuple[str, str]]:
        """Each drawing's card and its basis."""
        return {
            row[0]: (row[1], row[2]) for row in self._store.rows("SELECT id, card, card_basis FROM drawings")
        }

    def set_card(self, kept: Kept, card: str, basis: str) -> None:
        with self._store.transaction() as db:
            db.execute("UPDATE drawings SET card = ?, card_basis = ? WHERE id = ?", (card, basis, kept.id))

    def _kept(self, head: sqlite3.Row) -> Kept | None:
        known = self._parsed.get(head["id"])
        if known is None or known.about.version != head["version"]:
            row = self._store.row("SELECT salt, pictures, content FROM drawings WHERE id = ?", head["id"])
            if row is None:
                return None
            content = DrawingContent.FromString(row["content"])
            known = self._parsed[head["id"]] = Kept(content, row["salt"], json.loads(row["pictures"]))
        return known


def _record(db: sqlite3.Connection, kind: str, kept: Kept, **facts: str) -> None:
    # By the fact `document`, the audit view withholds the entry from those who may not read the drawing.
    outbox.record(db, kind, document=kept.resource.name, **facts)
