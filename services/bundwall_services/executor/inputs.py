"""Read-only copies of large files from the artifact service, kept briefly so that the next query is quick."""

import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from bundwall.records import sha256
from bundwall.v1.executor_pb2 import SandboxInput

KEPT_SECONDS = 300


class Inputs:
    """A copy is kept by holder as well as by hash, since policy checks the holder at each use."""

    def __init__(self, folder: Path, fetch: Callable[[SandboxInput], bytes]) -> None:
        self._folder = folder
        self._fetch = fetch
        self._last_used: dict[Path, float] = {}
        self._copying = threading.Lock()  # Which also keeps one file at a time in memory.

    def provide(self, wanted: Mapping[str, SandboxInput], target: Path) -> None:
        for name, file in wanted.items():
            copy = self._folder / sha256(f"{file.holder}:{file.sha256}".encode())
            with self._copying:
                if copy not in self._last_used:
                    copy.write_bytes(self._fetch(file))
                    copy.chmod(0o644)
                self._last_used[copy] = time.monotonic()
                (target / name).hardlink_to(copy)

    def erase_idle_for_ever(self) -> None:
        while True:
            time.sleep(KEPT_SECONDS / 10)
            with self._copying:
                for copy, used in list(self._last_used.items()):
                    if time.monotonic() - used > KEPT_SECONDS:
                        copy.unlink(missing_ok=True)
                        del self._last_used[copy]
