"""A backup lacks what the monitor saw after it, and the receipt of any task that was open then says so."""

from bundwall.backup.notice import Restored
from bundwall.receipts import UNVERIFIED
from bundwall.runtime.store import Store

_CAUSE = "the appliance was restored from a backup, which lacks what the monitor saw after it"


def resume_after(notice: Restored, store: Store) -> None:
    """Whoever restored it knows of the gap, so it does not stop new work."""
    with store.transaction() as db:
        db.execute("DELETE FROM readings")  # They are of another machine's kernel.
        db.execute(
            """INSERT INTO incidents (state, cause, began, ended, acknowledged, acknowledged_by, why, salt)
            SELECT ?1, ?2, ?3, ?4, ?4, ?5, 'Restored from backup ' || ?6, ?7
            WHERE NOT EXISTS (SELECT 1 FROM incidents WHERE salt = ?7)""",
            (UNVERIFIED, _CAUSE, notice.taken, notice.time, notice.by, notice.backup, notice.id),
        )
