"""Refuses a configuration that would cut off the person who is applying it."""

import json
import os
import shutil
from contextlib import suppress
from ipaddress import IPv6Address, ip_address
from pathlib import Path

from bundwall.errors import InvalidInput
from bundwall.installer.site import Site
from bundwall.installer.tools import run
from bundwall.launcher.requirements import SYSTEM_PATH

_VARIABLE = b"SSH_CONNECTION="


def _refusal(cause: str, remedy: str) -> InvalidInput:
    return InvalidInput(
        "WOULD_LOCK_OUT", f"The firewall would lock you out: {cause}.", f"{remedy} Nothing was changed."
    )


def ssh_connection() -> str:
    """SSH_CONNECTION, of this process or else its nearest ancestor, since sudo and su do not pass it on."""
    pid = os.getpid()
    while pid > 1:
        for entry in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
            if entry.startswith(_VARIABLE):
                return entry.removeprefix(_VARIABLE).decode()
        pid = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
    return ""


def open_ssh_connections() -> list[str]:
    """Every session that sshd holds now, written as SSH_CONNECTION is."""
    if not shutil.which("ss", path=SYSTEM_PATH):
        return []
    listing = run("list the SSH sessions", "ss", "-Htnp", "state", "established")
    ends = (line.split()[2:4] for line in listing.splitlines() if '(("sshd' in line)
    return [f"{_spaced(client)} {_spaced(server)}" for server, client in ends]


def _spaced(endpoint: str) -> str:
    address, _, port = endpoint.rpartition(":")
    return f"{address.partition('%')[0].strip('[]').removeprefix('::ffff:')} {port}"


def check_sessions(site: Site, own: str, open_now: list[str]) -> None:
    """Under tmux or screen, `own` is missing or long closed. Then one of the open sessions must survive."""
    if not open_now or own in open_now:
        return check_session(site, own)
    for connection in open_now[1:]:
        with suppress(InvalidInput):
            return check_session(site, connection)
    return check_session(site, open_now[0])


def check_session(site: Site, connection: str) -> None:
    if not connection:
        return
    client, _, _, port = connection.split()
    address = ip_address(client.partition("%")[0])
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    if address.is_loopback:
        return
    if not any(address in subnet for subnet in site.management.subnets):
        raise _refusal(
            f"this SSH session comes from {address}, which is in none of the management subnets",
            "Add its subnet to management.subnets, or close it and work at the server's console.",
        )
    if int(port) not in site.management.ports:
        raise _refusal(f"this SSH session uses port {port}", "Add it to management.ports.")


def check_leases(site: Site) -> None:
    """An address from DHCP would be lost hours later, when its lease could not be renewed."""
    if site.dhcp or not shutil.which("ip", path=SYSTEM_PATH):  # Debian's DHCP client depends on `ip`.
        return
    for link in json.loads(run("list the addresses", "ip", "-json", "-4", "address", "show", "dynamic")):
        for leased in filter(None, link.get("addr_info", ())):
            raise _refusal(
                f"this server has its address {leased['local']} from DHCP",
                "Give it a fixed address, or write `dhcp = true` on the configuration's first line.",
            )
