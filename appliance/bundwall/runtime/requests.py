"""Parses what a call sends. Bad bytes get a reason, and a broken upload never passes for a whole one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from bundwall.errors import InvalidInput


@contextmanager
def parsed(sent: Any, handler: Any) -> Iterator[Any]:
    """The request, or the requests, for a gRPC method handler. `sent` is bytes, or an iterator of them."""
    if not handler.request_streaming:
        yield _parse(sent, handler.request_deserializer)
        return
    faults: list[Exception] = []

    def requests() -> Iterator[Any]:
        try:
            for content in sent:
                yield _parse(content, handler.request_deserializer)
            # gRPC may first report a caller's hanging up as the stream's end. Asked again, it raises.
            next(sent, None)
        except (InvalidInput, grpc.RpcError) as fault:
            faults.append(fault)
            raise

    try:
        yield requests()
    except Exception:
        if faults:  # A stream that is passed on is read by gRPC's own thread, which drops the cause.
            raise faults[0] from None
        raise


def _parse(content: bytes, deserializer: Callable[[bytes], Any]) -> Any:
    try:
        return deserializer(content)
    except DecodeError as error:
        raise InvalidInput(
            "MALFORMED_REQUEST",
            f"The request is not a valid protobuf message ({error}).",
            "Build it from this release's protos, or through reflection.",
        ) from None
