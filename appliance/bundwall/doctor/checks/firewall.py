"""Running: what the monitor says. Stopped: whether the wall is, or could be, in place."""

import subprocess

from bundwall.doctor.finding import Finding, fault, not_checked, ok, warning
from bundwall.doctor.subject import ANSWER_SECONDS, Subject, unit_is_active
from bundwall.errors import NotReady
from bundwall.installer import places
from bundwall.launcher.environment import python_command
from bundwall.launcher.requirements import check_confinement, tool
from bundwall.v1.sovereignty_pb2 import GetWallRequest


def check(subject: Subject) -> Finding:
    if subject.installed and not unit_is_active(places.FIREWALL):
        return fault(
            "The host's firewall unit is not active, so the services cannot start.",
            f"See `journalctl -u {places.FIREWALL}`, then run {subject.start_command}.",
        )
    if subject.running:
        return _ask_monitor(subject)
    if subject.installed:
        return not_checked(
            "The rules were loaded, but nothing watches them now.", f"Run {subject.start_command}."
        )
    return _try_a_wall()


def _ask_monitor(subject: Subject) -> Finding:
    wall = subject.client.sovereignty.GetWall(GetWallRequest(), timeout=ANSWER_SECONDS)
    if wall.incidents:
        return fault(
            f"{wall.state}: {wall.reason}", "`bundwall sovereignty` shows what happened, and the way on."
        )
    if wall.unconfined:
        return warning("The appliance runs without its wall.", "Run `bundwall down`, then `bundwall up`.")
    if attempts := wall.blocked_packets - wall.drill_packets:
        return warning(
            f"{wall.state}, but the wall has had to block {attempts} packets.",
            "`bundwall sovereignty` shows what sent them.",
        )
    return ok(f"{wall.state}, and nothing has tried to leave.")


def _try_a_wall() -> Finding:
    try:
        check_confinement()
    except NotReady:
        return not_checked("A wall cannot be tried without namespaces.", "Mend those first.")
    command = [tool("unshare"), "--map-root-user", "--net", *python_command("bundwall.launcher.wall")]
    trial = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if trial.returncode:
        return fault(
            f"This kernel cannot build the wall: {' '.join(trial.stderr.split())}",
            "As root, run `modprobe -a veth nf_tables nft_reject_inet`, or boot a kernel that has them.",
        )
    return ok("The wall was built in a trial namespace.")
