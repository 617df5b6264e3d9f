"""Looks at the wall a few times a second, and again before every answer that it gives."""

import logging
import socket
import sqlite3
import threading
import time
from collections.abc import Sequence
from datetime import datetime

from bundwall.errors import InvalidInput, NotReady
from bundwall.installer.record import Installation
from bundwall.launcher.wall import DEAD_END, DRILL_MARK
from bundwall.launcher.watch_plan import WatchPlan
from bundwall.receipts import UNVERIFIED, VIOLATED, Findings, Incident, make_receipt
from bundwall.records import canonical_json, salted, sha256, timestamp
from bundwall.runtime import outbox
from bundwall.runtime.calls import Call, current_call, serving
from bundwall.runtime.store import Store
from bundwall_services.sovereignty import clock_watch, findings, incidents
from bundwall_services.sovereignty.incidents import Fault
from bundwall_services.sovereignty.namespace_watch import NamespaceWatch
from bundwall_services.sovereignty.readings import Gauge
from bundwall_services.sovereignty.ruleset_watch import Look, RulesetWatch
from bundwall_services.sovereignty.sightings import record_rises

log = logging.getLogger(__name__)
_LOOK_SECONDS = 0.4
_SAVE_SECONDS = 30  # When nothing happens. It only sharpens the start of a gap after a crash.
_STRAGGLER_SECONDS = 1
_DISCARD_PORT = 9


