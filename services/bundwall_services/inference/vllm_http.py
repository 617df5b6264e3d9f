"""HTTP to a vLLM server on a unix socket, its own or the relay's, with its failures as the appliance's."""

import json
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse
from pathlib import Path
from typing import Any

from bundwall.errors import BundwallError, InvalidInput, OverLimit, Unavailable
from bundwall.runtime.channel import socket_address
from bundwall.settings import MEGABYTE
from bundwall_services.inference.engine import bad_schema

LARGEST_REPLY = 16 * MEGABYTE
OVERFLOW_WORDS = ("maximum context length", "maximum model length")
SCHEMA_WORDS = ("Grammar error", "grammar specification", "JSON schema", "json schema")
_POLL_SECONDS = 0.05


class VllmServer:
    def __init__(self, path: Path, where: str, remedy: str) -> None:
        self._path = path
        self._where = where
        self.remedy = remedy

    def fetch(self, path: str, seconds: float, content: Mapping[str, object] | None = None) -> bytes:
        with self._exchange(path, content, seconds, None) as response:
            return response.read(LARGEST_REPLY)

    def events(
        self, path: str, content: Mapping[str, object], seconds: float, cancelled: threading.Event
    ) -> Iterator[dict[str, Any]]:
        """Closing the iterator closes the connection, and vLLM then drops the request."""
        try:
            with self._exchange(path, content, seconds, cancelled) as response:
                while line := response.readline(LARGEST_REPLY):
                    if line.strip() == b"data: [DONE]":
                        return
                    if line.startswith(b"data:"):
                        yield self._checked(json.loads(line.removeprefix(b"data:")))
                raise self.failure("broke off its reply")
        except Unavailable:
            if not cancelled.is_set():
                raise

    def failure(self, what: str) -> Unavailable:
        return Unavailable("ENGINE_CRASHED", f"vLLM {self._where} {what}.", self.remedy)

    @contextmanager
    def _exchange(
        self, path: str, content: object, seconds: float, cancelled: threading.Event | None
    ) -> Iterator[HTTPResponse]:
        body = None if content is None else json.dumps(content).encode()
        try:
            with socket.socket(socket.AF_UNIX) as line, _cut_when(cancelled, line):
                line.settimeout(seconds)
                line.connect(socket_address(self._path).removeprefix("unix:"))
                with closing(HTTPConnection("localhost")) as connection:
                    connection.sock = line.dup()  # It closes its own when a reply says that none will follow.
                    connection.request(
                        "POST" if body else "GET", path, body, {"Content-Type": "application/json"}
                    )
                    with connection.getresponse() as response:
                        if response.status != 200:
                            raise self._refusal(
                                response.status, response.read(MEGABYTE).decode(errors="replace")
                            )
                        yield response
        except (OSError, HTTPException, ValueError) as error:
            raise self.failure("does not answer") from error

    def _checked(self, event: dict[str, Any]) -> dict[str, Any]:
        """Once a stream has begun, an error comes as an event."""
        if error := event.get("error"):
            raise self._refusal(error["code"], error["message"])
        return event

    def _refusal(self, status: int, said: str) -> BundwallError:
        """vLLM's own words are not passed on, since they may quote the request."""
        if status not in (400, 422):
            return self.failure(f"failed with the status {status}")
        if any(words in said for words in OVERFLOW_WORDS):
            return OverLimit("PROMPT_TOO_LONG", "The messages exceed the model's context.", "Shorten them.")
        if any(words in said for words in SCHEMA_WORDS):
            return bad_schema()
        return InvalidInput(
            "ENGINE_REFUSED",
            f"vLLM {self._where} refused the request.",
            "Some models take a system message only first, and need one from the user.",
        )


@contextmanager
def _cut_when(cancelled: threading.Event | None, line: socket.socket) -> Iterator[None]:
    """A long prompt is read in silence, so a cancellation cannot wait for the next event."""
    over = threading.Event()

    def watch(cancelled: threading.Event) -> None:
        while not over.wait(_POLL_SECONDS):
            if cancelled.is_set():
                with suppress(OSError):
                    line.shutdown(socket.SHUT_RDWR)

    if cancelled:
        threading.Thread(target=watch, args=(cancelled,), daemon=True).start()
    try:
        yield
    finally:
        over.set()
