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
_CHECKS_PER_PERIOD = 4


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
        arguments = (service, sockets, period / _CHECKS_PER_PERIOD, feed)
        threading.Thread(target=_keep_feeding, args=arguments, name="watchdog", daemon=True).start()


def _keep_feeding(service: str, sockets: Iterable[Path], seconds: float, feed: Callable[[], object]) -> None:
    """Only after a real call on each socket, through the threads that serve every other call."""
    checks = [health_pb2_grpc.HealthStub(open_channel(path, service, patient=True)).Check for path in sockets]
    while True:
        time.sleep(seconds)
        try:
            for check in checks:
                check(health_pb2.HealthCheckRequest(), timeout=seconds)
        except BundwallError:
            log.error("the service does not answer its own health check")
        else:
            feed()
