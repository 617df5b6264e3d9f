"""A file arrives as the body of its own request, so that it can be refused before it has all been sent."""

from collections.abc import Iterator

from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from bundwall.errors import InvalidInput
from bundwall.runtime.transfer import split
from bundwall.v1.transfer_pb2 import Chunk
from bundwall_services.gateway.console.visit import Visit


async def receive_file(visit: Visit, name: str, action: str) -> Iterator[Chunk]:
    """Kept whole and sent on with its hash, so that a broken upload never passes for a shorter file."""
    await run_in_threadpool(visit.require, action)
    limits, parts, size = visit.site.settings, [], 0
    limits.check_size(name, int(visit.request.headers.get("content-length", 0)))
    try:
        async for part in visit.request.stream():
            parts.append(part)
            size += len(part)
            limits.check_size(name, size)
    except ClientDisconnect:
        raise InvalidInput("UPLOAD_BROKEN", f"{name} did not arrive whole.", "Try again.") from None
    return split(name, b"".join(parts))
