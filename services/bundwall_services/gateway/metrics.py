"""Serves every service's metrics on loopback. They come over the usual sockets, so the wall stays closed."""

import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from prometheus_client import REGISTRY, CollectorRegistry, Gauge, start_http_server
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.registry import Collector

from bundwall.errors import BundwallError, NotReady
from bundwall.runtime.node import Node
from bundwall.runtime.systemd import under_systemd
from bundwall.topology import SERVICES
from bundwall.v1.runtime_pb2 import GetMetricsRequest
from bundwall.v1.runtime_pb2_grpc import RuntimeStub

DISK = Gauge("bundwall_disk_bytes", "Space on the volume that holds the state.", ["kind"])
USUAL_PORT = 9464  # As in monitoring/prometheus.yml.
_LOOPBACK = "127.0.0.1"
_PATIENCE_SECONDS = 3  # Well inside Prometheus's scrape_timeout.


class AllServices(Collector):
    """Asks the services at once, so that one that hangs costs only its own figures."""

    def __init__(self, node: Node) -> None:
        self._node = node

    def collect(self) -> Iterator[Metric]:
        with ThreadPoolExecutor(len(SERVICES)) as pool:
            answers = list(pool.map(self._families, SERVICES))
        up = GaugeMetricFamily("bundwall_service_up", "1 if the service answered.", labels=["service"])
        merged: dict[str, Metric] = {}
        for service, families in zip(SERVICES, answers, strict=True):
            up.add_metric([service], bool(families))
            for family in families:
                joint = merged.setdefault(family.name, Metric(family.name, family.documentation, family.type))
                for sample in family.samples:
                    joint.add_sample(sample.name, {**sample.labels, "service": service}, sample.value)
        yield from (up, *merged.values())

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
    port = node.settings.metrics_port or USUAL_PORT
    try:
        server, _ = start_http_server(port, _LOOPBACK, registry)
    except OSError as error:
        if node.settings.metrics_port or under_systemd():  # There, Prometheus looks on this port alone.
            raise NotReady(
                "PORT_TAKEN",
                f"The metrics cannot be served on {_LOOPBACK}:{port}: {error.strerror}.",
                "Free that port, or change metrics_port in settings.toml.",
            ) from error
        server, _ = start_http_server(0, _LOOPBACK, registry)
    return f"http://{_LOOPBACK}:{server.server_port}/metrics"
