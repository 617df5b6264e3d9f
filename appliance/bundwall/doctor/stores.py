"""Reads a service's store from outside, running or not, without changing or making a file."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any


def ask(store: Path, query: str) -> list[Any]:
    store.open("rb").close()  # SQLite would not say that it was only a matter of permission.
    # Without a journal to take in, `immutable` keeps SQLite from making one.
    mode = "mode=ro" if Path(f"{store}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{store.as_uri()}?{mode}", uri=True)) as db:
        return db.execute(query).fetchall()


def complaint_about(store: Path) -> str:
    """Empty if SQLite finds it well formed."""
    try:
        ((verdict,),) = ask(store, "PRAGMA quick_check(1)")
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    return "" if verdict == "ok" else " ".join(verdict.split())
