"""The site's configuration file: who may reach the appliance, and the peers that it may reach."""

import tomllib
from collections.abc import Mapping
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    field_validator,
    model_validator,
)

from bundwall.errors import InvalidInput
from bundwall.installer.places import user_of
from bundwall.peers import CALLER_OF, RELAY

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


def _address(text: object) -> Address:
    try:
        address = ip_address(text.strip() if isinstance(text, str) and "%" not in text else "")
    except ValueError:
        raise ValueError(f"{text!r} is not one IP address; names are never looked up") from None
    if address.is_unspecified or address.is_multicast:
        raise ValueError(f"{address} is not the address of another machine")
    return address


def _machine(text: object) -> Address:
    if (address := _address(text)).is_loopback:
        raise ValueError(f"{address} is not the address of another machine")
    return address


Port = Annotated[int, Field(ge=1, le=65535, strict=True)]
Subnet = Annotated[Network, PlainValidator(_subnet)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$")]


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
    relay: str = ""  # The kind of server that it is, if an inner service is to reach it.
    authority: str = ""
    certified_as: str = ""
    client_certificate: str = ""

    @field_validator("protocol", "relay", mode="before")
    @classmethod
    def _any_case(cls, word: object) -> str:
        return str(word).lower()

    @model_validator(mode="after")
    def _relay_is_whole(self) -> Self:
        if not self.relay and not (self.authority or self.certified_as or self.client_certificate):
            return self
        if self.relay not in CALLER_OF:
            raise ValueError(f"relay must be {' or '.join(map(repr, CALLER_OF))}")
        if self.protocol != "tcp" or self.user:
            raise ValueError("only the relay reaches it, over TCP, so leave out user and protocol")
        if not self.authority.startswith("/") or self.client_certificate[:1] not in ("", "/"):
            raise ValueError("it needs the full path of its authority, and of any client_certificate")
        return self

    @property
    def reached_by(self) -> str:
        return user_of(RELAY) if self.relay else self.user

    def __str__(self) -> str:
        return f"{self.address} {self.protocol} port {self.port}"


class _PeerOfUp(Peer):
    """Under `bundwall up` it may be on this machine, since no ruleset has to count its bytes."""

    address: Annotated[Address, PlainValidator(_address)]
    relay: str = Field()


def _one_of_each_kind(peers: Mapping[str, Peer]) -> None:
    kinds = [peer.relay for peer in peers.values() if peer.relay]
    if len(set(kinds)) < len(kinds):
        raise ValueError("the relay takes one peer of each kind")


class _PeersOfUp(_Section):
    peers: dict[Name, _PeerOfUp] = {}

    @model_validator(mode="after")
    def _told_apart(self) -> Self:
        _one_of_each_kind(self.peers)
        return self


class Site(_Section):
    dhcp: bool = Field(False, strict=True)
    plant: Plant = Plant(subnets=[])
    management: Management
    peers: dict[Name, Peer] = {}

    @field_validator("peers")
    @classmethod
    def _told_apart(cls, peers: dict[str, Peer]) -> dict[str, Peer]:
        if DHCP in peers:
            raise ValueError("that name is taken; write `dhcp = true` on the file's first line")
        _one_of_each_kind(peers)
        if len({(str(peer), peer.reached_by) for peer in peers.values()}) < len(peers):
            raise ValueError("two of them are the same, so their bytes could not be told apart")
        return peers

    def named_peers(self) -> dict[str, str]:
        """As receipts list them."""
        named = {name: str(peer) for name, peer in self.peers.items()}
        return named | ({DHCP: "any DHCP server"} if self.dhcp else {})


Section = TypeVar("Section", bound=_Section)


def parse_site(content: bytes, name: object) -> Site:
    return _parse(Site, content, name)


def load_peers(path: Path) -> Mapping[str, Peer]:
    """The peers.toml of a state folder."""
    return _parse(_PeersOfUp, path.read_bytes(), path).peers


def _parse(kind: type[Section], content: bytes, name: object) -> Section:
    try:
        return kind.model_validate(tomllib.loads(content.decode("utf-8-sig")))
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
    return f"{where or 'peers'}: {plain.get(fault['type']) or fault['msg'].removeprefix('Value error, ')}"
