"""Violations and gaps. Each stops new work until it has ended and an administrator has acknowledged it."""

import logging
import secrets
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from bundwall.errors import InvalidInput, NotReady, Stale
from bundwall.receipts import VIOLATED
from bundwall.records import salted, sha256
from bundwall.runtime import outbox
from bundwall.runtime.calls import current_call

log = logging.getLogger(__name__)
LONGEST_WHY = 1000
_OPEN = "SELECT * FROM incidents WHERE acknowledged IS NULL ORDER BY id"


@dataclass(frozen=True)
class Fault:
    state: str
    cause: str
    began: str
    persists: bool = False  # Still so, as against something that happened and is over.


def update_incidents(db: sqlite3.Connection, faults: Sequence[Fault], now: str) -> None:
    """A fault that comes again before it is acknowledged extends its incident."""
    known = {row["cause"] for row in db.execute(_OPEN)}
    db.execute("UPDATE incidents SET ended = ? WHERE ended IS NULL", (now,))
    for fault in faults:
        if fault.cause not in known:
            added = db.execute(
                "INSERT INTO incidents (state, cause, began) VALUES (?, ?, ?)",
                (fault.state, fault.cause, fault.began),
            )
            kind = "wall.violated" if fault.state == VIOLATED else "wall.unverified"
            outbox.record(db, kind, incident=str(added.lastrowid), cause=fault.cause, began=fault.began)
            log.error("%s: %s", fault.state, fault.cause)
        db.execute(
            "UPDATE incidents SET ended = ? WHERE cause = ? AND acknowledged IS NULL",
            (None if fault.persists else now, fault.cause),
        )


def acknowledge(db: sqlite3.Connection, why: str, seen: Sequence[str], now: str) -> None:
    why = " ".join(why.split())
    if not 0 < len(why) <= LONGEST_WHY:
        raise InvalidInput(
            "BAD_REASON",
            f"An acknowledgement needs a reason of 1 to {LONGEST_WHY} characters.",
            "Say with --why what you found.",
        )
    incidents = db.execute(_OPEN).fetchall()
    if not incidents:
        raise NotReady("NO_INCIDENT", "There is no incident to acknowledge.")
    if seen and (unseen := [incident["cause"] for incident in incidents if incident["cause"] not in seen]):
        raise Stale(
            "NEW_INCIDENT",
            f"There is a further incident: {'; '.join(unseen)}.",
            "Find its cause too, then acknowledge again.",
        )
    if persisting := [incident["cause"] for incident in incidents if incident["ended"] is None]:
        raise NotReady(
            "INCIDENT_PERSISTS",
            f"This has not been put right: {'; '.join(persisting)}.",
            "`bundwall down` and `bundwall up` build the wall anew or, if it is installed,"
            " `systemctl restart bundwall.target`. Acknowledge after that.",
        )
    salt = secrets.token_hex(16)
    db.execute(
        "UPDATE incidents SET acknowledged = ?, acknowledged_by = ?, why = ?, salt = ?"
        " WHERE acknowledged IS NULL",
        (now, current_call().user, why, salt),
    )
    ids = ",".join(str(incident["id"]) for incident in incidents)
    outbox.record(db, "wall.acknowledged", incidents=ids, why=salted(salt, sha256(why.encode())))
