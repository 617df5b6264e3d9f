"""Splits a stream of bytes into frames, each a kind, a length and a payload."""

import struct
from collections.abc import Iterator

HEADER = struct.Struct("!cI")


def frame(kind: bytes, payload: bytes) -> bytes:
    return HEADER.pack(kind, len(payload)) + payload


class Frames:
    def __init__(self, header: struct.Struct = HEADER) -> None:
        self._header = header
        self._buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[tuple[bytes, bytes]]:
        """Those that `data` completes."""
        self._buffer += data
        while len(self._buffer) >= self._header.size:
            kind, size = self._header.unpack_from(self._buffer)
            end = self._header.size + size
            if len(self._buffer) < end:
                return
            payload = bytes(self._buffer[self._header.size : end])
            del self._buffer[:end]
            yield kind, payload
