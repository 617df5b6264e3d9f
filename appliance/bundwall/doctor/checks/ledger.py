"""Running: the ledger's own audit of every entry. Stopped: whether its file can be read at all."""

from bundwall.doctor.finding import Finding, fault, not_checked, ok
from bundwall.doctor.stores import complaint_about
from bundwall.doctor.subject import Subject
from bundwall.formats import store_path
from bundwall.runtime.store import is_lost
from bundwall.v1.ledger_pb2 import VerifyLedgerRequest

_AUDIT_SECONDS = 600
_REMEDY = (
    "Keep the state folder as evidence, and tell the security officer. docs/ledger.md says how to mend it."
)


def check(subject: Subject) -> Finding:
    if subject.running:
        verdict = subject.client.audit.VerifyLedger(VerifyLedgerRequest(), timeout=_AUDIT_SECONDS)
        if verdict.HasField("damage"):
            return fault(f"The ledger is damaged. {verdict.damage.message}", _REMEDY)
        return ok(f"All {verdict.entries} entries are intact.")
    store = store_path(subject.home.services, "ledger")
    if is_lost(store):
        return fault("The ledger's file has been emptied or removed.", _REMEDY)
    if not store.exists():
        return ok("There is no ledger yet.")
    if complaint := complaint_about(store):
        return fault(f"The ledger's file is damaged: {complaint}.", _REMEDY)
    return not_checked(
        "Its file can be read, but only the running ledger can audit the entries.",
        f"Run {subject.start_command}.",
    )
