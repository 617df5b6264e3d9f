"""What the checks ask of a service's store."""

import sqlite3
from pathlib import Path
from typing import Any

from bundwall.formats import peek


def ask(store: Path, query: str) -> list[Any]:
    store.open("rb").close()  # SQLite would not say that it was only a matter of permission.
    return peek(store, query)


def complaint_about(store: Path) -> str:
    """Empty if SQLite finds it well formed."""
    try:
        ((verdict,),) = ask(store, "PRAGMA quick_check(1)")
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    return "" if verdict == "ok" else " ".join(verdict.split())
