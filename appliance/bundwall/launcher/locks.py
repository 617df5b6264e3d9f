"""The supervisor holds a lock for as long as it lives, so no stale file can pass for a running appliance."""

import fcntl
import os
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from bundwall.home import Home
from bundwall.launcher.layout import supervisor_lock

_FLOCK = struct.Struct("hhqqi4x")  # struct flock: type, whence, start, length, pid.


def hold_supervisor_lock(home: Home) -> None:
    lock = os.open(supervisor_lock(home), os.O_RDWR | os.O_CREAT, 0o600)
    fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    threading.Thread(target=_exit_once_deleted, args=(lock,), daemon=True).start()


def _exit_once_deleted(lock: int) -> None:
    """With its state folder gone, `down` could never find this appliance again."""
    while os.fstat(lock).st_nlink:
        time.sleep(1)
    os._exit(1)


def supervisor_pid(home: Home) -> int | None:
    """0 if it runs in a pid namespace that the caller cannot see."""
    try:
        with supervisor_lock(home).open("rb") as file:
            answer = fcntl.fcntl(file, fcntl.F_GETLK, _FLOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0))
    except FileNotFoundError:
        return None
    kind, *_, pid = _FLOCK.unpack(answer)
    return None if kind == fcntl.F_UNLCK else int(pid)


@contextmanager
def one_at_a_time(home: Home) -> Iterator[int]:
    """Makes a second `up` or `down` wait until every copy of the yielded descriptor is closed."""
    folder = os.open(home.root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield folder
    finally:
        os.close(folder)
