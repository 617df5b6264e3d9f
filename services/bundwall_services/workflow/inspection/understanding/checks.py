"""Tests the finished report against physics, against the scan's doubts, and against approved history."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.intake_pb2 import Cell
from bundwall_services.workflow.inspection.report import Point, Report, Value
from bundwall_services.workflow.inspection.understanding.dates import dates_in
from bundwall_services.workflow.inspection.understanding.questions import (
    DATE_FIELDS,
    THICKNESS_FIELDS,
    Questions,
    spelled,
)
from bundwall_services.workflow.inspection.understanding.text import Strip
from bundwall_services.workflow.inspection.understanding.timeline import SAME_SURVEY_DAYS, days_between

_PLAUSIBLE_MM = (0.3, 300.0)
_FASTEST_RATE_MM_Y = 2.0
_LARGEST_RISE_MM = 2.5
_EARLIEST_YEAR = 1930
_SAME_FIGURE_MM = 0.051
_WHY_DOUBTED = {
    Cell.DISAGREEMENT: "was read in two ways",
    Cell.UNREAD: "could not be read in full",
    Cell.HANDWRITING: "is handwritten",
    Cell.STRUCK_THROUGH: "is struck through",
    Cell.HIDDEN: "is in text that a reader would not see",
}


def check_dates(report: Report, questions: Questions) -> None:
    inspected = report.inspection_date
    if inspected and (fault := _date_fault(inspected)):
        questions.about_value("inspection_date", inspected, f"The inspection date {fault}")
    for name in DATE_FIELDS:
        wall = name.replace("_date", "_mm")
        having = [point for point in report.points if getattr(point, wall)]
        faults: dict[tuple[str, tuple[str, ...]], list[Point]] = {}
        for point in having:
            fault, also = _point_date_fault(point, name, inspected.value if inspected else None)
            if fault:
                faults.setdefault((fault, also), []).append(point)
        for (fault, also), points in faults.items():
            among = [point for point in having if name == "previous_date" or not point.replaced]
            questions.about_points(points, among, name, f"The {name.replace('_', ' ')} {fault}", also)


def _date_fault(value: Value[date]) -> str:
    if value.value > date.today() or value.value.year < _EARLIEST_YEAR:
        return "is in the future, or too long ago to be right."
    printed = dates_in(value.printed)
    if printed and printed[0].precision != "day" and not value.entered:
        return f"is given only as {value.printed}. Which day should be used?"
    return ""


def _point_date_fault(point: Point, name: str, inspected: date | None) -> tuple[str, tuple[str, ...]]:
    value: Value[date] | None = getattr(point, name)
    if value is None:
        missing = "was not found. On which day was that thickness taken?"
        return ("", ()) if name == "current_date" else (missing, (name.replace("_date", "_mm"),))
    if name == "current_date":
        far = inspected and days_between(value.value, inspected) > SAME_SURVEY_DAYS
        return ("is far from the day of the survey.", ("current_mm",)) if far else (_date_fault(value), ())
    if inspected and (inspected - value.value).days < 14:
        return "is not clearly before the inspection date.", ("inspection_date",)
    if name == "initial_date" and point.previous_date and value.value > point.previous_date.value:
        return "is after the previous survey.", ("previous_date",)
    return _date_fault(value), ()


def check_walls(report: Report, questions: Questions) -> None:
    for point in report.points:
        for name, question, also in _wall_faults(point, report.inspection_date):
            questions.about_point(point, name, question, also)


def _wall_faults(point: Point, inspected: Value[date] | None) -> Iterator[tuple[str, str, list[str]]]:
    walls: dict[str, float] = {
        name: value.value for name in THICKNESS_FIELDS if (value := getattr(point, name))
    }
    low, high = _PLAUSIBLE_MM
    if odd := [name for name, mm in walls.items() if not low <= mm <= high] or _lost_decimal_points(walls):
        for name in odd:
            yield (
                name,
                f"{getattr(point, name).printed} is out of scale with the other figures. Was a decimal point lost?",
                [],
            )
        return
    current, required = walls.get("current_mm"), walls.get("required_mm")
    if current and point.readings and max(r.value for r in point.readings) > 4 * current:
        yield "current_mm", "the readings at this location differ fourfold. Was a decimal point lost?", []
    thickest = max(walls.get("initial_mm", 0), walls.get("previous_mm", 0))
    if required and thickest and (required >= thickest or required < thickest / 16):
        yield "required_mm", "the required thickness does not fit the earlier walls.", ["initial_mm"]
    for older, newer in (
        ("previous_mm", "current_mm"),
        ("initial_mm", "previous_mm"),
        ("initial_mm", "current_mm"),
    ):
        if older not in walls or newer not in walls:
            continue
        loss = walls[older] - walls[newer]
        if -loss > max(_LARGEST_RISE_MM, 0.2 * walls[older]):
            yield (
                newer,
                f"the wall is {-loss:.2f} mm thicker than before. Is it misread, or was the part replaced?",
                [older, "initial_mm", "initial_date", "previous_date"],
            )
            return
        since, until = getattr(point, older.replace("_mm", "_date")), point.current_date or inspected
        years = (until.value - since.value).days / 365.25 if since and until else 0
        if newer == "current_mm" and years > 0.04 and loss > 0.5 and loss / years > _FASTEST_RATE_MM_Y:
            yield (
                newer,
                f"these figures give a corrosion rate of {loss / years:.1f} mm a year. Are they right?",
                [older, older.replace("_mm", "_date")],
            )
            return


def _lost_decimal_points(walls: dict[str, float]) -> list[str]:
    measured = sorted(mm for name, mm in walls.items() if name != "required_mm")
    if len(measured) < 2 or measured[-1] < 6 * measured[0]:
        return []
    everything = sorted(walls.values())
    middle = measured[1] if len(measured) == 3 else everything[len(everything) // 2]
    odd = [name for name, mm in walls.items() if name != "required_mm" and not 0.25 < mm / middle < 4]
    return odd if len(walls) > 2 and odd else [name for name in walls if name != "required_mm"]


def _address(source: Evidence) -> tuple[Any, ...]:
    return (
        source.page,
        source.cell,
        source.box.x0,
        source.box.y0,
        "" if source.cell or source.box.x1 else source.quote,
    )


def check_doubts(report: Report, strips: list[Strip], questions: Questions) -> None:
    """Asks about every value in use whose cell the parser did not trust."""
    doubted = {
        _address(text.source()): text.cell for strip in strips for text in strip.cells if text.cell.doubt
    }

    def why(source: Evidence | None, printed: str) -> str:
        cell = doubted.get(_address(source)) if source else None
        if cell is None:
            return ""
        whole = re.compile(rf"(?<![\w.]){re.escape(printed)}(?![\w]|\.\d)")
        if (
            cell.doubt == Cell.DISAGREEMENT
            and cell.other_readings
            and printed != cell.text
            and all(map(whole.search, cell.other_readings))
        ):
            return ""  # The readings differ in some other part of the cell.
        others = f" (also as {', '.join(cell.other_readings)})" if cell.other_readings else ""
        return f'"{printed}" {_WHY_DOUBTED[cell.doubt]}{others}. What does the report say?'

    if not doubted:
        return
    for name in ("equipment_tag", "piping_class", "injection_point", "inspection_date"):
        value = getattr(report, name)
        if value and (question := why(value.source, value.printed)):
            questions.about_value(name, value, question)
    for name in (*THICKNESS_FIELDS, *DATE_FIELDS):
        having = [point for point in report.points if getattr(point, name)]
        asked: dict[tuple[Any, ...], tuple[str, list[Point]]] = {}
        for point in having:
            for value in [getattr(point, name), *(point.readings if name == "current_mm" else [])]:
                if not value.entered and (question := why(value.source, value.printed)):
                    asked.setdefault(_address(value.source), (question, []))[1].append(point)
                    break
        for question, points in asked.values():
            questions.about_points(points, having, name, question)
    for point in report.points:
        if question := why(point.source, point.id):
            questions.ask(
                f"points[{point.id}].id",
                question,
                field="id",
                read=point.id,
                source=point.source,
                point=point.id,
            )


def check_history(report: Report, approved: Report, questions: Questions) -> None:
    """`approved` is the last approved report on the same equipment before this one."""
    when = spelled(approved.inspection_date)
    if (
        approved.piping_class
        and report.piping_class
        and approved.piping_class.value != report.piping_class.value
    ):
        question = f"The approved report of {when} has Class {approved.piping_class.value}. Which is right?"
        questions.about_value("piping_class", report.piping_class, question, choices=["1", "2", "3"])
    if approved.injection_point and approved.injection_point.value and report.injection_point is None:
        question = f"The approved report of {when} has this circuit as an injection point. Is it still one?"
        questions.ask(
            "injection_point", question, read="no", also=["next_inspection_years"], choices=["yes", "no"]
        )
    before = {point.id: point for point in approved.points}
    for point in report.points:
        if old := before.pop(point.id, None):
            _compare(point, old, approved.inspection_date, questions)
    if before:
        question = f"The approved report of {when} also has {', '.join(list(before)[:10])}. Add any that was left out, then give the count."
        questions.ask("point_count", question, field="points", read=str(len(report.points)))


def _compare(point: Point, old: Point, approved_on: Value[date] | None, questions: Questions) -> None:
    measured_on = old.current_date or approved_on
    pairs = [("required_mm", old.required_mm)]
    if not point.replaced and old.current_mm and measured_on and point.previous_date:
        gap = (measured_on.value - point.previous_date.value).days
        if gap > SAME_SURVEY_DAYS:
            question = (
                f"a later survey, of {spelled(measured_on)} ({spelled(old.current_mm)} mm), was approved."
            )
            questions.about_point(point, "previous_date", question, ["previous_mm"])
        elif gap >= -SAME_SURVEY_DAYS:
            pairs.append(("previous_mm", old.current_mm))
    for name, was in pairs:
        now = getattr(point, name)
        if was and now and abs(was.value - now.value) > _SAME_FIGURE_MM:
            question = f"the approved report of {spelled(approved_on)} has {spelled(was)} mm, and this one {spelled(now)} mm."
            questions.about_point(point, name, question)
