"""Whether the services can be put behind the wall."""

from bundwall.doctor.finding import Finding, fault, fault_from, not_checked, ok
from bundwall.doctor.subject import Subject, unit_is_active
from bundwall.errors import NotReady
from bundwall.installer import places
from bundwall.launcher.requirements import check_confinement


def check(subject: Subject) -> Finding:
    if subject.installed:  # systemd makes the namespaces as root, whatever ordinary users may do.
        return _check_unit(subject)
    try:
        check_confinement()
    except NotReady as error:
        return fault_from(error)
    return ok("User, network and process namespaces work.")


def _check_unit(subject: Subject) -> Finding:
    unit = places.unit_of("wall")
    if unit_is_active(unit):
        return ok("The inner network namespace is in place.")
    if not subject.running:
        return not_checked("The namespace is made at each start.", f"Run {subject.start_command}.")
    return fault("The inner network namespace is gone.", f"`journalctl -u {unit}` has the cause.")
