"""Every file that a task, document or table holds, against its hash."""

import sqlite3
from pathlib import Path

from bundwall.doctor.finding import Finding, fault, not_checked, ok
from bundwall.doctor.stores import ask
from bundwall.doctor.subject import Subject
from bundwall.records import file_sha256

_HELD = "SELECT sha256, min(holder) FROM holdings GROUP BY sha256"
_MOST_NAMED = 5


def check(subject: Subject) -> Finding:
    state = subject.home.service_state("artifact")
    if not (store := state / "artifact.sqlite").exists():
        return ok("No file is stored.")
    try:
        held = dict(ask(store, _HELD))
        spoilt = {digest for digest in held if not _is_intact(state / "files" / digest)}
        spoilt &= dict(ask(store, _HELD)).keys()  # Not one that was erased meanwhile.
    except sqlite3.DatabaseError:
        return not_checked("The list of stored files cannot be read.", "See the `stores` check.")
    if not spoilt:
        return ok(f"All {len(held)} stored files match their hashes.")
    named = ", ".join(f"{digest} of {held[digest]}" for digest in sorted(spoilt)[:_MOST_NAMED])
    return fault(
        f"{len(spoilt)} of {len(held)} stored files have changed or gone: {named}.",
        f"Check the disk. Put a sound copy of each in {state / 'files'}, named by its SHA-256.",
    )


def _is_intact(path: Path) -> bool:
    try:
        return file_sha256(path) == path.name
    except PermissionError:
        raise
    except OSError:
        return False
