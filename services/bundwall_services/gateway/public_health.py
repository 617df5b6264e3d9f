"""The standard gRPC health check, answered for each public service by the state of what stands behind it."""

import threading
import time
from collections.abc import Iterator

from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse, HealthListResponse

from bundwall.errors import NotFound
from bundwall.runtime.calls import call_ended
from bundwall.runtime.node import Node
from bundwall.topology import SERVICES
from bundwall_services.gateway.health import service_health
from bundwall_services.gateway.routes import ROUTES

_WATCH_SECONDS = 2
_FRESH_SECONDS = 1


class PublicHealth:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._asking = threading.Lock()
        self._healthy: set[str] = set()
        self._fresh_until = 0.0
        self._needs = {"": set(SERVICES)}
        for name, route in ROUTES.items():
            self._needs.setdefault(f"bundwall.v1.{name.partition('/')[0]}", {"policy"}).add(route.service)

    def Check(self, request: HealthCheckRequest, context: object) -> HealthCheckResponse:
        if request.service not in self._needs:
            raise NotFound("NO_SUCH_SERVICE", "There is no such public service.", "Reflection lists them.")
        return self._statuses()[request.service]

    def List(self, request: object, context: object) -> HealthListResponse:
        return HealthListResponse(statuses=self._statuses())

    def Watch(self, request: HealthCheckRequest, context: object) -> Iterator[HealthCheckResponse]:
        ended, last = call_ended(), None
        while not ended.is_set():
            answer = self._statuses().get(request.service, HealthCheckResponse(status="SERVICE_UNKNOWN"))
            if answer != last:
                yield answer
            last = answer
            ended.wait(_WATCH_SECONDS)

    def _statuses(self) -> dict[str, HealthCheckResponse]:
        healthy = self._healthy_services()
        return {
            name: HealthCheckResponse(status="SERVING" if needs <= healthy else "NOT_SERVING")
            for name, needs in self._needs.items()
        }

    def _healthy_services(self) -> set[str]:
        """One round of checks serves all who ask, however many watch."""
        with self._asking:
            if time.monotonic() >= self._fresh_until:
                self._healthy = {each.name for each in service_health(self._node) if each.healthy}
                self._fresh_until = time.monotonic() + _FRESH_SECONDS
            return self._healthy
