"""What watches an appliance from outside: a scrape, Debian's Prometheus and an OTLP collector."""

import json
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, build_opener

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

import bundwall
from tests.driver import eventually

MONITORING = Path(bundwall.__file__).with_name("monitoring")


def fetch(url):
    with build_opener(ProxyHandler({})).open(url, timeout=30) as answer:
        return answer.read().decode()


def samples(url):
    return [sample for family in text_string_to_metric_families(fetch(url)) for sample in family.samples]


def value(url, name, **labels):
    (found,) = [each for each in samples(url) if each.name == name and labels.items() <= each.labels.items()]
    return found.value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def prometheus(folder, metrics_url, seconds=1):
    """Runs the shipped configuration, hastened and on this appliance's port. Yields its query function."""
    shipped = (MONITORING / "prometheus.yml").read_text()
    hastened = re.sub(r"(_interval|_timeout): \d+s", rf"\1: {seconds}s", shipped)
    (folder / "prometheus.yml").write_text(hastened.replace("127.0.0.1:9464", urlsplit(metrics_url).netloc))
    (folder / "alerts.yml").symlink_to(MONITORING / "alerts.yml")
    address = f"127.0.0.1:{free_port()}"

    def query(expression):
        return json.loads(fetch(f"http://{address}/api/v1/query?{urlencode({'query': expression})}"))["data"][
            "result"
        ]

    def has_scraped():
        with suppress(OSError):
            return query("bundwall_below_minimum_total")

    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with subprocess.Popen(["prometheus", *options, "--log.level=warn"], cwd=folder) as server:
        try:
            eventually(has_scraped)
            yield query
        finally:
            server.kill()


class Collector(trace_service_pb2_grpc.TraceServiceServicer):
    def __init__(self):
        self.received = []
        self.refusing = False
        self.server = grpc.server(ThreadPoolExecutor(2))
        trace_service_pb2_grpc.add_TraceServiceServicer_to_server(self, self.server)
        self.port = self.server.add_insecure_port("127.0.0.1:0")
        self.server.start()

    def Export(self, request, context):
        if self.refusing:
            context.abort(grpc.StatusCode.UNAVAILABLE, "refusing")
        self.received.append(request)
        return trace_service_pb2.ExportTraceServiceResponse()

    def spans(self, trace):
        """Each with its service."""
        return [
            (
                next(
                    pair.value.string_value for pair in part.resource.attributes if pair.key == "service.name"
                ),
                span,
            )
            for request in list(self.received)
            for part in request.resource_spans
            for scope in part.scope_spans
            for span in scope.spans
            if span.trace_id.hex() == trace
        ]
