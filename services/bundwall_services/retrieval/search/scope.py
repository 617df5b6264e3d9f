"""Which documents a search covers: by access, by its filters and by their standing today."""

import sqlite3
from collections.abc import Iterable, Mapping
from datetime import date
from typing import NamedTuple

from bundwall.revisions import number_key, revision_key
from bundwall.runtime.access import Access
from bundwall.runtime.store import Store
from bundwall.v1.policy_pb2 import Resource
from bundwall.v1.search_pb2 import SearchRequest
from bundwall_services.retrieval.catalogue import Catalogue
from bundwall_services.retrieval.search.revision_words import AskedRevision
from bundwall_services.retrieval.search.tables import shelf
from bundwall_services.retrieval.search.view import View

# Any other number has one edition, which is in force.
_IN_QUESTION = """
    SELECT number_key FROM editions GROUP BY number_key
    HAVING count(*) > 1 OR max(draft) OR max(effective) > ?
    UNION SELECT number_key FROM replacements
"""
_NOT_IN_FORCE = ("superseded", "not_yet_in_force")


class Scope(NamedTuple):
    view: View
    cautions: list[str]
    by_revision: bool = False  # The query's words chose a revision.


class _Holdings(NamedTuple):
    as_of: tuple[int, date]
    shelves: dict[int, Resource]
    statuses: dict[int, str]  # A controlled document that is missing here is in force.
    not_in_force: frozenset[int]


class Scopes:
    def __init__(self, store: Store, access: Access) -> None:
        self._store = store
        self._catalogue = Catalogue(store)
        self._access = access
        self._known: _Holdings | None = None

    def readable(self) -> View:
        """All that the user may read, of any standing."""
        return self._readable(self._holdings(), "")

    def _readable(self, holdings: _Holdings, collection: str) -> View:
        """The collection "hazop" also stands for "ana/hazop"."""
        shelves = holdings.shelves
        allowed = self._access.allowed("read", list(shelves.values()))
        closed = frozenset(each for each, may in zip(shelves, allowed, strict=True) if not may)
        named = collection.strip().lower()
        wanted = frozenset(
            each
            for each, held in shelves.items()
            if each not in closed
            and named in ("", held.collection.lower(), held.collection.lower().split("/")[-1])
        )
        return View(closed, wanted, everything=len(wanted) == len(shelves))

    def of(self, request: SearchRequest, asked: AskedRevision | None) -> Scope:
        holdings = self._holdings()
        view = self._readable(holdings, request.collection)
        scope = Scope(view, [])
        if not view.shelves:
            place = f" in the collection {request.collection}" if request.collection else ""
            return scope._replace(cautions=[f"There is no document{place} that you may read."])
        rows, exactly = self._named(request.document.strip(), view) if request.document else (None, False)
        if rows == []:
            return _only(scope, [], f"No document that you may read is named like {request.document}.")
        if rows and exactly and not request.revision:
            return _only(scope, rows)
        if not request.revision and not asked:
            return _in_force(scope if rows is None else _only(scope, rows), holdings)
        controlled = self._seen(view, "number_key IS NOT NULL") if rows is None else rows
        if request.revision:
            chosen = _labelled(
                controlled, [request.revision.upper().removeprefix("REV").removeprefix("ISION")]
            )
            missing = f"No document that you may read has revision {request.revision}."
            return _only(scope, chosen, *([] if chosen else [missing]))
        assert asked
        scope = scope if rows is None else _only(scope, rows)
        if not (chosen := _meant(controlled, asked, holdings.statuses)):
            absent = "The revision that the query names is not stored, so those in force were searched."
            return _in_force(scope, holdings)._replace(cautions=[absent])
        others = {row["position"] for row in controlled} - {row["position"] for row in chosen}
        left_out = frozenset(others) & holdings.not_in_force if asked.also_current else frozenset(others)
        return scope._replace(view=scope.view._replace(left_out=left_out), by_revision=True)

    def status(self, passage: sqlite3.Row) -> str:
        """As of the scope that was last worked out."""
        statuses = (self._known or self._holdings()).statuses
        return statuses.get(passage["document"], "in_force" if passage["number"] else "uncontrolled")

    def _named(self, name: str, view: View) -> tuple[list[sqlite3.Row], bool]:
        """The documents that a name fits, and whether it picks the very file."""
        if rows := self._seen(view, "id = ?1 OR name = ?1", name):
            return rows, len({row["sha256"] for row in rows}) == 1
        by_number = self._seen(view, "number_key = ?", number_key(name))
        return by_number or self._seen(view, "instr(lower(name), lower(?))", name), False

    def _seen(self, view: View, condition: str, *parameters: object) -> list[sqlite3.Row]:
        rows = self._catalogue.where(condition, *parameters)
        return [row for row in rows if shelf(row["collection"], row["added_by"]) in view.shelves]

    def _holdings(self) -> _Holdings:
        as_of = (self._store.value("SELECT catalogue_version FROM search_state"), date.today())
        known = self._known
        if known is None or known.as_of != as_of:
            shelves = {
                shelf(collection, owner): Resource(name="documents/", owner=owner, collection=collection)
                for collection, owner in self._store.rows(
                    "SELECT DISTINCT collection, added_by FROM documents"
                )
            }
            statuses: dict[int, str] = {}
            for (key,) in self._store.rows(_IN_QUESTION, str(as_of[1])):
                statuses.update(self._catalogue.standing(key))
            not_in_force = frozenset(each for each, status in statuses.items() if status in _NOT_IN_FORCE)
            known = self._known = _Holdings(as_of, shelves, statuses, not_in_force)
        return known


def _only(scope: Scope, rows: Iterable[sqlite3.Row], *cautions: str) -> Scope:
    view = scope.view._replace(documents=frozenset(row["position"] for row in rows))
    return scope._replace(view=view, cautions=list(cautions))


def _in_force(scope: Scope, holdings: _Holdings) -> Scope:
    return scope._replace(view=scope.view._replace(left_out=holdings.not_in_force))


def _labelled(rows: list[sqlite3.Row], labels: Iterable[str]) -> list[sqlite3.Row]:
    keys = set(map(revision_key, labels))
    return [row for row in rows if row["revision"] and revision_key(row["revision"]) in keys]


def _meant(rows: list[sqlite3.Row], asked: AskedRevision, statuses: Mapping[int, str]) -> list[sqlite3.Row]:
    chosen = _labelled(rows, asked.labels)
    if asked.upcoming:
        chosen += [row for row in rows if statuses.get(row["position"]) == "not_yet_in_force"]
    if asked.older:
        superseded = [row for row in rows if statuses.get(row["position"]) == "superseded"]
        superseded.sort(key=lambda row: (row["effective"], revision_key(row["revision"])))
        chosen += {row["number_key"]: row for row in superseded}.values()  # The latest of each number.
    return chosen
