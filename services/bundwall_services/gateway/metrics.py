"""Serves every service's metrics on loopback. They come over the usual sockets, so the wall stays closed."""

import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from prometheus_client import REGISTRY, CollectorRegistry, Gauge, start_http_server
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.registry import Collector

from bundwall.errors import BundwallError
from bundwall.runtime.metrics import side_by_side
from bundwall.runtime.node import Node
from bundwall.topology import SERVICES
from bundwall.v1.runtime_pb2 import GetMetricsRequest
from bundwall.v1.runtime_pb2_grpc import RuntimeStub
from bundwall_services.gateway.ports import LOOPBACK, METRICS

DISK = Gauge("bundwall_disk_bytes", "Space on the volume that holds the state.", ["kind"])
_PATIENCE_SECONDS = 3  # Well inside Prometheus's scrape_timeout.


class AllServices(Collector):
    """Asks the services at once, so that one that hangs costs only its own figures."""

    def __init__(self, node: Node) -> None:
        self._node = node

    def collect(self) -> Iterator[Metric]:
        with ThreadPoolExecutor(len(SERVICES)) as pool:
            answers = dict(zip(SERVICES, pool.map(self._families, SERVICES), strict=True))
        up = GaugeMetricFamily("bundwall_service_up", "1 if the service answered.", labels=["service"])
        for service, families in answers.items():
            up.add_metric([service], bool(families))
        yield from (up, *side_by_side("service", answers))

    def _families(self, service: str) -> list[Metric]:
        if service == self._node.name:
            return list(REGISTRY.collect())
        try:
            runtime = RuntimeStub(self._node.channel(service))
            answer = runtime.GetMetrics(GetMetricsRequest(), timeout=_PATIENCE_SECONDS)
            return list(text_string_to_metric_families(answer.text))
        except (BundwallError, ValueError):
            return []


def serve_metrics(node: Node) -> str:
    """Returns the address to scrape."""
    DISK.labels("free").set_function(lambda: shutil.disk_usage(node.state).free)
    DISK.labels("total").set_function(lambda: shutil.disk_usage(node.state).total)
    registry = CollectorRegistry()
    registry.register(AllServices(node))
    server, _ = METRICS.take(
        node.settings, LOOPBACK, lambda port: start_http_server(port, LOOPBACK, registry)
    )
    return f"http://{LOOPBACK}:{server.server_port}/metrics"
