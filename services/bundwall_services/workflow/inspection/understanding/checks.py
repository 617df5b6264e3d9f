"""Tests the finished report against physics: dates in order, and walls that thin at a believable rate."""

from collections.abc import Iterator
from datetime import date

from bundwall_services.workflow.inspection.calculation.rates import years_between
from bundwall_services.workflow.inspection.report import Point, Report, Value

from .dates import dates_in
from .questions import DATE_FIELDS, THICKNESS_FIELDS, Questions
from .timeline import SAME_SURVEY_DAYS, days_between

_PLAUSIBLE_MM = (0.3, 300.0)
_FASTEST_RATE_MM_Y = 2.0
_LARGEST_RISE_MM = 2.5
_EARLIEST_YEAR = 1930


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
    for name in ("required_mm", "initial_mm"):
        lacking = [point for point in report.points if point.current_mm and not getattr(point, name)]
        given = [value for point in report.points if (value := getattr(point, name)) and not point.replaced]
        if len(lacking) >= len(given) > 0 and not any(value.entered for value in given):
            question = "this thickness is printed on only a few rows. Does one of those figures apply here?"
            questions.about_points(
                lacking, report.points, name, question, ["initial_date"] * (name == "initial_mm")
            )
    for point in report.points:
        if point.replaced and not point.initial_mm:
            if not point.initial_date:
                questions.about_point(point, "initial_date", "on which day was the new part installed?")
            questions.about_point(point, "initial_mm", "how thick was the new part when installed?")
        for name, question, also in _wall_faults(point, report.inspection_date):
            questions.about_point(point, name, question, also)


def _wall_faults(point: Point, inspected: Value[date] | None) -> Iterator[tuple[str, str, list[str]]]:
    walls: dict[str, float] = {
        name: value.value for name in THICKNESS_FIELDS if (value := getattr(point, name))
    }
    low, high = _PLAUSIBLE_MM
    if odd := [name for name, mm in walls.items() if not low <= mm <= high] or _lost_decimal_points(walls):
        for name in odd:
            printed = getattr(point, name).printed
            yield name, f"{printed} is out of scale with the other figures. Was a decimal point lost?", []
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
        years = years_between(since, until) or 0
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
