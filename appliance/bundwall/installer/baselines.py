"""What bundwall-firewall.service and bundwall-wall.service run: together they write the monitor's plan."""

import json
import os
import pwd
import subprocess
import sys
from dataclasses import asdict, replace

from bundwall.gpu.places import VLLM
from bundwall.installer import places
from bundwall.launcher.kernel import Firewall, ruleset_hash
from bundwall.launcher.wall import build_wall
from bundwall.launcher.watch_plan import Baseline
from bundwall.topology import SERVICES

_HOST_NAMESPACE = "/proc/self/fd/0"  # As bundwall-sovereignty.service hands it over.
_FIRST_PERSON = 1000  # Lower uids belong to programs. People's names stay off receipts.
_NOT_WATCHED = [
    "what root does",
    "the host while the appliance is stopped",
    "attempts by the host at addresses to which it has no route",
    "USB, printers and screens",
]


def record_host() -> None:
    """Just after the host's ruleset is loaded."""
    firewall = Firewall()
    peers = json.loads(places.PEERS.read_bytes())
    rules = (firewall.namespace, firewall.generation(), ruleset_hash(firewall.listing()))
    places.HOST_BASELINE.write_text(json.dumps(asdict(Baseline("host", *rules, _HOST_NAMESPACE, peers))))


def hold_inner() -> None:
    """In the namespace that PrivateNetwork= has made. Never returns."""
    from systemd.daemon import notify

    host = Baseline(**json.loads(places.HOST_BASELINE.read_bytes()))
    if Firewall().namespace == host.namespace:  # Where it cannot make one, systemd only warns.
        sys.exit("systemd could not make the inner network namespace.")
    subprocess.run(["ip", "link", "set", "lo", "down"], check=True)  # The builder wants an unused one.
    inner = build_wall()
    programs = {f"host account {user.pw_name}": user.pw_uid for user in pwd.getpwall()}
    watched = (*SERVICES, VLLM)
    services = {name: pwd.getpwnam(places.user_of(name)).pw_uid for name in watched}
    plan = replace(
        inner,
        rulesets=[*inner.rulesets, host],
        not_watched=_NOT_WATCHED,
        pid_files={name: str(places.PIDS / name) for name in watched},
        uids={name: uid for name, uid in programs.items() if uid < _FIRST_PERSON} | services,
    )
    (places.WALL / "plan.json").write_text(plan.to_json())
    (places.WALL / "inner").symlink_to(f"/proc/{os.getpid()}/ns/net")
    notify("READY=1")
    os.execvp("sleep", ["sleep", "infinity"])


if __name__ == "__main__":
    {"host": record_host, "inner": hold_inner}[sys.argv[1]]()
