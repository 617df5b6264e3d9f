"""Starting, restarting, crashing and stopping."""

import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import bundwall
from bundwall import launcher
from bundwall.errors import NotReady
from bundwall.home import Home
from bundwall.launcher import keeper, requirements
from bundwall.launcher.locks import supervisor_pid
from bundwall.topology import SERVICES
from tests.driver import COMMAND, Appliance, eventually, running
from tests.launcher.namespaces import alive, family, pid_of


@pytest.fixture
def box(tmp_path):
    """Not started."""
    appliance = Appliance(tmp_path / "state")
    yield appliance
    launcher.stop(appliance.home)


def test_two_ups_start_one_appliance_and_down_leaves_nothing(box):
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(lambda _: box.json("up")["started"], range(2))) == [False, True]
    assert "already up" in box.run("up").stdout
    assert "already up, confined" in box.refusal("up", "--unconfined")
    supervisor = supervisor_pid(box.home)
    assert os.getsid(supervisor) != os.getsid(0)  # So closing the terminal does not reach it.
    processes = family(supervisor)
    assert len(processes) > len(SERVICES)
    assert box.json("down") == {"stopped": True}
    assert alive(processes) == []
    assert box.json("down") == {"stopped": False}
    assert "No appliance is running" in box.refusal("status")


@pytest.mark.soak
def test_every_killed_service_returns_and_leaves_no_doubt(box):
    box.run("up")
    for service in SERVICES:
        killed = pid_of(box, service)
        os.kill(killed, signal.SIGKILL)
        eventually(lambda service=service, killed=killed: pid_of(box, service) != killed)
    eventually(lambda: all(each["healthy"] for each in box.json("status")["services"]))
    assert box.json("sovereignty")["state"] == "AIR_GAPPED"


@pytest.mark.parametrize("options", [(), ("--unconfined",)])
@pytest.mark.soak
def test_a_killed_supervisor_takes_all_with_it_and_up_recovers(box, options):
    box.run("up", *options)
    processes = family(supervisor_pid(box.home))
    os.kill(processes[0], signal.SIGKILL)
    eventually(lambda: not alive(processes))
    assert not launcher.is_running(box.home)
    again = box.run("up", *options)
    assert all(each["healthy"] for each in box.json("status")["services"])
    assert ("UNCONFINED" if options else "stopped without a last reading") in again.stderr


@pytest.mark.soak
def test_deleting_the_state_folder_ends_the_appliance(box):
    box.run("up")
    processes = family(supervisor_pid(box.home))
    shutil.rmtree(box.home.root, ignore_errors=True)
    assert eventually(lambda: not alive(processes))


@pytest.mark.soak
def test_a_service_that_cannot_start_is_named_with_its_cause(box):
    store = box.home.service_state("artifact") / "artifact.sqlite"
    store.parent.mkdir(parents=True)
    store.write_text("not a store" * 100)
    assert "The artifact service did not start: The artifact service's store is damaged" in box.refusal("up")
    assert not launcher.is_running(box.home)
    store.unlink()
    assert box.json("up")["sovereignty"] == "AIR_GAPPED"


def test_bad_settings_are_refused_before_anything_starts(box):
    box.home.root.mkdir()
    box.home.settings.write_text("max_pagez = 3")
    assert f"{box.home.settings} has an unknown setting" in box.refusal("up")
    assert not box.home.service_state("ledger").exists()


def test_a_shared_folder_is_not_taken_over(box):
    box.home.root.mkdir()
    box.home.root.chmod(0o1777)
    assert "is shared" in box.refusal("up")
    assert box.home.root.stat().st_mode & 0o777 == 0o777


def test_missing_tools_are_named_with_their_packages(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(requirements, "NFTABLES_BINDING", tmp_path / "absent.py")
    with pytest.raises(NotReady, match=r"apt install bubblewrap .*python3-nftables.*--unconfined"):
        launcher.start(Home(tmp_path / "state"))
    assert not (tmp_path / "state").exists()


def test_up_refuses_where_user_namespaces_are_off(box):
    without = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"]
    done = subprocess.run(
        [*without, "--setenv", "BUNDWALL_STATE", box.home.root, COMMAND, "up"], capture_output=True, text=True
    )
    assert done.returncode
    assert "user.max_user_namespaces" in done.stderr


def test_a_log_stays_bounded(box):
    (box.home.root / "logs").mkdir(parents=True)
    with closing(keeper.bounded_log(box.home, "intake")) as log:
        for _ in range(200):
            log.handle(logging.makeLogRecord({"msg": "x" * 65536}))
    sizes = [path.stat().st_size for path in (box.home.root / "logs").iterdir()]
    assert keeper.LOG_BYTES < sum(sizes) <= 2 * keeper.LOG_BYTES


@pytest.mark.soak
def test_state_inside_the_code_folder_stays_hidden(tmp_path, monkeypatch):
    code = tmp_path / "my code"
    shutil.copytree(
        Path(bundwall.__file__).parent, code / "bundwall", ignore=shutil.ignore_patterns("sample")
    )
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(code), os.environ.get("PYTHONPATH", ""), "/"]))
    with running(code / "state") as appliance:
        view = Path(f"/proc/{pid_of(appliance, 'intake')}/root{code}")
        assert (view / "bundwall/home.py").exists()
        assert [path.name for path in (view / "state").rglob("*") if not path.is_dir()] == ["supervisor.lock"]


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test already runs as an ordinary user")
def test_an_ordinary_user_can_run_it():
    nobody = 65534
    code = [Path(path) for path in (sys.base_prefix, sys.prefix, *sys.path) if Path(path).is_dir()]
    closed = {above for path in code for above in path.parents if not above.stat().st_mode & 0o001}
    # This Python may lie in root's home, so a private mount opens the way to the code alone.
    view = [option for folder in sorted(closed) for option in ("--tmpfs", folder)]
    for path in sorted(path for path in code if closed.intersection(path.parents)):
        view += ["--perms", "755", "--dir", path.parent, "--ro-bind", path, path]
    user = ["setpriv", f"--reuid={nobody}", f"--regid={nobody}", "--clear-groups"]

    with tempfile.TemporaryDirectory() as home:
        os.chown(home, nobody, nobody)

        def run(*arguments):
            done = subprocess.run(
                [
                    "bwrap",
                    "--dev-bind",
                    "/",
                    "/",
                    *view,
                    "--chdir",
                    home,
                    *user,
                    COMMAND,
                    *arguments,
                    "--json",
                ],
                env={"HOME": home, "PATH": "/usr/bin:/bin", "PYTHONPATH": os.environ.get("PYTHONPATH", "")},
                capture_output=True,
            )
            assert done.returncode == 0, done.stderr
            return json.loads(done.stdout)

        try:
            assert run("up")["sovereignty"] == "AIR_GAPPED"
            services = run("status")["services"]
            assert {(each["healthy"], Path(f"/proc/{each['pid']}").stat().st_uid) for each in services} == {
                (True, nobody)
            }
            assert run("sovereignty", "drill")["drill_packets"] == 1
        finally:
            run("down")
