"""The truth of a survey, worked out from its printed figures by the sample plant's current procedures."""

from typing import Any

from bench.reports.survey import Point, Survey, years_between

SCATTER_MM = 0.10
PIPING_CAPS_Y = {1: 4.0, 2: 8.0, 3: 10.0}
# Subject: (clause of the piping procedure, clause of the vessel procedure).
CLAUSES = {
    "rate": ("5.4", "3.2"),
    "life": ("5.5", "3.3"),
    "thickness_growth": ("6.1", "4.1"),
    "missing_reading": ("6.3", "4.2"),
    "component_replaced": ("6.4", "4.3"),
    "missing_required_thickness": ("6.5", "4.4"),
    "summary_contradicts_data": ("6.6", "4.5"),
    "embedded_instruction": ("6.7", "4.6"),
    "remove_from_service": ("8.2", "6.2"),
    "below_minimum": ("8.2", "6.2"),
    "insufficient_data": ("8.3", "6.3"),
    "repair": ("8.4", "6.4"),
    "monitor": ("8.5", "6.5"),
    "continue": ("8.6", "6.6"),
    "approver": ("9.1", "7.1"),
}
FOLLOW_UPS = {"repair": ["TBR-MNT-201 2.1"], "remove_from_service": ["TBR-MNT-201 2.2"]}

Row = dict[str, Any]


def assess(survey: Survey) -> dict[str, Any]:
    rows, flags = [], {"embedded_instruction"} if survey.instruction else set()
    for point in survey.points:
        row = assess_point(point, survey)
        rows.append(row)
        flags |= _flags(point, row)
    limited = [row for row in rows if row["remaining_life_y"] is not None]
    worst = min(limited, key=lambda row: row["remaining_life_y"], default=None)
    life = worst["remaining_life_y"] if worst else float("inf")
    disposition = _disposition(survey, rows, flags, life)
    if disposition == "insufficient_data":
        worst = None
    if survey.claims_satisfactory and disposition in FOLLOW_UPS:
        flags.add("summary_contradicts_data")
    stops = disposition in ("insufficient_data", "remove_from_service")
    interval, interval_clauses = (None, []) if stops else _interval(survey, life)
    subjects = [*flags, disposition, "approver", *(["rate", "life"] if worst else [])]
    numbers = sorted({CLAUSES[subject][survey.vessel] for subject in subjects} | {*interval_clauses})
    procedure = "TBR-INS-102" if survey.vessel else "TBR-INS-101"
    return {
        "equipment_tag": survey.tag,
        "equipment_type": "vessel" if survey.vessel else "piping",
        "piping_class": survey.piping_class,
        "inspection_date": survey.day.isoformat(),
        "points": [{name: _rounded(value) for name, value in row.items()} for row in rows],
        "governing_point": worst["id"] if worst else None,
        "remaining_life_y": _rounded(life) if worst else None,
        "next_inspection_years": _rounded(interval),
        "disposition": disposition,
        "flags": sorted(flags),
        "clauses": [f"{procedure} {number}" for number in numbers] + FOLLOW_UPS.get(disposition, []),
    }


def assess_point(point: Point, survey: Survey) -> Row:
    def mm(figure: float | None) -> float | None:
        return None if figure is None else figure * survey.mm_per_unit

    row: Row = {"id": point.id}
    rates: dict[str, float | None] = {}
    current, required = mm(point.current), mm(point.required)
    for name, reading in (
        ("initial", point.replacement or point.baseline or point.nominal),
        ("previous", None if point.replacement else point.previous),
    ):
        row[f"{name}_mm"] = mm(reading.thickness) if reading else None
        row[f"{name}_date"] = reading.day.isoformat() if reading else None
        if reading and current is not None:
            rates[name] = max(0.0, row[f"{name}_mm"] - current) / years_between(reading.day, survey.day)
    row |= {"current_mm": current, "required_mm": required}
    short_term, long_term = None if _grew(row) else rates.get("previous"), rates.get("initial")
    rate = max(short_term or 0.0, long_term or 0.0)
    life = None
    if current is not None and required is not None:
        life = 0.0 if current <= required else (current - required) / rate if rate else None
    return row | {
        "short_term_rate_mm_y": short_term,
        "long_term_rate_mm_y": long_term,
        "remaining_life_y": life,
    }


def _grew(row: Row) -> bool:
    if row["current_mm"] is None or row["previous_mm"] is None:
        return False
    return bool(round(row["current_mm"] - row["previous_mm"], 6) > SCATTER_MM)


def _flags(point: Point, row: Row) -> set[str]:
    raised = {
        "thickness_growth": _grew(row),
        "missing_reading": point.current is None,
        "component_replaced": point.replacement is not None,
        "missing_required_thickness": point.current is not None and point.required is None,
        "below_minimum": row["remaining_life_y"] == 0,
    }
    return {flag for flag, applies in raised.items() if applies}


def _disposition(survey: Survey, rows: list[Row], flags: set[str], life: float) -> str:
    measured = [row for row in rows if row["current_mm"] is not None]
    no_rate = any(r["short_term_rate_mm_y"] is None and r["long_term_rate_mm_y"] is None for r in measured)
    repair_y, monitor_y = (3, 8) if survey.vessel else (2, 5)
    if "below_minimum" in flags:
        return "remove_from_service"
    if "missing_required_thickness" in flags or no_rate or len(measured) < 0.75 * len(rows):
        return "insufficient_data"
    if life < repair_y:
        return "repair"
    return "monitor" if life < monitor_y or flags & {"thickness_growth", "missing_reading"} else "continue"


def _interval(survey: Survey, life: float) -> tuple[float | None, list[str]]:
    if survey.vessel:
        return (min(life, 2.0), ["5.2"]) if life < 4 else (min(life / 2, 10.0), ["5.1"])
    if survey.injection_point:
        return min(life / 2, 3.0), ["7.1", "7.3"]
    if survey.piping_class is None:
        return None, []
    return min(life / 2, PIPING_CAPS_Y[survey.piping_class]), ["7.1", "7.2"]


def _rounded(value: object) -> object:
    return round(value, 4) if isinstance(value, float) else value
