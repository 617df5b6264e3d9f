"""Judges each reading of one ruleset against its baseline and the reading before.

No judgement rests on how much time has passed. The kernel counts, and numbers every change, whether or not
anyone is looking, so a slow or restarted monitor has missed nothing if those numbers say so.
"""

import sqlite3
from dataclasses import dataclass

from bundwall.receipts import UNVERIFIED, VIOLATED
from bundwall.runtime.store import Store
from bundwall_services.sovereignty.incidents import Fault
from bundwall_services.sovereignty.readings import Gauge, Reading, Tally


@dataclass(frozen=True)
class Look:
    reading: Reading
    faults: list[Fault]
    rises: dict[Tally, int]


class RulesetWatch:
    def __init__(self, store: Store, gauge: Gauge, now: str) -> None:
        self.name = gauge.baseline.name
        self._gauge = gauge
        self._loaded = self.previous = Reading.at_load(gauge.baseline)
        self._looked = now
        self._resuming = self._lost_the_end = False
        self._shortfall = 0  # Already reported.
        if last := store.row("SELECT * FROM readings WHERE ruleset = ?", self.name):
            reading = Reading.from_json(last["reading"])
            # The host's namespace outlives its ruleset, but each load has a later generation than all before.
            self._resuming = (
                reading.namespace == self._loaded.namespace and reading.generation >= self._loaded.generation
            )
            self._lost_the_end = not self._resuming and not last["closed"]
            if self._resuming:
                self.previous = reading
                self._shortfall = reading.shortfall(reading)
            if self._resuming or self._lost_the_end:
                self._looked = last["looked"]

    def look(self) -> Look | Fault:
        try:
            reading = self._gauge.read()
        except (OSError, ValueError):
            return Fault(
                UNVERIFIED, f"the {self.name} ruleset could not be read", self._looked, persists=True
            )
        return Look(reading, self._faults(reading), reading.rises_since(self.previous))

    def save(self, db: sqlite3.Connection, look: Look, now: str, closed: bool) -> None:
        db.execute(
            "REPLACE INTO readings VALUES (?, ?, ?, ?)", (self.name, look.reading.to_json(), now, closed)
        )

    def accept(self, look: Look, now: str) -> None:
        """Only once its findings are on disk, so that a failed write loses none."""
        same_rules = look.reading.generation == self.previous.generation
        self._shortfall = max(self._shortfall, look.reading.shortfall(self.previous)) if same_rules else 0
        self.previous, self._looked = look.reading, now
        self._resuming = self._lost_the_end = False

    def _faults(self, reading: Reading) -> list[Fault]:
        faults = []

        def found(state: str, cause: str, persists: bool = False) -> None:
            faults.append(Fault(state, cause.format(self.name), self._looked, persists))

        differs = reading.sha256 != self._loaded.sha256
        touched = reading.generation != self.previous.generation
        fell = reading.fell_since(self.previous) or reading.shortfall(self.previous) > self._shortfall
        if reading.namespace != self._loaded.namespace:
            found(VIOLATED, "the monitor is outside the {} ruleset's namespace", persists=True)
        if differs or (touched and not self._resuming):
            found(VIOLATED, "the {} ruleset was changed or flushed", persists=differs)
        if fell and (differs or not touched or not self._resuming):
            found(VIOLATED, "a counter of the {} ruleset fell")
        if self._resuming and (touched or fell):
            found(UNVERIFIED, "the {} ruleset was touched while the monitor was not running")
        if self._lost_the_end:
            found(UNVERIFIED, "the appliance stopped without a last reading of the {} ruleset")
        return faults
