"""Where each piece of equipment stands after its latest approved inspection."""

import json
import sqlite3
from datetime import date, timedelta
from itertools import compress

from bundwall.errors import InvalidInput
from bundwall.runtime.access import SHARED_COLLECTION, Access
from bundwall.runtime.paging import page_position, page_size, page_token
from bundwall.runtime.store import Store
from bundwall.v1 import equipment_pb2_grpc
from bundwall.v1.equipment_pb2 import EquipmentStanding, ListEquipmentRequest, ListEquipmentResponse
from bundwall.v1.policy_pb2 import Resource
from bundwall_services.workflow.inspection.deliverables import wording
from bundwall_services.workflow.inspection.history import tag_key
from bundwall_services.workflow.inspection.state import InspectionTask
from bundwall_services.workflow.tasks.records import IN_SCOPES, scope_resource

TABLES = """
CREATE TABLE standings (
    position INTEGER PRIMARY KEY AUTOINCREMENT,  -- Never used again after an erasure: a cache goes by it.
    task TEXT NOT NULL UNIQUE, owner TEXT NOT NULL, collection TEXT NOT NULL,
    tag TEXT NOT NULL, inspected TEXT NOT NULL, due TEXT NOT NULL, standing BLOB NOT NULL
);
CREATE INDEX standings_by_scope ON standings (owner, collection);
CREATE INDEX standings_by_tag ON standings (tag, inspected, position, owner, collection);
CREATE INDEX standings_by_due ON standings (due, tag);
"""
# Walking by date, SQLite can stop at the end of the page.
_LATEST = f"""
SELECT owner, collection, standing FROM standings AS this INDEXED BY standings_by_due
WHERE due <= ?2 AND instr(tag, ?3) AND {IN_SCOPES} AND NOT EXISTS (
    SELECT 1 FROM standings INDEXED BY standings_by_tag
    WHERE tag = this.tag AND (inspected, position) > (this.inspected, this.position) AND {IN_SCOPES}
) ORDER BY due, tag LIMIT ?4 OFFSET ?5
"""
_OF_TAG = f"""
SELECT owner, collection, standing FROM standings WHERE tag = ?2 AND {IN_SCOPES}
ORDER BY inspected DESC, position DESC LIMIT 100
"""
_FURTHEST_DAYS = 36500


def _standing(row: sqlite3.Row, readable: set[tuple[str, str]]) -> EquipmentStanding:
    standing = EquipmentStanding.FromString(row["standing"])
    if standing.due:
        standing.days_left = (date.fromisoformat(standing.due) - date.today()).days
    if (row["owner"], row["collection"]) not in readable:
        standing.task = ""
    return standing


class Equipment(equipment_pb2_grpc.EquipmentServicer):
    def __init__(self, store: Store, access: Access) -> None:
        self._store = store
        self._access = access

    def add(self, task: InspectionTask) -> None:
        header, report, result = task.header, task.data.report, task.data.assessed
        if not (report.equipment_tag and report.inspection_date and result.disposition):
            return
        standing = EquipmentStanding(
            tag=report.equipment_tag.value,
            type=report.equipment_type or "",
            inspected=report.inspection_date.value.isoformat(),
            disposition=result.disposition.value,
            governing_point=result.governing_point or "",
            remaining_life=wording.life(result.remaining_life_y, not_limited=result.not_limited),
            due=str(result.next_inspection_date or ""),
            task=header.id,
            sample_rules=result.sample_rules,
        )
        row = (header.id, header.owner, header.collection, tag_key(standing.tag), standing.inspected)
        with self._store.transaction() as db:
            db.execute(
                "REPLACE INTO standings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (*row, standing.due, standing.SerializeToString()),
            )

    def ListEquipment(self, request: ListEquipmentRequest, context: object) -> ListEquipmentResponse:
        if not 0 <= request.within_days <= _FURTHEST_DAYS:
            raise InvalidInput("BAD_PERIOD", f"The number of days must be from 0 to {_FURTHEST_DAYS}.")
        today, size, skipped = date.today(), page_size(request.page_size), page_position(request.page_token)
        until = today + timedelta(request.within_days) if request.HasField("within_days") else date.max
        readable, recorded = self._scopes()
        rows = self._store.rows(
            _LATEST,
            json.dumps(list(readable | recorded)),
            until.isoformat(),
            tag_key(request.containing) or request.containing,
            size + 1,
            skipped,
        )
        found = ListEquipmentResponse(next_page_token=page_token(skipped + size) if len(rows) > size else "")
        found.equipment.extend(_standing(row, readable) for row in rows[:size])
        return found

    def inspections_of(self, tag: str) -> list[EquipmentStanding]:
        """Newest first."""
        readable, recorded = self._scopes()
        rows = self._store.rows(_OF_TAG, json.dumps(list(readable | recorded)), tag_key(tag))
        return [_standing(row, readable) for row in rows]

    def _scopes(self) -> tuple[set[tuple[str, str]], set[tuple[str, str]]]:
        """Whose tasks the user may read; and whose results they keep the record of, as engineers do.
        Otherwise an engineer would be shown their own old due date after a colleague's newer one."""
        scopes = [
            (row[0], row[1]) for row in self._store.rows("SELECT DISTINCT owner, collection FROM standings")
        ]
        records = [Resource(name="tasks/", collection=name or SHARED_COLLECTION) for _, name in scopes]
        readable = self._access.allowed("read", [scope_resource(*scope) for scope in scopes])
        return set(compress(scopes, readable)), set(compress(scopes, self._access.allowed("change", records)))
