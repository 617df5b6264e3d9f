"""Tells whoever keeps the service running, systemd or `bundwall up`, that it is ready and still answers."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from grpc_health.v1 import health_pb2, health_pb2_grpc

from bundwall.errors import BundwallError
from bundwall.runtime.channel import open_channel
from bundwall.runtime.systemd import notify, under_systemd

log = logging.getLogger(__name__)
_FEEDS_PER_PERIOD = 4
_PERIODS_TO_ANSWER = 4


def report_ready(service: str, sockets: Iterable[Path]) -> None:
    feed: Callable[[], object]
    if under_systemd():
        notify("READY=1")
        feed = partial(notify, "WATCHDOG=1")
    elif pipe := os.environ.get("BUNDWALL_WATCHDOG"):
        feed = partial(os.write, int(pipe), b".")
        feed()
    else:
        return
    if period := int(os.environ.get("WATCHDOG_USEC", "0")) / 1e6:
        answers = threading.Event()
        answers.set()
        for work in (partial(_keep_asking, service, sockets), partial(_keep_feeding, feed)):
            threading.Thread(target=work, args=(answers, period), name="watchdog", daemon=True).start()


def _keep_feeding(feed: Callable[[], object], answers: threading.Event, period: float) -> None:
    while True:
        time.sleep(period / _FEEDS_PER_PERIOD)
        answers.wait()
        feed()


def _keep_asking(service: str, sockets: Iterable[Path], answers: threading.Event, period: float) -> None:
    """A real call on each socket. It queues behind all others, so it is late only if none of them ends."""
    checks = [health_pb2_grpc.HealthStub(open_channel(path, service, patient=True)).Check for path in sockets]
    while True:
        time.sleep(period / _FEEDS_PER_PERIOD)
        try:
            for check in checks:
                check(health_pb2.HealthCheckRequest(), timeout=period * _PERIODS_TO_ANSWER)
            answers.set()
        except BundwallError:
            log.warning("the service does not answer its own health check")
            answers.clear()
