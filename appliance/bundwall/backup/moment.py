"""All the services' state as it was at one moment, which can be read at leisure while work goes on.

Every store's write lock is held for a few milliseconds, all at once, and meanwhile a read of each begins.
That is the state which a power cut would have left, and from which the services recover: a file is stored
before a row names it, and a ledger entry lies in an outbox until the ledger has it.
"""

import fcntl
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from io import BufferedReader
from pathlib import Path
from typing import IO

from bundwall.errors import Corrupt, NotReady, Unavailable
from bundwall.formats import STORES, store_path
from bundwall.runtime.sweeping import locked

STORED_FILES = "artifact/files"  # Too many to open at once. None changes, and none goes during a backup.
# What a service makes anew when it starts, and what is half written.
_LEFT_OUT = (
    *("*/cache", "artifact/fonts", "workflow/loading", "retrieval/indexes/vectors"),
    *("*.sqlite", "*.sqlite-wal", "*.sqlite-shm", "*/.writing-*", "*/.tmp*", "*/etilqs_*", "*.lock"),
)
_HOLD_SECONDS = 1.0  # The longest that one service's writes wait for another's to end.
_PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Moment:
    services: Path
    stores: dict[str, sqlite3.Connection]
    open_files: dict[Path, IO[bytes]]
    stored_files: list[str]

    def formats(self) -> dict[str, int]:
        return {name: db.execute("PRAGMA user_version").fetchone()[0] for name, db in self.stores.items()}

    @contextmanager
    def copy_of(self, name: str) -> Iterator[IO[bytes]]:
        """Lies beside the state, and loses its name before its first byte, so that no crash leaves it."""
        with tempfile.NamedTemporaryFile(dir=self.services, prefix=".copy-", delete=False) as file:
            with closing(sqlite3.connect(file.name)) as copy, closing(self.stores[name]) as db:
                try:
                    copy.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF")
                finally:
                    Path(file.name).unlink()
                _check_sound(name, db)
                db.backup(copy)
            yield file


@contextmanager
def no_erasing(services: Path) -> Iterator[None]:
    """See runtime/sweeping.py."""
    with ExitStack() as locks:
        if not locks.enter_context(locked(services, fcntl.LOCK_EX | fcntl.LOCK_NB)):
            raise NotReady("BUSY", "Another backup is running.", "Wait for it to end.")
        for name in STORES:
            locks.enter_context(locked(services / name, fcntl.LOCK_EX))
        yield


@contextmanager
def this_moment(services: Path) -> Iterator[Moment]:
    """Use it within `no_erasing`."""
    with ExitStack() as kept:
        stores = {name: kept.enter_context(_connect(services, name)) for name in STORES}
        open_files: dict[Path, IO[bytes]] = {}
        with _writes_held(services):
            for db in stores.values():
                db.execute("BEGIN")
                db.execute("SELECT count(*) FROM sqlite_schema").fetchall()
            # The word index may be behind its store, and catches up. Opened later, it could be ahead.
            for path in [path for name in STORES for path in _loose_files(services, services / name)]:
                with suppress(FileNotFoundError):
                    open_files[path] = kept.enter_context(open_plain(path))
        held = stores["artifact"].execute("SELECT DISTINCT sha256 FROM holdings ORDER BY sha256")
        yield Moment(services, stores, open_files, [digest for (digest,) in held])


def open_plain(path: Path) -> BufferedReader:
    """Whoever can write a folder must not get root to read through a link in it."""
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW))


def _loose_files(services: Path, folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        name = str(path.relative_to(services))
        if path.is_symlink() or name == STORED_FILES or any(fnmatch(name, each) for each in _LEFT_OUT):
            continue
        if path.is_dir():
            yield from _loose_files(services, path)
        elif path.is_file():
            yield path


@contextmanager
def _writes_held(services: Path) -> Iterator[None]:
    """Callers first, since a transaction may be waiting for a service further down."""
    give_up = time.monotonic() + _PATIENCE_SECONDS
    while True:
        with ExitStack() as held:
            writers = {name: held.enter_context(_connect(services, name, seconds=0)) for name in STORES}
            until = time.monotonic() + _HOLD_SECONDS
            busy = next((name for name, db in writers.items() if not _lock(db, until)), None)
            if busy is None:
                yield
                return
        if time.monotonic() > give_up:
            raise Unavailable(
                "STORE_BUSY", f"The {busy} service never paused in its writing.", "See `bundwall status`."
            )
        time.sleep(_HOLD_SECONDS)


def _lock(db: sqlite3.Connection, until: float) -> bool:
    """SQLite's own waiting looks too seldom to find a gap between a busy service's transactions."""
    while True:
        try:
            db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            if time.monotonic() > until:
                return False
            time.sleep(0.001)
        else:
            return True


def _connect(services: Path, name: str, seconds: int = 30) -> closing[sqlite3.Connection]:
    address = f"{store_path(services, name).as_uri()}?mode=rw"
    return closing(sqlite3.connect(address, uri=True, isolation_level=None, timeout=seconds))


def _check_sound(name: str, db: sqlite3.Connection) -> None:
    if db.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
        raise Corrupt(
            "STORE_DAMAGED",
            f"The {name} service's store is damaged, so no backup was made.",
            "Keep the earlier backups: the last of them may be the only sound copy.",
        )
