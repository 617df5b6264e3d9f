"""Notifications and the journal. systemd-python is imported only under systemd."""

import logging
import os
from contextlib import suppress

from bundwall.runtime.calls import current_call

_PRIORITIES = {logging.CRITICAL: 2, logging.ERROR: 3, logging.WARNING: 4, logging.INFO: 6}  # As in syslog(3).


def under_systemd() -> bool:
    return "NOTIFY_SOCKET" in os.environ


def notify(state: str) -> None:
    from systemd import daemon

    daemon.notify(state)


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
