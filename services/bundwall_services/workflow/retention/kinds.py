"""The kinds of record that can be erased: where each lies in the store, and which are past an age."""

from dataclasses import dataclass

from bundwall.runtime.access import SHARED_COLLECTION
from bundwall.runtime.store import Store
from bundwall.v1.data_answer_pb2 import DataAnswer
from bundwall.v1.guides_pb2 import Guide


@dataclass(frozen=True)
class Kind:
    name: str
    folder: str  # Of its name to policy and to the artifact service.
    table: str
    parts: tuple[str, ...]  # The tables that refer to it, by a column of its name.
    scope: str  # Selects its owner and collection.
    quoting: str  # Selects those that have the hash ?1 in them.


TASK = Kind(
    "task",
    "tasks",
    "tasks",
    ("task_data", "task_events", "task_readers", "approved_reports", "standings"),
    "owner, collection",
    "SELECT task FROM task_data WHERE instr(data, ?1)",
)
GUIDE = Kind(
    "guide",
    "guides",
    "guides",
    ("guide_choices",),
    "owner, json_extract(scope, '$[1]')",
    """SELECT id FROM guides WHERE instr(guide, CAST(?1 AS BLOB))
    UNION SELECT guide FROM guide_choices WHERE instr(snapshot, CAST(?1 AS BLOB))""",
)
DATA_ANSWER = Kind(
    "data-answer",
    "answers",
    "data_answers",
    (),
    "owner, ''",
    "SELECT id FROM data_answers WHERE instr(answer, CAST(?1 AS BLOB))",
)
KINDS = {kind.name: kind for kind in (TASK, GUIDE, DATA_ANSWER)}
FINISHED = ("complete", "rejected", "failed", "cancelled")
SIGNED = "(state != 'rejected' AND json_extract(header, '$.decided_by') != '')"
_OLD_TASKS = f"SELECT id FROM tasks WHERE state IN {FINISHED} AND json_extract(header, '$.updated') < ?"
# The next assessment of that equipment is checked against it, and its due date rests on it.
_LATEST_INSPECTIONS = f"""
SELECT task FROM approved_reports AS this WHERE NOT EXISTS (
    SELECT 1 FROM approved_reports
    WHERE tag = this.tag AND inspected > this.inspected
    AND collection IN (this.collection, '{SHARED_COLLECTION}')
)
"""


def old_tasks(store: Store, before: str) -> list[str]:
    return _ids(store, f"{_OLD_TASKS} AND NOT {SIGNED}", before)


def old_signed_tasks(store: Store, before: str) -> list[str]:
    return _ids(store, f"{_OLD_TASKS} AND {SIGNED} AND id NOT IN ({_LATEST_INSPECTIONS})", before)


def old_guides(store: Store, before: str) -> list[str]:
    def is_old(guide_id: str) -> bool:
        guide = Guide.FromString(store.value("SELECT guide FROM guides WHERE id = ?", guide_id) or b"")
        return bool(guide.entries) and guide.entries[-1].time < before

    return list(filter(is_old, _ids(store, "SELECT id FROM guides")))


def old_data_answers(store: Store, before: str) -> list[str]:
    def is_old(answer_id: str) -> bool:
        stored = store.value("SELECT answer FROM data_answers WHERE id = ?", answer_id)
        return DataAnswer.FromString(stored or b"").created < before

    return list(filter(is_old, _ids(store, "SELECT id FROM data_answers")))


def old_conversations(store: Store, before: str) -> list[str]:
    return _ids(store, "SELECT conversation FROM turns GROUP BY 1 HAVING max(asked_at) < ?", before)


def _ids(store: Store, query: str, *parameters: object) -> list[str]:
    return [row[0] for row in store.rows(query, *parameters)]
