"""What approved inspections teach the next one: the circuit's readings, and how its form is laid out."""

import json
import re
from dataclasses import dataclass
from datetime import date

from bundwall.runtime.access import SHARED_COLLECTION
from bundwall.runtime.store import Store
from bundwall_services.workflow.inspection.report import Report
from bundwall_services.workflow.tasks.job import Header

TABLES = """
CREATE TABLE approved_reports (
    task TEXT PRIMARY KEY, tag TEXT NOT NULL, inspected TEXT NOT NULL, collection TEXT NOT NULL,
    report TEXT NOT NULL
);
CREATE INDEX approved_reports_by_tag ON approved_reports (tag, inspected);
CREATE TABLE layouts (fingerprint TEXT PRIMARY KEY, answers TEXT NOT NULL);
"""


class History:
    """Approved readings are the plant's record, open to every engineer unless in a closed collection."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, header: Header, report: Report) -> None:
        with self._store.transaction() as db:
            if report.equipment_tag and report.inspection_date:
                db.execute(
                    "REPLACE INTO approved_reports VALUES (?, ?, ?, ?, ?)",
                    (
                        header.id,
                        tag_key(report.equipment_tag.value),
                        report.inspection_date.value.isoformat(),
                        header.collection or SHARED_COLLECTION,
                        report.model_dump_json(),
                    ),
                )
            if (layout := report.layout) and layout.fingerprint and layout.answers:
                db.execute(
                    "REPLACE INTO layouts VALUES (?, ?)", (layout.fingerprint, json.dumps(layout.answers))
                )

    def memory_for(self, header: Header) -> "TaskMemory":
        return TaskMemory(self._store, header.collection)


@dataclass(frozen=True)
class TaskMemory:
    """What it recalls ends up in the task, so it must be open to all who can read that task."""

    store: Store
    collection: str

    def layout(self, fingerprint: str) -> dict[str, str] | None:
        stored = self.store.value("SELECT answers FROM layouts WHERE fingerprint = ?", fingerprint)
        return None if stored is None else dict(json.loads(stored))

    def history(self, tag: str, before: date) -> Report | None:
        stored = self.store.value(
            "SELECT report FROM approved_reports WHERE tag = ? AND inspected < ? AND collection IN (?, ?) "
            "ORDER BY inspected DESC, rowid DESC LIMIT 1",
            *(tag_key(tag), before.isoformat(), SHARED_COLLECTION, self.collection),
        )
        return None if stored is None else Report.model_validate_json(stored)


def tag_key(tag: str) -> str:
    """The same however the tag is punctuated."""
    return "-".join(re.findall(r"\d+|[^\W\d_]+", tag.upper()))
