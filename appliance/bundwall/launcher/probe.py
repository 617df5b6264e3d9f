"""Finds a service's process from its sockets."""

import os
import socket
import struct
from pathlib import Path

from bundwall.home import Home
from bundwall.topology import callers_of, socket_path

_UCRED = struct.Struct("iII")  # pid, uid, gid.


def serving_pid(home: Home, service: str) -> int | None:
    """The pid as the caller sees it, once the service listens on all its sockets."""
    try:
        pids = [_listener(socket_path(home.sockets, caller, service)) for caller in callers_of(service)]
    except OSError:
        return None
    return pids[0] or None


def _listener(path: Path) -> int:
    handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)  # The path itself may be too long to connect to.
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as probe:
            probe.connect(f"/proc/self/fd/{handle}")
            return int(_UCRED.unpack(probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _UCRED.size))[0])
    finally:
        os.close(handle)
