"""Sending and receiving a file as a stream of chunks."""

from collections.abc import Iterable, Iterator

from bundwall.errors import Corrupt
from bundwall.records import sha256
from bundwall.settings import Settings
from bundwall.v1.transfer_pb2 import Chunk

CHUNK_BYTES = 1 << 20


def split(name: str, content: bytes) -> Iterator[Chunk]:
    yield Chunk(name=name, sha256=sha256(content), content=content[:CHUNK_BYTES])
    for start in range(CHUNK_BYTES, len(content), CHUNK_BYTES):
        yield Chunk(content=content[start : start + CHUNK_BYTES])


def join(chunks: Iterable[Chunk], limits: Settings | None = None) -> tuple[str, bytes]:
    """The file's name, without folders or control characters, and its content."""
    name, digest, parts, size = "", "", [], 0
    for chunk in chunks:
        name = name or _plain_name(chunk.name)
        digest = digest or chunk.sha256
        parts.append(chunk.content)
        size += len(parts[-1])
        if limits:
            limits.check_size(name, size)
    content = b"".join(parts)
    if digest and digest != sha256(content):
        raise Corrupt("HASH_MISMATCH", f"{name} changed in transit.", "Try again.")
    return name or "unnamed", content


def _plain_name(name: str) -> str:
    last = name.replace("\\", "/").rpartition("/")[2]
    printable = "".join(letter if letter.isprintable() else "_" for letter in last)[-200:]
    return printable if printable.strip(". ") else "unnamed"
