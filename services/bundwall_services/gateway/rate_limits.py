"""A token bucket for each caller, which holds a minute's allowance."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable

from bundwall.errors import OverLimit

_MOST_CALLERS = 50_000


class RateLimit:
    def __init__(self, per_minute: int, what: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_minute = per_minute
        self._what = what
        self._clock = clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()  # Tokens, and when.
        self._lock = threading.Lock()

    def take(self, caller: str) -> None:
        if lacking := self._add(caller, -1):
            wait = lacking * 60 / self._per_minute
            error = OverLimit(
                "RATE_LIMITED",
                f"That is more than {self._per_minute} {self._what} a minute.",
                f"Try again in {math.ceil(wait)} s.",
            )
            error.retry_seconds = wait
            raise error

    def give_back(self, caller: str) -> None:
        self._add(caller, 1)

    def _add(self, caller: str, change: int) -> float:
        """How much of a token the bucket lacks for it."""
        with self._lock:
            now = self._clock()
            tokens, then = self._buckets.pop(caller, (self._per_minute, now))
            tokens = min(self._per_minute, tokens + (now - then) * self._per_minute / 60)
            lacking = max(0, -(tokens + change))
            self._buckets[caller] = (tokens if lacking else tokens + change, now)
            if len(self._buckets) > _MOST_CALLERS:
                self._buckets.popitem(last=False)
            return lacking
