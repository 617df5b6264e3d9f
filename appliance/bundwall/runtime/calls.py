"""The call being served: who made it, for whom, and until when. It follows the work into further calls."""

import json
import re
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from bundwall.errors import Unavailable

ASSERTION_HEADER = "bundwall-assertion-bin"
TRACE_HEADER = "traceparent"
_TRACEPARENT = re.compile(
    r"(?!ff)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-[0-9a-f]{2}(-.*)?"
)


def new_trace() -> str:
    return secrets.token_hex(16)


def new_span() -> str:
    return secrets.token_hex(8)


def join_trace(traceparent: str) -> tuple[str, str]:
    """The trace and span that a W3C header names. One that is missing or malformed starts a new trace."""
    found = _TRACEPARENT.fullmatch(traceparent)
    return (found[1], found[2]) if found else (new_trace(), "")


@dataclass(frozen=True)
class Call:
    caller: str = ""  # The service whose socket the call came in on.
    certified: tuple[str, ...] = ()  # In the gateway: a client certificate's account, who added it, and when.
    assertion: bytes = b""  # Signed by the gateway; the policy service verifies it.
    trace: str = field(default_factory=new_trace)
    span: str = ""  # The parent of any span that starts here.
    deadline: float | None = None  # By time.monotonic().
    on_end: Callable[[Callable[[], object]], object] = lambda callback: None  # Runs it on cancellation too.

    @property
    def user(self) -> str:
        return str(json.loads(self.assertion)["claims"]["user"]) if self.assertion else ""

    @property
    def traceparent(self) -> str:
        return f"00-{self.trace}-{self.span or new_span()}-01" if self.trace else ""


_current: ContextVar[Call | None] = ContextVar("call", default=None)


def current_call() -> Call:
    return _current.get() or Call(trace="")


def call_ended() -> threading.Event:
    """Set once the current call has ended or been cancelled."""
    ended = threading.Event()
    current_call().on_end(ended.set)
    return ended


def cancellation() -> Unavailable:
    return Unavailable("CANCELLED", "The call was cancelled.")


@contextmanager
def serving(call: Call) -> Iterator[None]:
    # Not Token.reset: gRPC may close an abandoned stream's generator from another context.
    outer = _current.get()
    _current.set(call)
    try:
        yield
    finally:
        if _current.get() is call:
            _current.set(outer)
