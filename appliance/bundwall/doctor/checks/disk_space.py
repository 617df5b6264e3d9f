"""A full disk stops the ledger, and with it all work."""

import shutil

from bundwall.doctor.encryption import nearest_existing
from bundwall.doctor.finding import Finding, fault, ok, warning
from bundwall.doctor.subject import Subject

GIGABYTE = 1e9
TOO_LITTLE = 1 * GIGABYTE  # A few files of the largest size, each with its copy in a packet.
LITTLE = 5 * GIGABYTE


def check(subject: Subject) -> Finding:
    free = shutil.disk_usage(nearest_existing(subject.home.root)).free
    message = f"{free / GIGABYTE:.1f} GB is free for {subject.home.root}."
    if free >= LITTLE:
        return ok(message)
    remedy = f"Free at least {LITTLE / GIGABYTE:.0f} GB there, or enlarge the volume."
    return (fault if free < TOO_LITTLE else warning)(message, remedy)
