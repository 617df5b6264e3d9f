"""Sorts a location's readings into its initial, previous and current thickness."""

from datetime import date

from bundwall_services.workflow.inspection.report import Point, Survey

from .locations import Location, Observation, Thickness
from .questions import Questions
from .roles import FIELD_OF_ROLE
from .text import one_line
from .timeline import EARLY_LIFE_DAYS, SAME_SURVEY_DAYS, DateValue, Timeline


def order_surveys(location: Location, latest: date, timeline: Timeline) -> None:
    """In a table with one row for each reading, the dates say which survey a row belongs to."""
    older = [
        (o.on.value, o)
        for o in location.observations
        if o.role == "current" and o.on and (latest - o.on.value).days > SAME_SURVEY_DAYS
    ]
    days = sorted({day for day, observation in older if observation.values})
    roles = {observation.role for observation in location.observations if observation.values}
    has_initial = "baseline" in roles or ("nominal" in roles and timeline.in_service)
    for day, observation in older:
        is_first = bool(days) and day == days[0] and "baseline" not in roles
        starts = is_first and (
            timeline.is_start(day)
            or (len(days) > 1 and (not has_initial or timeline.is_start(day, EARLY_LIFE_DAYS)))
        )
        observation.role = "baseline" if starts else "earlier"


def fill_point(location: Location, questions: Questions) -> None:
    point = location.point
    by_role: dict[str, list[Observation]] = {}
    for observation in location.observations:
        if observation.printed_lowest and not observation.values:
            observation.values = [observation.printed_lowest]
        if observation.values:
            by_role.setdefault(observation.role, []).append(observation)
    _set_history(point, by_role.get("previous", []), by_role.get("earlier", []))
    location.initial_role = "baseline" if "baseline" in by_role else "nominal"
    point.initial_mm, point.initial_date = _lowest(by_role.get(location.initial_role, []))
    point.current_mm, point.current_date = _lowest(by_role.get("current", []))
    required = [value for observation in by_role.get("required", []) for value in observation.values]
    point.required_mm = max(required, key=lambda value: value.value, default=None)
    readings = [value for observation in by_role.get("current", []) for value in observation.values]
    point.readings = readings if len(readings) > 1 else []
    location.words += location.remarks
    point.remark = "; ".join(dict.fromkeys(one_line(remark.text) for remark in location.remarks))
    if len({value.value for value in required}) > 1:
        questions.about_point(point, "required_mm", "more than one required thickness is printed.")
    for observation in location.observations:
        _ask_about(location, observation, questions)


def _lowest(observations: list[Observation]) -> tuple[Thickness | None, DateValue | None]:
    dated = [(value, observation.on) for observation in observations for value in observation.values]
    return min(dated, key=lambda pair: pair[0].value) if dated else (None, None)


def _set_history(point: Point, previous: list[Observation], earlier: list[Observation]) -> None:
    by_day: dict[date, list[Observation]] = {}
    for observation in [*earlier, *previous]:
        if observation.on:
            by_day.setdefault(observation.on.value, []).append(observation)
    surveys = [by_day[day] for day in sorted(by_day)]
    if any(observation.on is None for observation in previous):
        surveys.append(previous)
    if surveys:
        point.previous_mm, point.previous_date = _lowest(surveys.pop())
    for value, on in map(_lowest, surveys):
        if value and on:
            point.earlier_surveys.append(Survey(on=on.value, thickness_mm=value))


def _ask_about(location: Location, observation: Observation, questions: Questions) -> None:
    if observation.role == "earlier" and location.point.previous_date and observation.on:
        if observation.on.value < location.point.previous_date.value:
            return
    elif observation.role == "nominal" != location.initial_role:
        return
    name = FIELD_OF_ROLE[observation.role]
    if cell := observation.unreadable:
        seen = f'"{one_line(cell.text)}"' if cell.text else "the ink in this cell"
        question = f"{seen} could not be read as a thickness. What is it?"
        also = [name.replace("_mm", "_date")] if name in ("initial_mm", "previous_mm") else []
        questions.about_point(location.point, name, question, also, cell.source())
    if cell := observation.unreadable_date:
        question = f'"{one_line(cell.text)}" could not be read as a date. What is it?'
        questions.about_point(location.point, name.replace("_mm", "_date"), question, [name], cell.source())
    lowest, _ = _lowest([observation])
    printed = observation.printed_lowest
    if lowest and printed and abs(lowest.value - printed.value) > 0.011:
        question = f"the printed minimum is {printed.printed}, but the lowest reading is {lowest.printed}."
        if printed.value < lowest.value and observation.role == "current":
            location.point.current_mm = printed
            location.point.readings.append(printed)
        questions.about_point(location.point, name, question)
