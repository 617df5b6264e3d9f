"""Starting and stopping the supervisor."""

import json
import os
import select
import shutil
import signal
import subprocess
from contextlib import suppress

from bundwall.errors import NotReady
from bundwall.files import write_private
from bundwall.formats import check_state
from bundwall.home import ADMIN, Home
from bundwall.launcher import layout
from bundwall.launcher.environment import python_command, supervisor_environment
from bundwall.launcher.locks import one_at_a_time, supervisor_pid
from bundwall.launcher.requirements import check_confinement, tool
from bundwall.launcher.watch_plan import WatchPlan
from bundwall.settings import load_settings

_STOP_SECONDS = 60


def is_running(home: Home) -> bool:
    return supervisor_pid(home) is not None


def start(home: Home, *, unconfined: bool = False) -> bool:
    """Returns once every service is serving: True, or False if the appliance was already up."""
    home = Home(home.root.resolve())
    if not unconfined and not is_running(home):
        check_confinement()
    layout.make_private(home)
    with one_at_a_time(home) as turn:
        if is_running(home):
            _check_same_mode(home, unconfined)
            return False
        _check_usable(home)
        load_settings(home.settings)
        _provide_keys(home)
        _start_supervisor(home, unconfined, turn)
    return True


def stop(home: Home) -> bool:
    """Returns once every process has ended: True, or False if the appliance was not up."""
    if not layout.supervisor_lock(home).exists():
        return False
    with one_at_a_time(home):
        return _end_supervisor(home)


def _check_same_mode(home: Home, unconfined: bool) -> None:
    if WatchPlan.load(layout.watch_folder(home) / "plan.json").unconfined != unconfined:
        raise NotReady(
            "ALREADY_UP",
            f"The appliance is already up, {'confined' if unconfined else 'unconfined'}.",
            "Run `bundwall down` first.",
        )


def _check_usable(home: Home) -> None:
    never_filled = layout.unpacking(home).exists() and not any(home.keys.iterdir())
    if never_filled or layout.restoring(home).exists():
        raise NotReady(
            "RESTORE_UNFINISHED",
            f"A restore into {home.root} was cut short.",
            f"Run `bundwall restore` again{'' if never_filled else ', with --set-aside'}.",
        )
    check_state(home.services)
    shutil.rmtree(layout.unpacking(home), ignore_errors=True)


def _provide_keys(home: Home) -> None:
    from bundwall.keys import ensure_keys  # Slow to import, and the wall's builder has no use for it.

    ensure_keys(home.keys)
    if not home.credential(ADMIN).exists():
        write_private(home.credential(ADMIN), (home.keys / "admin.token").read_bytes())


def _start_supervisor(home: Home, unconfined: bool, turn: int) -> None:
    """The supervisor shares `turn` until it is ready, in case this command is interrupted."""
    own_namespace = [] if unconfined else [tool("unshare"), "--map-root-user"]
    command = [*own_namespace, *python_command("bundwall.launcher.supervisor"), home.root]
    log = layout.log_path(home, "supervisor")
    with (
        log.open("ab") as complaints,
        subprocess.Popen(
            [*command, "unconfined" if unconfined else "confined", str(turn)],
            pass_fds=[turn],
            env=supervisor_environment(),
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=complaints,
            start_new_session=True,
        ) as supervisor,
    ):
        assert supervisor.stdout
        report = supervisor.stdout.readline()
    if failure := json.loads(report) if report else ("LAUNCH_FAILED", "The supervisor died.", f"See {log}."):
        _end_supervisor(home)
        raise NotReady(*failure)


def _end_supervisor(home: Home) -> bool:
    pid = supervisor_pid(home)
    if pid == 0:
        raise NotReady(
            "OUT_OF_REACH",
            "The appliance was started outside this container.",
            "Run `bundwall down` where you ran `bundwall up`.",
        )
    if pid:
        with suppress(ProcessLookupError), os.fdopen(os.pidfd_open(pid)) as process:
            for number in (signal.SIGTERM, signal.SIGKILL):
                signal.pidfd_send_signal(process.fileno(), number)
                if select.select([process], [], [], _STOP_SECONDS)[0]:
                    break
    layout.clear_run_files(home)
    return bool(pid)
