"""Tasks and their numbered events in the store."""

import json
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from bundwall.posts import post_key
from bundwall.records import salted, timestamp
from bundwall.runtime import holders, outbox
from bundwall.runtime.store import Store
from bundwall.v1.policy_pb2 import Resource
from bundwall.v1.tasks_pb2 import ListTasksRequest, TaskEvent
from bundwall_services.workflow.tasks.job import Header, Job, Task

TABLES = """
CREATE TABLE tasks (
    position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, request TEXT UNIQUE,
    owner TEXT NOT NULL, collection TEXT NOT NULL, state TEXT NOT NULL, post TEXT NOT NULL,
    words TEXT NOT NULL, header TEXT NOT NULL
);
CREATE INDEX tasks_by_scope ON tasks (owner, collection, state, post, words);
CREATE INDEX tasks_by_state ON tasks (state, position);
CREATE TABLE task_data (task TEXT PRIMARY KEY REFERENCES tasks (id), data TEXT NOT NULL);
CREATE TABLE task_events (
    task TEXT REFERENCES tasks (id), number INTEGER, time TEXT NOT NULL, kind TEXT NOT NULL,
    text TEXT NOT NULL, PRIMARY KEY (task, number)
) WITHOUT ROWID;
CREATE TABLE task_readers (
    task TEXT REFERENCES tasks (id), user TEXT, name TEXT, sha256 TEXT NOT NULL,
    PRIMARY KEY (task, user, name)
) WITHOUT ROWID;
"""
NEWEST = 1 << 59
_ANY_POST = "*"
# ?1 is a JSON list of [owner, collection].
IN_SCOPES = """(owner, collection) IN (
    SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(?1)
)"""
_MATCHING = f"""
SELECT position, header FROM tasks WHERE position IN (
    SELECT position FROM tasks INDEXED BY tasks_by_scope
    WHERE {IN_SCOPES} AND position < ?2 AND ?3 IN ('', state) AND instr(words, ?4)
        AND (?5 = '[]' OR post IN (SELECT value FROM json_each(?5)))
    ORDER BY position DESC LIMIT ?6
) ORDER BY position DESC
"""
Scope = tuple[str, str]


def scope_resource(owner: str, collection: str) -> Resource:
    """Stands for all tasks with this owner and collection, which is all that policy is told of a task."""
    return Resource(name="tasks/", owner=owner, collection=collection)


class TaskRecords:
    def __init__(self, store: Store, jobs: Mapping[str, Job[Any]]) -> None:
        self.jobs = jobs
        self._store = store
        self._saved = threading.Condition()

    def header(self, task_id: str) -> Header | None:
        stored = self._store.value("SELECT header FROM tasks WHERE id = ?", task_id)
        return None if stored is None else Header.model_validate_json(stored)

    def load(self, task_id: str) -> Task[Any]:
        (row,) = self._store.rows(
            "SELECT header, data FROM tasks JOIN task_data ON task = id WHERE id = ?", task_id
        )
        header = Header.model_validate_json(row["header"])
        return Task(header, self.jobs[header.job].data.model_validate_json(row["data"]))

    def started_by(self, request: str) -> str | None:
        task_id: str | None = self._store.value("SELECT id FROM tasks WHERE request = ?", request)
        return task_id

    def running(self) -> list[Header]:
        """Oldest first."""
        rows = self._store.rows("SELECT header FROM tasks WHERE state = 'running' ORDER BY position")
        return [Header.model_validate_json(row["header"]) for row in rows]

    def scopes(self) -> list[Scope]:
        return [(row[0], row[1]) for row in self._store.rows("SELECT DISTINCT owner, collection FROM tasks")]

    def matching(
        self, scopes: Sequence[Scope], position: int, count: int, wanted: ListTasksRequest
    ) -> list[tuple[int, Header]]:
        """From before a position, newest first."""
        posts = json.dumps([*map(post_key, wanted.posts), _ANY_POST] if wanted.posts else [])
        rows = self._store.rows(
            _MATCHING, json.dumps(scopes), position, wanted.state, wanted.containing.casefold(), posts, count
        )
        return [(row["position"], Header.model_validate_json(row["header"])) for row in rows]

    def count(self, state: str) -> int:
        return int(self._store.value("SELECT count(*) FROM tasks WHERE state = ?", state))

    def save(self, task: Task[Any], request: str | None = None) -> None:
        header = task.header
        first = header.last_event + 1
        header.last_event += len(task.events)
        header.updated = timestamp()
        with self._store.transaction() as db:
            db.execute(
                """INSERT INTO tasks VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
                ON CONFLICT (id) DO UPDATE SET state = ?5, post = ?6, words = ?7, header = ?8""",
                (
                    *(header.id, request, header.owner, header.collection, header.state),
                    _ANY_POST if header.signer == "any_post" else post_key(header.post),
                    "\n".join([header.id, header.title, header.headline]).casefold(),
                    header.model_dump_json(),
                ),
            )
            holders.keep(db, header.resource.name)
            db.execute("REPLACE INTO task_data VALUES (?, ?)", (header.id, task.data.model_dump_json()))
            db.executemany(
                "INSERT INTO task_events VALUES (?, ?, ?, ?, ?)",
                [
                    (header.id, number, header.updated, *event)
                    for number, event in enumerate(task.events, first)
                ],
            )
            for kind, facts in task.entries:
                outbox.record(db, kind, header.id, **facts)
        task.events, task.entries = [], []
        with self._saved:
            self._saved.notify_all()

    def events(self, task_id: str, after: int, patience: float) -> tuple[list[TaskEvent], bool]:
        """The events after a number, and whether more will follow. Waits a while if there are none yet."""
        with self._saved:
            running = self._store.value("SELECT state = 'running' FROM tasks WHERE id = ?", task_id)
            rows = self._store.rows(
                "SELECT number, time, kind, text FROM task_events WHERE task = ? AND number > ?",
                task_id,
                after,
            )
            if running and not rows:
                self._saved.wait(patience)
        return [TaskEvent(**row) for row in rows], bool(running)

    def note_download(self, header: Header, user: str, name: str) -> None:
        with self._store.transaction() as db:
            db.execute(
                "REPLACE INTO task_readers VALUES (?, ?, ?, ?)", (header.id, user, name, header.files[name])
            )
            outbox.record(db, "file.downloaded", header.id, file=salted(header.salt, header.files[name]))

    def downloads(self, task_id: str, user: str) -> dict[str, str]:
        """The hash of each file as this user last downloaded it."""
        rows = self._store.rows(
            "SELECT name, sha256 FROM task_readers WHERE (task, user) = (?, ?)", task_id, user
        )
        return {row["name"]: row["sha256"] for row in rows}
