"""A server under systemd-nspawn, whose one cable leads to a second network namespace and no further."""

import json
import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.driver import eventually

SERVER = {4: "198.51.100.1", 6: "2001:db8:1::1"}
# All of these are the far namespace's own.
MANAGER = {4: "198.51.100.10", 6: "2001:db8:1::10"}
ENGINEER = {4: "198.51.100.70", 6: "2001:db8:1::110"}
STRANGER = {4: "198.51.100.200", 6: "2001:db8:1::200"}
PEER = {4: "198.51.100.123", 6: "2001:db8:1::323"}

_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"
_UP = ("running", "degraded")
# With a router and a name server, so that anything which tries to leave gets as far as the firewall.
_FILES = {
    "etc/systemd/network/cable.network": f"[Match]\nName=cable\n[Network]\nAddress={SERVER[4]}/24\n"
    f"Address={SERVER[6]}/64\nGateway={STRANGER[4]}\nGateway={STRANGER[6]}\nLLDP=no\n",
    "etc/resolv.conf": f"nameserver {STRANGER[4]}\noptions timeout:1 attempts:1\n",
    "etc/hostname": "server\n",
    "etc/hosts": "127.0.0.1 localhost server\n::1 localhost server\n",
}


def _run(command, check):
    done = subprocess.run(
        list(map(str, command)),
        env={"PATH": _PATH, "LANG": "C.UTF-8", "HOME": "/root"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert "Traceback" not in done.stderr or not check, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def _descendants(pid):
    for task in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in task.read_text().split():
            yield child
            yield from _descendants(child)


class Machine:
    def __init__(self, root, medium):
        """`medium` appears in it, read-only, as /media/stick."""
        self.root, self.medium = root, medium
        self.pid = self._nspawn = self._far = None
        for name, text in _FILES.items():
            (root / name).unlink(missing_ok=True)
            (root / name).write_text(text)
        _run(["systemctl", f"--root={root}", "enable", "systemd-networkd.service"], check=True)

    def boot(self):
        options = ("--boot", "--private-network", "--register=no", "--keep-unit", "--console=pipe")
        options += ("--resolv-conf=off", "--link-journal=no", f"--bind-ro={self.medium}:/media/stick")
        with self.root.with_name("console.log").open("ab") as log:
            self._nspawn = subprocess.Popen(
                [Path(__file__).with_name("jail.sh"), "systemd-nspawn", "--directory", self.root, *options],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.pid = eventually(self._find_init)
        eventually(lambda: Path(f"/proc/{self.pid}/root/run/systemd/private").exists())
        self._plug_in()
        eventually(lambda: self.run("systemctl", "is-system-running", check=False).stdout.strip() in _UP, 300)

    def enforce_limits(self):
        """Under cgroup v1, systemd-nspawn keeps these controllers from the machine's systemd."""
        self.sh(
            "cd /sys/fs/cgroup; [ -d memory ] || exit 0;"
            " for each in memory pids; do mount -o remount,bind,rw $each; done; systemctl daemon-reexec"
        )

    def power_off(self):
        if self.pid:
            os.kill(self.pid, signal.SIGRTMIN + 4)
            try:
                self._nspawn.wait(120)
            except subprocess.TimeoutExpired:
                os.kill(self.pid, signal.SIGKILL)
                self._nspawn.wait()
        if self._far:
            self._far.kill()
            self._far.wait()
        self.pid = self._far = None

    def run(self, *command, check=True):
        return _run(["nsenter", "--target", self.pid, "--all", *command], check)

    def sh(self, script, check=True):
        return self.run("sh", "-ec", script, check=check)

    def json(self, *arguments):
        return json.loads(self.run("bundwall", *arguments, "--json").stdout)

    def refusal(self, *command):
        done = self.run(*command, check=False)
        assert done.returncode and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done.stderr

    def show(self, unit, name):
        return self.run("systemctl", "show", "--value", f"--property={name}", unit).stdout.strip()

    def on_far_side(self, *command):
        """The command line that runs one of the server's programs at the other end of the cable."""
        return [
            "nsenter",
            f"--net=/proc/{self._far.pid}/ns/net",
            f"--mount=/proc/{self.pid}/ns/mnt",
            *command,
        ]

    def far(self, *command, check=True):
        return _run(self.on_far_side(*command), check)

    def ssh(self, source, command, check=True):
        options = ("-b", source, "-oStrictHostKeyChecking=no", "-oBatchMode=yes", "-oConnectTimeout=20")
        return self.far("ssh", *options, SERVER[6 if ":" in source else 4], command, check=check)

    def _find_init(self):
        assert self._nspawn.poll() is None, self.root.with_name("console.log").read_text()
        with suppress(FileNotFoundError, ProcessLookupError):
            for pid in _descendants(self._nspawn.pid):
                if Path(f"/proc/{pid}/comm").read_text() == "systemd\n":
                    return int(pid)
        return None

    def _plug_in(self):
        self._far = subprocess.Popen(["unshare", "--net", "sleep", "infinity"])
        eventually(lambda: Path(f"/proc/{self._far.pid}/comm").read_text() == "sleep\n")
        steps = [
            f"link add far type veth peer name cable netns {self.pid}",
            "link set far up",
            "link set lo up",
        ]
        for each in (MANAGER, ENGINEER, STRANGER, PEER):
            steps += [f"address add {each[4]}/24 dev far", f"address add {each[6]}/64 dev far nodad"]
        for step in steps:
            _run(["nsenter", "--target", self._far.pid, "--net", "ip", *step.split()], check=True)
        eventually(
            lambda: f"{SERVER[6]}/64" in self.sh("ip -6 address show dev cable -tentative").stdout, 300
        )
