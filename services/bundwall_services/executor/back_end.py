"""What a way of making sandboxes must provide."""

import socket
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from bundwall.errors import NotReady
from bundwall_services.executor.limits import Limits

RUNNER = ("/usr/local/bin/python3", "-P", "-c", "from sandbox_runner import main; main()")
NOBODY = "65534"
WRITABLE = ("/workspace", "/tmp")
START_SECONDS = 30


@dataclass
class Box:
    """A sandbox whose runner is starting, or waits for its job."""

    line: socket.socket  # To the runner's standard input and output.
    inputs: Path  # The folder that it sees as /inputs.
    # The reason, if a limit has been passed. Asked all through the run, and once more at its end.
    passed_limit: Callable[[bool], str]
    unwrap: Callable[[bytes], bytes] = bytes  # From what arrives on the line to what the runner wrote.


class BackEnd(Protocol):
    name: str

    def prepare(self) -> None:
        """Work that spares the first run a wait. It may go on for ever."""

    def open(self, limits: Limits) -> AbstractContextManager[Box]:
        """Raises NotReady if there is no sandbox to be had. Leaving it kills and removes everything."""


def image_environment(image: Path) -> list[str]:
    try:
        return (image / "sandbox/environment").read_text(encoding="utf-8").split()
    except FileNotFoundError:
        raise NotReady(
            "NO_SANDBOX_IMAGE", "The sandbox's image has not been built.", "Run `bundwall setup`."
        ) from None


def sandbox_failed(cause: str) -> NotReady:
    return NotReady("SANDBOX_FAILED", f"The sandbox did not start: {cause}.", "Run `bundwall doctor`.")
