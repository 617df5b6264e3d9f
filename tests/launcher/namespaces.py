"""Runs programs inside a running appliance's real namespaces."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from bundwall.launcher.locks import supervisor_pid
from bundwall.launcher.probe import serving_pid
from bundwall.launcher.requirements import tool
from tests.driver import eventually


def pid_of(appliance, service):
    return eventually(lambda: serving_pid(appliance.home, service))


def network_of(pid):
    return Path(f"/proc/{pid}/ns/net").readlink()


def _enter(appliance, service, kinds, command):
    pid = pid_of(appliance, service)
    assert "--net" not in kinds or network_of(pid) != network_of("self"), "never touch the host's network"
    above = ["nsenter", "--preserve-credentials", "--user", "--target", str(supervisor_pid(appliance.home))]
    inside = ["nsenter", "--preserve-credentials", *kinds, "--target", str(pid)]
    return subprocess.run([*above, *inside, *command], capture_output=True, text=True, timeout=60)


def as_service(appliance, service, code):
    """Python, with the service's view and rights."""
    kinds = ["--user", "--mount", "--pid", *([] if service == "gateway" else ["--net"])]
    return _enter(appliance, service, kinds, [sys.executable, "-c", code])


def tamper(appliance, program, *arguments):
    """As the machine's administrator could."""
    done = _enter(appliance, "ledger", ["--net"], [tool(program), *map(str, arguments)])
    assert done.returncode == 0, done.stderr


def attempt(appliance, service, host, port):
    """The last line that a failed connection prints."""
    done = as_service(appliance, service, f"import socket; socket.create_connection(({host!r}, {port}))")
    assert done.returncode
    return done.stderr.splitlines()[-1]


def family(pid):
    """The process and all its descendants."""
    children = []
    with suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            children += listing.read_text().split()
    return [int(pid), *(member for child in children for member in family(child))]


def alive(pids):
    def runs(pid):
        with suppress(OSError):
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        return False

    return [pid for pid in pids if runs(pid)]


@contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)
