"""Worker processes that are kept warm between files, and killed when one hangs or is no longer wanted.

Only bytes and JSON cross the pipe: a worker that a hostile file has taken over cannot run code here.
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import asdict
from multiprocessing import Pipe
from pathlib import Path
from threading import BoundedSemaphore, Event, Lock

from bundwall.errors import BundwallError, InvalidInput, OverLimit, TimedOut, Unavailable
from bundwall.runtime.metrics import QUEUE
from bundwall.settings import Settings
from bundwall_services.intake.source import NeedsOcr

QUEUED = QUEUE.labels("intake")
POLL_SECONDS = 0.05
ERRORS = {kind.__name__: kind for kind in (InvalidInput, OverLimit, NeedsOcr)}
# Idle thread pools and allocator arenas would only cost memory.
ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}


class _Worker:
    def __init__(self, command: list[str], settings: Settings) -> None:
        self.pipe, far_end = Pipe()
        with far_end:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", *command, json.dumps(asdict(settings))],
                stdin=far_end.fileno(),
                # What a parser prints may quote the document.
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | ENVIRONMENT,
            )

    def memory(self) -> int:
        """Bytes that it alone holds: resident, less what is mapped from files."""
        _, resident, mapped = map(int, Path(f"/proc/{self.process.pid}/statm").read_text().split()[:3])
        return (resident - mapped) * os.sysconf("SC_PAGE_SIZE")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self.pipe.close()


class Pool:
    """Runs up to `size` jobs at once. One worker stays warm until it holds `retire_over` bytes."""

    def __init__(self, command: list[str], settings: Settings, size: int, retire_over: int) -> None:
        self._command, self._settings, self._retire_over = command, settings, retire_over
        self._places = BoundedSemaphore(size)
        self._lock = Lock()
        self._idle: _Worker | None = None
        self._busy: set[_Worker] = set()
        self._closed = False

    def run(self, job: str, name: str, content: bytes, details: bytes, ended: Event) -> bytes:
        with QUEUED.track_inprogress():
            while not self._places.acquire(timeout=POLL_SECONDS):
                _check_wanted(ended)
        try:
            worker, answered = self._take(), False
            try:
                error, result = self._exchange(worker, job, name, content, details, ended)
                answered = True
            finally:
                self._give_back(worker, answered)
        finally:
            self._places.release()
        if error:
            raise ERRORS.get(error[0], BundwallError)(*error[1:])
        return result

    def _exchange(
        self, worker: _Worker, job: str, name: str, content: bytes, details: bytes, ended: Event
    ) -> tuple[list[str], bytes]:
        seconds = self._settings.parse_seconds
        try:
            for frame in (json.dumps([job, name]).encode(), content, details):
                worker.pipe.send_bytes(frame)
            deadline = time.monotonic() + seconds
            while not worker.pipe.poll(POLL_SECONDS):
                _check_wanted(ended)
                if time.monotonic() > deadline:
                    raise TimedOut(
                        "READING_TOO_SLOW",
                        f"{name} was not read within the limit of {seconds} seconds.",
                        "Split the file, or raise parse_seconds in settings.toml.",
                    )
            return json.loads(worker.pipe.recv_bytes()), worker.pipe.recv_bytes()
        except (EOFError, OSError) as error:
            raise InvalidInput(
                "READER_CRASHED",
                f"{name} stopped the program that was reading it. It may be damaged, or too complex.",
                "Copy or export it again from its source, or split it.",
            ) from error

    def _take(self) -> _Worker:
        with self._lock:
            worker, self._idle = self._idle, None
            if worker is None or worker.process.poll() is not None:
                worker = _Worker(self._command, self._settings)
            self._busy.add(worker)
            return worker

    def _give_back(self, worker: _Worker, sound: bool) -> None:
        with self._lock:
            self._busy.discard(worker)
            wanted = sound and self._idle is None and worker.process.poll() is None
            if wanted and worker.memory() < self._retire_over:
                self._idle = worker
                return
        worker.kill()
        self.warm_up()

    def warm_up(self) -> None:
        with self._lock:
            if not (self._idle or self._busy or self._closed):
                self._idle = _Worker(self._command, self._settings)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in filter(None, (self._idle, *self._busy)):
                worker.process.kill()


def _check_wanted(ended: Event) -> None:
    if ended.is_set():
        raise Unavailable("CANCELLED", "The call was cancelled.")
