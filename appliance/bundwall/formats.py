"""The format of each service's store that this release writes. docs/formats.md lists the other formats."""

import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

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
    "sovereignty": 1,
    "ledger": 1,
}
UNREADABLE = -1


def store_path(services: Path, name: str) -> Path:
    return services / name / f"{name}.sqlite"


def peek(store: Path, query: str) -> list[Any]:
    """Reads a service's store from outside, running or not, without changing or making a file."""
    # Without a journal to take in, `immutable` keeps SQLite from making one.
    way = "mode=ro" if Path(f"{store}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{store.absolute().as_uri()}?{way}", uri=True)) as db:
        return db.execute(query).fetchall()


def format_of(store: Path) -> int:
    """0 if there is no such store."""
    if not store.exists():
        return 0
    try:
        return int(peek(store, "PRAGMA user_version")[0][0])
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
