"""The contract on bubblewrap, and what is particular to it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from bundwall.launcher import mounts
from bundwall.settings import MEGABYTE, Settings
from bundwall_services.executor.bubblewrap import Bubblewrap
from bundwall_services.executor.docker import Docker
from tests.driver import eventually
from tests.executor.contract import Contract, image, runner
from tests.launcher.namespaces import family

DISK = Settings().sandbox_disk_mb * MEGABYTE
CHECKOUT = Path(__file__).parents[2]


class TestBubblewrap(Contract):
    @pytest.fixture
    def back_end(self, scratch):
        return Bubblewrap(image(), scratch, DISK)

    def test_memory_in_sockets_counts(self, run):
        source = """
            import os, socket, time
            [os.fork() for _ in range(2)]
            pairs = [socket.socketpair() for _ in range(100)]; time.sleep(9)
        """
        assert run(source).reason == "MEMORY_LIMIT"

    def test_a_run_that_is_stopped_leaves_no_child_descriptor_or_folder(self, run, scratch):
        def held():
            return len(family(os.getpid())), len(list(Path("/proc/self/fd").iterdir()))

        eventually(lambda: not list(scratch.glob("tmp*")))
        before = held()
        source = "import os, time; os.fork() or os.setsid(); time.sleep(600)"
        assert run(source, seconds=1).status == "timeout"
        eventually(lambda: all(map(int.__le__, held(), before)) and not list(scratch.glob("tmp*")))


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests are already an ordinary user's")
def test_the_limits_bite_for_an_ordinary_user_too():
    """In a view of the files in which the code is not below root's home."""
    view = mounts.read_only([*mounts.system_and_code(), CHECKOUT, image().parent], [])
    folders = sorted(
        {folder for path in view if isinstance(path, Path) for folder in path.parents if folder.name}
    )
    user = ("setpriv", "--reuid=54321", "--regid=54321", "--clear-groups", "--inh-caps=-all")
    command = [
        *(
            "bwrap",
            "--bind",
            "/proc",
            "/proc",
            "--dev-bind",
            "/dev",
            "/dev",
            "--perms",
            "1777",
            "--tmpfs",
            "/tmp",
        ),
        *(part for folder in folders for part in ("--perms", "755", "--dir", folder)),
        *view,
        *("--", *user, sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__),
        *("-k", "on_processes or way_out or (on_memory and many)"),
    ]
    environment = {"PATH": os.environ["PATH"], "HOME": "/tmp", "BUNDWALL_MODELS": str(image().parents[1])}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "3 passed" in done.stdout, done.stdout + done.stderr


def test_without_a_sandbox_nothing_runs_and_the_reason_is_named(tmp_path, monkeypatch):
    def reason(back_end):
        done = runner(back_end, tmp_path)(f"open({str(tmp_path / 'ran')!r}, 'w')")
        assert done.status == "not_run" and done.explanation and not (tmp_path / "ran").exists()
        return done.reason

    hollow = tmp_path / "hollow"
    (hollow / "sandbox").mkdir(parents=True)
    for name in ("environment", "seccomp.json"):
        (hollow / "sandbox" / name).write_bytes((image() / "sandbox" / name).read_bytes())
    assert reason(Bubblewrap(hollow, tmp_path, DISK)) == "SANDBOX_FAILED"
    assert reason(Bubblewrap(tmp_path / "none", tmp_path, DISK)) == "NO_SANDBOX_IMAGE"
    assert reason(Docker(image(), tmp_path, tmp_path, str(tmp_path / "none.sock"))) == "NO_DOCKER"
    monkeypatch.setenv("PATH", str(tmp_path))
    assert reason(Bubblewrap(image(), tmp_path, DISK)) == "NO_BUBBLEWRAP"
