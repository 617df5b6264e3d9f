"""Parses what a call sends. Bad bytes get a reason, and a broken upload never passes for a whole one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message

from bundwall.errors import InvalidInput, OverLimit

# For any field of a public request. Most have a lower limit of their own.
LONGEST_TEXT, LONGEST_PEM, LONGEST_LIST = 20_000, 1_000_000, 10_000
_PEM_FIELDS = ("ca_pem", "authority", "certificate")


@contextmanager
def parsed(sent: Any, handler: Any, public: bool) -> Iterator[Any]:
    """The request, or the requests, for a gRPC method handler. `sent` is bytes, or an iterator of them."""
    if not handler.request_streaming:
        yield _parse(sent, handler.request_deserializer, public)
        return
    faults: list[Exception] = []

    def requests() -> Iterator[Any]:
        try:
            for content in sent:
                yield _parse(content, handler.request_deserializer, public)
            # gRPC may first report a caller's hanging up as the stream's end. Asked again, it raises.
            next(sent, None)
        except (InvalidInput, OverLimit, grpc.RpcError) as fault:
            faults.append(fault)
            raise

    try:
        yield requests()
    except Exception:
        if faults:  # A stream that is passed on is read by gRPC's own thread, which drops the cause.
            raise faults[0] from None
        raise


def _parse(content: bytes, deserializer: Callable[[bytes], Any], public: bool) -> Any:
    try:
        request = deserializer(content)
    except DecodeError as error:
        raise InvalidInput(
            "MALFORMED_REQUEST",
            f"The request is not a valid protobuf message ({error}).",
            "Build it from this release's protos, or through reflection.",
        ) from None
    if public and len(content) > LONGEST_LIST:
        _check_field("request", request)
    return request


def _check_field(name: str, value: Any) -> None:
    if isinstance(value, Message):
        for field, inner in value.ListFields():
            _check_field(field.name, inner)
    elif isinstance(value, str):
        if len(value) > (longest := LONGEST_PEM if name in _PEM_FIELDS else LONGEST_TEXT):
            raise OverLimit(
                "FIELD_TOO_LONG", f"The field {name} is over {longest:,} characters.", "Shorten it."
            )
    elif not isinstance(value, bytes | int | float):
        if len(value) > LONGEST_LIST:
            raise OverLimit(
                "LIST_TOO_LONG", f"The field {name} has over {LONGEST_LIST:,} items.", "Send fewer."
            )
        for item in chain(value, value.values()) if isinstance(value, Mapping) else value:
            _check_field(name, item)
