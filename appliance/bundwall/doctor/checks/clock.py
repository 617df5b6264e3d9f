"""Approvals, receipts and the ledger carry this machine's time, and it decides which revision is in force."""

import ctypes
import time
from datetime import UTC, datetime
from pathlib import Path

from bundwall.doctor.finding import Finding, fault, ok, warning
from bundwall.doctor.subject import Subject

_LEEWAY_SECONDS = 300
_TIME_ERROR = 5  # What adjtimex(2) answers while no time source steers the clock.


def check(subject: Subject) -> Finding:
    written = [Path(__file__), *subject.home.service_state("ledger").glob("*.sqlite*")]
    latest, now = max(path.stat().st_mtime for path in written), time.time()
    if latest > now + _LEEWAY_SECONDS:
        return fault(
            f"The clock says {_utc(now)}, but the appliance's files were written as late as {_utc(latest)}.",
            "Set the clock, and check its battery. If it was ahead before, tell the security officer.",
        )
    if not is_synchronised():
        return warning(
            f"The clock says {_utc(now)}, and no time source steers it.",
            "Point chrony or systemd-timesyncd at the plant's time source; installed, name that as a peer.",
        )
    return ok(f"The clock says {_utc(now)}, and follows a time source.")


def is_synchronised() -> bool:
    read_only = ctypes.create_string_buffer(512)  # A struct timex with no mode set.
    return ctypes.CDLL(None).adjtimex(read_only) not in (-1, _TIME_ERROR)


def _utc(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"
