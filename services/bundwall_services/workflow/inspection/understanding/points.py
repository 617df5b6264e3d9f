"""Turns the rows of understood tables into measuring locations."""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date

from bundwall.v1.intake_pb2 import Cell
from bundwall_services.workflow.inspection.report import Point, Survey, Value
from bundwall_services.workflow.inspection.understanding.columns import Column, date_in_cell, with_role
from bundwall_services.workflow.inspection.understanding.dates import dates_in
from bundwall_services.workflow.inspection.understanding.figures import (
    MARKER,
    Figure,
    Unit,
    entry,
    nominal_size,
)
from bundwall_services.workflow.inspection.understanding.questions import Questions
from bundwall_services.workflow.inspection.understanding.roles import FIELD_OF_ROLE
from bundwall_services.workflow.inspection.understanding.series import Series
from bundwall_services.workflow.inspection.understanding.tables import Table
from bundwall_services.workflow.inspection.understanding.text import Text, one_line
from bundwall_services.workflow.inspection.understanding.timeline import SAME_SURVEY_DAYS, DateValue, Timeline
from bundwall_services.workflow.inspection.understanding.vocabulary import meanings

Thickness = Value[float]
_ROLE_NAMED_IN_ROW = {
    "required": "required",
    "nominal": "nominal",
    "baseline": "baseline",
    "original": "baseline",
    "previous": "previous",
    "last": "previous",
}


@dataclass
class Sheet:
    """A table with the roles of its columns settled."""

    table: Table
    columns: list[Column]
    series: list[Series]
    unit: Unit


@dataclass
class Observation:
    role: str
    values: list[Thickness]
    on: DateValue | None
    unreadable: Text | None = None
    printed_lowest: Thickness | None = None


@dataclass(eq=False)
class Location:
    """A point, with what its rows held that the Report has no place for."""

    point: Point
    id_cell: Text
    section: str = ""
    size: float | None = None
    remarks: list[Text] = field(default_factory=list)
    markers: set[str] = field(default_factory=set)
    observations: list[Observation] = field(default_factory=list)
    initial_role: str = "nominal"
    rows_seen: set[tuple[int, str]] = field(default_factory=set)


def thickness(figure: Figure, unit: Unit, origin: Text) -> Thickness:
    return Thickness(
        value=figure.mm(unit), printed=figure.printed, unit=figure.unit or unit, source=origin.source()
    )


def marker_name(marker: str) -> str:
    return re.sub(r"see|note|[\s()\[\]]", "", marker.lower())


def locations_of(sheets: list[Sheet], timeline: Timeline, questions: Questions) -> list[Location]:
    found: dict[str, Location] = {}
    for sheet in sheets:
        _gather(sheet, found, timeline, questions)
    locations = list(found.values())
    dates = (o.on.value for place in locations for o in place.observations if o.on and o.role == "current")
    latest = max(dates, default=date.min)
    in_long_form = any(
        len({o.on.value.year for o in place.observations if o.on and o.role == "current"}) > 1
        for place in locations
    )
    for location in locations:
        if in_long_form:
            _order_surveys(location, latest, timeline)
        _fill(location, questions)
    return locations


def _gather(sheet: Sheet, found: dict[str, Location], timeline: Timeline, questions: Questions) -> None:
    ids = with_role(sheet.columns, "id")
    current = next((series for series in sheet.series if series.role == "current"), None)
    telling_apart = with_role(sheet.columns, "position", "survey", "current_date")
    texts = [cell.text for cell in ids[0].cells] if ids else []
    mostly_repeated = bool(ids) and len(set(texts) - {""}) * 3 <= len(texts) * 2
    copies: Counter[str] = Counter()
    location = None
    for i, row in enumerate(sheet.table.rows):
        cell = ids[0].cells[i] if ids else row.strip.filled[0]
        printed = one_line(MARKER.sub("", cell.text) or cell.text) if ids else ""
        told = " ".join(column.cells[i].text for column in telling_apart)
        continues = location and mostly_repeated and not printed
        name = location.point.id if location and continues else printed or f"row {len(found) + 1}"
        known = found.get(name)
        if known and current and _is_duplicate(known, (id(sheet), told), row.section, mostly_repeated, told):
            copies[name] += 1
            name, known = f"{name} ({copies[name] + 1})", None
        location = known or Location(Point(id=name, source=cell.source()), cell, row.section)
        if not known and name != printed:
            why = f"The id {printed} is on more than one row" if printed else "This row has no id"
            question = f"{why}. Give this row's id, or answer points[{name}] with drop."
            questions.ask(
                f"points[{name}].id", question, field="id", read=name, source=cell.source(), point=name
            )
        found[name] = location
        if current:
            location.rows_seen.add((id(sheet), told))
        _read_row(location, sheet, i, timeline)


