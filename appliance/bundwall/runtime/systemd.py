"""Readiness, the watchdog and the journal. systemd-python is imported only under systemd."""

import logging
import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from grpc_health.v1 import health_pb2, health_pb2_grpc

from bundwall.errors import BundwallError
from bundwall.runtime.calls import current_call
from bundwall.runtime.channel import open_channel

log = logging.getLogger(__name__)
_CHECKS_PER_PERIOD = 4
_PRIORITIES = {logging.CRITICAL: 2, logging.ERROR: 3, logging.WARNING: 4, logging.INFO: 6}  # As in syslog(3).


def under_systemd() -> bool:
    return "NOTIFY_SOCKET" in os.environ


def _notify(state: str) -> None:
    from systemd.daemon import notify

    notify(state)


def report_ready(service: str, sockets: Iterable[Path]) -> None:
    if not under_systemd():
        return
    _notify("READY=1")
    if period := int(os.environ.get("WATCHDOG_USEC", "0")) / 1e6:
        arguments = (service, sockets, period / _CHECKS_PER_PERIOD)
        threading.Thread(target=_feed_watchdog, args=arguments, name="watchdog", daemon=True).start()


def _feed_watchdog(service: str, sockets: Iterable[Path], seconds: float) -> None:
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
            _notify("WATCHDOG=1")


class JournalHandler(logging.Handler):
    """The library's own handler also sends a record's raw arguments, which may quote a document."""

    def __init__(self, service: str) -> None:
        from systemd.journal import send

        super().__init__()
        self._send = send
        self._service = service

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # A journal that is restarting must not fail the call.
            self._send(
                self.format(record),
                PRIORITY=_PRIORITIES.get(record.levelno, 7),
                SYSLOG_IDENTIFIER=f"bundwall-{self._service}",
                BUNDWALL_SERVICE=self._service,
                BUNDWALL_TRACE=current_call().trace,
                LOGGER=record.name,
                CODE_FILE=record.pathname,
                CODE_LINE=record.lineno,
                CODE_FUNC=record.funcName,
            )
