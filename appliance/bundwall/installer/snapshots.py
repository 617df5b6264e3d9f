"""Copies of the services' state, taken before an upgrade, and what going back to one would cost."""

import shutil
import sqlite3
import tempfile
from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from bundwall.errors import OverLimit
from bundwall.formats import format_of, store_path
from bundwall.installer.tools import run
from bundwall.settings import MEGABYTE

# These refer to each other's rows and files, so they go back together or not at all.
WORK = frozenset({"workflow", "retrieval", "artifact"})
# What happened stays on record, unless the earlier release cannot read it.
HISTORY = frozenset({"ledger", "sovereignty"})
_SPARE_BYTES = 200 * MEGABYTE


def _ask(services: Path, name: str, query: str, *parameters: object) -> int:
    store = store_path(services, name)
    if not store.exists():
        return 0
    with closing(sqlite3.connect(store)) as db:
        return int(db.execute(query, parameters).fetchone()[0])


def check_room(services: Path) -> None:
    """For the snapshot, and for the copy of it that going back makes."""
    needed = _SPARE_BYTES
    for path in services.rglob("*"):
        with suppress(FileNotFoundError):  # The services may still be running.
            needed += 2 * path.lstat().st_size
    if (free := shutil.disk_usage(services).free) < needed:
        raise OverLimit(
            "NO_ROOM",
            f"A snapshot needs {needed // MEGABYTE:,} MB, and {services} has {free // MEGABYTE:,} MB free.",
            "Free some space. Nothing was changed.",
        )


def write_to_disk(folder: Path) -> None:
    run(f"write {folder} to disk", "sync", "--file-system", folder)


def new_aside(parent: Path) -> Path:
    """A folder for state that is replaced. What goes there is never deleted."""
    parent.mkdir(mode=0o700, exist_ok=True)
    return Path(tempfile.mkdtemp(dir=parent, prefix=f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-"))


def swap_in(new: Path, place: Path, aside: Path) -> None:
    """Either of `new` and `place` may be missing."""
    with suppress(FileNotFoundError):
        place.rename(aside)
    if new.exists():
        new.rename(place)


def _copy(source: Path, target: Path) -> None:
    """Whole and on disk, or not there at all."""
    partial = target.with_name(f".{target.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    try:
        run(f"copy {source}", "cp", "--archive", "--reflink=auto", source, partial)
        write_to_disk(partial)
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


@dataclass(frozen=True)
class Snapshot:
    """Take and restore it only while the services are stopped."""

    services: Path
    folder: Path

    def take(self) -> None:
        self.folder.parent.mkdir(mode=0o700, exist_ok=True)
        _copy(self.services, self.folder)

    def stores(self) -> set[str]:
        return {path.name for path in self.folder.iterdir()}

    def unreadable(self) -> set[str]:
        """The stores that must go back before the release that wrote this snapshot can run."""
        migrated = {
            name
            for name in self.stores()
            if format_of(store_path(self.services, name)) != format_of(store_path(self.folder, name))
        }
        return migrated | (WORK & self.stores() if migrated & WORK else set())

    def work_since(self, stores: Collection[str]) -> int:
        """How many ledger entries tell of work that restoring these stores would take away."""
        last = _ask(self.folder, "ledger", "SELECT coalesce(max(position), -1) FROM entries")
        query = "SELECT count(*) FROM entries WHERE position > ?"
        if "ledger" in stores:
            return _ask(self.services, "ledger", query, last)
        return sum(
            _ask(self.services, "ledger", f"{query} AND source = ?", last, name)
            + _ask(self.services, name, "SELECT count(*) FROM outbox")
            for name in stores
        )

    def restore(self, stores: Collection[str], aside: Path) -> None:
        """What they hold now is moved to `aside`, and never deleted."""
        aside.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in stores:  # All copies first: a full disk must not leave some stores old and some new.
            _copy(self.folder / name, aside / f".{name}")
        for name in stores:
            swap_in(aside / f".{name}", self.services / name, aside / name)
