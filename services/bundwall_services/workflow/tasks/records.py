"""Tasks and their numbered events in the store."""

import threading
from collections.abc import Mapping
from typing import Any

from bundwall.records import salted, timestamp
from bundwall.runtime import outbox
from bundwall.runtime.store import Store
from bundwall.v1.tasks_pb2 import TaskEvent
from bundwall_services.workflow.tasks.job import Header, Job, Task

TABLES = """
CREATE TABLE tasks (
    position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, request TEXT UNIQUE,
    state TEXT NOT NULL, header TEXT NOT NULL
);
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

    def before(self, position: int, count: int, state: str = "") -> list[tuple[int, Header]]:
        """Newest first."""
        condition = "state = ?" if state else "'' = ?"
        sql = f"SELECT position, header FROM tasks WHERE {condition} AND position < ? ORDER BY 1 DESC LIMIT ?"
        rows = self._store.rows(sql, state, position, count)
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
                """INSERT INTO tasks (id, request, state, header) VALUES (?, ?, ?, ?)
                ON CONFLICT (id) DO UPDATE SET state = excluded.state, header = excluded.header""",
                (header.id, request, header.state, header.model_dump_json()),
            )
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
