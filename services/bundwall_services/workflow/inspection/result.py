"""An inspection as the API and the packet's result.json give it."""

from datetime import date
from typing import Any

from bundwall.v1 import inspection_pb2
from bundwall_services.workflow.inspection.assessment import Assessment, PointResult
from bundwall_services.workflow.inspection.report import Point, Report, ReviewItem, Value
from bundwall_services.workflow.inspection.state import Inspection

_REPORT_FIELDS = ("equipment_tag", "piping_class", "inspection_date")
_POINT_FIELDS = ("initial_mm", "initial_date", "previous_mm", "previous_date", "current_mm", "required_mm")
_RESULT_FIELDS = ("short_term_rate_mm_y", "long_term_rate_mm_y", "remaining_life_y")
_DECISION_FIELDS = ("governing_point", "remaining_life_y", "next_inspection_years", "next_inspection_date")


def result_message(inspection: Inspection, assessment: Assessment) -> inspection_pb2.Inspection:
    report = inspection.report
    return inspection_pb2.Inspection(
        **_fields(report, _REPORT_FIELDS),
        **_fields(assessment, _DECISION_FIELDS),
        equipment_type=report.equipment_type,
        points=[_point(*pair) for pair in zip(report.points, assessment.points, strict=True)],
        disposition=assessment.disposition.value if assessment.disposition else None,
        approver_post=assessment.approver.value if assessment.approver else None,
        flags=sorted({finding.flag for finding in assessment.findings}),
        clauses=list(dict.fromkeys(f"{rule.number} {rule.clause}" for rule in assessment.citations)),
        review=[_review_item(item, inspection.crops.get(item.key, "")) for item in inspection.review],
        corrections=[inspection_pb2.Correction(**each.model_dump()) for each in inspection.corrections],
        summary=inspection.summary.text if inspection.summary else None,
        sample_rules=assessment.sample_rules,
        sources={key: value.source for key, value in _values(report).items() if value and value.source},
    )


def headline(report: Report, assessment: Assessment) -> str:
    tag = report.equipment_tag.value if report.equipment_tag else "Unknown equipment"
    decision = assessment.disposition.value.replace("_", " ") if assessment.disposition else "no disposition"
    return f"{tag}: {decision}"


def below_minimum_alert(assessment: Assessment) -> str:
    return " ".join(finding.text for finding in assessment.findings if finding.flag == "below_minimum")


def _point(point: Point, result: PointResult) -> inspection_pb2.InspectionPoint:
    return inspection_pb2.InspectionPoint(
        id=point.id, **_fields(point, _POINT_FIELDS), **_fields(result, _RESULT_FIELDS)
    )


def _review_item(item: ReviewItem, crop: str) -> inspection_pb2.ReviewItem:
    return inspection_pb2.ReviewItem(**item.model_dump(exclude={"source"}), source=item.source, crop=crop)


def _values(report: Report) -> dict[str, Value[Any] | None]:
    return {name: getattr(report, name) for name in _REPORT_FIELDS} | {
        f"points[{point.id}].{name}": getattr(point, name)
        for point in report.points
        for name in _POINT_FIELDS
    }


def _fields(model: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: _shown(getattr(model, name)) for name in names}


def _shown(value: object) -> object:
    if isinstance(value, Value):
        value = value.value
    if isinstance(value, date):
        return value.isoformat()
    return round(value, 4) if isinstance(value, float) else value
