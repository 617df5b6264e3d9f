"""How many days the site keeps each kind of thing. With no rule, it is kept for ever."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

import grpc

from bundwall.errors import InvalidInput, NotReady
from bundwall.records import timestamp
from bundwall.runtime import outbox
from bundwall.runtime.access import Access
from bundwall.runtime.store import Store
from bundwall.v1.retention_pb2 import ExpireDocumentsRequest, RetentionRule
from bundwall.v1.retention_pb2_grpc import DocumentExpiryStub
from bundwall_services.workflow.answers.conversations import Conversations
from bundwall_services.workflow.retention import kinds
from bundwall_services.workflow.retention.eraser import MANAGE, Eraser

# `as_of` stands for the present. It gains at most a day at each sweep, so that a clock which leaps ahead
# does not erase everything.
TABLES = "CREATE TABLE retention (kind TEXT PRIMARY KEY, days INTEGER NOT NULL, as_of TEXT NOT NULL)"
MOST_DAYS = 36_500
_EXPIRY_SECONDS = 3600
Find = Callable[[Store, str], list[str]]


@dataclass(frozen=True)
class _Subject:
    covers: str
    expire: Callable[[str, bool], int]  # Counts those from before a time, and erases them if told to.


class Rules:
    def __init__(self, store: Store, access: Access, eraser: Eraser, retrieval: grpc.Channel) -> None:
        self._store = store
        self._access = access
        self._documents = DocumentExpiryStub(retrieval)
        self._applying = threading.Lock()

        def records(find: Find, kind: kinds.Kind) -> Callable[[str, bool], int]:
            return partial(self._expire, find, partial(eraser.erase, kind, by="retention"))

        conversations = partial(Conversations(store, retrieval).erase, by="retention")
        self._subjects = {
            "tasks": _Subject(
                "Tasks that nobody signed, from their end", records(kinds.old_tasks, kinds.TASK)
            ),
            "signed-tasks": _Subject(
                "Signed tasks with their packets and readings, from their end. "
                "The latest approved inspection of each piece of equipment always stays",
                records(kinds.old_signed_tasks, kinds.TASK),
            ),
            "guides": _Subject("Guides, from their last entry", records(kinds.old_guides, kinds.GUIDE)),
            "conversations": _Subject(
                "Conversations, from their last question",
                partial(self._expire, kinds.old_conversations, conversations),
            ),
            "data-answers": _Subject(
                "Answers from plant data, from their question",
                records(kinds.old_data_answers, kinds.DATA_ANSWER),
            ),
            "superseded-documents": _Subject(
                "Revisions, from when a newer one was both stored and in force", self._expire_documents
            ),
        }

    def all(self) -> list[RetentionRule]:
        days = {row["kind"]: row["days"] for row in self._store.rows("SELECT kind, days FROM retention")}
        return [
            RetentionRule(kind=kind, covers=subject.covers, days=days.get(kind, 0))
            for kind, subject in self._subjects.items()
        ]

    def set(self, kind: str, days: int, confirmed: bool) -> RetentionRule:
        self._access.require(MANAGE)
        if (subject := self._subjects.get(kind)) is None:
            raise InvalidInput(
                "BAD_KIND", f"There is no kind {kind[:40]!r}.", f"Kinds: {', '.join(self._subjects)}."
            )
        if not 0 <= days <= MOST_DAYS:
            raise InvalidInput("BAD_PERIOD", f"The number of days must be from 1 to {MOST_DAYS:,}.")
        now = timestamp()
        before = _shifted(now, -days)
        with self._applying:
            if days and not confirmed and (count := subject.expire(before, False)):
                raise NotReady(
                    "WOULD_ERASE",
                    f"That would erase {count:,} now, of: {subject.covers}. Nothing was changed.",
                    "To confirm it, give --yes or, in the console, tick the box.",
                )
            with self._store.transaction() as db:
                db.execute("REPLACE INTO retention VALUES (?, ?, ?)", (kind, days, now))
                outbox.record(db, "retention.set", kind=kind, days=str(days or "for ever"))
            erased = subject.expire(before, True) if days else 0
        return RetentionRule(kind=kind, covers=subject.covers, days=days, erased=erased)

    def apply(self) -> None:
        with self._applying:
            rules = self._store.rows("SELECT kind, days, as_of FROM retention WHERE days")
            reached = {kind: min(timestamp(), _shifted(as_of, 1)) for kind, _, as_of in rules}
            for kind, days, _ in rules:
                self._subjects[kind].expire(_shifted(reached[kind], -days), True)
            for kind, as_of in reached.items():  # Last, so that a sweep which keeps failing gains no days.
                with self._store.transaction() as db:
                    db.execute("UPDATE retention SET as_of = max(as_of, ?) WHERE kind = ?", (as_of, kind))

    def _expire(self, find: Find, remove: Callable[[list[str]], None], before: str, erase: bool) -> int:
        found = find(self._store, before)
        if erase and found:
            remove(found)
        return len(found)

    def _expire_documents(self, before: str, erase: bool) -> int:
        request = ExpireDocumentsRequest(before=before, erase=erase)
        return self._documents.ExpireDocuments(request, timeout=_EXPIRY_SECONDS).count


def _shifted(moment: str, days: int) -> str:
    return timestamp(datetime.fromisoformat(moment) + timedelta(days))
