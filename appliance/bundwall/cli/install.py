"""bundwall install, configure, upgrade and rollback."""

import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.cli.terminal import Json
from bundwall.installer import life_cycle, places
from bundwall.installer.record import Installation
from bundwall.receipts import UNENCRYPTED_WARNING

BundleFile = Annotated[Path, typer.Argument(dir_okay=False, help="What `bundwall bundle` wrote.")]
_SITE_HELP = "The site's subnets and named peers, as docs/installation.md describes."


def install(
    bundle: BundleFile,
    key: Annotated[Path, typer.Option(dir_okay=False, help="The public key that the bundle was signed for.")],
    site: Annotated[Path, typer.Option(dir_okay=False, help=_SITE_HELP)],
    unencrypted: Annotated[
        bool, typer.Option("--unencrypted", help="Accept state on a plain volume. Every receipt says so.")
    ] = False,
    sample: Annotated[bool, typer.Option("--sample", help="Load the sample plant, as `up` does.")] = False,
    as_json: Json = False,
) -> None:
    """Install on this Debian 12 server, with its firewall, and start. It needs no network."""
    installed = life_cycle.install(bundle, key, site, unencrypted, _tell)
    if sample:
        from bundwall.sample.loading import load_sample

        _tell("Loading the sample plant")
        load_sample(places.HOME)
    _conclude(
        installed, as_json, f"Next: `bundwall sovereignty drill`, and `adduser NAME {places.OPERATORS}`."
    )


def configure(
    site: Annotated[Path, typer.Argument(dir_okay=False, help=_SITE_HELP)], as_json: Json = False
) -> None:
    """Replace the site's configuration, and restart with it."""
    _conclude(life_cycle.configure(site, _tell), as_json, "The new configuration is in force.")


def upgrade(
    bundle: BundleFile,
    key: Annotated[
        Path | None, typer.Option(dir_okay=False, help="A new public key to trust from now on.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Move to a newer bundle. If it does not come up healthy, the upgrade undoes itself."""
    installed = life_cycle.upgrade(bundle, key, _tell)
    _conclude(installed, as_json, f"`bundwall rollback` goes back to {installed.previous_version}.")


def rollback(
    set_aside_work: Annotated[
        bool, typer.Option("--set-aside-work", help="Go back even if later work cannot come along.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Go back to the release before the last upgrade."""
    installed, aside = life_cycle.rollback(set_aside_work, _tell)
    outcome = "All work since the upgrade was kept."
    if aside:
        outcome = f"These stores went back: {installed.restored}. Their later state is in {aside}."
        outcome += life_cycle.REVIVES_ACCESS * bool(life_cycle.ACCESS_STORES & {*installed.restored.split()})
    _conclude(installed, as_json, outcome, set_aside=aside and str(aside))


def _tell(step: str) -> None:
    with suppress(OSError):  # The work goes on when the terminal has gone.
        print(step, file=sys.stderr, flush=True)


def _conclude(installed: Installation, as_json: bool, outcome: str, **more: object) -> None:
    if installed.unencrypted:
        terminal.say(UNENCRYPTED_WARNING, "bold red", stderr=True)
    if as_json:
        terminal.print_json(asdict(installed) | more)
    else:
        terminal.say(f"Bundwall {installed.version} is running. {outcome}")
