"""Reads the whole log, and names the first place where it is not what the ledger wrote."""

import json
import sqlite3
from collections.abc import Iterator
from itertools import chain

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from bundwall.errors import BundwallError
from bundwall.proof.checkpoint import Checkpoint, open_checkpoint
from bundwall.proof.merkle import Frontier, leaf_hash
from bundwall_services.ledger.rows import Rows

EMPTY = Checkpoint(0, Frontier().root().hex(), "")


class Damage(Exception):
    """`sound` entries come before it. If it is `located`, the next is the first affected."""

    def __init__(self, reason: str, message: str, sound: int, *, located: bool = True) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.sound = sound
        self.located = located


def audit(rows: Rows, key: Ed25519PublicKey, *earlier: Checkpoint) -> Checkpoint:
    """The stored checkpoint, if the entries match it and extend the earlier ones. Otherwise raises Damage."""
    frontier = Frontier()
    try:
        record, last = rows.head()
        stored = _stored_checkpoint(key, record, last)
        entries = chain.from_iterable(rows.pages(last))
        for checkpoint in sorted([stored or EMPTY, *earlier], key=lambda checkpoint: checkpoint.size):
            _check_entries(rows, entries, frontier, checkpoint.size)
            _check_root(frontier, checkpoint)
        _check_entries(rows, entries, frontier, None)
        if not rows.is_well_formed():
            raise sqlite3.DatabaseError("SQLite finds its pages or indexes inconsistent")
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.OperationalError) and error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
            raise  # A busy file or a full disk says nothing about the history.
        raise Damage(
            "UNREADABLE", f"The ledger's file is unreadable: {error}.", frontier.size, located=False
        ) from error
    if stored is None or stored.size != frontier.size:
        raise Damage(
            "BAD_CHECKPOINT",
            "The ledger's own checkpoint is missing, altered or out of date, so entries may have been cut "
            f"from the end. {frontier.size} remain.",
            frontier.size,
            located=False,
        )
    return stored


def _stored_checkpoint(key: Ed25519PublicKey, record: bytes | None, last: int | None) -> Checkpoint | None:
    if record is None:
        return EMPTY if last is None else None
    try:
        return open_checkpoint(key, record)
    except BundwallError as error:
        if error.reason == "WRONG_KEY":  # Every MAC would fail too, and entry 0 would take the blame.
            raise Damage("BAD_CHECKPOINT", error.message, 0, located=False) from error
        return None


def _check_entries(rows: Rows, entries: Iterator[sqlite3.Row], frontier: Frontier, size: int | None) -> None:
    """Grows the frontier to `size`, or as far as the entries go."""
    while frontier.size != size and (row := next(entries, None)):
        position, body, hashes, mac = row
        index = frontier.size
        completed = frontier.add(body or b"")
        if position != index or mac != rows.mac(index, completed[0]):
            raise _diagnose(rows, index, row, entries, signed=size is not None)
        if hashes != b"".join(completed):
            raise Damage("ALTERED", f"The hashes stored with entry {index} were altered.", index)


def _genuine_index(rows: Rows, row: sqlite3.Row) -> int | None:
    """Where the ledger put this entry, or None if the ledger never wrote it."""
    _, body, _, mac = row
    try:
        index = int(json.loads(body)["index"])
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return None
    return index if mac == rows.mac(index, leaf_hash(body)) else None


def _diagnose(
    rows: Rows, index: int, row: sqlite3.Row, later: Iterator[sqlite3.Row], *, signed: bool
) -> Damage:
    """Why `row` stands where entry `index` should. `signed` is whether a checkpoint reaches that far."""
    found = _genuine_index(rows, row)
    if found == index:
        return Damage("REORDERED", f"Entry {index} was moved to position {row[0]}.", index)
    if row[0] < index or (not signed if found is None else found < index):
        return Damage("ADDED", f"Entry {index} is not one that the ledger put there.", index)
    if found is None and row[0] == index:
        return Damage("ALTERED", f"Entry {index} was altered.", index)
    if any(_genuine_index(rows, other) == index for other in later):
        return Damage("REORDERED", f"Entry {index} is out of order.", index)
    return Damage("REMOVED", f"Entry {index} was removed.", index)


def _check_root(frontier: Frontier, checkpoint: Checkpoint) -> None:
    name = f"the checkpoint of {checkpoint.time}"
    if frontier.size < checkpoint.size:
        raise Damage(
            "TRUNCATED",
            f"Entry {frontier.size} and all after it were removed: {name} has {checkpoint.size} entries.",
            frontier.size,
        )
    if frontier.root().hex() != checkpoint.root:
        raise Damage(
            "REWRITTEN",
            f"The history was rewritten: its first {checkpoint.size} entries are not those of {name}.",
            0,
            located=False,
        )
