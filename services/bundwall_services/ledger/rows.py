"""How the log lies in SQLite. Reads cast each value, since whoever edits the file may change its type."""

import hmac
import sqlite3
from collections.abc import Iterator
from hashlib import blake2b
from typing import NamedTuple

from bundwall.proof.merkle import HASH_BYTES
from bundwall.runtime.store import Store

MIGRATIONS = [
    """
    CREATE TABLE entries (
        position INTEGER PRIMARY KEY,
        body TEXT NOT NULL,    -- The leaf.
        hashes BLOB NOT NULL,  -- Of each subtree that this leaf completes, by level.
        mac BLOB NOT NULL,
        source TEXT AS (iif(json_valid(body), json_extract(body, '$.source'), NULL)),
        id TEXT AS (iif(json_valid(body), json_extract(body, '$.id'), NULL)),
        task TEXT AS (iif(json_valid(body), json_extract(body, '$.task'), NULL))
    );
    CREATE INDEX entries_by_id ON entries (source, id);
    CREATE INDEX entries_by_task ON entries (task) WHERE task != '';
    CREATE TABLE checkpoint (only INTEGER PRIMARY KEY CHECK (only = 1), record TEXT NOT NULL);
    CREATE TABLE signing (only INTEGER PRIMARY KEY CHECK (only = 1), seed BLOB NOT NULL);  -- See signer.py.
    INSERT INTO signing VALUES (1, randomblob(32));
    """
]
_PAGE = 2000
_LOWEST = -(2**63)
END = 2**63 - 1  # After every position.


class Head(NamedTuple):
    seed: bytes | None
    record: bytes | None  # The stored checkpoint.
    last: int | None  # The last position.


class Rows:
    def __init__(self, store: Store, secret: bytes) -> None:
        self._store = store
        self._mac_key = hmac.digest(secret, b"bundwall entry mac v1", "sha256")

    def mac(self, index: int, leaf_hash: bytes) -> bytes:
        """Anyone can recompute a hash, but not this: it shows which entry an editor touched."""
        return blake2b(b"%d " % index + leaf_hash, key=self._mac_key, digest_size=HASH_BYTES).digest()

    def head(self) -> Head:
        """As of one moment."""
        [row] = self._store.rows(
            "SELECT (SELECT CAST(seed AS BLOB) FROM signing), (SELECT CAST(record AS BLOB) FROM checkpoint),"
            " (SELECT max(position) FROM entries)"
        )
        return Head(*row)

    def latest_time(self) -> str:
        """Not always the last entry's, since a clock can be set back."""
        times = "max(json_extract(body, '$.recorded'), coalesce(json_extract(body, '$.time'), ''))"
        return str(self._store.value(f"SELECT coalesce(max({times}), '') FROM entries"))

    def is_well_formed(self) -> bool:
        """A damaged index could hide one of a task's entries from its packet."""
        return bool(self._store.value("PRAGMA integrity_check(1)") == "ok")

    def pages(self, last: int | None, start: int = _LOWEST) -> Iterator[list[sqlite3.Row]]:
        """Position, body, hashes and MAC, oldest first."""
        while last is not None and start <= last:
            page = self._store.rows(
                "SELECT position, CAST(body AS BLOB), CAST(hashes AS BLOB), CAST(mac AS BLOB) FROM entries"
                " WHERE position BETWEEN ? AND ? ORDER BY position LIMIT ?",
                start,
                last,
                _PAGE,
            )
            if not page:
                return
            yield page
            start = page[-1][0] + 1

    def newest(self, task: str = "", before: int = END, limit: int = -1) -> list[tuple[int, bytes]]:
        """Position and body, of one task or of all."""
        of_task = "task != '' AND task = ?" if task else "? = ''"
        rows = self._store.rows(
            f"SELECT position, CAST(body AS BLOB) FROM entries WHERE {of_task} AND position < ?"
            " ORDER BY position DESC LIMIT ?",
            task,
            before,
            limit,
        )
        return [(position, body) for position, body in rows]

    def has(self, source: str, event_id: str) -> bool:
        return bool(self._store.value("SELECT 1 FROM entries WHERE source = ? AND id = ?", source, event_id))

    def subtree(self, level: int, number: int) -> bytes:
        last_leaf = ((number + 1) << level) - 1
        hashes = self._store.value("SELECT CAST(hashes AS BLOB) FROM entries WHERE position = ?", last_leaf)
        return (hashes or b"")[level * HASH_BYTES : (level + 1) * HASH_BYTES]

    def insert(self, db: sqlite3.Connection, position: int, leaf: bytes, hashes: list[bytes]) -> None:
        db.execute(
            "INSERT INTO entries (position, body, hashes, mac) VALUES (?, ?, ?, ?)",
            (position, leaf.decode(), b"".join(hashes), self.mac(position, hashes[0])),
        )

    def save_checkpoint(self, db: sqlite3.Connection, record: bytes) -> None:
        db.execute("REPLACE INTO checkpoint VALUES (1, ?)", (record.decode(),))

    def save_seed(self, db: sqlite3.Connection, seed: bytes) -> None:
        db.execute("UPDATE signing SET seed = ?", (seed,))
