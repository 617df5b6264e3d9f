"""One run, as told to and by images/sandbox/sandbox_runner.py. Nothing it says is trusted.

To it go F, a file, for each file, and then J, the job. From it come R, ready; O, E and T, parts of standard
output, standard error and the count of tests; F for each changed file; and X, the exit code.
"""

import select
import struct
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field

from bundwall.v1.executor_pb2 import Execution
from bundwall.workspace_paths import is_workspace_path
from bundwall_services.executor.back_end import START_SECONDS, Box, sandbox_failed
from bundwall_services.executor.frames import HEADER, Frames, frame
from bundwall_services.executor.limits import Limits

_LOOK_SECONDS = 0.005
_ENDING = struct.Struct("!iI")
_NAMES_BYTES = 8 << 20  # Room for the frames' headers and the files' names.
_STACK_BYTES = 8 << 20


@dataclass
class Transcript:
    streams: dict[bytes, bytearray] = field(default_factory=lambda: defaultdict(bytearray))
    files: dict[str, bytes] = field(default_factory=dict)
    files_left_out: int = 0
    exit_code: int | None = None
    stopped_by: str = ""
    seconds: float = 0

    def add(self, kind: bytes, payload: bytes) -> None:
        if kind == b"F":
            name, _, content = payload.partition(b"\0")
            if is_workspace_path(path := name.decode(errors="surrogateescape")):
                self.files[path] = content
            else:
                self.files_left_out += 1
        elif kind == b"X" and len(payload) == _ENDING.size:
            self.exit_code, left_out = _ENDING.unpack(payload)
            self.files_left_out += left_out
        else:
            self.streams[kind] += payload


def converse(box: Box, execution: Execution, limits: Limits, cancelled: threading.Event) -> Transcript:
    told, frames = Transcript(), Frames()
    _await_ready(box, frames)
    unsent = memoryview(_job(execution, limits))
    # A byte of output may have a frame of its own.
    room = limits.returned_bytes + 3 * limits.output_bytes * (HEADER.size + 1) + _NAMES_BYTES
    line = select.poll()
    line.register(box.line, select.POLLIN | select.POLLOUT)
    box.line.setblocking(False)
    began = looked = time.monotonic()
    while told.exit_code is None and not told.stopped_by:
        events = sum(event for _, event in line.poll(_LOOK_SECONDS * 1000))
        try:
            if events == select.POLLOUT:
                if not (unsent := unsent[box.line.send(unsent) :]):
                    line.modify(box.line, select.POLLIN)
            elif events:
                data = box.line.recv(1 << 20)
                if not data or (room := room - len(data)) < 0:
                    raise ConnectionError
                for kind, payload in frames.feed(box.unwrap(data)):
                    told.add(kind, payload)
        except ConnectionError:
            box.line.close()
            told.stopped_by = "SANDBOX_FAILED"
        now = time.monotonic()
        told.seconds = now - began
        if told.exit_code is not None or told.stopped_by:
            told.stopped_by = box.passed_limit(True) or told.stopped_by
        elif cancelled.is_set():
            told.stopped_by = "CANCELLED"
        elif told.seconds > limits.seconds:
            told.stopped_by = "TIME_LIMIT"
        elif now - looked >= _LOOK_SECONDS:
            told.stopped_by, looked = box.passed_limit(False), now
    return told


def _await_ready(box: Box, frames: Frames) -> None:
    box.line.settimeout(START_SECONDS)
    while data := box.line.recv(64):
        if list(frames.feed(box.unwrap(data))):
            return
    raise sandbox_failed("its first process ended at once")


def _job(execution: Execution, limits: Limits) -> bytes:
    # A backstop for each process. It counts memory that is only reserved, so it is far above the limit.
    data_bytes = 4 * limits.memory_bytes + limits.processes * _STACK_BYTES
    mode = "tests" if execution.tool == "run_tests" else "code"
    fields = (mode, execution.entry, limits.processes, data_bytes, limits.output_bytes, limits.returned_bytes)
    files = [frame(b"F", path.encode() + b"\0" + content) for path, content in execution.files.items()]
    return b"".join([*files, frame(b"J", "\0".join(map(str, fields)).encode())])
