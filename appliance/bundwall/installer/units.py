"""Starts and stops the installed appliance, and finds out whether it is well."""

import os
import time
from contextlib import closing, suppress
from pathlib import Path

from grpc_health.v1 import health_pb2, health_pb2_grpc

from bundwall.errors import BundwallError, NotReady
from bundwall.installer import places
from bundwall.installer.places import FIREWALL, TARGET, unit_of
from bundwall.installer.software import point_at
from bundwall.installer.tools import run, systemctl
from bundwall.runtime.channel import open_channel
from bundwall.topology import socket_path

_STEADY_SECONDS = 3
_ANSWER_SECONDS = 30
_GATEWAY = unit_of("gateway")
# Each would replace or change the ruleset, or keep trying to reach the Internet.
_RIVALS = (
    *("nftables.service", "ufw.service", "firewalld.service", "netfilter-persistent.service"),
    *("apt-daily.timer", "apt-daily-upgrade.timer", "unattended-upgrades.service"),
)


def retire_rivals() -> None:
    for unit in _RIVALS:
        if systemctl("show", "--value", "--property=LoadState", unit).strip() == "loaded":
            systemctl("mask", "--now", unit)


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
    services = systemctl("show", "--value", "--property=Wants", TARGET).split()  # A release may add some.
    _start([unit for unit in services if unit != _GATEWAY])
    time.sleep(_STEADY_SECONDS)
    _check_running([unit for unit in services if unit != _GATEWAY])
    _start([_GATEWAY, TARGET])
    for unit in services:
        _check_answers(unit.removeprefix("bundwall-").removesuffix(".service"))
    _check_running(services)
    systemctl("restart", "prometheus.service")
    if Path("/lib/systemd/system/systemd-timesyncd.service").exists():
        with suppress(NotReady):  # The site may have masked it.
            systemctl("try-restart", "systemd-timesyncd.service")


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


def _check_answers(service: str) -> None:
    caller = next((places.SOCKETS / service).iterdir()).name
    socket = socket_path(places.SOCKETS, caller, service)
    with closing(open_channel(socket, service, patient=True)) as channel, suppress(BundwallError):
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), _ANSWER_SECONDS)
        if reply.status == reply.SERVING:
            return
    raise _unwell(unit_of(service), "does not answer")


def _unwell(unit: str, fault: str) -> NotReady:
    return NotReady("SERVICE_FAILED", f"{unit} {fault}.", f"`journalctl --unit {unit}` says why.")
