"""A gRPC channel whose calls have a deadline, carry the current call's identity and raise BundwallError."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial, partialmethod
from pathlib import Path
from typing import Any, cast

import grpc

from bundwall.errors import BundwallError
from bundwall.runtime.calls import ASSERTION_HEADER, TRACE_HEADER, cancellation, current_call
from bundwall.runtime.status import from_remote_error, from_rpc_error

DEFAULT_SECONDS = 30.0
Headers = Sequence[tuple[str, str | bytes]]
Explain = Callable[[grpc.RpcError], BundwallError]

_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.enable_http_proxy", 0),
]
_SOCKET_OPTIONS = [*_OPTIONS, ("grpc.max_reconnect_backoff_ms", 200), ("grpc.default_authority", "localhost")]
_TLS_OPTIONS = [
    *_OPTIONS,
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.keepalive_time_ms", 30_000),  # A quiet stream notices that the appliance has gone.
    ("grpc.http2.max_pings_without_data", 0),
]


def socket_address(socket: Path) -> str:
    """Goes through an open folder, since the kernel refuses socket paths over 107 bytes."""
    return f"unix:/proc/self/fd/{_open_folder(socket.parent, socket.parent.stat().st_ino)}/{socket.name}"


@cache
def _open_folder(folder: Path, inode: int) -> int:
    """The inode is part of the cache's key, so that a folder made anew is opened anew."""
    return os.open(folder, os.O_PATH | os.O_DIRECTORY)


def open_channel(socket: Path, callee: str, *, patient: bool, headers: Headers = ()) -> grpc.Channel:
    """A patient channel waits, until the deadline, for a service that is starting."""
    inner = grpc.insecure_channel(socket_address(socket), _SOCKET_OPTIONS)
    return cast(grpc.Channel, _Channel(inner, partial(from_rpc_error, callee=callee), patient, headers))


def open_tls_channel(address: str, credentials: grpc.ChannelCredentials) -> grpc.Channel:
    """To another machine's gateway."""
    inner = grpc.secure_channel(address, credentials, _TLS_OPTIONS)
    return cast(grpc.Channel, _Channel(inner, partial(from_remote_error, address=address), False, ()))


class _Channel:
    def __init__(self, inner: grpc.Channel, explain: Explain, patient: bool, headers: Headers) -> None:
        self._inner = inner
        self._explain = explain
        self._patient = patient
        self._headers = headers

    def close(self) -> None:
        self._inner.close()

    def _method(self, shape: str, path: str, **codecs: Any) -> Callable[..., Any]:
        method = getattr(self._inner, shape)(path, **codecs)

        def invoke(request: Any, timeout: float | None = None) -> Any:
            call = current_call()
            streams = shape.endswith("stream")
            options = {
                "timeout": _time_left(timeout or (None if streams else DEFAULT_SECONDS), call.deadline),
                "wait_for_ready": self._patient,
                "metadata": (
                    (TRACE_HEADER, call.traceparent),
                    *self._headers,
                    (ASSERTION_HEADER, call.assertion),
                ),
            }
            try:
                if not streams and timeout is None:
                    return method(request, **options)
                # Long work stops when whoever asked for it has gone.
                pending = method(request, **options) if streams else method.future(request, **options)
                call.on_end(pending.cancel)
                return self._responses(pending) if streams else pending.result()
            except grpc.RpcError as error:
                raise self._explain(error) from None
            except grpc.FutureCancelledError:
                raise cancellation() from None

        return invoke

    def _responses(self, pending: Any) -> Iterator[Any]:
        try:
            yield from pending
        except grpc.RpcError as error:
            raise self._explain(error) from None
        finally:
            pending.cancel()

    unary_unary = partialmethod(_method, "unary_unary")
    unary_stream = partialmethod(_method, "unary_stream")
    stream_unary = partialmethod(_method, "stream_unary")
    stream_stream = partialmethod(_method, "stream_stream")


def _time_left(timeout: float | None, deadline: float | None) -> float | None:
    limits = [timeout, None if deadline is None else deadline - time.monotonic()]
    return min((limit for limit in limits if limit is not None), default=None)
