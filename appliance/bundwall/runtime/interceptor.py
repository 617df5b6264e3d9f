"""Wraps every served call: its context, its error, its log line and its metrics."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from bundwall.errors import BundwallError
from bundwall.runtime.calls import ASSERTION_HEADER, TRACE_HEADER, Call, current_call, join_trace, serving
from bundwall.runtime.metrics import INTERNAL_ERRORS, count_call
from bundwall.runtime.requests import parsed
from bundwall.runtime.status import to_status
from bundwall.runtime.storage_faults import STORAGE
from bundwall.runtime.tracing import span
from bundwall.topology import LOCAL, PLANT, SERVICES

log = logging.getLogger(__name__)
# Watching the appliance would otherwise be most of what there is to watch.
_UNWATCHED = ("/grpc.", "/bundwall.v1.Runtime/GetMetrics", "/bundwall.v1.Runtime/TakeSpans")
_FOREVER = 1e9  # gRPC reports a call without a deadline as having about 2**63 seconds left.


def explain(error: Exception) -> BundwallError:
    """What to tell the user about any exception. An unforeseen one is logged, and its text withheld."""
    if isinstance(error, BundwallError):
        return error
    if fault := STORAGE.behind(error):
        return fault
    log.error("unforeseen error", exc_info=error)
    INTERNAL_ERRORS.inc()
    return BundwallError(
        "INTERNAL",
        f"Bundwall met an internal error ({type(error).__name__}).",
        f"The logs have the details under trace {current_call().trace}.",
    )


def _deadline(now: float, remaining: float | None) -> float | None:
    """A little before the caller's, so that it hears which service further in was too slow."""
    if remaining is None or remaining >= _FOREVER:
        return None
    return now + remaining - min(remaining / 20, 1)


class CallInterceptor(grpc.ServerInterceptor):
    """One for each socket, which is how a service knows its caller."""

    def __init__(self, caller: str) -> None:
        self._caller = caller

    def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Any], details: grpc.HandlerCallDetails
    ) -> Any:
        handler = continuation(details)
        if handler is None or (details.method.startswith(_UNWATCHED) and self._caller != PLANT):
            return handler
        shape = "_".join(
            "stream" if streams else "unary"
            for streams in (handler.request_streaming, handler.response_streaming)
        )
        behaviour, public = getattr(handler, shape), self._caller in (LOCAL, PLANT)

        def respond(sent: Any, context: grpc.ServicerContext) -> Any:
            with self._served(details.method, context), parsed(sent, handler, public) as request:
                return behaviour(request, context)

        def stream(sent: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._served(details.method, context), parsed(sent, handler, public) as request:
                yield from behaviour(request, context)

        return getattr(grpc, f"{shape}_rpc_method_handler")(
            stream if handler.response_streaming else respond, None, handler.response_serializer
        )

    @contextmanager
    def _served(self, path: str, context: grpc.ServicerContext) -> Iterator[None]:
        method = path.removeprefix("/bundwall.v1.")
        headers: dict[str, Any] = dict(context.invocation_metadata())
        trace, parent = join_trace(headers.get(TRACE_HEADER, ""))
        started = time.monotonic()
        call = Call(
            caller=self._caller,
            assertion=headers.get(ASSERTION_HEADER, b""),
            trace=trace,
            span=parent,
            deadline=_deadline(started, context.time_remaining()),
            on_end=lambda callback: context.add_callback(callback) or callback(),  # type: ignore[arg-type]
        )
        status = reason = "OK"
        with serving(call):
            try:
                with span(method, **{"rpc.system": "grpc", "bundwall.caller": self._caller}):
                    if STORAGE.halted:
                        raise STORAGE.damage()
                    yield
            except grpc.RpcError:  # The caller hung up while sending.
                status = reason = "CANCELLED"
                raise
            except Exception as cause:
                error = explain(cause)
                status, reason = error.status, error.reason
                context.abort_with_status(to_status(error))
            finally:
                seconds = time.monotonic() - started
                count_call(method, status, seconds)
                if self._caller not in SERVICES or status != "OK":  # A request is logged where it comes in.
                    log.info("%s from %s: %s in %d ms", method, self._caller, reason, seconds * 1000)
