"""Asks every service's health check at once."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from grpc_health.v1 import health_pb2, health_pb2_grpc

from bundwall.errors import BundwallError
from bundwall.runtime.node import Node
from bundwall.topology import SERVICES
from bundwall.v1.appliance_pb2 import ApplianceStatus, ServiceHealth

_PATIENCE_SECONDS = 1


def appliance_status(node: Node, **addresses: Any) -> ApplianceStatus:
    return ApplianceStatus(services=service_health(node), max_file_mb=node.settings.max_file_mb, **addresses)


def service_health(node: Node) -> list[ServiceHealth]:
    def check(service: str) -> ServiceHealth:
        if service == node.name:
            return ServiceHealth(name=service, healthy=True, answered=True)
        try:
            health = health_pb2_grpc.HealthStub(node.channel(service))
            reply = health.Check(health_pb2.HealthCheckRequest(), timeout=_PATIENCE_SECONDS)
        except BundwallError:
            return ServiceHealth(name=service, healthy=False)
        return ServiceHealth(name=service, healthy=reply.status == reply.SERVING, answered=True)

    with ThreadPoolExecutor(len(SERVICES)) as pool:
        return list(pool.map(check, SERVICES))
