"""The site's configuration file: who may reach the appliance, and the peers that it may reach."""

import tomllib
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, ValidationError, field_validator

from bundwall.errors import InvalidInput

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network
DHCP = "dhcp"  # Its name among the peers on a receipt.
_WIDEST_PREFIX = 7  # That of fc00::/7, the widest private range.


def _subnet(text: object) -> Network:
    if not isinstance(text, str) or "%" in text:
        raise ValueError('write a subnet in quotes, such as "10.20.0.0/16"')
    subnet = ip_network(text.strip(), strict=False)
    if ip_address(text.partition("/")[0].strip()) != subnet.network_address:
        raise ValueError(f"{text} may mean one machine or all of {subnet}; write the address alone or that")
    if subnet.prefixlen < _WIDEST_PREFIX:
        raise ValueError(f"{subnet} is much of the Internet; name the site's own subnets")
    return subnet


def _machine(text: object) -> Address:
    try:
        address = ip_address(text.strip() if isinstance(text, str) and "%" not in text else "")
    except ValueError:
        raise ValueError(f"{text!r} is not one IP address; names are never looked up") from None
    if address.is_unspecified or address.is_multicast or address.is_loopback:
        raise ValueError(f"{address} is not the address of another machine")
    return address


Port = Annotated[int, Field(ge=1, le=65535, strict=True)]
Subnet = Annotated[Network, PlainValidator(_subnet)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Plant(_Section):
    subnets: list[Subnet]
    ports: list[Port] = [8443, 9443]  # The console and gRPC.


class Management(_Section):
    subnets: list[Subnet]
    ports: list[Port] = [22]


class Peer(_Section):
    address: Annotated[Address, PlainValidator(_machine)]
    port: Port
    protocol: Literal["tcp", "udp"] = "tcp"
    user: str = ""  # The one system account that may reach it; by default, any outside the inner namespace.

    @field_validator("protocol", mode="before")
    @classmethod
    def _any_case(cls, protocol: object) -> str:
        return str(protocol).lower()

    def __str__(self) -> str:
        return f"{self.address} {self.protocol} port {self.port}"


class Site(_Section):
    dhcp: bool = Field(False, strict=True)
    plant: Plant = Plant(subnets=[])
    management: Management
    peers: dict[Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$")], Peer] = {}

    @field_validator("peers")
    @classmethod
    def _told_apart(cls, peers: dict[str, Peer]) -> dict[str, Peer]:
        if DHCP in peers:
            raise ValueError("that name is taken; write `dhcp = true` on the file's first line")
        if len(set(peers.values())) < len(peers):
            raise ValueError("two of them are the same, so their bytes could not be told apart")
        return peers

    def named_peers(self) -> dict[str, str]:
        """As receipts list them."""
        named = {name: str(peer) for name, peer in self.peers.items()}
        return named | ({DHCP: "any DHCP server"} if self.dhcp else {})


def parse_site(content: bytes, name: object) -> Site:
    try:
        return Site.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except ValidationError as error:
        faults = "; ".join(map(_describe, error.errors()))
    except ValueError as error:
        faults = f"it is not TOML in UTF-8 ({error})"
    raise InvalidInput(
        "BAD_SITE",
        f"{name} is refused: {faults}.",
        "Nothing was changed. docs/installation.md has an example.",
    )


def load_site(path: Path) -> Site:
    return parse_site(path.read_bytes(), path)


def _describe(fault: Any) -> str:
    where = ".".join(part for part in fault["loc"] if isinstance(part, str) and part != "[key]")
    plain = {
        "missing": "it is missing",
        "extra_forbidden": "there is no such setting",
        "string_pattern_mismatch": "a name is a letter, then up to 39 letters, digits, - and _",
    }
    return f"{where}: {plain.get(fault['type']) or fault['msg'].removeprefix('Value error, ')}"
