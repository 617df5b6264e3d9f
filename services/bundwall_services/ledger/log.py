"""Appends entries and signs checkpoints, but only on top of a history that it has found intact."""

import json
import logging
import sqlite3
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from prometheus_client import Gauge

from bundwall.errors import Corrupt, NotFound, Stale
from bundwall.keys import fingerprint
from bundwall.proof.checkpoint import Checkpoint
from bundwall.proof.damage import Damage, open_earlier
from bundwall.proof.inclusion import Entry, Inclusion, write_proof
from bundwall.proof.key_line import KeyLine
from bundwall.proof.merkle import Frontier, inclusion_path
from bundwall.records import canonical_json, timestamp
from bundwall.runtime.calls import Call
from bundwall.runtime.store import Store
from bundwall_services.ledger.audit import EMPTY, audit, open_head
from bundwall_services.ledger.rows import Rows
from bundwall_services.ledger.signer import Signer

log = logging.getLogger(__name__)
T = TypeVar("T")
ENTRIES = Gauge("bundwall_ledger_entries", "Entries under the ledger's latest checkpoint.")
DAMAGED = Gauge("bundwall_ledger_damaged", "1 while the ledger's history fails its audit.")
ROTATIONS = Gauge("bundwall_ledger_key_rotations", "How often the signing key has been rotated.")
_WATCH_SECONDS = 2


def own_event(kind: str, event_id: str, call: Call, moment: str, **facts: str) -> dict[str, Any]:
    """What the ledger records of itself. Other services' events come through their outboxes."""
    who = {"actor": call.user, "task": "", "trace": call.trace}
    return {"id": event_id, "kind": kind, **who, "time": moment, "facts": facts}


