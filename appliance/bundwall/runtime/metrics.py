"""The metrics that services share. A label holds only a name from the code, never a user's text."""

from collections.abc import Iterable, Mapping

from prometheus_client import Counter, Gauge, Histogram, Metric, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

BUCKETS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600)  # Seconds, from a lookup to a long scan.
_NOT_THE_USERS_FAULT = ("INTERNAL", "UNAVAILABLE", "DEADLINE_EXCEEDED", "DATA_LOSS")

_CALLS = Counter("bundwall_calls", "Calls served.", ["method", "status"])
_SECONDS = Histogram("bundwall_call_seconds", "Time to serve a call.", ["method"], buckets=BUCKETS)
# Without labels, so that they exist at zero: Prometheus cannot see a series rise to its first value.
_FAILURES = Counter("bundwall_call_failures", "Calls that failed through no fault of the user.")
INTERNAL_ERRORS = Counter("bundwall_internal_errors", "Unforeseen errors, in a call or a task.")
QUEUE = Gauge("bundwall_queue_waiting", "Work that waits for its turn.", ["queue"])


def side_by_side(label: str, sources: Mapping[str, Iterable[Metric]]) -> list[Metric]:
    """The metrics of several sources as one set, in which `label` tells them apart."""
    merged: dict[str, Metric] = {}
    for source, families in sources.items():
        for family in families:
            joint = merged.setdefault(family.name, Metric(family.name, family.documentation, family.type))
            for sample in family.samples:
                joint.add_sample(sample.name, {**sample.labels, label: source}, sample.value)
    return list(merged.values())


def count_call(method: str, status: str, seconds: float) -> None:
    _CALLS.labels(method, status).inc()
    _SECONDS.labels(method).observe(seconds)
    _FAILURES.inc(status in _NOT_THE_USERS_FAULT)
