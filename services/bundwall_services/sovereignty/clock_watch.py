"""Notices when the clock jumps. Receipts, approvals and the revision in force all go by it."""

import sqlite3
import time
from datetime import datetime, timedelta

from bundwall.receipts import UNVERIFIED
from bundwall.runtime.store import Store
from bundwall_services.sovereignty.incidents import Fault

JUMPED = "the clock jumped"
_LEEWAY_SECONDS = 300  # A time source may step it by less.
# Such an incident ends before it began. If a task began in between, it may have been before the jump.
_SET_BACK = f"""
SELECT min(ended) FROM incidents WHERE cause LIKE '{JUMPED} back%'
AND ?1 <= began AND (?2 > ?3 OR began <= ?3)
"""


class ClockWatch:
    """Compares it with the time since boot, which nobody can set. Across a restart, it can only tell
    that the clock went back."""

    def __init__(self, store: Store) -> None:
        self._last: str | None = store.value("SELECT max(looked) FROM readings") or store.value(
            "SELECT began FROM runs ORDER BY id DESC LIMIT 1"
        )
        self._uptime: float | None = None

    def faults(self, now: str, uptime: float) -> list[Fault]:
        if self._last is None:
            return []
        passed = (datetime.fromisoformat(now) - datetime.fromisoformat(self._last)).total_seconds()
        jump = min(passed, 0) if self._uptime is None else passed - (uptime - self._uptime)
        if abs(jump) <= _LEEWAY_SECONDS:
            return []
        way, span = "forward" if jump > 0 else "back", timedelta(seconds=round(abs(jump)))
        return [Fault(UNVERIFIED, f"{JUMPED} {way} by {span}", self._last)]

    def accept(self, now: str, uptime: float) -> None:
        self._last, self._uptime = now, uptime


def uptime() -> float:
    """Unlike the monotonic clock, it counts the time that the machine sleeps."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def bring_history_back(db: sqlite3.Connection, now: str) -> None:
    """Else what now lies in the future would count against every task until then. The ledger keeps the
    times as they were."""
    for table, column in (("incidents", "acknowledged"), ("sightings", "last"), ("runs", "began")):
        db.execute(f"UPDATE {table} SET {column} = ?1 WHERE {column} > ?1", [now])


def covering_jumps(store: Store, since: str, latest: str, now: str) -> str:
    """From when a task's receipt must count, if the clock was set back during the task."""
    return min(since, store.value(_SET_BACK, since, latest, now) or since)
