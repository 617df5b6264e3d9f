"""A worker process: parses one file after another, from the pipe that is its standard input."""

import ctypes
import gc
import json
import resource
import signal
import sys
from importlib import import_module
from multiprocessing.connection import Connection

from bundwall.errors import BundwallError, OverLimit
from bundwall.settings import MEGABYTE, Settings
from bundwall.v1.intake_pb2 import CropRequest
from bundwall_services.intake.reading import read_source
from bundwall_services.intake.source import Source

MAX_MEMORY = 2000 * MEGABYTE
GRACE_SECONDS = 5


def serve(settings: Settings, with_ocr: bool) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    pipe = Connection(sys.stdin.fileno())
    import_module("bundwall_services.intake.formats.pdf")
    if with_ocr:
        import_module("bundwall_services.intake.scan.models").models().warm_up()
    gc.freeze()
    while True:
        try:
            job, name = json.loads(pipe.recv_bytes())
        except EOFError:
            return
        # Ends a hung parse even if the service that would have killed it has died.
        signal.alarm(settings.parse_seconds + GRACE_SECONDS)
        error, result = _answer(job, Source(name, pipe.recv_bytes(), settings, with_ocr), pipe.recv_bytes())
        signal.alarm(0)
        # Hands freed pages back to the system before the service weighs this process.
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)
        pipe.send_bytes(json.dumps(error).encode())
        pipe.send_bytes(result)


def _answer(job: str, source: Source, details: bytes) -> tuple[list[str], bytes]:
    try:
        if job == "read":
            return [], read_source(source).SerializeToString()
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


if __name__ == "__main__":
    serve(Settings(**json.loads(sys.argv[2])), with_ocr=sys.argv[1] == "ocr")
