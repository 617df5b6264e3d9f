"""Local accounts' passwords, kept as Argon2id hashes."""

import sqlite3
import threading
import unicodedata
from functools import cached_property

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from bundwall.errors import InvalidInput
from bundwall.keys import new_token
from bundwall.runtime.store import Store
from bundwall_services.gateway.callers import Origin
from bundwall_services.gateway.credentials import origin_of

TABLES = """
CREATE TABLE passwords (
    user TEXT PRIMARY KEY, hash TEXT NOT NULL,
    method TEXT NOT NULL, issued_by TEXT NOT NULL, issued TEXT NOT NULL
);
"""
LONGEST = 1024
_FEWEST_DIFFERENT = 5


class Passwords:
    def __init__(self, store: Store, shortest: int) -> None:
        self._store = store
        self._shortest = shortest
        self._hasher = PasswordHasher()
        self._turns = threading.Semaphore(2)  # Each hash takes 64 MiB.

    def stored(self, user: str) -> str | None:
        found: str | None = self._store.value("SELECT hash FROM passwords WHERE user = ?", user)
        return found

    def origin(self, user: str) -> Origin | None:
        row = self._store.row("SELECT * FROM passwords WHERE user = ?", user)
        return None if row is None else origin_of(row)

    def matches(self, stored: str | None, password: str) -> bool:
        """Does the same work when nothing is stored."""
        with self._turns:
            decoy = self._decoy
            try:
                return self._hasher.verify(stored or decoy, _normal(password))
            except VerificationError:
                return False

    def hash_new(self, user: str, password: str) -> str:
        if not self._shortest <= len(password) <= LONGEST:
            raise InvalidInput(
                "WEAK_PASSWORD",
                f"A password has from {self._shortest} to {LONGEST} characters.",
                "A few unrelated words make a good one.",
            )
        if len(set(password.casefold().replace(user, ""))) < _FEWEST_DIFFERENT:
            raise InvalidInput(
                "WEAK_PASSWORD",
                "The password is little more than the account's name or a few characters repeated.",
                "A few unrelated words make a good one.",
            )
        with self._turns:
            return self._hasher.hash(_normal(password))

    def keep(self, db: sqlite3.Connection, user: str, hashed: str, origin: Origin) -> None:
        db.execute("REPLACE INTO passwords VALUES (?, ?, ?, ?, ?)", (user, hashed, *origin))

    @cached_property
    def _decoy(self) -> str:
        return self._hasher.hash(new_token())


def _normal(password: str) -> str:
    """Keyboards differ in how they compose an accented letter."""
    return unicodedata.normalize("NFKC", password)
