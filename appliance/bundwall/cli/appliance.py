"""bundwall up, down and status."""

from contextlib import suppress
from typing import Annotated

import typer

from bundwall import launcher
from bundwall.cli import terminal
from bundwall.cli.sovereignty import remedy
from bundwall.cli.terminal import Json
from bundwall.errors import BundwallError, NotFound, NotReady, TimedOut, Unavailable
from bundwall.home import Home, remote_folder
from bundwall.installer import places
from bundwall.launcher.layout import log_path
from bundwall.launcher.probe import serving_pid
from bundwall.receipts import UNCONFINED_WARNING
from bundwall.topology import SERVICES
from bundwall.v1.appliance_pb2 import ApplianceStatus, GetStatusRequest
from bundwall.v1.rules_pb2 import GetRulesRequest
from bundwall.v1.sovereignty_pb2 import GetWallRequest


def up(
    sample: Annotated[
        bool, typer.Option("--sample", help="Load the sample plant's procedures, rulebook and accounts.")
    ] = False,
    unconfined: Annotated[
        bool, typer.Option("--unconfined", help="Run without the wall. Every receipt says so.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Start the appliance in the background, and return when it is ready."""
    home = _own_home("start")
    with terminal.working("Starting the services") as progress:
        started = launcher.start(home, unconfined=unconfined)
        if sample:
            from bundwall.sample.loading import load_sample

            progress("Loading the sample plant")
            load_sample(home)
    wall = terminal.client().sovereignty.GetWall(GetWallRequest())
    console = terminal.client().appliance.GetStatus(GetStatusRequest()).console_url
    if as_json:
        report = {"started": started, "state_folder": str(home.root), "sovereignty": wall.state}
        terminal.print_json(report | {"console_url": console})
    else:
        terminal.say(f"Bundwall is {'up' if started else 'already up'} in {home.root}, {wall.state}.")
        terminal.say(f"Console: {console} (`bundwall console` prints a sign-in link)")
    if wall.unconfined:
        terminal.say(UNCONFINED_WARNING, "bold red", stderr=True)
    if wall.incidents:
        terminal.say(f"{wall.reason} New work is refused. {remedy(wall)}", "bold red", stderr=True)
    elif not as_json:
        terminal.say(f"Next: {_next_step()}.")


def _next_step() -> str:
    with suppress(BundwallError):  # A hint must not make a good start look like a failure.
        try:
            terminal.client().rules.GetRules(GetRulesRequest())
        except NotFound:
            return "`bundwall docs add PROCEDURES`, then `bundwall rules draft`; or do both in the console"
    return "`bundwall inspect REPORT --out FOLDER`"


def down(as_json: Json = False) -> None:
    """Stop the appliance. Its state is kept."""
    home = _own_home("stop")
    with terminal.working("Stopping the services"):
        stopped = launcher.stop(home)
    if as_json:
        terminal.print_json({"stopped": stopped})
    else:
        terminal.say("Bundwall has stopped." if stopped else f"No appliance is running in {home.root}.")


def status(as_json: Json = False) -> None:
    """Show each service's process and health."""
    if remote_folder():
        _remote_status(as_json)
        return
    home = Home.from_environment()
    installed = places.is_installed(home)
    pids = {name: places.service_pid(name) if installed else serving_pid(home, name) for name in SERVICES}
    if not (any(pids.values()) if installed else launcher.is_running(home)):
        start = f"systemctl start {places.TARGET}" if installed else "bundwall up"
        raise Unavailable(
            "NOT_RUNNING", f"No appliance is running in {home.root}.", f"Start one with `{start}`."
        )
    answer = ApplianceStatus()
    with suppress(Unavailable, TimedOut):  # Without the gateway, no service is of use to anyone.
        answer = terminal.client().appliance.GetStatus(GetStatusRequest(), timeout=5)
    healthy = {service.name for service in answer.services if service.healthy}
    services = [
        {"name": name, "pid": pid, "healthy": bool(pid) and name in healthy} for name, pid in pids.items()
    ]
    if as_json:
        addresses = {name: getattr(answer, name) for name in ("console_url", "grpc_address", "metrics_url")}
        terminal.print_json({"services": services, **addresses})
        return
    rows = [(service["name"], service["pid"], "yes" if service["healthy"] else "NO") for service in services]
    terminal.table(("Service", "Pid", "Healthy"), rows)
    if answer.console_url:
        terminal.say(f"Console: {answer.console_url}")
    if answer.grpc_address:
        terminal.say(f"Plant clients: {answer.grpc_address}")
    if answer.metrics_url:
        terminal.say(f"Metrics: {answer.metrics_url}")
    for service in answer.services:
        if service.answered and not service.healthy:
            terminal.say(
                f"The {service.name} service runs, but reports a fault. Its log names it.", "bold red"
            )
    if not all(service["healthy"] for service in services):
        logs = "`journalctl --unit 'bundwall-*'`" if installed else log_path(home, "gateway").parent
        terminal.say(f"A service that dies is started again. The logs are in {logs}.")


def _own_home(verb: str) -> Home:
    """A state folder that the launcher, and not systemd, is in charge of."""
    home = Home.from_environment()
    if places.is_installed(home):
        raise NotReady(
            "INSTALLED",
            "This appliance is installed, so systemd starts and stops it.",
            f"Run `systemctl {verb} {places.TARGET}`.",
        )
    return home


def _remote_status(as_json: bool) -> None:
    """Another machine's process numbers would mean nothing here."""
    answer = terminal.client().appliance.GetStatus(GetStatusRequest())
    if as_json:
        services = [{"name": each.name, "pid": None, "healthy": each.healthy} for each in answer.services]
        terminal.print_json({"services": services, "grpc_address": answer.grpc_address})
    else:
        terminal.table(
            ("Service", "Healthy"), ((each.name, "yes" if each.healthy else "NO") for each in answer.services)
        )
