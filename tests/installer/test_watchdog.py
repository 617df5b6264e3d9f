"""Readiness and the watchdog, as systemd hears them on its socket."""

import os
import socket
import subprocess
import sys

import pytest

from bundwall.topology import callers_of, socket_path

# Once told to, it keeps every serving thread busy for good. The process itself stays awake.
SERVICE = """
import sys, threading
from bundwall.runtime import node

pools = []
class Pool(node.ThreadPoolExecutor):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        pools.append(self)
node.ThreadPoolExecutor = Pool

def hang():
    sys.stdin.readline()
    for _ in range(1000):
        pools[0].submit(threading.Event().wait)
    print("hung", flush=True)

node.run_service("intake", lambda node: node.when_ready(hang))
"""


def test_the_watchdog_is_fed_while_all_threads_are_busy_but_not_for_ever(tmp_path):
    for caller in callers_of("intake"):
        socket_path(tmp_path, caller, "intake").parent.mkdir(parents=True)
    (tmp_path / "systemd").symlink_to("/usr/lib/python3/dist-packages/systemd")
    environment = {
        "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path]),
        "BUNDWALL_SOCKETS": str(tmp_path),
        "BUNDWALL_SETTINGS": str(tmp_path / "settings.toml"),
        "NOTIFY_SOCKET": f"@bundwall-test-{os.getpid()}",
        "WATCHDOG_USEC": "1000000",
    }
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(environment["NOTIFY_SOCKET"].replace("@", "\0"))
        systemd.settimeout(60)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", SERVICE], env=environment, **pipes) as service:
            try:
                assert [systemd.recv(100) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
                service.stdin.close()
                assert service.stdout.readline() == b"hung\n"
                assert [systemd.recv(100) for _ in range(6)] == [b"WATCHDOG=1"] * 6  # It may only be busy.
                systemd.settimeout(2)
                with pytest.raises(TimeoutError):
                    for _ in range(200):
                        systemd.recv(100)
                assert service.poll() is None
            finally:
                service.kill()
