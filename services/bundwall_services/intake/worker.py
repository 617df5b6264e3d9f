"""A worker process: parses one file after another, from the pipe that is its standard input."""

import gc
import json
import os
import resource
import signal
import sys
import time
from dataclasses import replace
from importlib import import_module
from multiprocessing.connection import Connection

from bundwall.errors import BundwallError, OverLimit
from bundwall.memory import trim
from bundwall.settings import MEGABYTE, Settings
from bundwall.v1.intake_pb2 import CropRequest, ReadRequest
from bundwall_services.intake.reading import read_source
from bundwall_services.intake.source import Source

MAX_MEMORY = 2000 * MEGABYTE
GRACE_SECONDS = 5
LIGHT_JOB_SECONDS = 0.2
PAUSE_SECONDS = 0.2


def serve(settings: Settings, kind: str) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    pipe = Connection(sys.stdin.fileno())
    import_module("bundwall_services.intake.formats.pdf")
    models = None
    if kind == "ocr":
        models = import_module("bundwall_services.intake.scan.models").load_models(False)
        models.warm_up()
    else:
        # Files and pages are read side by side already, and OpenCV's own threads spin while they wait.
        os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    gc.freeze()
    gc.set_threshold(20_000)  # A page is thousands of small objects, and none of them in a cycle.
    while True:
        if not pipe.poll(PAUSE_SECONDS):
            if models:
                models.release_buffers()
            _shed_garbage()
        try:
            job, name = json.loads(pipe.recv_bytes())
        except EOFError:
            return
        # Ends a hung parse even if the service that would have killed it has died.
        signal.alarm(settings.parse_seconds + GRACE_SECONDS)
        started = time.process_time()
        error, result = _answer(
            job, Source(name, pipe.recv_bytes(), settings, kind != "typed"), pipe.recv_bytes()
        )
        signal.alarm(0)
        if time.process_time() - started > LIGHT_JOB_SECONDS:
            _shed_garbage()  # Before the service weighs this process.
        pipe.send_bytes(json.dumps(error).encode())
        pipe.send_bytes(result)


def _shed_garbage() -> None:
    gc.collect()
    trim()


def _answer(job: str, source: Source, details: bytes) -> tuple[list[str], bytes]:
    try:
        if job == "read":
            return [], read_source(_as_asked(source, details)).SerializeToString()
        if job == "read_sheets":
            from bundwall_services.intake.pid.reading import read_sheets

            return [], read_sheets(_as_asked(source, details)).SerializeToString()
        from bundwall_services.intake.cropping import crop_regions

        return [], crop_regions(source, CropRequest.FromString(details).regions).SerializeToString()
    except BundwallError as refusal:
        error = refusal
    except MemoryError:
        message = (
            f"Reading {source.name} needs more than the limit of {MAX_MEMORY // MEGABYTE:,} MB of memory."
        )
        error = OverLimit("TOO_MUCH_MEMORY", message, "Split the file.")
    return [type(error).__name__, error.reason, error.message, error.remedy], b""


def _as_asked(source: Source, details: bytes) -> Source:
    how = ReadRequest.FromString(details)
    return replace(source, quick=how.quick, password=how.password)


if __name__ == "__main__":
    serve(Settings(**json.loads(sys.argv[2])), sys.argv[1])
