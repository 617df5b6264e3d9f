"""Run in a new user and network namespace, which plays the host. Prints a receipt for it and an inner one."""

import ctypes
import os
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bundwall.launcher.kernel import Firewall, ruleset_hash
from bundwall.launcher.requirements import tool
from bundwall.launcher.wall import build_wall
from bundwall.launcher.watch_plan import Baseline
from bundwall.records import timestamp
from bundwall.runtime.store import Store
from bundwall_services.sovereignty.monitor import Monitor
from bundwall_services.sovereignty.readings import Gauge
from bundwall_services.sovereignty.schema import MIGRATIONS

CLONE_NEWNET = 0x40000000
PEER = """
add counter inet bundwall peer_time
insert rule inet bundwall output ip daddr 192.0.2.123 udp dport 123 counter name "peer_time" accept
"""

if __name__ == "__main__":
    build_wall()
    subprocess.run([tool("nft"), PEER], check=True)
    firewall, on_host = Firewall(), socket.socket(type=socket.SOCK_DGRAM)
    host = Baseline(
        "host",
        firewall.namespace,
        firewall.generation(),
        ruleset_hash(firewall.listing()),
        namespace_file=f"/proc/self/fd/{os.open('/proc/self/ns/net', os.O_RDONLY)}",
        peers={"time": "192.0.2.123:123"},
    )
    assert ctypes.CDLL(None).unshare(CLONE_NEWNET) == 0
    inner = build_wall()
    plan = replace(inner, rulesets=[*inner.rulesets, host], uids={"gateway": os.getuid()})
    gauges = [Gauge(ruleset, plan) for ruleset in plan.rulesets]
    monitor = Monitor(Store(Path(sys.argv[1]), MIGRATIONS), plan, gauges)
    since = timestamp()
    on_host.sendto(bytes(48), ("192.0.2.123", 123))
    with suppress(PermissionError):
        on_host.sendto(b"", ("192.0.2.124", 123))
    print(monitor.attest("task", since, "salt").decode())
