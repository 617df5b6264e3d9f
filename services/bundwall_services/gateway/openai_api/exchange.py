"""One HTTP request and its reply, for code that runs in a thread and makes blocking calls."""

import json
import threading
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from anyio import from_thread
from anyio.abc import TaskGroup
from starlette.datastructures import Headers
from starlette.types import Receive, Scope, Send

from bundwall.errors import OverLimit, Unavailable
from bundwall.settings import MEGABYTE

T = TypeVar("T")
LARGEST_BODY = 20 * MEGABYTE


def hung_up() -> Unavailable:
    return Unavailable("CANCELLED", "The caller hung up.")


def _wait_for(step: Awaitable[T]) -> T:
    async def in_the_loop() -> T:
        return await step

    return from_thread.run(in_the_loop)


class Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send, tasks: TaskGroup) -> None:
        self.method: str = scope["method"]
        self.path: str = scope["path"]
        self.headers = Headers(scope=scope)
        self.reply_headers: dict[str, str] = {}
        self.is_streaming = False
        self.has_ended = False
        self._receive = receive
        self._send = send
        self._tasks = tasks
        self._at_end: list[Callable[[], object]] = []
        self._lock = threading.Lock()

    def body(self) -> bytes:
        """From here on, a caller who hangs up is noticed."""
        body, more = bytearray(), True
        while more:
            if max(len(body), int(self.headers.get("content-length", 0))) > LARGEST_BODY:
                raise OverLimit("REQUEST_TOO_LARGE", f"A request may hold {LARGEST_BODY // MEGABYTE} MB.")
            message = _wait_for(self._receive())
            if message["type"] != "http.request":
                raise hung_up()
            body += message.get("body", b"")
            more = message.get("more_body", False)
        from_thread.run_sync(self._tasks.start_soon, self._notice_hanging_up)
        return bytes(body)

    def on_end(self, callback: Callable[[], object]) -> None:
        with self._lock:
            self._at_end.append(callback)
            has_ended = self.has_ended
        if has_ended:
            callback()

    def end(self) -> None:
        with self._lock:
            self.has_ended = True
        for callback in self._at_end:
            callback()

    def reply(self, status: int, content: Mapping[str, object]) -> None:
        body = json.dumps(content).encode()
        self._start(status, {"content-type": "application/json", "content-length": str(len(body))})
        self._write(body, more=False)

    def event(self, content: Mapping[str, object]) -> None:
        """The status waits for the first event, so that a refusal can still have its own."""
        if not self.is_streaming:
            self.is_streaming = True
            self._start(200, {"content-type": "text/event-stream"})
        self._write(f"data: {json.dumps(content)}\n\n".encode(), more=True)

    def end_events(self) -> None:
        self._write(b"data: [DONE]\n\n", more=False)

    async def _notice_hanging_up(self) -> None:
        await self._receive()
        self.end()

    def _start(self, status: int, headers: dict[str, str]) -> None:
        raw = Headers(headers | self.reply_headers).raw
        _wait_for(self._send({"type": "http.response.start", "status": status, "headers": raw}))

    def _write(self, body: bytes, *, more: bool) -> None:
        _wait_for(self._send({"type": "http.response.body", "body": body, "more_body": more}))
