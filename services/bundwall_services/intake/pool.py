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
from threading import Condition, Event, Thread

from bundwall.errors import BundwallError, InvalidInput, OverLimit, TimedOut, Unavailable
from bundwall.runtime.calls import cancellation
from bundwall.runtime.metrics import QUEUE
from bundwall.settings import Settings
from bundwall_services.intake.source import NeedsOcr

QUEUED = QUEUE.labels("intake")
POLL_SECONDS = 0.05
UNUSED_SECONDS = 15
ERRORS = {kind.__name__: kind for kind in (InvalidInput, OverLimit, NeedsOcr)}
# Idle thread pools and allocator arenas would only cost memory.
ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}


class _Worker:
    def __init__(self, command: list[str], settings: Settings) -> None:
        self.since = time.monotonic()  # When it last began or ended a job.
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
    """Runs up to `size` jobs at once. A worker serves until it holds `retire_over` bytes or goes unused.

    Where one job fills the processor, another starts beside it only after `patience` seconds.
    """

    def __init__(
        self, command: list[str], settings: Settings, size: int, retire_over: int, patience: float = 0
    ) -> None:
        self._command, self._settings = command, settings
        self._size, self._retire_over, self._patience = size, retire_over, patience
        self._changed = Condition()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._kept_warm = self._closed = False
        Thread(target=self._retire_unused, daemon=True).start()

    def run(self, job: str, name: str, content: bytes, details: bytes, ended: Event) -> bytes:
        with QUEUED.track_inprogress():
            worker, answered = self._take(ended), False
        try:
            error, result = self._exchange(worker, job, name, content, details, ended)
            answered = True
        finally:
            self._give_back(worker, answered)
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
            if self._closed:  # The file is not to blame, and its task must try again.
                raise Unavailable(
                    "SERVICE_UNAVAILABLE", "The intake service is stopping.", "Try again."
                ) from error
            raise InvalidInput(
                "READER_CRASHED",
                f"{name} stopped the program that was reading it. It may be damaged, or too complex.",
                "Copy or export it again from its source, or split it.",
            ) from error

    def _take(self, ended: Event) -> _Worker:
        with self._changed:
            while not self._has_room():
                self._changed.wait(POLL_SECONDS)
                _check_wanted(ended)
            self._idle = [worker for worker in self._idle if worker.process.poll() is None]
            worker = self._idle.pop() if self._idle else _Worker(self._command, self._settings)
            worker.since = time.monotonic()
            self._busy.add(worker)
            return worker

    def _has_room(self) -> bool:
        all_slow = all(time.monotonic() - worker.since >= self._patience for worker in self._busy)
        return bool(self._idle) or (len(self._busy) < self._size and all_slow)

    def _give_back(self, worker: _Worker, sound: bool) -> None:
        if not (kept := sound and worker.process.poll() is None and worker.memory() < self._retire_over):
            worker.kill()
        with self._changed:
            self._busy.discard(worker)
            if kept:
                worker.since = time.monotonic()
                self._idle.append(worker)
            self._changed.notify()
        if self._kept_warm:
            self.keep_warm()

    def _retire_unused(self) -> None:
        while not self._closed:
            time.sleep(UNUSED_SECONDS / 3)
            with self._changed:
                while (
                    len(self._idle) > self._kept_warm
                    and time.monotonic() - self._idle[0].since > UNUSED_SECONDS
                ):
                    self._idle.pop(0).kill()

    def keep_warm(self) -> None:
        """From now on, one worker is always there."""
        with self._changed:
            self._kept_warm = True
            if not (self._idle or self._busy or self._closed):
                self._idle.append(_Worker(self._command, self._settings))

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for worker in (*self._idle, *self._busy):
                worker.process.kill()


def _check_wanted(ended: Event) -> None:
    if ended.is_set():
        raise cancellation()
