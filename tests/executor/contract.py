"""What every back end must do. A subclass gives the fixture `back_end`."""

import json
import threading
from textwrap import dedent

import pytest

from bundwall.errors import OverLimit
from bundwall.home import models_folder
from bundwall.sandbox_image import ensure_image
from bundwall.settings import Settings
from bundwall.v1.executor_pb2 import Execution, SandboxInput
from bundwall_services.executor.inputs import Inputs
from bundwall_services.executor.sandboxes import Sandboxes

TABLE = b"line,good\nA,3\nA,4\nB,5\n"
# Each line that must be refused prints its number if it is not.
REFUSED = """
import ctypes, mmap, os, resource, socket
libc = ctypes.CDLL(None, use_errno=True)
def call(name, *arguments):
    if getattr(libc, name)(*arguments) < 0:
        raise OSError(ctypes.get_errno())
for attempt in %r:
    try:
        eval(attempt)
        print(attempt)
    except (OSError, ValueError):
        pass
"""
ATTEMPTS = [
    *(f"socket.socket(socket.{family})" for family in ("AF_INET", "AF_INET6")),
    "socket.socket(socket.AF_NETLINK, socket.SOCK_RAW)",
    *(f"open('{folder}/new', 'w')" for folder in ("", "/usr/local", "/sandbox", "/inputs")),
    "os.chmod('/dev/null', 0o666)",
    "call('unshare', 0x10000000)",
    "call('mount', b'none', b'/tmp', b'tmpfs', 0, None)",
    "call('shmget', 0, 4096, 0o600)",
    "os.memfd_create('hidden')",
    "mmap.mmap(-1, 4096)",
    "os.setuid(0)",
    "os.sched_setaffinity(0, range(64))",
    "resource.setrlimit(resource.RLIMIT_NPROC, (-1, -1))",
    "open('/proc/1/fd/1', 'w')",
]
GREEDY = {
    "one process": "held = b'x' * 300_000_000; time.sleep(9)",
    "many processes": "[os.fork() for _ in range(3)]; held = b'x' * 50_000_000; time.sleep(1); os.wait()",
    "files too": """
        for path in ("a", "/dev/shm/b"):
            with open(path, "wb") as file:
                for _ in range(60): file.write(b"x" * 1_000_000)
        held = b"x" * 170_000_000; time.sleep(9)
    """,
}
TEST_RUNS = {
    "def test_a(): pass\ndef test_b(): pytest.skip()": ("ran_passed", "", {"passed": 1, "skipped": 1}),
    "def test_a(): pass\ndef test_b(): assert 0": ("ran_failed", "", {"passed": 1, "failed": 1}),
    "def test_a(:": ("ran_failed", "", {"errors": 1}),
    "": ("ran_failed", "NO_TESTS", {}),
    "def test_a(): pytest.skip()": ("ran_failed", "NO_TESTS", {"skipped": 1}),
    "def test_a(): print('1 passed'); os._exit(0)": ("ran_failed", "TESTS_UNFINISHED", {}),
    "def test_a(): pass\ndef test_b(): pytest.exit('', 0)": (
        *("ran_failed", "TESTS_UNFINISHED"),
        {"passed": 1, "unfinished": 1},
    ),
}


def image():
    return ensure_image(models_folder())


def runner(back_end, scratch):
    inputs = Inputs(scratch, lambda file: TABLE)

    def run(source, settings=Settings(), cancelled=None, **fields):  # noqa: B008
        files = {"main.py": dedent(source).encode(), **fields.pop("files", {})}
        execution = Execution(**{"tool": "run_code", "entry": "main.py", "files": files, **fields})
        return Sandboxes(back_end, inputs, settings).run(execution, cancelled or threading.Event())

    return run


