"""What the kernel says about a network namespace. The wall's builder and its monitor read it alike."""

import importlib.util
import json
import socket
import struct
import subprocess
from pathlib import Path
from typing import Any

from bundwall.launcher.requirements import NFTABLES_BINDING, tool
from bundwall.records import canonical_json, sha256

Listing = list[dict[str, Any]]  # As libnftables-json(5) describes it.

ATTEMPT_SETS = ("attempts4", "attempts6")  # Traffic fills them.
_NETLINK_NETFILTER = 12
_SO_NETNS_COOKIE = 71
_GET_GENERATION = struct.pack("=IHHII4x", 20, 0xA10, 1, 0, 0)  # NFT_MSG_GETGEN, which the binding lacks.
_GENERATION_REPLY = struct.Struct("=4xH18x4s")
_NEW_GENERATION = 0xA0F
_NETWORK_VIEWS = (
    "address",
    "-4 route show table all",
    "-6 route show table all",
    "-4 rule",
    "-6 rule",
)


class Firewall:
    """Stays with the network namespace of the thread that made it. Needs CAP_NET_ADMIN there."""

    def __init__(self) -> None:
        self._nftables = _load_binding().Nftables()
        self._nftables.set_json_output(True)
        self._nftables.set_numeric_proto_output(True)
        self._netlink = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_NETFILTER)
        # The kernel reuses a namespace's inode number, but never its cookie within one boot.
        cookie = self._netlink.getsockopt(socket.SOL_SOCKET, _SO_NETNS_COOKIE, 8)
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        self.namespace = f"{boot}/{cookie.hex()}"

    def listing(self) -> Listing:
        failed, output, complaint = self._nftables.cmd("list ruleset")
        if failed:
            raise OSError(complaint)
        return list(json.loads(output)["nftables"])

    def generation(self) -> int:
        """Rises with each change to the ruleset, even one that is then undone."""
        self._netlink.send(_GET_GENERATION)
        kind, generation = _GENERATION_REPLY.unpack_from(self._netlink.recv(4096))
        if kind != _NEW_GENERATION:
            raise OSError("The kernel refused to give the ruleset's generation.")
        return int.from_bytes(generation, "big")


def _load_binding() -> Any:
    """By its file, so that no other system package comes within this environment's reach."""
    spec = importlib.util.spec_from_file_location("nftables", NFTABLES_BINDING)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def ruleset_hash(listing: Listing) -> str:
    """Of the rules alone: traffic does not change it, nor does loading the same rules again."""
    return sha256(canonical_json([_without_state(item) for item in listing if "metainfo" not in item]))


def _without_state(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_state(item) for item in value]
    if not isinstance(value, dict):
        return value
    state = {"handle", "packets", "bytes", *(["elem"] if value.get("name") in ATTEMPT_SETS else [])}
    return {key: _without_state(item) for key, item in value.items() if key not in state}


def describe_network() -> str:
    """The interfaces, addresses, routes and routing rules of the caller's namespace."""
    return "".join(
        subprocess.run([tool("ip"), *view.split()], check=True, capture_output=True, text=True).stdout
        for view in _NETWORK_VIEWS
    )
