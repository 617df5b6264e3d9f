"""A service's SQLite file: its format version, migrations, transactions and snapshots."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from bundwall.errors import NotReady

_OUTBOX = "CREATE TABLE outbox (position INTEGER PRIMARY KEY AUTOINCREMENT, event BLOB NOT NULL);"


class Store:
    """`migrations` are SQL scripts, never edited once released; their count is the format version."""

    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        self.path = path
        self.committed = threading.Event()
        self._connections = threading.local()
        self._writing = threading.Lock()
        self._migrate(migrations)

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

    def snapshot(self, target: Path) -> None:
        with closing(sqlite3.connect(target)) as copy:
            self._connection.backup(copy)

    def erase_deleted(self) -> None:
        """Deleted rows are overwritten in the file, but linger in the write-ahead log until this runs."""
        with self._writing:
            self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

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
        if found > wanted:
            raise NotReady(
                "NEWER_FORMAT",
                f"{self.path.name} has format {found}, and this release knows formats up to {wanted}.",
                "Run the release that wrote it, or a later one.",
            )
        db = self._connection
        db.execute("PRAGMA journal_mode=WAL")
        if found < wanted:
            steps = ";".join([_OUTBOX if found == 0 else "", *migrations[found:]])
            with db:
                db.executescript(f"BEGIN IMMEDIATE; {steps}; PRAGMA user_version={wanted};")
