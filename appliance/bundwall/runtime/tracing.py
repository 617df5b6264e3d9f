"""Spans, kept until the gateway takes them to a collector. Nothing is kept unless the site has one."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from bundwall.errors import BundwallError
from bundwall.runtime.calls import current_call, new_span, serving
from bundwall.v1.runtime_pb2 import Span

_MOST_KEPT = 10_000  # Beyond this, the oldest are dropped.
_finished: deque[Span] | None = None


def keep_spans() -> None:
    global _finished
    _finished = deque(maxlen=_MOST_KEPT)


def take_spans() -> list[Span]:
    return [_finished.popleft() for _ in range(len(_finished))] if _finished else []


@contextmanager
def span(name: str, **attributes: str) -> Iterator[None]:
    """A part of the current trace. Like a log line, it holds names from the code and ids, never text."""
    if _finished is None:
        yield
        return
    call = current_call()
    found = Span(trace=call.trace, id=new_span(), parent=call.span, name=name, attributes=attributes)
    found.start_unix_nano = time.time_ns()
    try:
        with serving(replace(call, span=found.id)):
            yield
    except Exception as error:
        found.error = error.reason if isinstance(error, BundwallError) else type(error).__name__
        raise
    finally:
        found.end_unix_nano = time.time_ns()
        _finished.append(found)
