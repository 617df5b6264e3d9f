"""A service's SQLite file: its format version, migrations, transactions and erasure."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from bundwall.formats import refuse_newer
from bundwall.runtime.sweeping import may_erase

_COMMON = """
CREATE TABLE outbox (position INTEGER PRIMARY KEY AUTOINCREMENT, event BLOB NOT NULL);
CREATE TABLE loose_holders (name TEXT PRIMARY KEY) WITHOUT ROWID
"""
_REWRITTEN_AT_ONCE = 32_000_000  # Bytes. Writes wait for a rewrite, so a larger store's is done hourly.


def made_mark(path: Path) -> Path:
    """An empty file beside a service's store. Without it, a lost store would pass for a first start."""
    return path.with_suffix(".sqlite-made")


def is_lost(path: Path) -> bool:
    return made_mark(path).exists() and not (path.exists() and path.stat().st_size)


class Store:
    """`migrations` are SQL scripts, never edited once released; their count is the format version."""

    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        self.path = path
        self.committed = threading.Event()
        self.erasure_waits = threading.Event()
        self._unerased = path.with_suffix(".sqlite-unerased")  # There until the store has been rewritten.
        self._log_is_stale = False
        self._connections = threading.local()
        self._writing = threading.Lock()
        self._migrate(migrations)
        # A crash may have left the last commit unsynced, or deleted rows in the log.
        self.empty_log()

    def rows(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        return self._connection.execute(sql, parameters).fetchall()

    def row(self, sql: str, *parameters: object) -> sqlite3.Row | None:
        return next(iter(self.rows(sql, *parameters)), None)

    def value(self, sql: str, *parameters: object) -> Any:
        row = self.row(sql, *parameters)
        return None if row is None else row[0]

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """On disk when the block ends. Reads by the same thread see what it has written so far."""
        db = self._connection
        with self._writing, db:
            db.execute("BEGIN IMMEDIATE")
            yield db
        self.committed.set()

    def erase_deleted(self) -> None:
        """Call after deleting text. SQLite overwrites a deleted row, but not the copies that it left in
        other pages when it moved the row about. Only writing the whole store anew clears those."""
        with suppress(OSError):  # Erasing is how a full disk is mended, so it must not need room.
            self._unerased.touch()
        self._erase_now(rewrite=self.path.stat().st_size <= _REWRITTEN_AT_ONCE)

    def empty_log(self) -> None:
        """What was overwritten lingers in the write-ahead log until this runs."""
        self._erase_now(rewrite=False)

    def finish_erasing(self) -> None:
        """What had to wait: for a backup to end, for room, or for the hour."""
        if self._log_is_stale or self._unerased.exists():
            with may_erase(self.path.parent, wait=True):
                self._erase(rewrite=self._unerased.exists())

    def _erase_now(self, rewrite: bool) -> None:
        self._log_is_stale = True
        with may_erase(self.path.parent, wait=False) as allowed, suppress(sqlite3.OperationalError):
            if allowed:
                self._erase(rewrite)
                return
        self.erasure_waits.set()

    def _erase(self, rewrite: bool) -> None:
        with self._writing:
            if rewrite:
                self._connection.execute("VACUUM")
            if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                raise sqlite3.OperationalError("a reader still needs the log")
            self._log_is_stale = False
            if rewrite:
                self._unerased.unlink(missing_ok=True)

    @property
    def _connection(self) -> sqlite3.Connection:
        db: sqlite3.Connection | None = getattr(self._connections, "db", None)
        if db is None:
            db = self._connections.db = sqlite3.connect(self.path, isolation_level=None, timeout=30)
            db.row_factory = sqlite3.Row
            db.executescript("PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON")
        return db

    def _migrate(self, migrations: Sequence[str]) -> None:
        found, wanted = self.value("PRAGMA user_version"), len(migrations)
        refuse_newer(self.path.name, found, wanted)
        db = self._connection
        db.execute("PRAGMA journal_mode=WAL")
        if found < wanted:
            steps = ";".join([_COMMON if found == 0 else "", *migrations[found:]])
            with db:
                db.executescript(f"BEGIN IMMEDIATE; {steps}; PRAGMA user_version={wanted};")
