"""Whether each service's SQLite file is there and well formed. The ledger has a check of its own."""

from bundwall.doctor.finding import Finding, fault, ok
from bundwall.doctor.stores import complaint_about
from bundwall.doctor.subject import Subject
from bundwall.formats import store_path
from bundwall.runtime.storage_faults import MEND_STORE
from bundwall.runtime.store import is_lost
from bundwall.topology import SERVICES


def check(subject: Subject) -> Finding:
    stores = [store_path(subject.home.services, name) for name in SERVICES if name != "ledger"]
    for store in stores:
        if is_lost(store):
            return fault(f"{store} has been emptied or removed.", MEND_STORE)
        if store.exists() and (complaint := complaint_about(store)):
            return fault(f"{store} is damaged: {complaint}.", MEND_STORE)
    return ok(f"All {sum(store.exists() for store in stores)} stores beside the ledger are well formed.")
