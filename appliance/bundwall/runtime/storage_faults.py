"""Tells a full disk and a damaged store from other unforeseen errors."""

import errno
import logging
import os
import shutil
import sqlite3

from prometheus_client import Gauge

from bundwall.errors import BundwallError, Corrupt, OverLimit

log = logging.getLogger(__name__)
DAMAGED = Gauge(
    "bundwall_store_damaged", "1 from when the service finds its store damaged until it restarts."
)
MEND_STORE = (
    "Stop the appliance, keep the state folder, and restore a backup. docs/recovery.md has the steps."
)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_AS_GOOD_AS_FULL = 1_000_000  # Bytes.


class StorageFaults:
    service = "appliance"  # The Node says which.
    store_is_damaged = False
    halted = False  # The damage has stopped work that calls depend on.

    def behind(self, error: BaseException) -> BundwallError | None:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # Without the extended part.
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            if not self.store_is_damaged:
                log.error("the store is damaged")
            self.store_is_damaged = True
            return self.damage()
        # The indexes' libraries, and SQLite at times, report a failed write without its cause.
        if code == sqlite3.SQLITE_FULL or getattr(error, "errno", None) in _NO_ROOM or disk_is_full():
            return disk_full()
        return None

    def damage(self) -> Corrupt:
        return Corrupt("STORE_DAMAGED", f"The {self.service} service's store is damaged.", MEND_STORE)


def disk_is_full() -> bool:
    state = os.environ.get("STATE_DIRECTORY")
    return state is not None and shutil.disk_usage(state).free < _AS_GOOD_AS_FULL


def disk_full() -> OverLimit:
    return OverLimit("DISK_FULL", "The appliance's disk is full.", "Free some space and try again.")


STORAGE = StorageFaults()
DAMAGED.set_function(lambda: STORAGE.store_is_damaged)
