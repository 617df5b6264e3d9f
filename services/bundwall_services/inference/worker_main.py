"""An embedded model's process: `worker_main RUNNER FOLDER NICENESS`, with a socket as its standard input.

It runs each call in a thread, and sends back its result, or each item if the result is a generator.
"""

import importlib
import os
import sys
import threading
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal, NamedTuple

from bundwall.errors import BundwallError, Unavailable
from bundwall.memory import trim_forever

_THREADS = 64  # The service admits far fewer calls at once.


class Request(NamedTuple):
    call: int
    method: str = ""  # Empty to cancel the call.
    arguments: tuple[Any, ...] = ()


class Reply(NamedTuple):
    call: int
    kind: Literal["item", "result", "error"]  # A call ends with a result or an error.
    value: Any = None


class Host:
    def __init__(self, runner: object, service: "Connection[Reply, Request]") -> None:
        self._runner = runner
        self._service = service
        self._sending = threading.Lock()
        self._wanted: set[int] = set()

    def serve(self) -> None:
        threads = ThreadPoolExecutor(_THREADS)
        while True:
            request = self._service.recv()
            if request.method:
                self._wanted.add(request.call)
                threads.submit(self._answer, request)
            else:
                self._wanted.discard(request.call)

    def _answer(self, request: Request) -> None:
        try:
            self._send(Reply(request.call, "result", self._run(request)))
        except BundwallError as error:
            self._send(Reply(request.call, "error", error))
        except Exception as error:  # Its text may quote the prompt.
            failure = Unavailable("ENGINE_FAILED", f"The model's engine met a {type(error).__name__}.")
            self._send(Reply(request.call, "error", failure))
        finally:
            self._wanted.discard(request.call)

    def _run(self, request: Request) -> Any:
        if request.call not in self._wanted:
            return None
        result = getattr(self._runner, request.method)(*request.arguments)
        if not isinstance(result, Generator):
            return result
        with closing(result):
            for item in result:
                self._send(Reply(request.call, "item", item))
                if request.call not in self._wanted:
                    break
        return None

    def _send(self, reply: Reply) -> None:
        with self._sending:
            self._service.send(reply)


def main() -> None:
    runner, folder, niceness = sys.argv[1:]
    os.nice(int(niceness))  # Before OpenVINO starts its threads, which inherit it.
    module, _, name = runner.partition(":")
    build = getattr(importlib.import_module(f"{__package__}.runners.{module}"), name)
    threading.Thread(target=trim_forever, daemon=True).start()
    with suppress(EOFError, OSError):  # The service has gone.
        Host(build(Path(folder)), Connection(sys.stdin.fileno())).serve()
    os._exit(1)
