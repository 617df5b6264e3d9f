"""The Workings RPC: every figure of an inspection, with its place in the report or its clause and its sum."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any, get_args

from bundwall.errors import NotReady
from bundwall.runtime.access import Access
from bundwall.v1 import workings_pb2_grpc
from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.workings_pb2 import Figure, GetWorkingsRequest, InspectionWorkings, LocationWorkings, Remark
from bundwall_services.workflow.inspection.assessment import Action, PointResult, RateMethod
from bundwall_services.workflow.inspection.deliverables import Case, wording
from bundwall_services.workflow.inspection.deliverables.case import is_lowest_reading, thicknesses
from bundwall_services.workflow.inspection.deliverables.decision import reason
from bundwall_services.workflow.inspection.deliverables.worked_sum import interval_steps, location_steps
from bundwall_services.workflow.inspection.drafts import case_of
from bundwall_services.workflow.inspection.job import InspectionJob
from bundwall_services.workflow.inspection.report import EquipmentType, Point, Value
from bundwall_services.workflow.inspection.rulings import BY_RULE, RULABLE
from bundwall_services.workflow.inspection.state import InspectionTask
from bundwall_services.workflow.inspection.understanding import spelled
from bundwall_services.workflow.tasks.desk import Desk
from bundwall_services.workflow.tasks.sign_off import SignOff


class WorkingsServicer(workings_pb2_grpc.WorkingsServicer):
    def __init__(self, desk: Desk, sign_off: SignOff, access: Access) -> None:
        self._desk = desk
        self._sign_off = sign_off
        self._access = access

    def GetWorkings(self, request: GetWorkingsRequest, context: object) -> InspectionWorkings:
        task: InspectionTask = self._desk.records.load(
            self._desk.find(request.task, job=InspectionJob.name).id
        )
        header, assessment = task.header, task.data.assessment
        if assessment is None:
            raise NotReady("NOT_CALCULATED", f"Task {header.id} ({header.state}) has no figures.")
        case, answers = case_of(task), task.data.answers
        workings = InspectionWorkings(
            facts=_facts(case),
            decision=_decision(case, answers.get("disposition", BY_RULE)),
            locations=[_location(case, point, result) for point, result in case.locations],
            findings=_findings(case),
            actions=map(_action, assessment.actions),
            not_applied=assessment.not_applied,
            subjects={key: wording.subject(key) for key in (*answers, *(item.key for item in case.review))},
            may_change=self._access.allows("change", header.resource),
            may_not_sign=self._sign_off.obstacle(header),
            last_event=header.last_event,
        )
        _mark_doubts(workings, {item.key for item in case.review})
        return workings


def _mark_doubts(workings: InspectionWorkings, asked: set[str]) -> None:
    by_location = (figure for each in workings.locations for figure in (*each.thicknesses, *each.dates))
    for figure in (*workings.facts, *by_location):
        figure.doubted = not asked.isdisjoint({figure.key, re.sub(r"(?s)\[.*\]", "[*]", figure.key)})


def _read(label: str, key: str, value: Value[Any] | None, choices: Sequence[str] = ()) -> Figure:
    figure = Figure(label=label, key=key, choices=choices, shown=wording.NONE, origin="missing")
    if value is None:
        return figure
    figure.origin, figure.answer = "entered" if value.entered else "read", spelled(value)
    figure.shown = wording.day(value.value) if isinstance(value.value, date) else figure.answer
    if isinstance(value.value, float):
        figure.shown = wording.thickness(value.value)
        figure.working = f"Converted from {wording.as_printed(value)}." * (value.unit not in ("", "mm"))
    if value.source:
        figure.source.CopyFrom(value.source)
    return figure


def _calculated(label: str, shown: str, working: str, *rules: Evidence | None) -> Figure:
    origin = "missing" if shown == wording.NONE else "calculated"
    distinct = {(rule.number, rule.clause, rule.quote): rule for rule in rules if rule}
    return Figure(label=label, shown=shown, origin=origin, working=working, rules=distinct.values())


def _facts(case: Case) -> Iterator[Figure]:
    report = case.report
    kind = Value[str](value=report.equipment_type, printed="") if report.equipment_type else None
    yield _read(wording.TAG, "equipment_tag", report.equipment_tag)
    yield _read("Type", "equipment_type", kind, get_args(EquipmentType))
    if report.equipment_type != "vessel":
        yield _read("Class", "piping_class", report.piping_class)
        yield _read("Injection point", "injection_point", report.injection_point, ("yes", "no"))
    yield _read("Service", "service", report.service)
    yield _read("Report number", "report_number", report.report_number)
    yield _read("Inspected", "inspection_date", report.inspection_date)


def _decision(case: Case, ruled: str) -> Iterator[Figure]:
    result, formulas = case.assessment, case.assessment.formulas
    rule = result.disposition.source if result.disposition else None
    disposition = _calculated(wording.DISPOSITION, wording.disposition(result), reason(case), rule)
    disposition.MergeFrom(Figure(key="disposition", answer=ruled, choices=(BY_RULE, *RULABLE)))
    yield disposition
    governing = result.governing_point or wording.NONE
    yield _calculated(wording.GOVERNING, governing, "", formulas.get("governing_point"))
    sums = (
        location_steps(case, *each)[-1] for each in case.locations if each[0].id == result.governing_point
    )
    life = wording.life(result.remaining_life_y, not_limited=result.not_limited, unit=" years")
    working = next((step.working for step in sums), "")
    yield _calculated(wording.LIFE, life, working, formulas.get("remaining_life"))
    steps = interval_steps(case)
    for label, step in zip((wording.INTERVAL, wording.DUE), steps, strict=False):
        yield _calculated(label, step.answer, step.working, *steps[0].rules)
    if result.approver:
        yield _calculated("To be signed by", result.approver.value, "", result.approver.source)


def _location(case: Case, point: Point, result: PointResult) -> LocationWorkings:
    key, formulas = f"points[{point.id}]", case.assessment.formulas
    read = {
        name: _read(f"{name.capitalize()} thickness", f"{key}.{name}_mm", value)
        for name, value in thicknesses(point).items()
    }
    if is_lowest_reading(point):
        taken = ", ".join(wording.thickness(reading.value) for reading in point.readings)
        read["current"].working = f"The lowest of {taken} mm. {read['current'].working}".strip()
    long_term, short_term, governing, life = location_steps(case, point, result)
    rate = _calculated(
        governing.name, wording.rate(result.governing_rate_mm_y), governing.working, *governing.rules
    )
    choices = (BY_RULE, *get_args(RateMethod))
    rate.MergeFrom(Figure(key=f"{key}.governing_rate", answer=result.chosen_rate or BY_RULE, choices=choices))
    known = result.remaining_life_y is not None
    return LocationWorkings(
        name=Figure(label="Location", shown=point.id, origin="read", source=point.source),
        description=". ".join(filter(None, [point.description, point.remark])),
        thicknesses=read.values(),
        dates=[
            _read("Initial date", f"{key}.initial_date", point.initial_date),
            _read("Previous date", f"{key}.previous_date", point.previous_date),
        ],
        results=[
            _calculated(
                long_term.name,
                wording.rate(result.long_term_rate_mm_y),
                long_term.working,
                formulas.get("long_term_rate"),
            ),
            _calculated(
                short_term.name,
                wording.rate(result.short_term_rate_mm_y),
                short_term.working,
                formulas.get("short_term_rate"),
            ),
            rate,
            _calculated(
                wording.LIFE,
                wording.life(result.remaining_life_y, not_limited=result.not_limited),
                life.working * known,
                formulas.get("remaining_life"),
            ),
        ],
        flags=[wording.FLAGS[flag] for flag in result.flags],
        governs=point.id == case.assessment.governing_point,
        below_minimum="below_minimum" in result.flags,
    )


def _findings(case: Case) -> Iterator[Remark]:
    for statement in case.damage:
        yield Remark(heading="Damage reported", text=statement.text, source=statement.source)
    for each in case.assessment.findings:
        yield Remark(heading=wording.FLAGS[each.flag], text=each.text, rule=each.rule, source=each.source)


def _action(action: Action) -> Remark:
    parts = [action.owner, action.deadline, f"by {wording.day(action.due)}" if action.due else ""]
    heading = ", ".join(filter(None, parts))
    return Remark(heading=heading[:1].upper() + heading[1:], text=action.text, rule=action.rule)
