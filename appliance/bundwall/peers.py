"""Where a service finds a named peer: a unix socket that speaks plain HTTP, with the relay behind it."""

import os
from pathlib import Path

from bundwall.topology import socket_path

RELAY = "relay"
CALLER_OF = {"qdrant": "retrieval", "vllm": "inference"}  # Each kind of peer, and who alone may reach it.


def relay_socket(sockets: Path, kind: str) -> Path:
    return socket_path(sockets, kind, RELAY)


def socket_for(kind: str) -> Path | None:
    """None if the site names no such peer. While the peer is down or untrusted, connections close at once."""
    socket = relay_socket(Path(os.environ["BUNDWALL_SOCKETS"]), kind)
    return socket if socket.parent.is_dir() else None
