"""Failed sign-ins in a row lock an account's password for a while. Its sessions and credentials go on
working, so guessing at a name cannot throw its holder out."""

import sqlite3
import time
from collections.abc import Callable

from prometheus_client import Counter

from bundwall.runtime import outbox
from bundwall.runtime.calls import Call, serving
from bundwall.runtime.store import Store
from bundwall.settings import Settings

TABLES = "CREATE TABLE failures (user TEXT PRIMARY KEY, count INTEGER NOT NULL, locked_until REAL NOT NULL);"
LOCKOUTS = Counter("bundwall_lockouts", "Times that failed sign-ins locked an account.")


class Lockouts:
    def __init__(self, store: Store, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self._store = store
        self._clock = clock
        self.attempts = settings.lockout_attempts
        self.minutes = settings.lockout_minutes

    def locked_until(self, user: str) -> float | None:
        until: float | None = self._store.value(
            "SELECT locked_until FROM failures WHERE user = ? AND locked_until > ?", user, self._clock()
        )
        return until

    def failures(self, user: str) -> int:
        return int(self._store.value("SELECT count FROM failures WHERE user = ?", user) or 0)

    def fail(self, user: str) -> None:
        """Only for a name that an account or the directory has. Of the lock-outs between two sign-ins only
        the first gets an entry, so a stranger cannot fill the ledger; the next sign-in gives the count."""
        with self._store.transaction() as db:
            if self.locked_until(user):
                return
            count = self.failures(user) + 1
            locks = count % self.attempts == 0
            until = self._clock() + self.minutes * 60 if locks else 0
            db.execute("REPLACE INTO failures VALUES (?, ?, ?)", (user, count, until))
            if count == self.attempts:
                with serving(Call()):  # The call's trace id is the stranger's to choose.
                    outbox.record(db, "account.locked", account=user)
        LOCKOUTS.inc(locks)

    def clear(self, db: sqlite3.Connection, user: str) -> int:
        """How many failures there were."""
        count = self.failures(user)
        db.execute("DELETE FROM failures WHERE user = ?", (user,))
        return count

    def lift(self, user: str) -> None:
        with self._store.transaction() as db:
            if failures := self.clear(db, user):
                outbox.record(db, "account.unlocked", account=user, failures=str(failures))
