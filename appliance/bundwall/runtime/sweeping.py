"""Erasing in the background, and never under a backup's feet.

A backup holds a lock on each service's state folder. Meanwhile the service deletes rows as usual, but leaves
their bytes and files for afterwards.
"""

import fcntl
import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from prometheus_client import Counter

from bundwall.errors import BundwallError

log = logging.getLogger(__name__)
FAILURES = Counter("bundwall_sweep_failures", "Sweeps and erasures that failed, and will be tried again.")
SWEEP_SECONDS = 3600
_RETRY_SECONDS = 60


@contextmanager
def locked(folder: Path, how: int) -> Iterator[bool]:
    """Whether it got the lock. `how` is for flock(2)."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        got = False
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, how)
            got = True
        yield got
    finally:
        os.close(descriptor)


@contextmanager
def may_erase(state: Path, *, wait: bool) -> Iterator[bool]:
    """No backup begins during the block. False if one is under way, unless it is to `wait` for its end."""
    with locked(state, fcntl.LOCK_SH | (0 if wait else fcntl.LOCK_NB)) as got:
        yield got


def sweep_forever(sweep: Callable[[], object], sooner: threading.Event | None = None) -> None:
    """Now, then every hour, and whenever `sooner` is set."""
    sooner = sooner or threading.Event()
    while True:
        sooner.clear()
        try:
            sweep()
        except (BundwallError, sqlite3.Error, OSError) as error:
            log.warning("a sweep waits: %s", getattr(error, "reason", type(error).__name__))
            FAILURES.inc()
            time.sleep(_RETRY_SECONDS)
        else:
            sooner.wait(SWEEP_SECONDS)
