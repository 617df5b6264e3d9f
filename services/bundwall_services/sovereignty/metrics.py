"""The wall's metrics. They come from the history, so a restart does not reset them."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from bundwall.receipts import AIR_GAPPED, UNVERIFIED, VIOLATED
from bundwall.runtime.store import Store
from bundwall_services.sovereignty.clock_watch import JUMPED
from bundwall_services.sovereignty.monitor import Monitor
from bundwall_services.sovereignty.readings import ATTEMPT


class WallMetrics(Collector):
    def __init__(self, store: Store, monitor: Monitor) -> None:
        self._store = store
        self._monitor = monitor

    def collect(self) -> Iterator[Metric]:
        found = self._monitor.status()
        state = GaugeMetricFamily("bundwall_wall_state", "1 for the present state.", labels=["state"])
        for name in (AIR_GAPPED, VIOLATED, UNVERIFIED):
            state.add_metric([name], int(name == found["state"]))
        blocked = CounterMetricFamily("bundwall_blocked_packets", "Packets stopped.", labels=["kind"])
        blocked.add_metric(["attempt"], found["blocked_packets"] - found["drill_packets"])
        blocked.add_metric(["drill"], found["drill_packets"])
        attempts = CounterMetricFamily(
            "bundwall_attempt_packets", "Packets of real attempts.", labels=["ruleset", "origin"]
        )
        query = "SELECT ruleset, service, sum(amount) FROM sightings WHERE kind = ? GROUP BY ruleset, service"
        for ruleset, service, packets in self._store.rows(query, ATTEMPT):
            attempts.add_metric([ruleset, service], packets)
        sent = CounterMetricFamily("bundwall_peer_sent_bytes", "Bytes to named peers.", labels=["peer"])
        for peer in found["peers"]:
            sent.add_metric([peer["name"]], peer["bytes_sent"])
        jumps = sum(incident["cause"].startswith(JUMPED) for incident in found["incidents"])
        clock = GaugeMetricFamily("bundwall_clock_jumps", "Jumps of the clock not yet acknowledged.", jumps)
        yield from (state, blocked, attempts, sent, clock)
