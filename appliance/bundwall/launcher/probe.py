"""Finds a service's process from its sockets, and tells whether it is at work."""

import os
import socket
import struct
from contextlib import suppress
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


def is_busy(pid: int) -> bool:
    """Whether any thread of it or its descendants is running, or waiting for a core or a disk."""
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            state = (thread / "stat").read_bytes().rpartition(b")")[2].split()[0]
            if state in (b"R", b"D") or any(
                map(is_busy, map(int, (thread / "children").read_text().split()))
            ):
                return True
        return False
    return True  # One has just ended.


def _listener(path: Path) -> int:
    handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)  # The path itself may be too long to connect to.
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as probe:
            probe.connect(f"/proc/self/fd/{handle}")
            return int(_UCRED.unpack(probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _UCRED.size))[0])
    finally:
        os.close(handle)
