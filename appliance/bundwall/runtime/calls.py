"""The call being served: who made it, for whom, and until when. It follows the work into further calls."""

import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

ASSERTION_HEADER = "bundwall-assertion-bin"
TRACE_HEADER = "bundwall-trace"


def new_trace() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True)
class Call:
    caller: str = ""  # The service whose socket the call came in on.
    assertion: bytes = b""  # Signed by the gateway; the policy service verifies it.
    trace: str = field(default_factory=new_trace)
    deadline: float | None = None  # By time.monotonic().
    on_end: Callable[[Callable[[], object]], object] = lambda callback: None  # Runs it on cancellation too.

    @property
    def user(self) -> str:
        return str(json.loads(self.assertion)["claims"]["user"]) if self.assertion else ""


_current: ContextVar[Call | None] = ContextVar("call", default=None)


def current_call() -> Call:
    return _current.get() or Call(trace="")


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
