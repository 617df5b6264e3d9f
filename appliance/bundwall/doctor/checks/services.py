"""Each service's health, as the gateway finds it."""

from bundwall.doctor.finding import Finding, fault, not_checked, ok
from bundwall.doctor.subject import ANSWER_SECONDS, Subject
from bundwall.errors import TimedOut, Unavailable
from bundwall.installer import places
from bundwall.launcher.layout import log_path
from bundwall.v1.appliance_pb2 import GetStatusRequest


def check(subject: Subject) -> Finding:
    if not subject.running:  # An installed appliance is meant to be up always.
        return (fault if subject.installed else not_checked)(
            "The appliance is stopped.", f"Run {subject.start_command}."
        )
    try:
        services = subject.client.appliance.GetStatus(GetStatusRequest(), timeout=ANSWER_SECONDS).services
        ill = [service.name for service in services if not service.healthy]
    except (Unavailable, TimedOut):
        ill = ["gateway"]
    if not ill:
        return ok(f"All {len(services)} services are healthy.")
    log = f"`journalctl -u {places.unit_of(ill[0])}`" if subject.installed else log_path(subject.home, ill[0])
    return fault(
        f"Not answering: {', '.join(ill)}.",
        f"A service that dies is started again. If this lasts, {log} has the cause.",
    )
