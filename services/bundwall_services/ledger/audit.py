"""Reads the whole log, and names the first place where it is not what the ledger wrote."""

import json
import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

from bundwall.errors import BundwallError
from bundwall.proof.checkpoint import Checkpoint
from bundwall.proof.damage import Damage, check_root
from bundwall.proof.merkle import Frontier, leaf_hash
from bundwall_services.ledger.rows import Head, Rows
from bundwall_services.ledger.signer import Signer

EMPTY = Checkpoint(0, Frontier().root().hex(), "")


def audit(rows: Rows, secret: bytes, *earlier: Checkpoint) -> tuple[Signer, Checkpoint]:
    """The stored checkpoint and its signer, if the entries match it and extend the earlier ones.
    Otherwise raises Damage."""
    frontier = Frontier()
    try:
        with ThreadPoolExecutor(1) as aside:
            well_formed = aside.submit(rows.is_well_formed)  # SQLite's half of the work, on another core.
            head = rows.head()
            stored = open_head(secret, head)
            signed = [stored[1], *_handed_over(stored[0])] if stored else []
            entries = chain.from_iterable(rows.pages(head.last))
            for checkpoint in sorted([*signed, *earlier], key=lambda checkpoint: checkpoint.size):
                _check_entries(rows, entries, frontier, checkpoint.size)
                check_root(frontier, checkpoint)
            _check_entries(rows, entries, frontier, None)
        if not well_formed.result():
            raise sqlite3.DatabaseError("SQLite finds its pages or indexes inconsistent")
    except sqlite3.DatabaseError as error:
        if isinstance(error, sqlite3.OperationalError) and error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
            raise  # A busy file or a full disk says nothing about the history.
        raise Damage(
            "UNREADABLE", f"The ledger's file is unreadable: {error}.", frontier.size, located=False
        ) from error
    if stored is None or stored[1].size != frontier.size:
        raise Damage(
            "BAD_CHECKPOINT",
            "The ledger's own checkpoint is missing, altered or out of date, so entries may have been cut "
            f"from the end. {frontier.size} remain.",
            frontier.size,
            located=False,
        )
    return stored


def open_head(secret: bytes, head: Head) -> tuple[Signer, Checkpoint] | None:
    """None if the stored checkpoint is missing or altered."""
    signer = Signer.first(secret, head.seed or b"")
    if head.record is None:
        return (signer, EMPTY) if head.last is None and head.seed else None
    try:
        return signer.resumed(head.record)
    except BundwallError as error:
        if error.reason == "WRONG_KEY":  # Every MAC might fail too, and entry 0 would take the blame.
            raise Damage("BAD_CHECKPOINT", error.message, 0, located=False) from error
        return None
    except ValueError:
        return None


def _handed_over(signer: Signer) -> list[Checkpoint]:
    """A handover fixes the history before it, even against someone who holds the newest key."""
    return [Checkpoint(each.size, each.root, each.until) for each in signer.line.handovers]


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
