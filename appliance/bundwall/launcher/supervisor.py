"""The background process behind `bundwall up`. It prints one line of JSON: null, or why it cannot start."""

import asyncio
import compileall
import ctypes
import importlib.util
import json
import logging
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from bundwall.errors import BundwallError
from bundwall.files import make_folder
from bundwall.home import Home
from bundwall.launcher import layout
from bundwall.launcher.confined import Confined
from bundwall.launcher.environment import STATELESS
from bundwall.launcher.keeper import Keeper, bounded_log
from bundwall.launcher.locks import hold_supervisor_lock
from bundwall.launcher.relays import open_relays
from bundwall.launcher.unconfined import Unconfined
from bundwall.topology import SERVICES, callers_of, socket_path

log = logging.getLogger(__name__)
_PR_SET_CHILD_SUBREAPER = 36
_LAST_LOOK_SECONDS = 20


async def supervise(home: Home, unconfined: bool, turn: int) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    _make_folders(home)
    way = Unconfined(home) if unconfined else Confined(home)
    plan = await open_relays(home, way.plan)
    (layout.watch_folder(home) / "plan.json").write_text(plan.to_json())
    keepers = {name: Keeper(home, name, way.launch) for name in SERVICES}
    try:
        await asyncio.gather(*(_until_serving(keeper) for keeper in keepers.values()))
        _report(None)
        os.close(turn)
        log.info("started%s", ", unconfined" if unconfined else "")
        await stop.wait()
    finally:
        # The monitor goes last, and has a last look, so that an orderly stop leaves no gap in watching.
        monitor = keepers.pop("sovereignty")
        await asyncio.gather(*(keeper.stop() for keeper in keepers.values()))
        with suppress(BundwallError):
            await _until_serving(monitor, _LAST_LOOK_SECONDS)
        await monitor.stop()
        log.info("stopped")


async def _until_serving(keeper: Keeper, seconds: int | None = None) -> None:
    """The keeper itself gives up on a start that hangs."""
    serving = asyncio.create_task(keeper.serving.wait())
    await asyncio.wait([serving, keeper.task], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    if keeper.task.done():
        keeper.task.result()
    if serving.cancel():
        raise keeper.cannot_start(f"it was not ready after {seconds} s")


def _make_folders(home: Home) -> None:
    layout.clear_run_files(home)
    layout.watch_folder(home).mkdir(parents=True)
    for service in SERVICES:
        if service not in STATELESS:
            make_folder(home.service_state(service))
        for caller in callers_of(service):
            socket_path(home.sockets, caller, service).parent.mkdir(parents=True)


def _compile_code() -> None:
    """Services see the code read-only, so each would otherwise compile a checkout anew at every start."""
    for package in ("bundwall", "bundwall_services"):
        spec = importlib.util.find_spec(package)
        if spec and spec.origin and os.access(folder := Path(spec.origin).parent, os.W_OK):
            compileall.compile_dir(folder, quiet=2)


def _report(failure: tuple[str, str, str] | None) -> None:
    with suppress(BrokenPipeError):  # Whoever ran `up` may have gone.
        os.write(sys.stdout.fileno(), json.dumps(failure).encode() + b"\n")


def main(root: str, mode: str, turn: str) -> None:
    if os.fork():  # The caller is then left with no child to reap.
        os._exit(0)
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # To wait for what a service leaves behind.
    _compile_code()
    os.umask(0o077)
    home = Home(Path(root))
    hold_supervisor_lock(home)
    handlers = [bounded_log(home, "supervisor")]
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)
    try:
        asyncio.run(supervise(home, mode == "unconfined", int(turn)))
    except BundwallError as error:
        _report((error.reason, error.message, error.remedy))
    except OSError as error:
        _report(("LAUNCH_FAILED", f"The appliance cannot start: {error}.", ""))
    finally:
        layout.clear_run_files(home)


if __name__ == "__main__":
    main(*sys.argv[1:])
