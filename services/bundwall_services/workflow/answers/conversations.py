"""Each user's conversations. Questions are kept here; the retrieval service keeps their evidence."""

import secrets
import sqlite3
from collections.abc import Sequence

import grpc

from bundwall.errors import NotFound, OverLimit
from bundwall.records import timestamp
from bundwall.runtime import outbox
from bundwall.runtime.calls import current_call
from bundwall.runtime.store import Store
from bundwall.v1.answers_pb2 import Answer, Conversation, ConversationRequest, ExcerptList
from bundwall.v1.answers_pb2_grpc import ExcerptsStub
from bundwall_services.workflow.answers.cautions import cautions

TABLES = """
    CREATE TABLE conversations (
        position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL,
        title TEXT NOT NULL, started_at TEXT NOT NULL
    );
    CREATE INDEX conversations_by_owner ON conversations (owner, position);
    CREATE TABLE turns (
        position INTEGER PRIMARY KEY, id INTEGER NOT NULL,
        conversation TEXT NOT NULL REFERENCES conversations (id) ON DELETE CASCADE,
        question TEXT NOT NULL, understood_as TEXT NOT NULL, sentences INTEGER NOT NULL,
        sources_differ INTEGER NOT NULL, asked_at TEXT NOT NULL
    );
    CREATE INDEX turns_by_conversation ON turns (conversation)
"""
MOST_TURNS = 500
_PARTS = ("sentences", "nearest", "withheld")
_GONE = "Words from a document that has been removed, or that you may no longer read, are not shown."


class Conversations:
    def __init__(self, store: Store, retrieval: grpc.Channel) -> None:
        self._store = store
        self._excerpts = ExcerptsStub(retrieval)

    def last_question(self, conversation: str) -> str:
        """As it was understood. It holds only the user's own words."""
        self._find(conversation)
        turns = self._turns(conversation)
        if len(turns) >= MOST_TURNS:
            raise OverLimit(
                "CONVERSATION_FULL", f"A conversation holds at most {MOST_TURNS} questions.", "Start another."
            )
        return str(turns[-1]["understood_as"] or turns[-1]["question"])

    def add(self, conversation: str, answer: Answer) -> str:
        """Returns the conversation's id. An empty one starts a conversation."""
        is_new, conversation = not conversation, conversation or secrets.token_hex(6)
        turn = secrets.randbits(62)
        excerpts = [
            ExcerptList.Excerpt(turn=turn, part=part, cited=cited)
            for part in _PARTS
            for cited in getattr(answer, part)
        ]
        self._excerpts.KeepExcerpts(ExcerptList(conversation=conversation, excerpts=excerpts))
        with self._store.transaction() as db:
            if is_new:
                db.execute(
                    "INSERT INTO conversations VALUES (NULL, ?, ?, ?, ?)",
                    (conversation, current_call().user, answer.question, timestamp()),
                )
            self._find(conversation)
            db.execute(
                "INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (
                    *(turn, conversation, answer.question, answer.understood_as),
                    *(len(answer.sentences), answer.sources_differ, timestamp()),
                ),
            )
        return conversation

    def page(self, before: int, size: int) -> tuple[list[Conversation], int | None]:
        """Also the position to go on from, if there are more."""
        rows = self._store.rows(
            "SELECT * FROM conversations WHERE owner = ? AND position < ? ORDER BY position DESC LIMIT ?",
            *(current_call().user, before, size + 1),
        )
        return list(map(_describe, rows[:size])), rows[size - 1]["position"] if len(rows) > size else None

    def open(self, conversation: str) -> Conversation:
        found = _describe(self._find(conversation))
        turns = self._turns(conversation)
        answers = {
            turn["id"]: found.answers.add(question=turn["question"], understood_as=turn["understood_as"])
            for turn in turns
        }
        for excerpt in self._excerpts.GetExcerpts(ConversationRequest(conversation=conversation)).excerpts:
            if excerpt.turn in answers:
                getattr(answers[excerpt.turn], excerpt.part).append(excerpt.cited)
        for turn, answer in zip(turns, found.answers, strict=True):
            is_whole = len(answer.sentences) == turn["sentences"]
            answer.sources_differ = is_whole and bool(turn["sources_differ"])
            answer.cautions.extend(cautions(answer) + [_GONE] * (not is_whole))
        return found

    def remove(self, conversation: str) -> Conversation:
        found = _describe(self._find(conversation))
        self.erase([conversation], by="request")
        return found

    def erase(self, conversations: Sequence[str], by: str) -> None:
        """Whoever's they are."""
        for conversation in conversations:
            self._excerpts.RemoveExcerpts(ConversationRequest(conversation=conversation))
            with self._store.transaction() as db:
                if db.execute("DELETE FROM conversations WHERE id = ?", [conversation]).rowcount:
                    outbox.record(db, "conversation.removed", conversation=conversation, by=by)
        self._store.erase_deleted()

    def _turns(self, conversation: str) -> list[sqlite3.Row]:
        return self._store.rows("SELECT * FROM turns WHERE conversation = ? ORDER BY position", conversation)

    def _find(self, conversation: str) -> sqlite3.Row:
        row = self._store.row(
            "SELECT * FROM conversations WHERE id = ? AND owner = ?", conversation, current_call().user
        )
        if row is None:
            raise NotFound(
                "NO_SUCH_CONVERSATION",
                f"You have no conversation {conversation[:40]}.",
                "See `bundwall conversations list`.",
            )
        return row


def _describe(row: sqlite3.Row) -> Conversation:
    return Conversation(id=row["id"], title=row["title"], started_at=row["started_at"])
