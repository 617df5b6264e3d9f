"""Starts and stops the installed appliance, and finds out whether it is well."""

import os
import time
from contextlib import closing, suppress

from grpc_health.v1 import health_pb2, health_pb2_grpc

from bundwall.errors import BundwallError, NotReady
from bundwall.installer import places
from bundwall.installer.places import FIREWALL, TARGET, unit_of
from bundwall.installer.software import point_at
from bundwall.installer.tools import run, systemctl
from bundwall.runtime.channel import open_channel
from bundwall.topology import LOCAL, socket_path
from bundwall.v1.sovereignty_pb2 import CheckWallRequest
from bundwall.v1.sovereignty_pb2_grpc import WallStub

_STEADY_SECONDS = 3
_GATEWAY = unit_of("gateway")
# Each would replace or change the ruleset, or keep trying to reach the Internet.
_RIVALS = (
    *("nftables.service", "ufw.service", "firewalld.service", "netfilter-persistent.service"),
    *("apt-daily.timer", "apt-daily-upgrade.timer", "unattended-upgrades.service"),
)


def retire_rivals() -> None:
    for unit in _RIVALS:
        if systemctl("show", "--value", "--property=LoadState", unit).strip() == "loaded":
            systemctl("stop", unit)
            systemctl("mask", unit)


def switch_to(release: str) -> None:
    point_at(release)
    python = places.CURRENT / "bin/python"
    run("write the system's files", python, "-P", "-m", "bundwall.installer.system_files")
    systemctl("enable", TARGET, FIREWALL, "prometheus.service")
    os.sync()


def stop() -> None:
    """Returns once the monitor has had its last look, since all the rest are ordered after the firewall."""
    systemctl("stop", TARGET, FIREWALL)


def start() -> None:
    """The gateway comes last, so that nobody's work reaches a release whose other services then fail."""
    services = _services()
    inner = [unit for unit in services if unit != _GATEWAY]
    _start(inner)
    time.sleep(_STEADY_SECONDS)
    _check_running(inner)
    _start([_GATEWAY, TARGET])
    for unit in services:
        if _is_healthy(unit, patient=True) is None:
            raise _unwell(unit, "does not answer")
    _check_running(services)
    systemctl("restart", "prometheus.service")
    with suppress(NotReady):  # The site may keep time in another way.
        systemctl("try-restart", "systemd-timesyncd.service")


def faults() -> set[str]:
    """What running services say is wrong. A restart does not mend these, so they do not fail a start."""
    found = {f"{unit} reports a fault." for unit in _services() if _is_healthy(unit, patient=False) is False}
    socket = socket_path(places.SOCKETS, "policy", "sovereignty")
    with closing(open_channel(socket, "sovereignty", patient=False)) as channel, suppress(BundwallError):
        found.add(WallStub(channel).Check(CheckWallRequest()).doubt)
    return found - {""}


def _services() -> list[str]:
    """From systemd, since the release that runs may have others than this one."""
    return systemctl("show", "--value", "--property=Wants", TARGET).split()


def _start(units: list[str]) -> None:
    try:
        systemctl("start", *units)
    except NotReady:
        _check_running([FIREWALL, unit_of("wall"), unit_of("sovereignty"), *units])
        raise


def _check_running(units: list[str]) -> None:
    for unit in units:
        found = systemctl("show", "--property=ActiveState,NRestarts", unit).split()
        if set(found) != {"ActiveState=active", "NRestarts=0"}:
            raise _unwell(unit, "did not start, or did not keep running")


def _is_healthy(unit: str, *, patient: bool) -> bool | None:
    """None if it does not answer."""
    service = unit.removeprefix("bundwall-").removesuffix(".service")
    socket = socket_path(places.SOCKETS, LOCAL if unit == _GATEWAY else "gateway", service)
    with closing(open_channel(socket, service, patient=patient)) as channel, suppress(BundwallError):
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        return bool(reply.status == reply.SERVING)
    return None


def _unwell(unit: str, fault: str) -> NotReady:
    return NotReady("SERVICE_FAILED", f"{unit} {fault}.", f"`journalctl --unit {unit}` says why.")
