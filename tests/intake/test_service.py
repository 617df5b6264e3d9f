"""The real service on a real socket. Faults are made by stopping or killing its workers."""

import os
import re
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bundwall.errors import BundwallError, InvalidInput, TimedOut
from bundwall.runtime.channel import open_channel
from bundwall.topology import callers_of, socket_path
from bundwall.v1.intake_pb2 import CropRequest, ReadRequest
from bundwall.v1.intake_pb2_grpc import IntakeStub
from tests.intake.forms import ROWS, form, saved, tables, texts
from tests.limits.table import LIMITS, REASONS

TYPED = form(ROWS, "grid")


class Service:
    def __init__(self, folder, settings):
        for caller in callers_of("intake"):
            socket_path(folder, caller, "intake").parent.mkdir(parents=True)
        (folder / "settings.toml").write_text(settings)
        places = {"BUNDWALL_SOCKETS": str(folder), "BUNDWALL_SETTINGS": str(folder / "settings.toml")}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "bundwall_services.intake"], env=os.environ | places
        )
        self.stub = IntakeStub(
            open_channel(socket_path(folder, "workflow", "intake"), "intake", patient=True)
        )

    def read(self, content, timeout=120):
        return self.stub.Read(ReadRequest(name="survey", content=content), timeout=timeout)

    def worker(self, kind, other_than=None):
        for _ in range(1200):
            for process in Path("/proc").glob("[0-9]*"):
                try:
                    ours = f"PPid:\t{self.process.pid}\n" in (process / "status").read_text()
                    if (
                        ours
                        and f"\0{kind}\0" in (process / "cmdline").read_text()
                        and int(process.name) != other_than
                    ):
                        return int(process.name)
                except OSError:
                    continue
            time.sleep(0.05)
        raise AssertionError(f"no {kind} worker")


@pytest.fixture
def service(request, tmp_path):
    running = Service(tmp_path, getattr(request, "param", ""))
    yield running
    running.process.terminate()
    running.process.wait()


def test_it_reads_refuses_and_crops_with_one_warm_worker(service):
    worker = service.worker("typed")
    with pytest.raises(InvalidInput, match="survey is empty"):
        service.read(b"")
    (table,) = tables(service.read(TYPED))
    assert texts(table) == ROWS
    assert service.worker("typed") == worker
    region = CropRequest.Region(page=1, box=table.rows[1].cells[2].box)
    assert service.stub.Crop(CropRequest(content=TYPED, regions=[region])).images[0].startswith(b"\x89PNG")


def test_a_stuck_scan_holds_up_no_typed_file_and_its_crash_fails_only_itself(service, printed):
    service.read(TYPED)  # Any report starts the worker for scans.
    worker = service.worker("ocr")
    os.kill(worker, signal.SIGSTOP)
    with ThreadPoolExecutor() as threads:
        scan = threads.submit(service.read, saved(printed))
        for _ in range(20):
            assert texts(tables(service.read(TYPED))[0]) == ROWS
            time.sleep(0.1)
        assert not scan.done()
        os.kill(worker, signal.SIGKILL)
        assert scan.exception().reason == "READER_CRASHED"
    assert texts(tables(service.read(saved(printed)))[0]) == ROWS


@pytest.mark.parametrize("service", ["parse_seconds = 1"], indirect=True)
def test_a_hung_parser_is_killed_at_its_deadline(service):
    worker = service.worker("typed")
    os.kill(worker, signal.SIGSTOP)
    with pytest.raises(TimedOut, match="parse_seconds"):
        service.read(TYPED)
    assert service.worker("typed") != worker


@pytest.mark.soak
def test_a_reader_has_only_so_much_memory(service):
    """Its cap is then lowered, so that the trial need not fill it."""
    service.read(TYPED)
    worker, cap = service.worker("typed"), LIMITS["Memory for one file"][0]
    assert resource.prlimit(worker, resource.RLIMIT_DATA) == (cap, cap)
    held = int(re.search(r"VmData:\s*(\d+)", Path(f"/proc/{worker}/status").read_text())[1]) * 1024
    resource.prlimit(worker, resource.RLIMIT_DATA, (held + 30_000_000, cap))
    with pytest.raises(BundwallError) as caught:
        service.read(b"The wall of this pipe is sound.\n\n" * 400_000)
    assert caught.value.reason in REASONS["Memory for one file"]
    assert texts(tables(service.read(TYPED))[0]) == ROWS


def test_a_call_that_is_given_up_frees_its_worker(service):
    service.read(TYPED)
    worker = service.worker("typed")
    os.kill(worker, signal.SIGSTOP)
    with pytest.raises(BundwallError):
        service.read(TYPED, timeout=1)
    service.worker("typed", other_than=worker)
    assert not Path(f"/proc/{worker}").exists()
    assert texts(tables(service.read(TYPED))[0]) == ROWS