class Log:
    def __init__(self, store: Store, credential: Ed25519PrivateKey) -> None:
        self._secret = credential.private_bytes_raw()
        self.rows = Rows(store, self._secret)
        self._store = store
        # One thread means one connection, whose data_version changes only if someone else writes.
        self._writer = ThreadPoolExecutor(1)
        self._audited_version: int | None = None
        self._damage: Damage | None = None
        self._head = EMPTY
        self._signer = Signer.first(self._secret, b"")  # Until the first audit, which precedes any signature.
        ENTRIES.set_function(lambda: self._head.size)
        DAMAGED.set_function(lambda: self._damage is not None)
        ROTATIONS.set_function(lambda: len(self._signer.line.handovers))

    def is_sound(self) -> bool:
        return self._damage is None

    def keep_watch(self) -> None:
        """Notices damage without waiting for an append. A damaged ledger stays up, to say what is wrong."""
        with suppress(sqlite3.Error):  # A crash may have come between a rotation and its erasure.
            self._writer.submit(self._store.empty_log).result()
        while True:
            with suppress(Corrupt, sqlite3.Error):
                self._writer.submit(self._when_intact, lambda _: None).result()
            time.sleep(_WATCH_SECONDS)

    def keys(self) -> KeyLine:
        """Needs only the stored checkpoint to be sound, so that packets can be checked amid damage."""
        if line := self._stored_keys():
            return line
        self.checkpoint()  # Raises, and names the damage.
        return self._signer.line

    def append(self, source: str, events: Sequence[Mapping[str, Any]]) -> None:
        def commit() -> None:
            self._head = self._when_intact(lambda db: self._write(db, self._signer, source, events))

        self._writer.submit(commit).result()

    def rotate(self, retiring: str, call: Call) -> KeyLine:
        """The new key, its entry and its first checkpoint are one transaction."""

        def write(db: sqlite3.Connection) -> tuple[Signer, Checkpoint]:
            if retiring != fingerprint(self._signer.line.current):
                raise Stale("NOT_THE_KEY", "That is not the key in use: it may have been rotated already.")
            now = timestamp()
            signer = self._signer.successor(self._head, until=max(now, self.rows.latest_time()))
            self.rows.save_seed(db, signer.seed)
            new = fingerprint(signer.line.current)
            event = own_event("key.rotated", uuid.uuid4().hex, call, now, old=retiring, new=new)
            return signer, self._write(db, signer, "ledger", [event])

        def commit() -> KeyLine:
            self._signer, self._head = self._when_intact(write)
            self._store.empty_log()
            return self._signer.line

        return self._writer.submit(commit).result()

    def checkpoint(self, landmarks: tuple[str, ...] = ()) -> bytes:
        return self._writer.submit(
            self._when_intact, lambda _: self._signer.sign(replace(self._head, landmarks=landmarks))
        ).result()

    def prove(self, task: str, ending: Mapping[str, Any]) -> bytes:
        """A packet's proof.json: the task's entries up to the first that has the fields of `ending`."""

        def build(_: sqlite3.Connection) -> bytes:
            entries = []
            for _position, body in reversed(self.rows.newest(task) if task else []):
                entries.append(json.loads(body))
                if ending.items() <= entries[-1].items():
                    return self._proof_of(entries)
            raise NotFound("NO_SUCH_ENTRY", "The ledger has no such entry for this task.")

        return self._writer.submit(self._when_intact, build).result()

    def verify(self, record: bytes = b"") -> Checkpoint:
        """Raises Damage, also if the ledger does not extend the signed checkpoint. Runs beside appends."""
        line = self._stored_keys()  # Without it the audit fails anyway.
        earlier = open_earlier(line, record) if record and line else EMPTY
        try:
            return audit(self.rows, self._secret, self._head, earlier)[1]
        except Damage:
            self._audited_version = None  # A failing disk changes the file without SQLite knowing.
            raise

    def _stored_keys(self) -> KeyLine | None:
        with suppress(Damage, sqlite3.DatabaseError):
            if stored := open_head(self._secret, self.rows.head()):
                return stored[0].line
        return None

    def _write(
        self, db: sqlite3.Connection, signer: Signer, source: str, events: Sequence[Mapping[str, Any]]
    ) -> Checkpoint:
        frontier, head, now = self._frontier(self._head.size), self._head, timestamp()
        for event in events:
            if not self.rows.has(source, event["id"]):
                index = frontier.size
                stamps = {"index": index, "source": source, "recorded": now}
                leaf = canonical_json({**event, **stamps, "task_index": self._next_in(event["task"])})
                self.rows.insert(db, index, leaf, frontier.add(leaf))
        if frontier.size > head.size:
            head = Checkpoint(frontier.size, frontier.root().hex(), now)
            self.rows.save_checkpoint(db, signer.sign(head))
        return head

    def _when_intact(self, work: Callable[[sqlite3.Connection], T]) -> T:
        with self._store.transaction() as db:
            version = self._store.value("PRAGMA data_version")
            if version != self._audited_version or not (self._damage or self._edge_is_intact()):
                try:
                    self._signer, self._head = audit(self.rows, self._secret, self._head)
                    self._damage = None
                except Damage as damage:
                    log.error("the ledger is damaged: %s after %d entries", damage.reason, damage.sound)
                    self._damage = damage.with_traceback(None)
                self._audited_version = version
            if self._damage:
                raise Corrupt(
                    "LEDGER_DAMAGED",
                    f"The ledger is damaged, and signs nothing until it is mended. {self._damage.message}",
                    "Keep the damaged file as evidence, and restore a backup.",
                )
            return work(db)

    def _frontier(self, size: int) -> Frontier:
        return Frontier.over(self.rows.subtree, 0, size)

    def _edge_is_intact(self) -> bool:
        return self._frontier(self._head.size).root().hex() == self._head.root

    def _next_in(self, task: str) -> int | None:
        """A task's entries are numbered, so that a packet cannot leave one out unnoticed."""
        if not task:
            return None
        last = self.rows.newest(task, limit=1)
        return json.loads(last[0][1])["task_index"] + 1 if last else 0

    def _proof_of(self, entries: Sequence[Entry]) -> bytes:
        size = entries[-1]["index"] + 1
        subtree = cache(self.rows.subtree)
        checkpoint = Checkpoint(size, self._frontier(size).root().hex(), entries[-1]["recorded"])
        inclusions = [Inclusion(entry, inclusion_path(subtree, entry["index"], size)) for entry in entries]
        return write_proof(self._signer.sign(checkpoint), inclusions)
