"""Fills a state folder from a backup. All of it is unpacked and checked before any is put in place."""

import os
import pwd
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bundwall.backup import archive
from bundwall.backup.notice import TOLD, Restored
from bundwall.backup.room import room_in
from bundwall.errors import NotReady
from bundwall.formats import check_state
from bundwall.home import ADMIN, Home
from bundwall.installer import places, preflight, units
from bundwall.installer.record import Installation
from bundwall.installer.snapshots import new_aside, swap_in, write_to_disk
from bundwall.installer.tools import systemctl
from bundwall.launcher import is_running, layout
from bundwall.launcher.locks import one_at_a_time
from bundwall.records import timestamp
from bundwall.settings import load_settings

_PARTS = (*archive.FILES, *archive.FOLDERS)
_NO_STATE = ("lost+found", places.SET_ASIDE.name)


def restore_backup(
    home: Home, backup: Path, passphrase: bytes, set_aside: bool, progress: Callable[[str], None]
) -> tuple[Restored, Path | None]:
    """Also where the folder's earlier state now lies, if it had any."""
    installed = places.is_installed(home)
    with backup.open("rb") as file, _installation_stopped() if installed else _stopped(home):
        staged = Home(layout.restoring(home))
        if not (set_aside or _is_empty(home)):
            raise NotReady(
                "STATE_NOT_EMPTY",
                f"{home.root} is not empty. Nothing was changed.",
                "Give --set-aside to move its state out of the way"
                + ("." if installed else ", or set BUNDWALL_STATE to an empty folder."),
            )
        with room_in(home.root, "Nothing was changed."), _staging(home) as folder:
            progress("Unpacking the backup")
            manifest, owners = archive.unpack(file, passphrase, folder)
            check_state(Home(folder).services)
            load_settings(Home(folder).settings)
            notice = Restored(secrets.token_hex(6), manifest.id, manifest.taken, timestamp(), _who())
            for service in TOLD:
                notice.leave_in(Home(folder).service_state(service))
            if installed:
                _give_to_owners(Home(folder), owners)
            write_to_disk(folder)
            shutil.rmtree(staged.root, ignore_errors=True)
            folder.rename(staged.root)  # From here until it has gone, nothing starts on this folder.
        return notice, _put_in_place(staged, home, installed)


def _put_in_place(staged: Home, home: Home, installed: bool) -> Path | None:
    aside = new_aside(home.root / places.SET_ASIDE.name)
    for part in _PARTS:
        if _is_hollow(home.root / part):
            (home.root / part).rmdir()
        swap_in(staged.root / part, home.root / part, aside / part)
    if installed:
        _settle_installation(home, aside)
    write_to_disk(home.root)
    staged.root.rmdir()
    with suppress(OSError):
        aside.rmdir()
        aside.parent.rmdir()
    return aside if aside.exists() else None


def _settle_installation(home: Home, aside: Path) -> None:
    """Its settings lie in /etc, and the rest of its files there follow from its own site.toml."""
    (aside / home.settings.name).unlink(missing_ok=True)  # Only the link.
    with suppress(FileNotFoundError):  # A restore that was cut short has moved it already.
        shutil.move(places.SETTINGS, aside / home.settings.name)
    if home.settings.exists():
        shutil.move(home.settings, places.SETTINGS)
        places.SETTINGS.chmod(0o644)
    # The copy that an upgrade kept is of another history, so there is no rolling back to it.
    was = Installation.load()
    installation = Installation(was.release, was.version, was.unencrypted)
    installation.save()
    units.switch_to(installation.release)


def _give_to_owners(staged: Home, owners: dict[Path, str]) -> None:
    for folder in staged.services.iterdir():
        for path in (folder, *folder.rglob("*")):
            shutil.chown(path, places.user_of(folder.name), places.user_of(folder.name))
    for path in staged.credentials.glob("*"):
        shutil.chown(path, group=places.OPERATORS)
        with suppress(LookupError):  # That operator has no account on this machine.
            shutil.chown(path, owners[path])
    with suppress(FileNotFoundError):
        shutil.chown(staged.credential(ADMIN), "root")
        staged.credential(ADMIN).chmod(0o640)


def _is_empty(home: Home) -> bool:
    """Empty folders do not count: a refused `up` leaves some."""
    entries = [each for each in home.root.iterdir() if each.name not in _NO_STATE]
    return all(each == layout.unpacking(home) or _is_hollow(each) for each in entries)


def _is_hollow(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink() and not any(path.iterdir())


@contextmanager
def _staging(home: Home) -> Iterator[Path]:
    folder = layout.unpacking(home)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _stopped(home: Home) -> Iterator[None]:
    """A folder that this makes goes again if the restore fails."""
    made = [folder for folder in (home.root, *home.root.parents) if not folder.exists()]
    layout.claim(home)
    try:
        with one_at_a_time(home):
            if is_running(home):
                raise _running("bundwall down")
            yield
    finally:
        with suppress(OSError):
            for folder in made:
                folder.rmdir()


@contextmanager
def _installation_stopped() -> Iterator[None]:
    with preflight.in_charge():
        if systemctl("show", "--value", "--property=ActiveState", places.TARGET).strip() == "active":
            raise _running(f"systemctl stop {places.TARGET}")
        units.stop()  # Waits for any service that is still ending.
        yield


def _running(stop: str) -> NotReady:
    return NotReady("RUNNING", "The appliance is running. Nothing was changed.", f"Stop it with `{stop}`.")


def _who() -> str:
    with suppress(KeyError):
        user = pwd.getpwuid(os.getuid()).pw_name
        return f"{os.environ['SUDO_USER']} as {user}" if "SUDO_USER" in os.environ else user
    return f"user {os.getuid()}"
