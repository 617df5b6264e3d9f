"""Files kept once under their SHA-256, for as long as some task or document holds them."""

import threading
from collections import deque
from collections.abc import Callable, Collection
from pathlib import Path

from prometheus_client import Counter, Gauge

from bundwall.errors import Corrupt, Denied, InvalidInput, NotFound
from bundwall.files import write_private
from bundwall.records import sha256
from bundwall.runtime.store import Store
from bundwall.runtime.sweeping import may_erase
from bundwall.v1.artifact_pb2 import StoredFile
from bundwall.v1.policy_pb2 import Resource

TABLES = """
    CREATE TABLE holders (name TEXT PRIMARY KEY, owner TEXT NOT NULL, collection TEXT NOT NULL);
    CREATE TABLE holdings (
        holder TEXT NOT NULL REFERENCES holders, sha256 TEXT NOT NULL, size INTEGER NOT NULL,
        PRIMARY KEY (holder, sha256)
    );
    CREATE INDEX holdings_by_file ON holdings (sha256)
"""
STORED = Gauge("bundwall_artifact_bytes", "Size of the stored files, each counted once.")
CORRUPT = Counter("bundwall_artifact_corrupt_reads", "Reads that found a stored file changed or gone.")


class FileStore:
    """`allows(action, resource)` is policy's answer for the user of the current call."""

    def __init__(self, store: Store, folder: Path, allows: Callable[[str, Resource], bool]) -> None:
        self._store = store
        self._folder = folder
        self._allows = allows
        self.sweep_is_due = threading.Event()
        # Without it, one holder's release could erase the file that another has just stored.
        self._changing = threading.Lock()
        # A file whose sender has died may still be on its way in when its holder is forgotten.
        self._forgotten: deque[str] = deque(maxlen=1000)
        STORED.set_function(
            lambda: store.value("SELECT total(size) FROM (SELECT DISTINCT sha256, size FROM holdings)")
        )

    def put(self, holder: Resource, content: bytes) -> StoredFile:
        """On disk when it returns. Storing a file again mends a copy that was damaged."""
        if not holder.name:
            raise InvalidInput("NO_HOLDER", "A file must be stored for a task or a document.")
        # "read" suffices, since an approver adds the signed note to a task that they may not change.
        if not self._allows("read", self._holder(holder.name) or holder):
            raise Denied("NOT_PERMITTED", f"This account may not store files for {holder.name}.")
        digest = sha256(content)
        with self._changing:
            if holder.name in self._forgotten:
                raise NotFound("NO_SUCH_HOLDER", f"{holder.name} has been removed.")
            if self._intact(digest) is None:
                write_private(self._folder / digest, content)
            with self._store.transaction() as db:
                db.execute(
                    "INSERT OR IGNORE INTO holders VALUES (?, ?, ?)",
                    (holder.name, holder.owner, holder.collection),
                )
                db.execute(
                    "INSERT OR IGNORE INTO holdings VALUES (?, ?, ?)", (holder.name, digest, len(content))
                )
        return StoredFile(sha256=digest, size=len(content))

    def get(self, holder: str, digest: str) -> bytes:
        """Hashes the file again. A refusal looks the same as a file that does not exist."""
        resource = self._holder(holder)
        if resource and self._allows("read", resource) and self._holds(holder, digest):
            content = self._intact(digest)
            if content is not None:
                return content
            if self._holds(holder, digest):  # Otherwise it was released while being read.
                CORRUPT.inc()
                raise Corrupt(
                    "FILE_CHANGED",
                    f"The stored file {digest[:12]} of {holder} has been changed or removed on disk.",
                    "Do not rely on it. Tell the administrator, and submit the original file again.",
                )
        raise NotFound("NO_SUCH_FILE", f"There is no such file for {holder}.")

    def release(self, holder: str, keep: Collection[str] = ()) -> None:
        """Lets go of all the holder's files but `keep`, and erases those that nobody else holds."""
        resource = self._holder(holder)
        if resource is None:
            return
        if not self._allows("change", resource):
            raise NotFound("NO_SUCH_FILE", f"There are no files for {holder}.")
        self._release(holder, keep)

    def forget(self, holder: str) -> None:
        """On the word of the service that kept the holder's record."""
        self._forgotten.append(holder)
        self._release(holder, ())

    def _release(self, holder: str, keep: Collection[str]) -> None:
        with self._changing:
            with self._store.transaction() as db:
                held = {
                    row[0] for row in db.execute("SELECT sha256 FROM holdings WHERE holder = ?", [holder])
                }
                released = held.difference(keep)
                db.executemany(
                    "DELETE FROM holdings WHERE holder = ? AND sha256 = ?",
                    [(holder, digest) for digest in released],
                )
                if released == held:
                    db.execute("DELETE FROM holders WHERE name = ?", [holder])
            with may_erase(self._store.path.parent, wait=False) as allowed:
                if allowed:
                    self._erase_unheld(released)
                else:
                    self.sweep_is_due.set()
        self._store.empty_log()

    def sweep(self) -> None:
        """Erases the files that nothing holds: those that a crash left, or a backup still needed."""
        held = {row[0] for row in self._store.rows("SELECT DISTINCT sha256 FROM holdings")}
        strays = [path.name for path in self._folder.glob("*") if path.name not in held]
        with may_erase(self._store.path.parent, wait=True), self._changing:
            self._erase_unheld(strays)

    def _erase_unheld(self, names: Collection[str]) -> None:
        for name in names:
            if not self._store.row("SELECT 1 FROM holdings WHERE sha256 = ? LIMIT 1", name):
                (self._folder / name).unlink(missing_ok=True)

    def _holder(self, name: str) -> Resource | None:
        row = self._store.row("SELECT name, owner, collection FROM holders WHERE name = ?", name)
        return Resource(**row) if row else None

    def _holds(self, holder: str, digest: str) -> bool:
        return bool(self._store.row("SELECT 1 FROM holdings WHERE holder = ? AND sha256 = ?", holder, digest))

    def _intact(self, digest: str) -> bytes | None:
        try:
            content = (self._folder / digest).read_bytes()
        except FileNotFoundError:
            return None
        return content if sha256(content) == digest else None