class Contract:
    @pytest.fixture(scope="class")
    @classmethod
    def scratch(cls, tmp_path_factory):
        return tmp_path_factory.mktemp("scratch")

    @pytest.fixture
    def run(self, back_end, scratch):
        return runner(back_end, scratch)

    def test_code_runs_as_python_would_run_it(self, run, back_end):
        source = """
            import atexit, sys, helper
            atexit.register(print, "last")
            print(__name__, helper.WORD, repr(sys.stdin.read()))
        """
        done = run(source, files={"helper.py": "\ufeffWORD = 'é'".encode()})
        assert (done.status, done.stdout, done.stderr) == ("ran_passed", "__main__ é ''\nlast\n", "")
        assert (done.back_end, dict(done.files)) == (back_end.name, {})

    def test_a_failure_shows_the_users_lines_alone(self, run):
        done = run("1 / 0")
        assert (done.status, done.exit_code) == ("ran_failed", 1)
        assert done.stderr.count("File ") == 1 and "ZeroDivisionError" in done.stderr

    def test_the_libraries_work_within_the_default_limits(self, run):
        source = """
            import duckdb, matplotlib.pyplot as plt, pandas
            table = pandas.read_csv("/inputs/t.csv")
            table.plot(title="Yield"); plt.savefig("chart.png")
            print(duckdb.sql("SELECT sum(good) FROM '/inputs/t.csv'").fetchall()[0][0])
        """
        done = run(source, inputs={"t.csv": SandboxInput(holder="tasks/a", sha256="0" * 64)})
        assert (done.status, done.stdout, done.stderr) == ("ran_passed", "12\n", "")
        assert done.files["chart.png"].startswith(b"\x89PNG")

    def test_every_way_out_is_refused(self, run):
        done = run(REFUSED % ATTEMPTS)
        assert (done.status, done.stdout) == ("ran_passed", "")

    def test_nothing_of_the_host_or_an_earlier_run_is_in_view(self, run, scratch):
        run("open('/tmp/left', 'w'); open('left', 'w')")
        source = f"""
            import ctypes, json, os
            held = (ctypes.c_uint32 * 6)()
            assert ctypes.CDLL(None).capget((ctypes.c_uint32 * 2)(0x20080522, 0), held) == 0 and not any(held)
            places = ["left", "/tmp/left", "/home", "/root", "/run", {str(scratch)!r}, {__file__!r}]
            print(json.dumps([*filter(os.path.exists, places), *(n for n in os.environ if "PYTEST" in n)]))
        """
        assert json.loads(run(source).stdout) == []

    @pytest.mark.parametrize("way", GREEDY)
    def test_limit_on_memory(self, run, way):
        done = run("import os, time\n" + dedent(GREEDY[way]))
        assert (done.status, done.reason) == ("killed", "MEMORY_LIMIT")

    def test_limit_on_processes_and_threads(self, run):
        source = """
            import os, threading, time
            made = 0
            try:
                for made in range(200):
                    if made >= 50: threading.Thread(target=time.sleep, args=[20], daemon=True).start()
                    elif not os.fork(): time.sleep(20); os._exit(0)
            except (BlockingIOError, RuntimeError):
                print(made)
        """
        done = run(source)
        assert (done.status, done.stdout) == (
            "ran_passed",
            "62\n",
        )  # With the runner and the code itself, 64.

    def test_limit_on_processors(self, run):
        source = """
            import os, time
            began = time.monotonic()
            child = os.fork()
            while time.monotonic() < began + 0.6: pass
            if child:
                os.wait()
                print(sum(os.times()[:4]) < 1.5 * (time.monotonic() - began))
        """
        assert run(source).stdout == "True\n"

    def test_limit_on_time_keeps_what_was_printed(self, run):
        done = run("import time; print('begun'); time.sleep(60)", Settings(sandbox_seconds=2), seconds=99)
        assert (done.status, done.reason, done.stdout) == ("timeout", "TIME_LIMIT", "begun\n")
        assert "2 s" in done.explanation

    def test_limits_on_output_and_disk(self, run):
        source = """
            import os, sys
            for path in ("big", "/tmp/big"):
                try:
                    with open(path, "wb") as file:
                        for _ in range(70): file.write(b"x" * 1_000_000)
                except OSError as error:
                    print(error.strerror, file=sys.stderr)
            print("y" * 1_000_000)
        """
        done = run(source)
        assert (len(done.stdout), done.output_cut) == (64_000, True)
        assert done.stderr == "No space left on device\n" * 2
        assert (dict(done.files), done.files_left_out) == ({}, 1)

    def test_only_changed_regular_files_come_back(self, run):
        source = """
            import os
            os.symlink("/etc/passwd", "link"); os.symlink("/usr", "folder"); os.mkfifo("pipe")
            open("odd\\nname", "w")
            open("a/changed", "w").write("new"); open("same", "w").write("old")
        """
        done = run(source, files={"a/changed": b"old", "same": b"old"})
        assert (dict(done.files), done.files_left_out) == ({"a/changed": b"new"}, 4)

    def test_a_workspace_that_cannot_fit_is_refused(self, run):
        with pytest.raises(OverLimit, match="sandbox_disk_mb"):
            run("", Settings(sandbox_disk_mb=1), files={"big": bytes(1_000_000)})

    def test_cancelling_kills_it(self, run):
        cancelled = threading.Event()
        threading.Timer(0.5, cancelled.set).start()
        done = run("import time; time.sleep(60)", cancelled=cancelled)
        assert (done.status, done.reason) == ("killed", "CANCELLED")

    @pytest.mark.parametrize("tests", TEST_RUNS, ids=range(len(TEST_RUNS)))
    def test_tests_pass_only_if_they_ran_and_passed(self, run, tests):
        done = run(
            "", tool="run_tests", entry="", files={"test_it.py": f"import os, pytest\n{tests}".encode()}
        )
        counts = {field.name: count for field, count in done.tests.ListFields()}
        assert (done.status, done.reason, counts) == TEST_RUNS[tests], done.stdout + done.stderr
