"""Guides in the store, and who may see them. Each new entry's hash goes to the ledger with it."""

import json
import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import compress

from prometheus_client import Counter

from bundwall.errors import NotFound, OverLimit
from bundwall.messages import plain
from bundwall.records import canonical_json, salted, sha256
from bundwall.runtime import outbox
from bundwall.runtime.access import Access
from bundwall.runtime.calls import current_call
from bundwall.runtime.store import Store
from bundwall.v1.guides_pb2 import Guide, GuideProcedure
from bundwall.v1.policy_pb2 import Resource

TABLES = """
CREATE TABLE guides (
    position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL, scope TEXT NOT NULL,
    salt TEXT NOT NULL, guide BLOB NOT NULL
);
CREATE INDEX guides_by_owner ON guides (owner, position);
CREATE INDEX guides_by_scope ON guides (scope, position);
CREATE TABLE guide_choices (
    guide TEXT REFERENCES guides (id), choice INTEGER, snapshot BLOB NOT NULL, PRIMARY KEY (guide, choice)
) WITHOUT ROWID
"""
ENTRIES = Counter("bundwall_guide_entries", "Entries in guides' timelines.", ["kind"])
DEPARTURES = Counter("bundwall_guide_departures", "Steps skipped, mistimed or taken out of order.")
_MOST_ENTRIES = 2000


@dataclass
class Stored:
    guide: Guide
    salt: str = field(default_factory=lambda: secrets.token_hex(16))
    snapshots: Sequence[Guide] = ()  # To store: the steps of each of its new choices.


def holder(guide: Guide) -> Resource:
    return Resource(name=f"guides/{guide.id}", owner=guide.owner, collection=guide.collection)


def _scope(guide: Guide) -> str:
    """All that policy is told: whose it is, and where the procedures that it quotes lie."""
    quoted: list[GuideProcedure] = [*guide.choices, guide.procedure]
    return json.dumps([guide.owner, guide.collection, sorted({each.collection for each in quoted} - {""})])


class GuideRecords:
    def __init__(self, store: Store, access: Access) -> None:
        self._store = store
        self._access = access

    def has(self, guide_id: str) -> bool:
        return bool(self._store.value("SELECT 1 FROM guides WHERE id = ?", guide_id))

    def find(self, guide_id: str) -> Stored:
        """With no id, the user's latest. One that the user may not read is not told from none."""
        user = current_call().user
        wanted = ("id = ?", guide_id) if guide_id else ("owner = ? ORDER BY position DESC LIMIT 1", user)
        row = self._store.row(f"SELECT * FROM guides WHERE {wanted[0]}", wanted[1])
        if row is None or not self._may_read(row["scope"]):
            raise NotFound(
                "NO_SUCH_GUIDE",
                f"There is no guide {guide_id}".strip() + f" that {user} may see.",
                "Start one with `bundwall guide start`.",
            )
        return Stored(Guide.FromString(row["guide"]), row["salt"])

    def page(self, before: int, count: int) -> list[tuple[int, Guide]]:
        scopes = [row[0] for row in self._store.rows("SELECT DISTINCT scope FROM guides")]
        rows = self._store.rows(
            "SELECT position, guide FROM guides WHERE scope IN (SELECT value FROM json_each(?))"
            " AND position < ? ORDER BY position DESC LIMIT ?",
            json.dumps(list(compress(scopes, map(self._may_read, scopes)))),
            before,
            count,
        )
        return [(row[0], Guide.FromString(row[1])) for row in rows]

    def snapshot(self, guide: Guide, choice: int) -> Guide:
        sql = "SELECT snapshot FROM guide_choices WHERE (guide, choice) = (?, ?)"
        return Guide.FromString(self._store.value(sql, guide.id, choice))

    def add(self, stored: Stored) -> None:
        with self._store.transaction() as db:
            if not self.has(stored.guide.id):  # A retry may have been quicker.
                self._write(db, stored, 0)

    @contextmanager
    def changing(self, found: Stored) -> Iterator[Stored]:
        """Reads a guide again, and stores the change unless the block raises. The block must not wait."""
        with self._store.transaction() as db:
            latest = self._store.value("SELECT guide FROM guides WHERE id = ?", found.guide.id)
            found.guide = Guide.FromString(latest)
            known = len(found.guide.entries)
            yield found
            if len(found.guide.entries) > _MOST_ENTRIES and found.guide.entries[-1].kind != "handover":
                raise OverLimit(
                    "GUIDE_FULL", f"A guide holds {_MOST_ENTRIES} entries.", "Hand it over and start another."
                )
            self._write(db, found, known)

    def _write(self, db: sqlite3.Connection, stored: Stored, known: int) -> None:
        guide = stored.guide
        db.execute(
            """INSERT INTO guides VALUES (NULL, ?1, ?2, ?3, ?4, ?5)
            ON CONFLICT (id) DO UPDATE SET scope = ?3, guide = ?5""",
            (guide.id, guide.owner, _scope(guide), stored.salt, guide.SerializeToString()),
        )
        if stored.snapshots or not guide.choices:
            db.execute("DELETE FROM guide_choices WHERE guide = ?", [guide.id])
        for choice, each in enumerate(stored.snapshots, 1):
            db.execute(
                "INSERT INTO guide_choices VALUES (?, ?, ?)", (guide.id, choice, each.SerializeToString())
            )
        for number, entry in enumerate(guide.entries[known:], known + 1):
            digest = salted(stored.salt, sha256(canonical_json(plain(entry))))
            outbox.record(db, f"guide.{entry.kind}", guide=guide.id, number=str(number), entry=digest)
            ENTRIES.labels(entry.kind).inc()
            DEPARTURES.inc(bool(entry.departure))

    def _may_read(self, scope: str) -> bool:
        owner, collection, quoted = json.loads(scope)
        resources = [Resource(name="guides/", owner=owner, collection=collection)]
        resources += [Resource(name="documents/", collection=each) for each in quoted]
        return all(self._access.allowed("read", resources))
