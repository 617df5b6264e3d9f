"""Records by how much each counter rose, and when."""

import logging
import sqlite3

from bundwall.runtime import outbox
from bundwall_services.sovereignty.readings import BLOCKED, DRILLS, Tally

log = logging.getLogger(__name__)
_MINUTE = len("2000-01-01T00:00")


def record_rises(
    db: sqlite3.Connection, ruleset: str, rises: dict[Tally, int], before: str, now: str
) -> None:
    """A counter that also rose at the look `before` keeps its row for up to a minute, and the ledger hears
    of attempts once a minute, so that a flood fills neither."""
    minute = now[:_MINUTE]
    told = "SELECT 1 FROM sightings WHERE last >= ? AND ruleset = ? AND kind = ?"
    if Tally(BLOCKED) in rises and not db.execute(told, (minute, ruleset, BLOCKED)).fetchone():
        # The destination stays out of the ledger and the log, since it could spell a document's text.
        outbox.record(db, "wall.attempt_blocked", ruleset=ruleset)
        log.warning("the %s ruleset blocked an attempt", ruleset)
    unbroken = {
        Tally(*tally): row
        for row, *tally in db.execute(
            "SELECT id, kind, service, destination, protocol, port FROM sightings"
            " WHERE last = ? AND ruleset = ? AND first >= ? AND kind != ?",
            (before, ruleset, minute, DRILLS),
        )
    }
    for tally, amount in rises.items():
        if row := unbroken.get(tally):
            db.execute("UPDATE sightings SET amount = amount + ?, last = ? WHERE id = ?", (amount, now, row))
            continue
        db.execute(
            "INSERT INTO sightings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (ruleset, *tally, amount, now, now),
        )
