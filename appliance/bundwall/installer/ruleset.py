"""The host's ruleset: nftables/host.nft, followed by what the site allows."""

from collections.abc import Callable, Iterator
from ipaddress import collapse_addresses
from typing import Any

from bundwall.installer.places import PACKAGE, user_of
from bundwall.installer.site import DHCP, Management, Plant, Site

_TABLE = "inet bundwall"


def host_ruleset(site: Site, uid_of: Callable[[str], int]) -> str:
    """Users go in by number: if a name were gone at some boot, nothing would load."""
    gateway = uid_of(user_of("gateway"))
    lines = [
        "# From the site's configuration. Change that with `bundwall configure`, and not this file.",
        *_admitted("plant", site.plant),
        *_admitted("management", site.management),
        *_peers(site, uid_of),
        # A resolver on loopback would pass the name on as its own attempt, or to a named peer.
        f"insert rule {_TABLE} loopback meta skuid {gateway}"
        " meta l4proto { tcp, udp } th dport 53 goto attempt",
        # Or any account could serve the plant from a port that the gateway is not using.
        f"insert rule {_TABLE} replies tcp sport @plant_ports tcp sport != @management_ports"
        f" meta skuid != {gateway} goto attempt",
    ]
    return "\n".join([(PACKAGE / "nftables/host.nft").read_text(), *lines, ""])


def _admitted(name: str, section: Plant | Management) -> Iterator[str]:
    sets: dict[str, list[Any]] = {f"{name}_ports": sorted(set(section.ports))}
    for version in (4, 6):
        subnets: list[Any] = [subnet for subnet in section.subnets if subnet.version == version]
        sets[f"{name}{version}"] = list(collapse_addresses(subnets))  # nft refuses ranges that overlap.
    for set_name, elements in sets.items():
        if elements:
            yield f"add element {_TABLE} {set_name} {{ {', '.join(map(str, elements))} }}"


def _peers(site: Site, uid_of: Callable[[str], int]) -> Iterator[str]:
    def allow(name: str, match: str) -> str:
        return f'add rule {_TABLE} peers {match} counter name "peer_{name}" accept'

    for name in site.named_peers():
        yield f"add counter {_TABLE} peer_{name}"
    # Those kept for one user come first, or a wider rule for the same address would count their bytes.
    for name, peer in sorted(site.peers.items(), key=lambda item: not item[1].reached_by):
        user = peer.reached_by
        match = f"{'ip' if peer.address.version == 4 else 'ip6'} daddr {peer.address}"
        match += f" {peer.protocol} dport {peer.port}"
        yield allow(name, f"{match} meta skuid {uid_of(user)}" if user else match)
        if user and peer.protocol == "tcp":  # A connection's last packets outlive its socket and user.
            yield allow(name, f"{match} ct state established")
    if site.dhcp:
        yield allow(DHCP, "meta nfproto ipv4 udp sport 68 udp dport 67")
        yield allow(DHCP, "ip6 daddr { fe80::/10, ff02::1:2 } udp sport 546 udp dport 547")
        yield f"add rule {_TABLE} input meta nfproto ipv4 udp sport 67 udp dport 68 accept"
        yield f"add rule {_TABLE} input ip6 saddr fe80::/10 udp sport 547 udp dport 546 accept"
