"""Log lines that hold ids and code locations, and never a document's text or a secret."""

import logging
import traceback

from bundwall.runtime.calls import current_call
from bundwall.runtime.systemd import JournalHandler, under_systemd


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record.trace = current_call().trace or "-"
        if not record.name.startswith("bundwall"):  # A library's message may quote what it was reading.
            record.msg, record.args = f"message withheld ({record.filename}:{record.lineno})", None
        return super().format(record)

    def formatException(self, ei: "logging._SysExcInfoType") -> str:
        """Leaves out the exception's message, which often quotes the input."""
        return "".join(traceback.format_tb(ei[2])) + type(ei[1]).__qualname__


def configure_logging(service: str) -> None:
    handler = JournalHandler(service) if under_systemd() else logging.StreamHandler()
    handler.setFormatter(_Formatter(f"%(asctime)s %(levelname)s {service} %(trace)s %(name)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(capture=True)
    for package in ("bundwall", "bundwall_services"):
        logging.getLogger(package).setLevel(logging.INFO)
