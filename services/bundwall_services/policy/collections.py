"""The collections that exist, and which of them each task and document lies in."""

import re
import secrets
import sqlite3
from collections.abc import Sequence

from bundwall.errors import InvalidInput, NotFound
from bundwall.runtime import outbox
from bundwall.runtime.access import SHARED_COLLECTION
from bundwall.runtime.store import Store
from bundwall.v1.policy_pb2 import Resource

TABLES = """
CREATE TABLE collections (
    position INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, short_name TEXT NOT NULL, id TEXT NOT NULL
);
CREATE INDEX collections_by_short_name ON collections (short_name);
CREATE TABLE resources (name TEXT PRIMARY KEY, owner TEXT NOT NULL, collection TEXT NOT NULL) WITHOUT ROWID;
"""


def short_name(name: str) -> str:
    return name.rpartition("/")[2]


def pick(typed: str, names: Sequence[str]) -> str | None:
    """The one of `names` that was meant. "hazop" may stand for "ana/hazop"."""
    if typed in names:
        return typed
    meant = sorted(name for name in names if short_name(name) == typed)
    if len(meant) > 1:
        raise InvalidInput(
            "AMBIGUOUS_COLLECTION",
            f"Several collections are called {typed}.",
            f"Name one: {', '.join(meant)}.",
        )
    return next(iter(meant), None)


def no_such_collection(name: str) -> NotFound:
    return NotFound(
        "NO_SUCH_COLLECTION", f"There is no collection {name}.", "See `bundwall users collections`."
    )


class Collections:
    def __init__(self, store: Store) -> None:
        self._store = store

    def find(self, typed: str) -> str | None:
        rows = self._store.rows("SELECT name FROM collections WHERE short_name = ?", short_name(typed))
        return pick(typed, [SHARED_COLLECTION, *(row["name"] for row in rows)])

    def id_of(self, name: str) -> str:
        return str(self._store.value("SELECT id FROM collections WHERE name = ?", name) or name)

    def all(self) -> list[sqlite3.Row]:
        return self._store.rows("SELECT name, id FROM collections ORDER BY position")

    def create(self, db: sqlite3.Connection, typed: str, maker: str = "") -> str:
        if not re.fullmatch(r"\w([\w .-]{0,62}[\w.-])?", typed):
            raise InvalidInput(
                "BAD_COLLECTION_NAME",
                f"{typed!r} is not a collection name.",
                "Use up to 64 letters, digits, spaces, dots, dashes and underscores.",
            )
        name, new_id = f"{maker}/{typed}" if maker else typed, secrets.token_hex(6)
        db.execute("INSERT INTO collections VALUES (NULL, ?, ?, ?)", (name, typed, new_id))
        outbox.record(db, "collection.created", collection=new_id)
        return name

    def for_granting(self, db: sqlite3.Connection, typed: str) -> str:
        if found := self.find(typed):
            return found
        if "/" in typed:
            raise no_such_collection(typed)
        return self.create(db, typed)

    def place(self, resource: Resource) -> None:
        """It is never forgotten, since the ledger's entries about a resource outlive it."""
        with self._store.transaction() as db:
            row = (resource.name, resource.owner, resource.collection)
            db.execute("INSERT OR IGNORE INTO resources VALUES (?, ?, ?)", row)

    def resource(self, name: str) -> Resource | None:
        row = self._store.row("SELECT * FROM resources WHERE name = ?", name)
        return None if row is None else Resource(**row)
