"""A second wall, around the whole product: it counts what the appliance's own wall does not watch."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from bundwall.home import models_folder
from bundwall.launcher.environment import python_command
from bundwall.launcher.kernel import ATTEMPT_SETS
from bundwall.launcher.requirements import SYSTEM_PATH, tool
from bundwall.launcher.wall import DEAD_END

# The machine's own resolver might answer over a unix socket, where no ruleset sees the lookup.
_NAME_SERVICE = {
    "/etc/resolv.conf": f"nameserver {DEAD_END}\noptions attempts:1\n",
    "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
}


class OuterWall:
    def __init__(self, pid, folder):
        assert Path(f"/proc/{pid}/ns/net").readlink() != Path("/proc/self/ns/net").readlink()
        kinds = ["--user", "--net", "--mount", "--preserve-credentials"]
        self._enter = [tool("nsenter"), "--target", str(pid), *kinds, "env", f"--chdir={folder}"]
        # Nothing is inherited: a cache, an off switch or a proxy on loopback would each hide an attempt.
        self._environment = {
            "PATH": f"{Path(sys.executable).parent}:{SYSTEM_PATH}",
            "LANG": "C.UTF-8",
            "HOME": str(folder / "home"),
            "TMPDIR": str(folder / "tmp"),
            "BUNDWALL_STATE": str(folder / "state"),
            "BUNDWALL_MODELS": str(models_folder()),
        }

    def start(self, *command, **options):
        return subprocess.Popen(
            [*self._enter, *map(str, command)], env=self._environment, text=True, **options
        )

    def run(self, *command, check=True):
        pipe = subprocess.PIPE
        with self.start(*command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe) as process:
            output, complaint = process.communicate()
        assert not check or process.returncode == 0, f"{command}\n{output}\n{complaint}"
        return output

    def seen(self):
        """How many packets were stopped, and each one's address, protocol and port."""
        listing = json.loads(self.run(tool("nft"), "--json", "list", "ruleset"))["nftables"]
        packets = sum(item["counter"]["packets"] for item in listing if "counter" in item)
        sets = [item["set"] for item in listing if item.get("set", {}).get("name") in ATTEMPT_SETS]
        return packets, [each["elem"]["val"]["concat"][1:] for one in sets for each in one.get("elem", [])]


@contextmanager
def outer_wall(folder):
    for name in ("home", "tmp", "state"):
        (folder / name).mkdir()
    command = [
        tool("unshare"),
        "--map-root-user",
        "--net",
        "--mount",
        *python_command("bundwall.launcher.wall"),
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as builder:
        assert builder.stdout.readline(), "the outer wall was not built"
        wall = OuterWall(builder.pid, folder)
        for target, text in _NAME_SERVICE.items():
            (own := folder / Path(target).name).write_text(text)
            wall.run("mount", "--bind", own, target)
        if Path("/run/nscd").exists():
            wall.run("mount", "--types", "tmpfs", "none", "/run/nscd")
        yield wall
