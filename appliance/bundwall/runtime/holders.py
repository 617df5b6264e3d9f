"""Keeps a store and the artifact service in step, though no transaction spans both.

A holder is noted as loose while it may have files but no record: from before its first file is stored
until its record is, and from its record's deletion until its files are erased. A crash leaves the note.
"""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import grpc

from bundwall.errors import BundwallError, Unavailable
from bundwall.runtime.store import Store
from bundwall.v1.artifact_pb2 import ForgetHolderRequest
from bundwall.v1.artifact_pb2_grpc import FilesStub

log = logging.getLogger(__name__)
_RETRY_SECONDS = 2


class Holders:
    """Make it before the service takes calls: it erases the files of all that are loose by then."""

    def __init__(self, store: Store, artifact: grpc.Channel) -> None:
        self._store = store
        self._files = FilesStub(artifact)
        self._erase_later([row[0] for row in store.rows("SELECT name FROM loose_holders")])

    @contextmanager
    def creating(self, name: str) -> Iterator[None]:
        """The block stores the files, then calls `keep` in its record's transaction. Else they are erased."""
        with self._store.transaction() as db:
            let_go(db, name)
        try:
            yield
        finally:
            if self._store.value("SELECT 1 FROM loose_holders WHERE name = ?", name):
                self._erase_later([name])

    def erase(self, *names: str) -> None:
        """After the transaction that called `let_go`."""
        try:
            for name in names:
                self._erase(name)
        except (BundwallError, sqlite3.Error) as error:
            self._erase_later(names)
            raise Unavailable(
                "ERASURE_PENDING",
                "It has been removed, but its stored files cannot be erased yet.",
                "They will be as soon as the appliance is sound again. See `bundwall doctor`.",
            ) from error

    def _erase(self, name: str) -> None:
        self._files.Forget(ForgetHolderRequest(holder=name))
        with self._store.transaction() as db:
            keep(db, name)

    def _erase_later(self, names: Sequence[str]) -> None:
        if names:
            threading.Thread(target=self._erase_all, args=(list(names),), daemon=True).start()

    def _erase_all(self, names: list[str]) -> None:
        while names:
            try:
                self._erase(names[-1])
                names.pop()
            except (BundwallError, sqlite3.Error) as error:
                log.warning("files wait to be erased: %s", type(error).__name__)
                time.sleep(_RETRY_SECONDS)


def keep(db: sqlite3.Connection, name: str) -> None:
    db.execute("DELETE FROM loose_holders WHERE name = ?", [name])


def let_go(db: sqlite3.Connection, name: str) -> None:
    """Call in the transaction that deletes the record, and `Holders.erase` after it."""
    db.execute("INSERT OR IGNORE INTO loose_holders VALUES (?)", [name])
