"""Two tables that nobody loads: the readings of approved inspections, and when each item is next due."""

import json
from functools import lru_cache
from itertools import compress

from bundwall.records import sha256
from bundwall.runtime.access import SHARED_COLLECTION, Access
from bundwall.runtime.store import Store
from bundwall.table_loading.columns import Column
from bundwall.v1.equipment_pb2 import EquipmentStanding
from bundwall.v1.policy_pb2 import Resource
from bundwall_services.workflow.data.catalogue import Entry
from bundwall_services.workflow.data.schema import Batch, Table
from bundwall_services.workflow.inspection.report import Report

READINGS, DUE = "inspection_readings", "equipment_due"
_TAG = Column(name="tag", type="text", role="equipment", meaning="circuit")
_COLUMNS = {
    READINGS: [
        _TAG,
        Column(name="point", type="text", meaning="cml, tml, location"),
        Column(name="date", type="date", role="time", meaning="measured, taken"),
        Column(name="thickness", type="number", unit="mm", meaning="wall, wall thickness, thickness reading"),
        Column(name="required", type="number", unit="mm", meaning="required thickness"),
    ],
    DUE: [
        _TAG,
        Column(
            name="due",
            type="date",
            role="time",
            meaning="due date, next inspection, next survey, next due, due for inspection",
        ),
        Column(name="inspected", type="date", meaning="last inspected, last inspection"),
        Column(name="type", type="text"),
        Column(name="disposition", type="text"),
        Column(name="governing point", type="text"),
        Column(name="remaining life", type="text"),
    ],
}
Row = list[str | float | None]


class Approved:
    """They are the plant's record: for the engineers of each collection, as the list of equipment is."""

    def __init__(self, store: Store, access: Access) -> None:
        self._store, self._access = store, access
        self._tables = lru_cache(16)(self._build)

    def entries(self) -> list[Entry]:
        held = self._store.rows("SELECT collection, count(*) FROM approved_reports GROUP BY 1")
        records = [Resource(name="tasks/", collection=row[0]) for row in held]
        counts = tuple((row[0], row[1]) for row in compress(held, self._access.allowed("change", records)))
        return self._tables(counts, self._store.value("SELECT max(position) FROM standings"))

    def _build(self, counts: tuple[tuple[str, int], ...], latest: int | None) -> list[Entry]:
        """`latest` and the counts only renew the cache."""
        collections = [name for name, _ in counts]
        stored = self._store.rows(
            "SELECT a.tag, report, standing FROM approved_reports AS a LEFT JOIN standings USING (task) "
            "WHERE a.collection IN (SELECT value FROM json_each(?)) ORDER BY a.inspected, a.rowid",
            json.dumps(collections),
        )
        # A later report repeats, and may correct, earlier ones.
        readings: dict[tuple[str, str, str], Row] = {}
        due: dict[str, Row] = {}
        tags: dict[str, str] = {}
        for key, text, standing in stored:
            report = Report.model_validate_json(text)
            tag = tags.setdefault(key, report.equipment_tag.value if report.equipment_tag else key)
            readings |= {(key, str(row[0]), str(row[1])): [tag, *row] for row in _readings(report)}
            if standing:
                at = EquipmentStanding.FromString(standing)
                due[key] = [
                    tag,
                    at.due or None,
                    at.inspected,
                    at.type,
                    at.disposition,
                    at.governing_point,
                    at.remaining_life,
                ]
        rows = {READINGS: [readings[key] for key in sorted(readings)], DUE: list(due.values())}
        return [Entry(_table(name, each, collections)) for name, each in rows.items()]


def _readings(report: Report) -> list[Row]:
    rows: list[Row] = []
    for point in report.points:
        dated = [
            (point.initial_date, point.initial_mm),
            (point.previous_date, point.previous_mm),
            (point.current_date or report.inspection_date, point.current_mm),
        ]
        surveys = [(day.value, mm.value) for day, mm in dated if day and mm]
        surveys += [(survey.on, survey.thickness_mm.value) for survey in point.earlier_surveys]
        required = point.required_mm.value if point.required_mm else None
        rows += [[point.id, day.isoformat(), mm, required] for day, mm in surveys]
    return rows


def _table(name: str, rows: list[Row], collections: list[str]) -> Table:
    columns = [column.model_copy() for column in _COLUMNS[name]]
    for place, column in enumerate(columns):
        held = [str(row[place]) for row in rows if row[place] is not None]
        order = float if column.is_numeric else str
        column.low, column.high = min(held, key=order, default=""), max(held, key=order, default="")
        column.values = sorted(set(held)) if column.type == "text" else None
        column.blanks = len(rows) - len(held)
    inline = json.dumps(
        [dict(zip((column.name for column in columns), row, strict=True)) for row in rows]
    ).encode()
    return Table(
        name=name,
        collection=SHARED_COLLECTION,
        columns=columns,
        batches=[Batch(file="approved inspections", sha256=sha256(inline), rows=len(rows))],
        confirmed_by="approval",
        inline=inline,
        drawn_from=collections,
        looks_ahead=name == DUE,
    )
