"""The public API for plant systems: the same front as on the local socket, behind mutual TLS."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
from grpc_health.v1.health_pb2_grpc import add_HealthServicer_to_server
from prometheus_client import Gauge

from bundwall.certificates import pem
from bundwall.errors import NotReady
from bundwall.runtime.interceptor import CallInterceptor
from bundwall.runtime.node import LARGEST_PUBLIC_MESSAGE, Node
from bundwall.topology import PLANT
from bundwall.v1.clients_pb2 import Listener, SiteTrust
from bundwall_services.gateway.authority import expiry
from bundwall_services.gateway.certified_calls import CertificateInterceptor
from bundwall_services.gateway.clients import MOST_OPEN_CALLS, Clients
from bundwall_services.gateway.ports import PLANT_CLIENTS, address
from bundwall_services.gateway.public_health import PublicHealth
from bundwall_services.gateway.reflection import reflection_handlers
from bundwall_services.gateway.tls import Tls

EXPIRY = Gauge(
    "bundwall_server_certificate_expiry_seconds", "When the server's certificate expires, as Unix time."
)
_THREADS = 4 * MOST_OPEN_CALLS  # Its own, so that the plant cannot starve local commands.
_OPTIONS = [
    ("grpc.max_receive_message_length", LARGEST_PUBLIC_MESSAGE),
    ("grpc.so_reuseport", 0),  # Otherwise two appliances would share the port, and each other's calls.
    ("grpc.server_handshake_timeout_ms", 10_000),
    ("grpc.keepalive_time_ms", 60_000),  # Frees the streams of a client whose cable was pulled.
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
]


class PlantListener:
    def __init__(self, node: Node, tls: Tls, clients: Clients) -> None:
        self.address = ""  # As clients dial it. Empty while nothing faces the plant.
        self._node = node
        self._tls = tls
        self._clients = clients

    def answers(self) -> dict[str, Callable[[Any], Any]]:
        """To the Clients RPCs, by route."""
        return {
            "Clients/IssueClient": self._clients.issue,
            "Clients/EnrolClient": self._clients.enrol,
            "Clients/ListClients": self._clients.page,
            "Clients/RevokeClient": self._clients.revoke,
            "Clients/GetListener": lambda request: self._describe(),
            "Clients/SetSiteTrust": self._trust_site,
        }

    def open(self, front: grpc.GenericRpcHandler) -> None:
        """Does nothing unless the site has set plant_address."""
        if not self._node.settings.plant_address:
            return
        server = grpc.server(
            ThreadPoolExecutor(_THREADS),
            handlers=[front, *reflection_handlers()],
            interceptors=[CallInterceptor(PLANT), CertificateInterceptor(self._clients)],
            options=_OPTIONS,
            maximum_concurrent_rpcs=_THREADS,
        )
        add_HealthServicer_to_server(PublicHealth(self._node), server)
        self._load_certificates()
        self._tls.on_change(self._load_certificates)
        self.address = address(self._tls.names[0], self._bind(server))
        server.start()
        self._node.when_ready(self._tls.renew_forever)
        self._node.when_stopping(lambda: server.stop(grace=1))

    def _load_certificates(self) -> None:
        tls = self._tls
        self._certificates = grpc.ssl_server_certificate_configuration(
            [(tls.server_key.encode(), pem(*tls.server_chain).encode())], tls.client_authorities.encode()
        )
        EXPIRY.set(tls.server_chain[0].not_valid_after_utc.timestamp())

    def _bind(self, server: grpc.Server) -> int:
        settings = self._node.settings
        credentials = grpc.dynamic_ssl_server_credentials(
            self._certificates, lambda: self._certificates, require_client_authentication=True
        )
        host = settings.plant_address
        return PLANT_CLIENTS.take(
            settings, host, lambda port: server.add_secure_port(address(host, port), credentials)
        )

    def _trust_site(self, trust: SiteTrust) -> Listener:
        if not self.address:
            raise NotReady(
                "NOT_LISTENING",
                "Nothing faces the plant yet, so the appliance has no name to check a certificate against.",
                "Set plant_address in settings.toml, and start the appliance again.",
            )
        self._clients.trust_site(trust)
        return self._describe()

    def _describe(self) -> Listener:
        return Listener(
            address=self.address,
            authority=self._tls.server_authority,
            issuer=self._tls.issuer,
            expires=expiry(self._tls.server_chain),
            signing_request=self._tls.server_request(),
        )
