"""Takes the console's port at once, and loads the web stack in the background so that `up` stays quick."""

import socket
import ssl
from collections.abc import Callable
from functools import partial

from bundwall.records import sha256
from bundwall.runtime.node import Node
from bundwall.topology import LOCAL, socket_path
from bundwall_services.gateway.console.site import Site
from bundwall_services.gateway.openai_api.door import Door
from bundwall_services.gateway.ports import LOCAL_CONSOLE, LOOPBACK, PLANT_CONSOLE, address


def serve_console(node: Node, https: Callable[[], ssl.SSLContext], door: Door) -> str:
    """Returns its address. Plain HTTP is only ever served on loopback."""
    settings = node.settings
    secure = bool(settings.plant_address)
    host, port = (settings.plant_address, PLANT_CONSOLE) if secure else (LOOPBACK, LOCAL_CONSOLE)
    listening = port.take(settings, host, partial(_listen, host))
    names = settings.server_names() or [LOOPBACK, "localhost"]
    site = Site(
        gateway=socket_path(node.sockets, LOCAL, "gateway"),
        settings=settings,
        hosts=names,
        secure=secure,
        # Browsers share cookies between ports, and several appliances may run on one machine.
        cookie=f"{'__Host-' * secure}bundwall-{sha256(node.credential('gateway.key'))[:12]}",
    )
    node.when_ready(lambda: _run(site, door, listening, https() if secure else None))
    return f"{site.scheme}://{address(names[0], listening.getsockname()[1])}"


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family, backlog=512)


def _run(site: Site, door: Door, listening: socket.socket, context: ssl.SSLContext | None) -> None:
    import uvicorn

    from bundwall_services.gateway.console.app import create_app
    from bundwall_services.gateway.openai_api.app import OpenAiApi

    config = uvicorn.Config(
        create_app(site, OpenAiApi(door)),
        http="h11",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,  # An address may hold a sign-in code or a document's words.
        proxy_headers=False,
        timeout_keep_alive=30,  # Longer than the wait between a page's checks of the wall.
        server_header=False,
    )
    config.load()
    config.ssl = context
    # Accepted connections inherit it. Without it, each page waits 40 ms for an acknowledgement.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    uvicorn.Server(config).run([listening])
