"""Writes a running appliance's state to one encrypted file. It reads the state folder itself, so that no key
crosses a socket and no service can read another's store."""

import hashlib
import os
import pwd
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from io import BufferedRandom
from pathlib import Path

from bundwall.backup import archive
from bundwall.backup.age_stream import VERSION
from bundwall.backup.moment import STORED_FILES, Moment, no_erasing, open_plain, this_moment
from bundwall.backup.room import room_in
from bundwall.errors import Corrupt, Denied, InvalidInput, NotReady
from bundwall.files import sync
from bundwall.formats import store_path
from bundwall.home import Home
from bundwall.installer import places
from bundwall.records import timestamp
from bundwall.v1.backups_pb2 import BeginBackupRequest, FinishBackupRequest
from bundwall.v1.backups_pb2_grpc import BackupsStub


@dataclass(frozen=True)
class Taken:
    id: str
    taken: str
    file: str
    bytes: int
    sha256: str
    damaged: list[
        str
    ]  # Stored files that are missing, or no longer match their hash and are in it as they are.


def take_backup(
    home: Home, ledger: BackupsStub, out: Path, passphrase: bytes, progress: Callable[[str], None]
) -> Taken:
    out = _checked_target(home, out)
    if home.keys.exists() and not os.access(home.keys, os.R_OK):
        raise Denied("NOT_ROOT", "A backup holds the keys, which this user cannot read.", "Run it with sudo.")
    with no_erasing(home.services), room_in(out.parent, "No backup was made."), _replacing(out) as file:
        backup = ledger.BeginBackup(BeginBackupRequest()).id  # In the ledger before any key is read.
        try:
            with this_moment(home.services) as moment:
                manifest = archive.Manifest(backup, timestamp(), version("bundwall"), moment.formats())
                with archive.writing(file, passphrase, manifest) as writer:
                    _add_own_files(writer, home)
                    _add_stores(writer, moment, progress)
                    damaged = _add_stored_files(writer, moment, progress)
        except sqlite3.Error as error:
            raise NotReady(
                "BACKUP_FAILED",
                f"A store could not be copied: {error}. No backup was made.",
                f"{home.root} needs room for a copy of its largest store. See `bundwall doctor`.",
            ) from error
        if damaged and out.exists():
            raise Corrupt(
                "FILE_CHANGED",
                f"The stored file {damaged[0][:12]} is damaged, and {out} may hold its only sound copy.",
                "Give another --out.",
            )
        size = file.tell()
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    ledger.FinishBackup(FinishBackupRequest(id=backup, bytes=size, sha256=digest))
    return Taken(backup, manifest.taken, str(out), size, digest, damaged)


def _add_own_files(writer: archive.Writer, home: Home) -> None:
    settings = {name: home.root / name for name in archive.FILES}
    if places.is_installed(home):
        settings[places.SITE.name] = places.SITE
    for name, path in settings.items():
        with suppress(FileNotFoundError), path.open("rb") as file:
            writer.add(name, file)
    for path in sorted([*home.keys.glob("[!.]*"), *home.credentials.glob("[!.]*")]):
        if path.is_file() and not path.is_symlink():
            with open_plain(path) as file:
                writer.add(str(path.relative_to(home.root)), file, _owner(path))


def _owner(path: Path) -> str:
    """A saved credential belongs to the operator who made it."""
    with suppress(KeyError):
        return pwd.getpwuid(path.lstat().st_uid).pw_name
    return ""


def _add_stores(writer: archive.Writer, moment: Moment, progress: Callable[[str], None]) -> None:
    inside = Path(moment.services.name)
    for name in moment.stores:
        progress(f"Copying the {name} service's store")
        with moment.copy_of(name) as copy:
            writer.add(str(store_path(inside, name)), copy)
    for path, file in moment.open_files.items():
        writer.add(str(inside / path.relative_to(moment.services)), file)


def _add_stored_files(writer: archive.Writer, moment: Moment, progress: Callable[[str], None]) -> list[str]:
    """Gives those that are damaged."""
    damaged = []
    for number, name in enumerate(moment.stored_files, 1):
        progress(f"Copying file {number:,} of {len(moment.stored_files):,}")
        digest = ""
        with suppress(FileNotFoundError), open_plain(moment.services / STORED_FILES / name) as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            writer.add(f"{moment.services.name}/{STORED_FILES}/{name}", file)
        if digest != name:
            damaged.append(name)
    return damaged


def _checked_target(home: Home, out: Path) -> Path:
    out = out.resolve()
    if out.is_relative_to(home.root.resolve()):
        raise InvalidInput(
            "BAD_TARGET", f"{out} is in the state folder, and would be lost with it.", "Give another --out."
        )
    if not out.parent.is_dir():
        raise InvalidInput("BAD_TARGET", f"There is no folder {out.parent}.", "Is the medium mounted?")
    if out.exists() and not out.is_file():
        raise InvalidInput("BAD_TARGET", f"{out} is not a plain file.", "Give a file's name with --out.")
    if out.is_file() and not _is_age_file(out):
        raise InvalidInput(
            "BAD_TARGET", f"{out} is not a backup, so it is left alone.", "Give another --out."
        )
    return out


def _is_age_file(path: Path) -> bool:
    """Or an empty one, as `mktemp` leaves."""
    with path.open("rb") as file:
        return file.read(len(VERSION)) in (VERSION, b"")


@contextmanager
def _replacing(out: Path) -> Iterator[BufferedRandom]:
    """Whole and on disk, or `out` stays as it was. The next backup removes what a killed one leaves."""
    partial = out.with_name(f".{out.name}.partial")
    partial.unlink(missing_ok=True)
    try:
        with os.fdopen(os.open(partial, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600), "w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(out)
        sync(out.parent)
    finally:
        partial.unlink(missing_ok=True)
