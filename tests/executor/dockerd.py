"""A Docker daemon of one's own, in a jail, with no bridge and no firewall rules. It needs root."""

import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.driver import eventually

ROOT = Path(__file__).parents[2]
PROGRAMS = ROOT / ".venv/docker/usr"  # Unpacked by the Makefile. Installed, it would start a daemon.


def available():
    return os.geteuid() == 0 and PROGRAMS.exists()


@contextmanager
def dockerd(folder):
    """Gives the path of its socket."""
    socket, pid_file = folder / "docker.sock", folder / "docker.pid"
    (folder / "daemon.json").write_text("{}")
    # Its images lie in memory, and go with the jail.
    script = 'mkdir -p /run/data && mount -t tmpfs tmpfs /run/data && exec dockerd --data-root=/run/data "$@"'
    command = [
        *(ROOT / "tests/appliance/jail.sh", "sh", "-c", script, "-"),
        *("--iptables=false", "--ip-forward=false", "--bridge=none", f"--host=unix://{socket}"),
        *(f"--pidfile={pid_file}", f"--config-file={folder}/daemon.json"),
    ]
    environment = {**os.environ, "PATH": f"{PROGRAMS}/sbin:{PROGRAMS}/bin:{os.environ['PATH']}:/usr/sbin"}
    log = folder / "dockerd.log"
    with log.open("w") as output, subprocess.Popen(command, env=environment, stderr=output) as jail:
        try:
            eventually(lambda: "API listen" in log.read_text() or jail.poll() is not None)
            assert jail.poll() is None, log.read_text()
            yield str(socket)
        finally:
            if pid_file.exists():
                os.kill(int(pid_file.read_text()), signal.SIGTERM)