class Monitor:
    def __init__(
        self, store: Store, plan: WatchPlan, gauges: list[Gauge], installed: Installation | None = None
    ) -> None:
        self.plan = plan
        self._store = store
        self._lock = threading.RLock()
        self._looked = timestamp()
        self._save_by = 0.0
        self._persisting: set[str] = set()
        self._closed = False
        self._rulesets = [RulesetWatch(store, gauge, self._looked) for gauge in gauges]
        self._clock = clock_watch.ClockWatch(store)
        self._namespace = None if plan.unconfined else NamespaceWatch(plan)
        with store.transaction() as db:
            db.execute(
                "INSERT INTO runs (plan, began, unencrypted) VALUES (?, ?, ?)",
                (plan.to_json(), self._looked, bool(installed and installed.unencrypted)),
            )
            facts = {f"ruleset_{ruleset.name}": ruleset.sha256 for ruleset in plan.rulesets}
            if installed:
                facts |= {"release": installed.release, "restored_stores": installed.restored}
            outbox.record(db, "wall.unconfined" if plan.unconfined else "wall.watched", **facts)
        self._look(*_lost_history(store, installed))

    def watch(self) -> None:
        while True:
            time.sleep(_LOOK_SECONDS)
            try:
                self._look()
            except sqlite3.Error as error:
                # The next look finds the same, and no answer is given without one.
                log.error("findings cannot be saved: %s", error.sqlite_errorname)

    def close(self) -> None:
        """The last look. If a service is still running, only the kernel can vouch for what follows."""
        patience = time.monotonic() + _STRAGGLER_SECONDS  # At shutdown, all may be told to stop at once.
        while (others := self._others_running()) and time.monotonic() < patience:
            time.sleep(0.05)
        with self._lock:
            self._closed, self._save_by = not others, 0
            self._look()

    def open_incidents(self) -> list[Incident]:
        with self._lock:
            self._look()
            return findings.open_incidents(self._store)

    def status(self) -> Findings:
        with self._lock:
            self._look()
            return findings.current_findings(self._store)

    def attest(self, task: str, since: str, salt: str, approved: str = "") -> bytes:
        """Asking again gives the first receipt."""
        since = _in_utc(since)
        latest = max(since, _in_utc(approved or since))
        with self._lock:
            issued = "SELECT record FROM receipts WHERE task = ? AND since = ?"
            if earlier := self._store.value(issued, task, since):
                return bytes(earlier)
            self._look()
            start = clock_watch.covering_jumps(self._store, since, latest, self._looked)
            found = findings.findings_since(self._store, start)
            record = canonical_json(make_receipt(task, start, max(self._looked, latest), found))
            with self._store.transaction() as db:
                db.execute("REPLACE INTO receipts VALUES (?, ?, ?)", (task, since, record))
                outbox.record(db, "receipt.issued", task=task, receipt=salted(salt, sha256(record)))
        return record

    def acknowledge(self, why: str, seen: Sequence[str] = ()) -> None:
        with self._lock:
            self._look()
            with self._store.transaction() as db:
                incidents.acknowledge(db, why, seen, timestamp())

    def drill(self) -> bool:
        """Whether the attempt was both refused and counted."""
        if self._namespace is None:
            raise NotReady(
                "UNCONFINED",
                "The appliance was started with --unconfined, so there is no wall to drill.",
                "Run `bundwall down`, then `bundwall up`.",
            )
        with self._lock:
            before, began = self.status()["drill_packets"], self._looked
            # With other routes the packet might find a way out, so none is sent.
            refused = not self._namespace.differs and _dead_end_refuses()
            caught = refused and self.status()["drill_packets"] > before
            with self._store.transaction() as db:
                outbox.record(db, "wall.drilled", caught=str(caught).lower())
            if not caught:
                self._look(Fault(VIOLATED, "a drill was not caught", began))
        return caught

    def _others_running(self) -> bool:
        return bool(self._namespace and self._namespace.members().keys() - {"sovereignty"})

    def _look(self, *known: Fault) -> None:
        # What is found is not the doing of whichever user happened to be asking.
        with self._lock, serving(Call(trace=current_call().trace)):
            faults = [*known, *(self._namespace.faults(self._looked) if self._namespace else ())]
            looks = {}
            for watch in self._rulesets:
                look = watch.look()
                if isinstance(look, Fault):
                    faults.append(look)
                else:
                    looks[watch] = look
                    faults += look.faults
            now, uptime = timestamp(), clock_watch.uptime()
            faults += self._clock.faults(now, uptime)
            news = any(look.reading != watch.previous for watch, look in looks.items())
            if news or self._is_news(faults) or time.monotonic() >= self._save_by:
                self._save(looks, faults, now)
            for watch, look in looks.items():
                watch.accept(look, now)
            if self._namespace:
                self._namespace.accept()
            self._clock.accept(now, uptime)
            self._looked = now

    def _is_news(self, faults: list[Fault]) -> bool:
        causes = {fault.cause for fault in faults}
        return causes != self._persisting or not all(fault.persists for fault in faults)

    def _save(self, looks: dict[RulesetWatch, Look], faults: list[Fault], now: str) -> None:
        with self._store.transaction() as db:
            for watch, look in looks.items():
                record_rises(db, watch.name, look.rises, self._looked, now)
                watch.save(db, look, now, self._closed)
            incidents.update_incidents(db, faults, now)
            if any(fault.cause.startswith(clock_watch.JUMPED) for fault in faults):
                clock_watch.bring_history_back(db, now)
        self._persisting = {fault.cause for fault in faults if fault.persists}
        self._save_by = time.monotonic() + _SAVE_SECONDS


def _lost_history(store: Store, installed: Installation | None) -> list[Fault]:
    """A rollback that put this store back may have taken an incident with it."""
    if not installed or "sovereignty" not in installed.restored.split():
        return []
    cause = f"the monitor's history was put back by the rollback at {installed.restored_at}"
    if store.value("SELECT 1 FROM incidents WHERE cause = ?", cause):
        return []
    last_run = store.value("SELECT began FROM runs ORDER BY rowid DESC LIMIT 1 OFFSET 1")
    return [Fault(UNVERIFIED, cause, last_run or timestamp())]


def _dead_end_refuses() -> bool:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, DRILL_MARK)
        try:
            probe.sendto(b"drill", (DEAD_END, _DISCARD_PORT))
        except PermissionError:
            return True
    return False


def _in_utc(moment: str) -> str:
    """In the spelling of `timestamp`, since the history compares times as text."""
    try:
        parsed = datetime.fromisoformat(moment)
    except ValueError:
        parsed = None
    if parsed is None or parsed.tzinfo is None:
        raise InvalidInput("BAD_TIME", "`since` is not an RFC 3339 time with its offset from UTC.")
    return timestamp(parsed)