def _is_duplicate(
    known: Location, row: tuple[int, str], section: str, mostly_repeated: bool, told: str
) -> bool:
    if not known.rows_seen:
        return False
    if row in known.rows_seen:
        return bool(told) or section != known.section or not mostly_repeated
    return not told and any(observation.role == "current" for observation in known.observations)


def _read_row(location: Location, sheet: Sheet, i: int, timeline: Timeline) -> None:
    row, point = sheet.table.rows[i], location.point
    described = [
        column.cells[i] for column in with_role(sheet.columns, "description") if column.cells[i].text
    ]
    point.description = point.description or ", ".join(one_line(cell.text) for cell in described)
    for column in with_role(sheet.columns, "size"):
        text = column.cells[i].text
        metric = "dn" in column.heading.text.lower() or "mm" in column.heading.text.lower()
        location.size = (
            location.size or nominal_size(text) or nominal_size(f"DN{text}" if metric else f'{text}"')
        )
    location.size = location.size or nominal_size(point.description)
    location.markers |= {marker_name(mark) for cell in row.cells for mark in MARKER.findall(cell.text)}
    for column in with_role(sheet.columns, "remark"):
        cell = column.cells[i]
        if cell.text.strip("-"):
            labelled = column.means & {"replaced", "new"} and not re.fullmatch(r"no?|n/?a", cell.text, re.I)
            location.remarks.append(cell.saying(f"{column.heading.text} {cell.text}") if labelled else cell)
    location.remarks += row.strip.wrapped
    named = frozenset().union(*(meanings(c.cells[i].text) for c in with_role(sheet.columns, "survey")))
    for series in sheet.series:
        if series.role != "ignore":
            observation = _observe(location, series, i, timeline)
            if series.role == "current":
                observation.role = next(
                    (r for word, r in _ROLE_NAMED_IN_ROW.items() if word in named), "current"
                )
            location.observations.append(observation)


def _observe(location: Location, series: Series, i: int, timeline: Timeline) -> Observation:
    dated = series.heading_date
    observation = Observation(series.role, [], None)
    for column in series.columns:
        cell = column.cells[i]
        held = entry(cell.text)
        observation.values += [
            thickness(figure, column.unit, cell) for figure in held.figures if figure.number
        ]
        if held.figures and len(cell.text) > 9 and (own := dates_in(cell.text)):
            dated = own[0], cell
        if not held.figures and _should_hold_a_figure(cell):
            observation.unreadable = cell
        elif len(held.note) > 3:
            location.remarks.append(cell)
    if series.lowest and (printed := entry(series.lowest.cells[i].text).figures) and printed[0].number:
        observation.printed_lowest = thickness(printed[0], series.lowest.unit, series.lowest.cells[i])
    if series.date_column:
        cell = series.date_column.cells[i]
        if found := date_in_cell(cell.text):
            dated = found, cell
    observation.on = timeline.read(*dated) if dated else None
    return observation


def _should_hold_a_figure(cell: Text) -> bool:
    note = entry(cell.text).note
    if cell.cell.doubt in (Cell.UNREAD, Cell.HANDWRITING, Cell.DISAGREEMENT):
        return True
    if re.search(r"\d", note):
        return not re.match(r"[A-Za-z/ ]{6}", note)
    return (
        cell.page.scanned
        and bool(re.fullmatch(r"\w{1,2}[.,]\w{1,3}", note))
        and "missing" not in meanings(note)
    )


def _order_surveys(location: Location, latest: date, timeline: Timeline) -> None:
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
        starts = is_first and (timeline.is_start(day) or (len(days) > 1 and not has_initial))
        observation.role = "baseline" if starts else "earlier"


def _fill(location: Location, questions: Questions) -> None:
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
    lowest, _ = _lowest([observation])
    printed = observation.printed_lowest
    if lowest and printed and abs(lowest.value - printed.value) > 0.011:
        question = f"the printed minimum is {printed.printed}, but the lowest reading is {lowest.printed}."
        if printed.value < lowest.value and observation.role == "current":
            location.point.current_mm = printed
            location.point.readings.append(printed)
        questions.about_point(location.point, name, question)
