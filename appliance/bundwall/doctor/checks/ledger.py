"""Running: the ledger's own audit of every entry. Stopped: whether its file can be read at all."""

import sqlite3
from contextlib import closing
from pathlib import Path

from bundwall.doctor.finding import Finding, fault, not_checked, ok
from bundwall.doctor.subject import Subject
from bundwall.v1.ledger_pb2 import VerifyLedgerRequest
from bundwall.v1.ledger_pb2_grpc import AuditStub

_AUDIT_SECONDS = 600
_REMEDY = (
    "Keep the state folder as evidence, and tell the security officer. docs/ledger.md says how to mend it."
)


def check(subject: Subject) -> Finding:
    if subject.running:
        verdict = AuditStub(subject.channel).VerifyLedger(VerifyLedgerRequest(), timeout=_AUDIT_SECONDS)
        if verdict.HasField("damage"):
            return fault(f"The ledger is damaged. {verdict.damage.message}", _REMEDY)
        return ok(f"All {verdict.entries} entries are intact.")
    store = subject.home.service_state("ledger") / "ledger.sqlite"
    if not store.exists():
        return ok("There is no ledger yet.")
    if complaint := _complaint(store):
        return fault(f"The ledger's file is damaged: {complaint}.", _REMEDY)
    return not_checked(
        "Its file can be read, but only the running ledger can audit the entries.",
        f"Run {subject.start_command}.",
    )


def _complaint(store: Path) -> str:
    store.open("rb").close()  # SQLite would not say that it was only a matter of permission.
    # Without a journal to take in, `immutable` keeps SQLite from making one.
    mode = "mode=ro" if Path(f"{store}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{store.as_uri()}?{mode}", uri=True)) as db:
            (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    return "" if verdict == "ok" else " ".join(verdict.split())
