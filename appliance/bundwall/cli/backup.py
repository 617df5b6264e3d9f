"""bundwall backup and restore."""

import signal
from dataclasses import asdict
from pathlib import Path
from typing import Annotated
from unicodedata import normalize

import typer

from bundwall.backup.wording import spelt
from bundwall.cli import terminal
from bundwall.cli.terminal import Json
from bundwall.cli.typed_input import read_text
from bundwall.errors import InvalidInput
from bundwall.home import Home
from bundwall.installer import places
from bundwall.settings import MEGABYTE

PassphraseFile = Annotated[Path, typer.Option(dir_okay=False, help="A file that holds only the passphrase.")]
_SHORT = 16


def backup(
    out: Annotated[Path, typer.Option(help="The file to write. It is replaced only by a whole backup.")],
    passphrase_file: PassphraseFile,
    as_json: Json = False,
) -> None:
    """Write all state, keys included, to one file that age encrypts. Work goes on meanwhile."""
    from bundwall.backup.taking import take_backup

    home, passphrase = Home.from_environment(), _passphrase(passphrase_file)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it clears up.
    with terminal.working("Backing up") as progress:
        taken = take_backup(home, terminal.client().backups, out, passphrase, progress)
    if len(passphrase) < _SHORT:
        terminal.say("The passphrase is short, and it alone guards the signing key.", "yellow", stderr=True)
    for name in taken.damaged:
        terminal.say(
            f"The stored file {name[:12]} is damaged or gone. Keep earlier backups.", "red", stderr=True
        )
    if as_json:
        terminal.print_json(asdict(taken))
    else:
        terminal.say(f"Saved {taken.file}, {taken.bytes / MEGABYTE:,.1f} MB, as of {spelt(taken.taken)}.")
        terminal.say("Keep it off this machine, and apart from its passphrase.")


def restore(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="What `bundwall backup` wrote.")],
    passphrase_file: PassphraseFile,
    set_aside: Annotated[
        bool, typer.Option("--set-aside", help="Move what the state folder holds out of the way.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Fill an empty state folder from a backup, while the appliance is stopped."""
    from bundwall.backup.restoring import restore_backup

    home, passphrase = Home.from_environment(), _passphrase(passphrase_file)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with terminal.working("Restoring") as progress:
        restored, aside = restore_backup(home, file, passphrase, set_aside, progress)
    if as_json:
        where = {"state_folder": str(home.root), "set_aside": aside and str(aside)}
        terminal.print_json(asdict(restored) | where)
        return
    terminal.say(f"Restored {home.root} to how it was on {spelt(restored.taken)}.")
    if aside:
        terminal.say(f"Its earlier state is in {aside}.")
    terminal.say("What was revoked or erased since then is back: revoke and erase it again.", "yellow")
    terminal.say(
        f"Next: `{f'systemctl start {places.TARGET}' if places.is_installed(home) else 'bundwall up'}`."
    )


def _passphrase(path: Path) -> bytes:
    """One line of text, so that it can be typed at `age`'s prompt."""
    passphrase = normalize("NFC", read_text(path)).replace("\u00a0", " ").strip()
    if not passphrase or len(passphrase.splitlines()) > 1:
        raise InvalidInput(
            "BAD_PASSPHRASE",
            f"{path} must hold a passphrase, on one line.",
            "`openssl rand -base64 24` makes a good one.",
        )
    return passphrase.encode()
