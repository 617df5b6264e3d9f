"""The inner network namespace, and each service's bubblewrap.

The supervisor is root in a user namespace of its own. One child of that owns the inner network namespace,
and only sovereignty joins it. Every other service gets a sibling, which has no say over either.
"""

import os
import subprocess
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bundwall.home import Home, models_folder
from bundwall.keys import CREDENTIALS
from bundwall.launcher import layout, mounts
from bundwall.launcher.environment import (
    OPENVINO_CONSENT,
    STATELESS,
    Launch,
    Places,
    python_command,
    service_environment,
)
from bundwall.launcher.requirements import cannot_confine, tool
from bundwall.launcher.watch_plan import WatchPlan
from bundwall.peers import CALLER_OF, relay_socket
from bundwall.sandbox_image import images_folder
from bundwall.settings import load_settings
from bundwall.topology import CALLS, SERVICES, socket_path

_INSIDE = Path("/run/bundwall")
_HOST_PROC = _INSIDE / "proc"
_NOBODY = "65534"
_INNER = [service for service in SERVICES if service != "gateway"]
# All services share one uid here, so a name lookup is told apart by the dead-end address that it goes to.
_RESOLVERS = {service: f"192.0.2.{100 + number}" for number, service in enumerate(_INNER)}


class Confined:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._settings = load_settings(home.settings)
        self._places = Places(
            home=_INSIDE / "home",
            state=_INSIDE / "state",
            credentials=_INSIDE / "credentials",
            sockets=_INSIDE / "sockets",
            settings=_INSIDE / "settings.toml",
            models=models_folder(),
            watch=_INSIDE / "watch",
        )
        with suppress(OSError):  # So that a later `setup` is seen without a restart.
            images_folder(self._places.models).mkdir(parents=True, exist_ok=True)
        baseline, self._owner, self._network = _make_inner_namespace()
        self.plan = replace(
            baseline,
            not_watched=["the gateway", "the rest of the host"],
            pid_files={name: str(self._places.watch / f"{name}.pid") for name in _INNER},
            proc=str(_HOST_PROC),
            resolvers=_RESOLVERS,
        )

    def launch(self, service: str) -> Launch:
        inner = f"--net=/proc/{os.getpid()}/fd/{self._network}"
        enter = [] if service == "gateway" else [tool("nsenter"), inner]
        identity = ["--unshare-user", "--uid", _NOBODY, "--gid", _NOBODY]
        program, descriptors = python_command(f"bundwall_services.{service}"), []
        if service == "sovereignty":
            # It joins the owner only inside its sandbox. Otherwise bubblewrap's outer process, which sees
            # all of the host's files, would be in the same user namespace and so open to it through /proc.
            join = ["nsenter", f"--user=/proc/self/fd/{self._owner}", "--preserve-credentials"]
            limit = ["setpriv", "--inh-caps=-all", "--bounding-set=-all,+net_admin"]
            identity, program, descriptors = [], [*join, *limit, *program], [self._owner]
        command = [
            *(*enter, tool("bwrap"), "--cap-drop", "ALL", *identity),
            *("--unshare-pid", "--unshare-ipc", "--unshare-uts", "--hostname", "localhost"),
            *("--proc", "/proc", *_kernel_settings_read_only()),
            *("--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", self._places.home),
            *self._shared_files(service),
            *self._own_files(service),
            *self._made_files(service),
            *("--remount-ro", "/", "--chdir", "/", "--die-with-parent", "--", *program),
        ]
        environment = service_environment(service, self._places)
        if service == "executor":  # Docker's daemon finds a folder by its path outside.
            environment["BUNDWALL_STATE_ON_HOST"] = str(self._home.service_state(service))
        return Launch(command, environment, descriptors)

    def _shared_files(self, service: str) -> list[str | Path]:
        models = [self._places.models] if service == "inference" else []
        models += [images_folder(self._places.models)] if service == "executor" else []
        return mounts.read_only([*mounts.system_and_code(), *models], layout.private_folders(self._home))

    def _own_files(self, service: str) -> list[str | Path]:
        home, inside = self._home, self._places
        options: list[str | Path] = ["--ro-bind-try", home.settings, inside.settings]
        options += ["--bind", home.sockets / service, inside.sockets / service]
        for callee in CALLS[service]:
            folders = [socket_path(root, service, callee).parent for root in (home.sockets, inside.sockets)]
            options += ["--ro-bind", *folders]
        for kind in (kind for kind, caller in CALLER_OF.items() if caller == service):
            folders = [relay_socket(root, kind).parent for root in (home.sockets, inside.sockets)]
            options += ["--ro-bind-try", *folders]
        for name in CREDENTIALS.get(service, ()):
            options += ["--ro-bind", home.keys / name, inside.credentials / name]
        if service not in STATELESS:
            options += ["--bind", home.service_state(service), inside.state]
        if service == "executor" and self._settings.sandbox == "docker":
            options += ["--ro-bind-try", self._settings.docker_socket, self._settings.docker_socket]
        if service == "sovereignty":
            options += [
                "--ro-bind",
                layout.watch_folder(home),
                inside.watch,
                "--ro-bind",
                "/proc",
                _HOST_PROC,
            ]
        return options

    def _made_files(self, service: str) -> list[str | Path]:
        files = {
            self._places.home / OPENVINO_CONSENT: "0",
            Path("/etc/passwd"): f"{service}:x:{_NOBODY}:{_NOBODY}::{self._places.home}:/bin/false\n",
            Path("/etc/hosts"): "127.0.0.1 localhost\n::1 localhost\n",
            Path("/etc/nsswitch.conf"): f"hosts: files{' dns' if service in _RESOLVERS else ''}\n",
        }
        if service in _RESOLVERS:
            files[Path("/etc/resolv.conf")] = f"nameserver {_RESOLVERS[service]}\noptions attempts:1\n"
        folder = layout.scratch(self._home) / service
        folder.mkdir(exist_ok=True)
        options: list[str | Path] = []
        for target, text in files.items():
            (folder / target.name).write_text(text)
            options += ["--ro-bind", folder / target.name, target]
        return options


def _kernel_settings_read_only() -> list[str]:
    """The kernel lets the real root user write these whatever its capabilities and namespace."""
    started_by_root = Path("/proc").stat().st_uid == os.getuid()
    paths = ("/proc/sys", "/proc/sysrq-trigger") if started_by_root else ()
    return [option for path in paths for option in ("--ro-bind-try", path, path)]


def _make_inner_namespace() -> tuple[WatchPlan, int, int]:
    """Its baseline, and open handles on its owner and on itself, which are all that keeps it alive."""
    command = [tool("unshare"), "--map-root-user", "--net", *python_command("bundwall.launcher.wall")]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as builder:
        assert builder.stdout and builder.stderr
        if not (plan := builder.stdout.readline()):
            raise cannot_confine(
                f"the inner firewall did not load ({' '.join(builder.stderr.read().split())})",
                "It needs Linux 5.14 or later; as root, run `modprobe -a veth nf_tables nft_reject_inet`.",
            )
        owner, network = (os.open(f"/proc/{builder.pid}/ns/{kind}", os.O_RDONLY) for kind in ("user", "net"))
    return WatchPlan.from_json(plan), owner, network
