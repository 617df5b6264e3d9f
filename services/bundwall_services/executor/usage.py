"""What a bubblewrap sandbox is using, read from outside. An ordinary user has no cgroup that would tell."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bundwall_services.executor.back_end import WRITABLE
from bundwall_services.executor.limits import Limits

_FIELD = re.compile(rb"(?m)^(Threads|RssAnon|VmPTE|VmSwap|Pss_Anon):\s+(\d+)")
_INODE_BYTES = 1024
_SOCKET_BYTES = 1 << 19  # The most that its buffer may hold.


class Usage:
    def __init__(self, first_process: int) -> None:
        self._first = f"/proc/{first_process}"
        self._namespace = os.readlink(f"{self._first}/ns/pid")  # noqa: PTH115

    def tasks(self) -> int:
        return sum(_fields(f"{process}/status").get(b"Threads", 0) for process in self._processes())

    def passed_limit(self, limits: Limits) -> str:
        found = dict(map(_with_memory, self._processes()))
        if sum(each.get(b"Threads", 0) for each in found.values()) > limits.processes:
            return "PROCESS_LIMIT"
        room = limits.memory_bytes - self._outside_processes()
        room -= 1024 * sum(each.get(b"VmPTE", 0) + each.get(b"VmSwap", 0) for each in found.values())
        resident = {process: each.get(b"RssAnon", 0) for process, each in found.items()}
        if 1024 * sum(resident.values()) <= room:
            return ""
        # Forked processes share pages. Counting each page once is slower, so it waits until it matters.
        shares = (_fields(f"{process}/smaps_rollup").get(b"Pss_Anon", 0) for process in resident)
        return "MEMORY_LIMIT" if 1024 * sum(shares) > room else ""

    def _processes(self) -> Iterator[str]:
        for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
            with suppress(OSError):  # Gone, or not ours.
                if os.readlink(f"/proc/{name}/ns/pid") == self._namespace:  # noqa: PTH115
                    yield f"/proc/{name}"

    def _outside_processes(self) -> int:
        """Files, shared memory and sockets. seccomp refuses the other ways to park memory."""
        used = 0
        with suppress(OSError):  # The run has just ended.
            for folder in WRITABLE:
                disk = os.statvfs(f"{self._first}/root{folder}")
                used += (disk.f_blocks - disk.f_bfree) * disk.f_frsize
                used += (disk.f_files - disk.f_ffree) * _INODE_BYTES
            used += int(Path(self._first, "net/sockstat").read_bytes().split()[2]) * _SOCKET_BYTES
        return used


def _with_memory(process: str) -> tuple[str, dict[bytes, int]]:
    """A process whose first thread has ended shows its memory only under the others."""
    fields = _fields(f"{process}/status")
    if b"RssAnon" not in fields:
        with suppress(OSError):
            for thread in Path(process, "task").iterdir():
                if b"RssAnon" in (its := _fields(f"{thread}/status")):
                    return str(thread), its
    return process, fields


def _fields(path: str) -> dict[bytes, int]:
    try:
        return {name: int(value) for name, value in _FIELD.findall(Path(path).read_bytes())}
    except (FileNotFoundError, ProcessLookupError):
        return {}
