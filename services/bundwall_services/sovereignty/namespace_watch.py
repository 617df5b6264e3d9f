"""Watches the monitor's own network namespace: its interfaces and routes, and who is in it."""

import errno
import socket
from contextlib import suppress
from pathlib import Path

from bundwall.launcher.kernel import describe_network
from bundwall.launcher.watch_plan import WatchPlan
from bundwall.receipts import VIOLATED
from bundwall_services.sovereignty.incidents import Fault

# The rtnetlink groups for links, and for IPv4 and IPv6 addresses, routes and routing rules.
_CHANGES = sum(1 << (group - 1) for group in (1, 5, 7, 8, 9, 11, 19))


class NamespaceWatch:
    def __init__(self, plan: WatchPlan) -> None:
        self._plan = plan
        self._news = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW | socket.SOCK_NONBLOCK)
        self._news.bind((0, _CHANGES))
        self.differs = describe_network() != plan.network
        self._touched = False

    def faults(self, since: str) -> list[Fault]:
        if self._drain_news():
            self._touched = True
            self.differs = describe_network() != self._plan.network
        faults = [
            Fault(VIOLATED, f"the {service} service was outside the inner namespace", since, persists=True)
            for service, inside in self.members().items()
            if not inside and service != "gateway"  # Its place is on the host.
        ]
        if self.differs or self._touched:
            cause = "a route or interface of the inner namespace was changed"
            faults.append(Fault(VIOLATED, cause, since, persists=self.differs))
        return faults

    def accept(self) -> None:
        self._touched = False

    def members(self) -> dict[str, bool]:
        """The services that are running, and whether each is in this namespace."""
        # This file has one inode for each namespace. Reading /proc/PID/ns instead would need the right to
        # trace the services, and with it the right to read their state.
        own = Path("/proc/self/net/dev").stat().st_ino
        members = {}
        for service, pid_file in self._plan.pid_files.items():
            with suppress(FileNotFoundError, ProcessLookupError, ValueError):  # Ending, or starting.
                pid = int(Path(pid_file).read_text())
                members[service] = Path(self._plan.proc, str(pid), "net/dev").stat().st_ino == own
        return members

    def _drain_news(self) -> bool:
        heard = False
        while True:
            try:
                self._news.recv(1)
            except OSError as error:
                if error.errno != errno.ENOBUFS:  # Which means more changes than the socket could hold.
                    return heard
            heard = True
