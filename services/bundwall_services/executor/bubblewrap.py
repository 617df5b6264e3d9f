"""Sandboxes made by bubblewrap. Each is used once; a few are started ahead, so that a run need not wait."""

import json
import os
import queue
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from bundwall.errors import NotReady
from bundwall_services.executor import fork_gate
from bundwall_services.executor.back_end import (
    NOBODY,
    RUNNER,
    START_SECONDS,
    WRITABLE,
    Box,
    image_environment,
    sandbox_failed,
)
from bundwall_services.executor.limits import Limits
from bundwall_services.executor.seccomp import compile_profile
from bundwall_services.executor.usage import Usage

_SPARES = 2
# Root could change the mode of the host's own /dev/null, and bubblewrap cannot make a device read-only.
_PROTECT_DEVICE = (
    *("unshare", "--map-root-user", "--mount", "sh", "-c"),
    *('mount --no-mtab --bind -o ro,nosuid,noexec /dev/null /dev/null && exec "$@"', "-"),
)


@dataclass
class _Started:
    line: socket.socket
    inputs: Path
    pid: int
    kill: Callable[[], None]
    fork_listeners: list[int]
    removal: ExitStack


class Bubblewrap:
    name = "bubblewrap"

    def __init__(self, image: Path, scratch: Path, disk_bytes: int) -> None:
        self._image = image
        self._scratch = scratch
        self._disk_bytes = disk_bytes
        # Only the machine's real root may read this, whatever its namespace calls it.
        self._as_root = os.access("/proc/vmallocinfo", os.R_OK)
        self._spares: queue.SimpleQueue[_Started] = queue.SimpleQueue()
        self._wanted = threading.Event()
        self._busy = Counter(dict.fromkeys(os.sched_getaffinity(0), 0))
        self._choosing = threading.Lock()

    def prepare(self) -> None:
        while True:
            self._wanted.clear()
            with suppress(NotReady, OSError):  # The next run meets the same fault, and reports it.
                while self._spares.qsize() < _SPARES:
                    self._spares.put(self._start())
            self._wanted.wait()

    @contextmanager
    def open(self, limits: Limits) -> Iterator[Box]:
        try:
            started = self._spare() or self._start()
        except OSError as error:
            raise sandbox_failed(str(error)) from None
        self._wanted.set()
        with self._cpus(limits.cpus) as cpus, _removed_afterwards(started):
            os.sched_setaffinity(started.pid, cpus)  # seccomp refuses to change it from inside.
            usage = Usage(started.pid)
            while started.fork_listeners:
                gate = (started.fork_listeners.pop(), lambda: usage.tasks() < limits.processes)
                threading.Thread(target=fork_gate.answer_forks, args=gate, daemon=True).start()
            yield Box(started.line, started.inputs, lambda ended: "" if ended else usage.passed_limit(limits))

    def _spare(self) -> _Started | None:
        with suppress(queue.Empty):
            while spare := self._spares.get_nowait():
                hung_up = select.poll()
                hung_up.register(spare.line, select.POLLRDHUP)
                if not hung_up.poll(0):
                    return spare
                spare.removal.close()
        return None

    @contextmanager
    def _cpus(self, count: int) -> Iterator[list[int]]:
        with self._choosing:
            chosen = sorted(self._busy, key=self._busy.__getitem__)[:count]
            self._busy.update(chosen)
        try:
            yield chosen
        finally:
            with self._choosing:
                self._busy.subtract(chosen)

    def _start(self) -> _Started:
        """Returns once the runner has spoken. The sandbox dies with the thread that calls this."""
        environment = image_environment(self._image)
        if not shutil.which("bwrap"):
            raise NotReady("NO_BUBBLEWRAP", "bubblewrap is not installed.", "Run `apt install bubblewrap`.")
        with ExitStack() as removal:
            inputs = Path(removal.enter_context(tempfile.TemporaryDirectory(dir=self._scratch)))
            line, far_end = socket.socketpair()
            removal.enter_context(line).settimeout(START_SECONDS)
            with (
                far_end,
                os.fdopen(os.memfd_create("filter"), "wb") as rules,
                os.fdopen(os.memfd_create("pid")) as info,
            ):
                os.pwrite(rules.fileno(), self._filter, 0)
                process = subprocess.Popen(
                    self._command(environment, inputs, rules.fileno(), info.fileno()),
                    stdin=far_end.fileno(),
                    stdout=far_end.fileno(),
                    stderr=subprocess.PIPE,
                    pass_fds=(rules.fileno(), info.fileno()),
                )
                removal.enter_context(process)
                removal.callback(process.kill)
                far_end.close()
                listeners = self._first_word(line, process)
                removal.callback(lambda: list(map(os.close, listeners)))
                info.seek(0)
                pid = json.load(info)["child-pid"]
            handle = os.pidfd_open(pid)
            removal.callback(os.close, handle)
            removal.callback(process.wait)  # So that bubblewrap reaps the runner, which leaves no orphan.
            return _Started(line, inputs, pid, partial(_kill, handle), listeners, removal.pop_all())

    def _first_word(self, line: socket.socket, process: "subprocess.Popen[bytes]") -> list[int]:
        """The fork gate's descriptor, if there is one."""
        try:
            listeners = socket.recv_fds(line, 1, 1)[1] if self._as_root else []
            if line.recv(1, socket.MSG_PEEK):
                return listeners
        except TimeoutError:
            raise sandbox_failed(f"it was not ready after {START_SECONDS} s") from None
        said = process.communicate()[1].decode(errors="replace").strip().rpartition("\n")[2]
        raise sandbox_failed(said.rstrip(".") or f"exit status {process.returncode}")

    @cached_property
    def _filter(self) -> bytes:
        return compile_profile(json.loads((self._image / "sandbox/seccomp.json").read_bytes()))

    def _command(self, environment: list[str], inputs: Path, rules: int, info: int) -> list[str | Path]:
        size = str(self._disk_bytes)
        return [
            *(_PROTECT_DEVICE if self._as_root else ()),
            *("bwrap", "--unshare-user", "--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts"),
            *("--uid", NOBODY, "--gid", NOBODY, "--cap-drop", "ALL"),
            *("--as-pid-1", "--new-session", "--die-with-parent", "--clearenv"),
            *(part for line in environment for part in ("--setenv", *line.split("=", 1))),
            *("--ro-bind", self._image, "/", "--ro-bind", inputs, "/inputs"),
            *("--dev-bind", "/dev/null", "/dev/null"),
            *(part for folder in WRITABLE for part in ("--size", size, "--tmpfs", folder)),
            *("--seccomp", str(rules), "--info-fd", str(info), "--chdir", "/", "--", *RUNNER),
            *(fork_gate.runner_arguments() if self._as_root else ()),
        ]


@contextmanager
def _removed_afterwards(started: _Started) -> Iterator[None]:
    """The kernel is slow to take namespaces apart, and the caller need not wait for that."""
    try:
        yield
    finally:
        started.kill()
        threading.Thread(target=started.removal.close, daemon=True).start()


def _kill(first_process: int) -> None:
    """Every other process of the sandbox ends with it."""
    with suppress(ProcessLookupError):
        signal.pidfd_send_signal(first_process, signal.SIGKILL)
