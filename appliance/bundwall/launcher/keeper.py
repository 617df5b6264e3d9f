"""Keeps one service running: starts it, logs its output, and starts it again if it dies or hangs."""

import asyncio
import logging
import os
import signal
import time
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, Process
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import RotatingFileHandler

from bundwall.errors import Unavailable
from bundwall.home import Home
from bundwall.launcher import layout
from bundwall.launcher.environment import Launch
from bundwall.launcher.probe import is_busy, serving_pid

log = logging.getLogger(__name__)
LOG_BYTES = 2_000_000
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 10.0
_STEADY_SECONDS = 10  # A service that lasted this long starts again without delay.
_STOP_SECONDS = 10
_START_SECONDS = 120
_WATCHDOG_SECONDS = 60
_TICK_SECONDS = 5
_BUSY_ALLOWANCE = 20  # The second half of a silence may last this many times longer, if the service is busy.
# Leads the service's process group, and kills it all when the supervisor's end of the pipe closes.
_LIFELINE = ("/bin/sh", "-c", "trap '' TERM INT HUP; read _; kill -KILL 0")


def bounded_log(home: Home, name: str) -> logging.Handler:
    return RotatingFileHandler(
        layout.log_path(home, name), maxBytes=LOG_BYTES, backupCount=1, encoding="utf-8"
    )


def _reap(group: int) -> None:
    with suppress(ChildProcessError):
        while True:
            os.waitpid(-group, 0)


class Keeper:
    def __init__(self, home: Home, name: str, launch: Callable[[str], Launch]) -> None:
        self.name = name
        self.serving = asyncio.Event()
        self._home = home
        self._launch = launch
        self._log = bounded_log(home, name)
        self._pid_file = layout.watch_folder(home) / f"{name}.pid"
        self._pid: int | None = None
        self._last_words = b""
        self._has_served = False
        self._stopping = False
        self.task = asyncio.create_task(self._keep())

    async def stop(self) -> None:
        self._stopping = True
        if self._pid:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGTERM)
            await asyncio.wait([self.task], timeout=_STOP_SECONDS)
        self.task.cancel()
        await asyncio.wait([self.task])

    def cannot_start(self, cause: str) -> Unavailable:
        return Unavailable(
            "SERVICE_FAILED",
            f"The {self.name} service did not start: {cause.rstrip('.')}.",
            f"Its log is {layout.log_path(self._home, self.name)}.",
        )

    async def _keep(self) -> None:
        """Raises if the service never gets as far as serving."""
        pause = _FIRST_PAUSE
        while not self._stopping:
            began = time.monotonic()
            try:
                ending = f"exit status {await self._run_once()}"
            except OSError as error:
                ending = str(error)
            if not self._has_served:
                said = self._last_words.decode(errors="replace").strip().rpartition("\n")[2]
                raise self.cannot_start(said.removeprefix(f"{self.name} cannot start: ") or ending)
            if not self._stopping:
                pause = _FIRST_PAUSE if time.monotonic() - began > _STEADY_SECONDS else pause
                log.warning("%s ended (%s), and starts again in %.1f s", self.name, ending, pause)
                await asyncio.sleep(pause)
                pause = min(pause * 2, _LONGEST_PAUSE)

    async def _run_once(self) -> int:
        launch = self._launch(self.name)
        lifeline = await asyncio.create_subprocess_exec(*_LIFELINE, stdin=PIPE, process_group=0)
        # Not asyncio's own pipe: a worker that outlived the service would hold it, and `wait`, open.
        output, writer = os.pipe()
        os.set_blocking(output, False)
        loop = asyncio.get_running_loop()
        loop.add_reader(output, self._copy_to_log, output)
        heard, fed = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        watchdog = {"BUNDWALL_WATCHDOG": str(fed), "WATCHDOG_USEC": str(_WATCHDOG_SECONDS * 10**6)}
        service: Process | None = None
        watchers = [asyncio.create_task(self._notice_serving())]
        try:
            service = await asyncio.create_subprocess_exec(
                *launch.command,
                env=launch.environment | watchdog,
                pass_fds=[*launch.descriptors, fed],
                stdin=DEVNULL,
                stdout=writer,
                stderr=STDOUT,
                process_group=lifeline.pid,
            )
            watchers.append(asyncio.create_task(self._kill_when_hung(heard, service.pid, lifeline.pid)))
            return await service.wait()
        finally:
            for watcher in watchers:
                watcher.cancel()
            self._pid = None
            self.serving.clear()
            with suppress(ProcessLookupError):
                os.killpg(lifeline.pid, signal.SIGKILL)
            loop.remove_reader(output)
            self._copy_to_log(output)
            for descriptor in (output, writer, heard, fed):
                os.close(descriptor)
            self._pid_file.unlink(missing_ok=True)
            await asyncio.gather(*(process.wait() for process in (lifeline, service) if process))
            await asyncio.to_thread(_reap, lifeline.pid)

    async def _notice_serving(self) -> None:
        while not (pid := serving_pid(self._home, self.name)):
            await asyncio.sleep(0.03)
        self._pid, self._has_served = pid, True
        self.serving.set()
        while True:  # On a full disk, until there is room: the wall's monitor goes by this file.
            with suppress(OSError):
                self._pid_file.write_text(f"{pid}\n")
                return
            await asyncio.sleep(_TICK_SECONDS)

    async def _kill_when_hung(self, heard: int, service: int, group: int) -> None:
        """Counts its own ticks and not the clock, so that a machine that was paused is no hang."""
        patience: float = _START_SECONDS
        while patience > 0:
            await asyncio.sleep(_TICK_SECONDS)
            busy = patience <= _WATCHDOG_SECONDS / 2 and is_busy(service)
            patience -= _TICK_SECONDS / (_BUSY_ALLOWANCE if busy else 1)
            with suppress(BlockingIOError):
                os.read(heard, 1 << 16)
                patience = _WATCHDOG_SECONDS
        log.warning("%s has hung, and is killed", self.name)
        self._last_words = b"it hung"
        with suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)

    def _copy_to_log(self, output: int) -> None:
        with suppress(BlockingIOError):
            chunk = os.read(output, 1 << 16)
            self._last_words = (self._last_words + chunk)[-2000:]
            self._log.handle(logging.makeLogRecord({"msg": chunk.decode(errors="replace").rstrip("\n")}))
