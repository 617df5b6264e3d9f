"""Takes the console's port at once, and loads the web stack in the background so that `up` stays quick."""

import ipaddress
import socket
import ssl
from collections.abc import Callable

from bundwall.errors import NotReady
from bundwall.records import sha256
from bundwall.runtime.node import Node
from bundwall.runtime.systemd import under_systemd
from bundwall.topology import LOCAL, socket_path
from bundwall_services.gateway.console.site import Site
from bundwall_services.gateway.openai_api.door import Door

USUAL_PORT, USUAL_HTTPS_PORT = 8080, 8443
_LOOPBACK = "127.0.0.1"


def serve_console(node: Node, https: Callable[[], ssl.SSLContext], door: Door) -> str:
    """Returns its address. Plain HTTP is only ever served on loopback."""
    settings = node.settings
    secure = bool(settings.plant_address)
    usual = USUAL_HTTPS_PORT if secure else USUAL_PORT
    # Under systemd, the firewall opens this port and no other.
    is_fixed = settings.console_port or (secure and under_systemd())
    ports = [settings.console_port or usual] if is_fixed else [usual, 0]
    listening = _listen(settings.plant_address or _LOOPBACK, ports)
    names = settings.server_names() or [_LOOPBACK, "localhost"]
    site = Site(
        gateway=socket_path(node.sockets, LOCAL, "gateway"),
        settings=settings,
        hosts=names,
        secure=secure,
        # Browsers share cookies between ports, and several appliances may run on one machine.
        cookie=f"{'__Host-' * secure}bundwall-{sha256(node.credential('gateway.key'))[:12]}",
    )
    node.when_ready(lambda: _run(site, door, listening, https() if secure else None))
    host = f"[{names[0]}]" if ":" in names[0] else names[0]
    return f"{site.scheme}://{host}:{listening.getsockname()[1]}"


def _listen(address: str, ports: list[int]) -> socket.socket:
    family = socket.AF_INET6 if ipaddress.ip_address(address).version == 6 else socket.AF_INET
    for port in ports:
        try:
            return socket.create_server((address, port), family=family, backlog=512)
        except OSError as error:
            cause = error
    raise NotReady(
        "PORT_TAKEN",
        f"The console cannot be served on {address}, port {ports[0]}: {cause.strerror}.",
        "Free that port, or change console_port or plant_address in settings.toml.",
    )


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
