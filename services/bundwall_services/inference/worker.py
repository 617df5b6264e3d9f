"""Calls a runner in a child process.

Ending the process is the only way to get all of its memory back, and its crash costs only the calls in it.
"""

import itertools
import queue
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Generator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from bundwall.errors import Unavailable
from bundwall.runtime.calls import cancellation
from bundwall_services.inference.worker_main import Reply, Request

_POLL_SECONDS = 0.05
_SECONDS_TO_STOP = 10  # A worker that works this long for cancelled calls alone is killed.
_SECONDS_STUCK = 60  # So is one that leaves a cancellation unanswered this long, whoever else waits.
_PROGRAM = f"from {__package__}.worker_main import main; main()"  # Not -m, so both sides share its classes.


class Worker:
    def __init__(self, runner: str, folder: Path, niceness: int) -> None:
        """Returns at once; the first call waits for the model to load."""
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, runner, folder, str(niceness)],
                stdin=theirs.fileno(),
                # OpenVINO's messages may quote the prompt, which must stay out of the logs.
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        self._child: Connection[Request, Reply] = Connection(ours.detach())
        self._sending = threading.Lock()
        self._numbers = itertools.count()
        self._calls: dict[int, queue.SimpleQueue[Reply]] = {}
        self._cancelled: set[int] = set()
        self._reader = threading.Thread(target=self._hand_out_replies, daemon=True)
        self._reader.start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return self._process.poll() is None and self._reader.is_alive()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def call(self, method: str, *arguments: object, cancelled: threading.Event | None = None) -> Any:
        """The result of one of the runner's methods."""
        try:
            next(self.stream(method, *arguments, cancelled=cancelled or threading.Event()))
        except StopIteration as end:
            if end.value is not None:
                return end.value
        raise cancellation()

    def stream(
        self, method: str, *arguments: object, cancelled: threading.Event
    ) -> Generator[Any, None, Any]:
        """The items of one of its generators. However this ends, the runner has stopped by then."""
        call = next(self._numbers)
        self._calls[call] = queue.SimpleQueue()
        reply = None
        try:
            self._send(Request(call, method, arguments))
            while not cancelled.is_set():
                reply = self._receive(call)
                if reply is None:
                    continue
                if reply.kind == "error":
                    raise reply.value
                if reply.kind == "result":
                    return reply.value
                yield reply.value
            return None
        finally:
            if reply is None or reply.kind == "item":
                self._cancel(call)
            del self._calls[call]
            self._cancelled.discard(call)

    def _cancel(self, call: int) -> None:
        self._cancelled.add(call)
        self._send(Request(call))
        asked = time.monotonic()
        while (reply := self._receive(call)) is None or reply.kind == "item":
            nobody_waits = len(self._calls) == len(self._cancelled)
            if time.monotonic() - asked > (_SECONDS_TO_STOP if nobody_waits else _SECONDS_STUCK):
                self.close()

    def _send(self, request: Request) -> None:
        with self._sending, suppress(OSError):  # A dead worker is reported by `_receive`.
            self._child.send(request)

    def _receive(self, call: int) -> Reply | None:
        ended = not self._reader.is_alive()
        with suppress(queue.Empty):
            return self._calls[call].get(block=not ended, timeout=_POLL_SECONDS)
        return Reply(call, "error", self._crash()) if ended else None

    def _hand_out_replies(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                reply = self._child.recv()
                self._calls[reply.call].put(reply)
        self.close()
        with self._sending:
            self._child.close()

    def _crash(self) -> Unavailable:
        return Unavailable(
            "ENGINE_CRASHED",
            f"The model's engine stopped with status {self._process.returncode}.",
            "Try again, which starts a new one. If it recurs, check the free memory.",
        )
