"""The format of each service's store that this release writes. docs/formats.md lists the other formats."""

import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from bundwall.errors import NotReady

# The length of each service's MIGRATIONS. Callers come before those whom they call.
STORES = {
    "gateway": 1,
    "workflow": 1,
    "retrieval": 1,
    "executor": 1,
    "inference": 1,
    "artifact": 1,
    "policy": 1,
    "sovereignty": 3,
    "ledger": 1,
}
UNREADABLE = -1


def store_path(services: Path, name: str) -> Path:
    return services / name / f"{name}.sqlite"


def format_of(store: Path) -> int:
    """0 if there is no such store. Its file and its write-ahead log stay as they are."""
    if not store.exists():
        return 0
    way = "mode=ro" if Path(f"{store}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{store.absolute().as_uri()}?{way}", uri=True)) as db:
            return int(db.execute("PRAGMA user_version").fetchone()[0])
    except sqlite3.DatabaseError:
        return UNREADABLE


def refuse_newer(what: str, found: int, known: int) -> None:
    if found > known:
        raise NotReady(
            "NEWER_FORMAT",
            f"{what} has format {found}, and this release knows formats up to {known}.",
            "Nothing was changed. Use the release that wrote it, or a later one.",
        )


def check_stores(found: Mapping[str, int]) -> None:
    for name, number in found.items():
        refuse_newer(f"The {name} service's store", number, STORES.get(name, 0))


def check_state(services: Path) -> None:
    """Before any service starts, or the others would migrate their stores while one refuses its own."""
    check_stores({each.name: format_of(store_path(services, each.name)) for each in services.glob("*")})
