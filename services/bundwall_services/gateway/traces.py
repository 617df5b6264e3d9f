"""Carries every service's spans to an OpenTelemetry collector on loopback, out of their own reach."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import grpc
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2_grpc import TraceServiceStub
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1 import trace_pb2 as otlp
from prometheus_client import Counter

from bundwall.errors import BundwallError
from bundwall.runtime.node import Node
from bundwall.runtime.tracing import take_spans
from bundwall.settings import collector_target
from bundwall.topology import SERVICES
from bundwall.v1.runtime_pb2 import Span, TakeSpansRequest
from bundwall.v1.runtime_pb2_grpc import RuntimeStub

SPANS = Counter("bundwall_spans", "Spans offered to the collector.", ["outcome"])
_PAUSE_SECONDS = 1
_PATIENCE_SECONDS = 3
_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.max_reconnect_backoff_ms", 5000)]


def export_forever(node: Node) -> None:
    """What the collector does not take is counted and dropped: tracing must never hold up work."""
    channel = grpc.insecure_channel(collector_target(node.settings.otlp_endpoint), _OPTIONS)
    collector = TraceServiceStub(channel)  # type: ignore[no-untyped-call]
    sent, dropped = SPANS.labels("sent"), SPANS.labels("dropped")

    def export(service: str) -> None:
        if spans := _take(node, service):
            try:
                answer = collector.Export(_request(service, spans), timeout=_PATIENCE_SECONDS)
                refused = answer.partial_success.rejected_spans
            except grpc.RpcError:
                refused = len(spans)
            sent.inc(len(spans) - refused)
            dropped.inc(refused)

    with ThreadPoolExecutor(len(SERVICES)) as pool:
        while True:
            list(pool.map(export, SERVICES))
            time.sleep(_PAUSE_SECONDS)


def _take(node: Node, service: str) -> list[Span]:
    if service == node.name:
        return take_spans()
    try:
        runtime = RuntimeStub(node.channel(service))
        return list(runtime.TakeSpans(TakeSpansRequest(), timeout=_PATIENCE_SECONDS).spans)
    except BundwallError:
        return []


def _request(service: str, spans: list[Span]) -> ExportTraceServiceRequest:
    resource = Resource(attributes=_pairs({"service.namespace": "bundwall", "service.name": service}))
    scope = otlp.ScopeSpans(spans=map(_in_otlp, spans))
    return ExportTraceServiceRequest(
        resource_spans=[otlp.ResourceSpans(resource=resource, scope_spans=[scope])]
    )


def _in_otlp(span: Span) -> otlp.Span:
    return otlp.Span(
        trace_id=bytes.fromhex(span.trace),
        span_id=bytes.fromhex(span.id),
        parent_span_id=bytes.fromhex(span.parent),
        name=span.name,
        kind=otlp.Span.SPAN_KIND_SERVER if "rpc.system" in span.attributes else otlp.Span.SPAN_KIND_INTERNAL,
        start_time_unix_nano=span.start_unix_nano,
        end_time_unix_nano=span.end_unix_nano,
        attributes=_pairs(span.attributes),
        status=otlp.Status(code=otlp.Status.STATUS_CODE_ERROR, message=span.error) if span.error else None,
    )


def _pairs(attributes: Mapping[str, str]) -> list[KeyValue]:
    return [KeyValue(key=key, value=AnyValue(string_value=value)) for key, value in attributes.items()]
