"""Back-pressure: a few quick calls of a kind are passed on at once, and the rest wait only so long."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from bundwall.errors import OverLimit

MOST_AT_ONCE = 8
_RETRY_SECONDS = 5


class Turns:
    """Unbounded, an overworked service shares its time among all its calls, and none ends by its deadline."""

    def __init__(self, service: str) -> None:
        self._service = service
        self._free = threading.Semaphore(MOST_AT_ONCE)

    @contextmanager
    def taken(self, seconds_left: float) -> Iterator[None]:
        """Waits for a third of the call's time, which leaves the rest for its work."""
        if not self._free.acquire(timeout=max(seconds_left / 3, 0)):
            error = OverLimit(
                "OVERLOADED",
                f"The {self._service} service is still at work on {MOST_AT_ONCE} calls like this one. "
                "Nothing was done.",
                f"Try again in {_RETRY_SECONDS} s. If it goes on, see `bundwall status`.",
            )
            error.retry_seconds = _RETRY_SECONDS
            raise error
        try:
            yield
        finally:
            self._free.release()
