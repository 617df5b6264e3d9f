"""Carries each connection to a unix socket on to the one address of a named peer, over TLS. It is the only
way from the inner namespace to another machine. Installed, it is bundwall-relay.service."""

import asyncio
import json
import logging
import os
import ssl
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from bundwall.peers import RELAY, relay_socket

log = logging.getLogger("bundwall.relay")
CREDENTIAL = "relay.json"
_CONNECT_SECONDS = 10
_BLOCK = 1 << 16


@dataclass(frozen=True)
class Route:
    name: str
    kind: str
    address: str
    port: int
    certified_as: str  # The name or address that the peer's certificate must hold.
    authority: str  # PEM. No other is trusted, the system's included.
    client_certificate: str = ""  # PEM, with its key.

    def tls(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        context.load_verify_locations(cadata=self.authority)
        if self.client_certificate:
            with os.fdopen(os.memfd_create("client"), "w") as held:  # The library reads only from a file.
                print(self.client_certificate, file=held, flush=True)
                context.load_cert_chain(f"/proc/self/fd/{held.fileno()}", password="")
        return context


def routes_json(routes: Iterable[Route]) -> bytes:
    return json.dumps([asdict(route) for route in routes]).encode()


async def open_relay(route: Route, sockets: Path) -> asyncio.Server:
    socket = relay_socket(sockets, route.kind)
    folder = os.open(socket.parent, os.O_PATH)  # The kernel refuses socket paths over 107 bytes.
    try:
        carry = partial(_carry, route, route.tls())
        return await asyncio.start_unix_server(carry, f"/proc/self/fd/{folder}/{socket.name}")
    finally:
        os.close(folder)


async def _carry(
    route: Route, tls: ssl.SSLContext, from_caller: asyncio.StreamReader, to_caller: asyncio.StreamWriter
) -> None:
    with closing(to_caller):
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                from_peer, to_peer = await asyncio.open_connection(
                    route.address, route.port, ssl=tls, server_hostname=route.certified_as
                )
        except OSError as error:
            log.warning("no connection to the peer %s: %s", route.name, str(error) or "it does not answer")
            return
        with closing(to_peer):
            await asyncio.gather(_copy(from_caller, to_peer), _copy(from_peer, to_caller))


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    """When either side hangs up, so does the other, which is how a peer learns to stop generating."""
    with closing(sink), suppress(OSError):
        while block := await source.read(_BLOCK):
            sink.write(block)
            await sink.drain()


async def _serve() -> None:
    from bundwall.runtime.logs import configure_logging
    from bundwall.runtime.watchdog import report_ready

    configure_logging(RELAY)
    routes = json.loads(Path(os.environ["CREDENTIALS_DIRECTORY"], CREDENTIAL).read_bytes())
    servers = [await open_relay(Route(**route), Path(os.environ["BUNDWALL_SOCKETS"])) for route in routes]
    report_ready(RELAY, [])
    await asyncio.gather(*(server.serve_forever() for server in servers))


if __name__ == "__main__":
    asyncio.run(_serve())
