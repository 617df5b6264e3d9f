"""Reports and assessments to summarise, made from truths in the sample plant's schema."""

import json
from datetime import date, timedelta
from importlib.resources import files

from bundwall.v1.evidence_pb2 import Evidence
from bundwall_services.workflow.inspection.assessment import Assessment, Finding, Rule
from bundwall_services.workflow.inspection.report import Point, Report, Value


def sample_truths():
    folder = files("bundwall") / "sample" / "reports"
    return [json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))]


def truth(tag, disposition, point=None, life=None, interval=None, mm=(9.0, 5.0), **more):
    return {
        "equipment_tag": tag,
        "equipment_type": "piping",
        "inspection_date": "2026-03-09",
        "disposition": disposition,
        "governing_point": point,
        "remaining_life_y": life,
        "next_inspection_years": interval,
        "flags": [],
        "points": [{"id": point or "1", "current_mm": mm[0], "required_mm": mm[1]}],
    } | more


def case(truth):
    def value(known):
        return None if known is None else Value(value=known, printed=str(known))

    interval = truth["next_inspection_years"]
    inspected = date.fromisoformat(truth["inspection_date"])
    report = Report(
        equipment_tag=value(truth["equipment_tag"]),
        equipment_type=truth["equipment_type"],
        points=[
            Point(id=p["id"], current_mm=value(p["current_mm"]), required_mm=value(p["required_mm"]))
            for p in truth["points"]
        ],
    )
    assessment = Assessment(
        points=[],
        governing_point=truth["governing_point"],
        remaining_life_y=truth["remaining_life_y"],
        not_limited=bool(interval) and truth["remaining_life_y"] is None,
        next_inspection_date=interval and inspected + timedelta(int(interval * 365.25)),
        disposition=Rule(value=truth["disposition"], source=Evidence()),
        findings=[Finding(flag=flag, text="") for flag in truth["flags"]],
    )
    return report, assessment
