"""The engine for machines without a GPU: OpenVINO, in a child process.

Ending the process is the only way to get all of its memory back, and its crash costs one call.
"""

import socket
import subprocess
import sys
import threading
from multiprocessing.connection import Connection
from pathlib import Path

from bundwall.errors import BundwallError, Unavailable
from bundwall_services.inference.engine import Completion, Prompt

_POLL_SECONDS = 0.05
_SECONDS_TO_STOP = 10  # A worker that ignores a cancellation for this long is killed.


class EmbeddedEngine:
    def __init__(self, folder: Path, context_tokens: int) -> None:
        """Returns at once; the first call waits for the model to load."""
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.embedded_worker", folder, str(context_tokens)],
                stdin=theirs.fileno(),
                # OpenVINO's messages may quote the prompt, which must stay out of the logs.
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        self._worker: Connection[Prompt | None, Completion | BundwallError] = Connection(ours.detach())

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def generate(self, prompt: Prompt, cancelled: threading.Event) -> Completion:
        try:
            self._worker.send(prompt)
            self._await_reply(cancelled)
            reply = self._worker.recv()
        except (EOFError, OSError) as error:
            self.close()
            raise Unavailable(
                "ENGINE_CRASHED",
                f"The model's engine stopped with status {self._process.returncode}.",
                "Try again, which starts a new one. If it recurs, check the free memory.",
            ) from error
        if isinstance(reply, BundwallError):
            raise reply
        return reply

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._worker.close()

    def _await_reply(self, cancelled: threading.Event) -> None:
        while not self._worker.poll(_POLL_SECONDS):
            if cancelled.is_set():
                self._worker.send(None)
                if not self._worker.poll(_SECONDS_TO_STOP):
                    self._process.kill()
                return
