"""Ledger entries are stored with the change that they describe, then delivered exactly once."""

import logging
import sqlite3
import threading
import time
import uuid
from datetime import datetime

from prometheus_client import Gauge

from bundwall.errors import BundwallError
from bundwall.records import timestamp
from bundwall.runtime.calls import current_call
from bundwall.runtime.interceptor import explain
from bundwall.runtime.store import Store
from bundwall.v1.ledger_pb2 import AppendRequest, LedgerEvent
from bundwall.v1.ledger_pb2_grpc import LedgerStub

log = logging.getLogger(__name__)
WAITING = Gauge("bundwall_outbox_entries", "Ledger entries that the ledger has not yet acknowledged.")
OLDEST = Gauge("bundwall_outbox_oldest_seconds", "How long the oldest of them has waited.")
_BATCH = 500


def record(db: sqlite3.Connection, kind: str, /, task: str = "", **facts: str) -> None:
    """Call inside the transaction that makes the change. Facts are ids and salted hashes, never text."""
    call = current_call()
    event = LedgerEvent(
        id=uuid.uuid4().hex,
        kind=kind,
        actor=call.user,
        task=task,
        trace=call.trace,
        time=timestamp(),
        facts=facts,
    )
    db.execute("INSERT INTO outbox (event) VALUES (?)", (event.SerializeToString(),))


class Courier:
    """Sends until the ledger acknowledges; the ledger skips an id that it has seen."""

    def __init__(self, store: Store, ledger: LedgerStub) -> None:
        self._store = store
        self._ledger = ledger
        WAITING.set_function(lambda: store.value("SELECT count(*) FROM outbox"))
        OLDEST.set_function(self._longest_wait)
        threading.Thread(target=self._deliver_forever, name="outbox", daemon=True).start()

    def flush(self) -> None:
        """Returns once everything recorded so far is in the ledger."""
        while rows := self._store.rows(
            "SELECT position, event FROM outbox ORDER BY position LIMIT ?", _BATCH
        ):
            self._ledger.Append(AppendRequest(events=[LedgerEvent.FromString(row["event"]) for row in rows]))
            with self._store.transaction() as db:
                db.execute("DELETE FROM outbox WHERE position <= ?", (rows[-1]["position"],))

    def _longest_wait(self) -> float:
        event = self._store.value("SELECT event FROM outbox ORDER BY position LIMIT 1")
        return (
            time.time() - datetime.fromisoformat(LedgerEvent.FromString(event).time).timestamp()
            if event
            else 0
        )

    def _deliver_forever(self) -> None:
        while True:
            self._store.committed.clear()
            try:
                self.flush()
            except (BundwallError, sqlite3.Error) as error:
                log.warning("ledger entries wait: %s", explain(error).reason)
                time.sleep(1)
            else:
                self._store.committed.wait()
