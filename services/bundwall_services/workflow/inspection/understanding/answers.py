"""What people type in review: the keys, what each accepts, and how an answer changes the report."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, TypeVar, get_args

from bundwall.errors import InvalidInput
from bundwall_services.workflow.inspection.report import EquipmentType, Point, Report, Value

from .dates import dates_in
from .figures import Figure, entry
from .locations import start_afresh
from .questions import DATE_FIELDS, NONE, THICKNESS_FIELDS, spelled
from .text import one_line

T = TypeVar("T", bound=str)
_REPORT_FIELDS = (
    "equipment_tag",
    "equipment_type",
    "piping_class",
    "injection_point",
    "inspection_date",
    "report_number",
    "service",
)
_POINT_FIELDS = (*THICKNESS_FIELDS, *DATE_FIELDS, "replaced", "id")
_POINT_KEY = re.compile(r"points\[(.+)\](?:\.(\w+))?", re.DOTALL)
_LAYOUT_KEY = re.compile(r"unit|date_order|columns\[\d+\]")
_ACKNOWLEDGED = re.compile(r"(?:pages|rows|replacement)\[\d+\]")
_DAMAGE_KEY = re.compile(r"damage\[(\d+)\]")
_SHORTEST_ASSESSMENT_WORDS = 3
SAYS_FIT = "report_says_fit"


def bad_answer(key: str, typed: str, accepted: str) -> InvalidInput:
    return InvalidInput("BAD_ANSWER", f'"{typed}" is not an answer for {key}.', f"Give {accepted}.")


def unknown_key(key: str) -> InvalidInput:
    return InvalidInput(
        "UNKNOWN_REVIEW_KEY",
        f"This report has nothing called {key}.",
        f"Use a review item's key, one of {', '.join(_REPORT_FIELDS)}, unit, date_order, columns[N], "
        "points[ID], or points[ID].FIELD with an ID of the report (or *) "
        f"and one of {', '.join(_POINT_FIELDS)}.",
    )


def is_layout_key(key: str) -> bool:
    return bool(_LAYOUT_KEY.fullmatch(key))


def one_of(key: str, typed: str, choices: Sequence[T]) -> T:
    plain = re.sub(r"[\s-]+", "_", typed.strip().lower())
    plain = {"inch": "in", "inches": "in", "mils": "mil", "y": "yes", "n": "no"}.get(plain, plain)
    for choice in choices:
        if choice == plain:
            return choice
    raise bad_answer(key, typed, f"one of {', '.join(choices)}")


def _parsed(key: str, name: str, typed: str, old: Value[Any] | None) -> Value[Any] | None:
    text = one_line(typed)
    if text.lower() == NONE:
        return None
    entered: dict[str, Any] = {"printed": text, "source": old.source if old else None, "entered": True}
    if name.endswith("_mm"):
        figures = (
            (Figure(float(text), text),) if re.fullmatch(r"\d{1,6}(?:\.\d+)?", text) else entry(text).figures
        )
        if len(figures) != 1 or not figures[0].mm("mm") or "(" in text:
            raise bad_answer(key, typed, "a thickness above zero, such as 6.35, 0.250 in or 250 mil, or none")
        return Value[float](value=figures[0].mm("mm"), unit=figures[0].unit or "mm", **entered)
    if name.endswith("_date"):
        found = dates_in(text)
        if len(found) != 1 or found[0].printed != text or found[0].precision != "day" or found[0].ambiguous:
            raise bad_answer(
                key, typed, "a whole date that can be read one way only, such as 2026-03-09 or 9 Mar 2026"
            )
        return Value[date](value=found[0].under("day_first"), **entered)
    if name == "piping_class":
        number = one_of(key, re.sub(r"(?i)^class\s*", "", text), ("1", "2", "3", "4"))
        return Value[int](value=int(number), **entered)
    if name == "injection_point":
        return Value[bool](value=one_of(key, text, ("yes", "no")) == "yes", **entered)
    if not text:
        raise bad_answer(key, typed, "some text, or none")
    return Value[str](value=text, **entered)


def apply_to_report(report: Report, answers: Mapping[str, str]) -> None:
    for name in _REPORT_FIELDS:
        if name not in answers:
            continue
        if name == "equipment_type":
            report.equipment_type = one_of(name, answers[name], get_args(EquipmentType))
            continue
        value = _parsed(name, name, answers[name], getattr(report, name))
        if value is None and name in ("equipment_tag", "inspection_date"):
            raise bad_answer(name, answers[name], "a value: no note can be written without it")
        setattr(report, name, value)


def apply_to_points(report: Report, answers: Mapping[str, str]) -> dict[str, Point]:
    """Returns the points that remain, under their printed ids and any corrected ones."""
    keys = _point_keys(answers)
    by_id = {point.id: point for point in report.points}
    fates = {
        name: one_of(key, answers[key], ("add", "keep", "drop")) for key, name, field in keys if not field
    }
    for name, fate in fates.items():
        if fate == "add" and name not in (*by_id, "*"):
            by_id[name] = Point(id=name)
            report.points.append(by_id[name])
    order = {"id": 0, "replaced": 1}
    for key, name, field in sorted(keys, key=lambda parts: (order.get(parts[2], 2), parts[1] != "*")):
        is_known = name in by_id or (name == "*" and field not in ("", "id"))
        if not is_known or field not in ("", *_POINT_FIELDS):
            raise unknown_key(key)
        if field == "id":
            _rename(by_id, key, by_id[name], answers[key])
        elif field:
            for point in _all_having(report, field) if name == "*" else [by_id[name]]:
                _set(point, key, field, answers[key])
    dropped = {id(by_id[name]) for name, fate in fates.items() if fate == "drop"}
    report.points = [point for point in report.points if id(point) not in dropped]
    if not report.points:
        raise InvalidInput(
            "BAD_ANSWER", "That would drop every location.", "Keep at least one, or cancel the task."
        )
    return {name: point for name, point in by_id.items() if id(point) not in dropped}


def denies_replacement(printed_id: str, answers: Mapping[str, str]) -> bool:
    """Under the id as printed or as corrected, or else for all locations."""
    names, keys = {printed_id}, _point_keys(answers)
    for key, name, field in keys:
        if name in names and field == "id":
            names.add(one_line(answers[key]))
    own = [key for key, name, field in keys if name in names and field == "replaced"]
    key = own[-1] if own else "points[*].replaced"
    return key in answers and one_of(key, answers[key], ("yes", "no")) == "no"


def _point_keys(answers: Mapping[str, str]) -> list[tuple[str, str, str]]:
    """Each key about a location, with its id and its field."""
    return [(key, found[1], found[2] or "") for key in answers if (found := _POINT_KEY.fullmatch(key))]


def _all_having(report: Report, field: str) -> list[Point]:
    """A replaced part keeps its own history, and a date is given only to the thicknesses that it dates."""
    if field in ("required_mm", "current_mm", "current_date", "replaced"):
        return report.points
    points = [
        point
        for point in report.points
        if not point.replaced or (field == "previous_date" and point.previous_mm)
    ]
    dated = [
        point for point in points if field.endswith("_date") and getattr(point, field.replace("_date", "_mm"))
    ]
    return dated or points


def _rename(by_id: dict[str, Point], key: str, point: Point, typed: str) -> None:
    name = one_line(typed)
    if name in ("", "*") or by_id.setdefault(name, point) is not point:
        raise bad_answer(key, typed, "an id that no other location has")
    point.id = name


def _set(point: Point, key: str, field: str, typed: str) -> None:
    if field == "replaced":
        if one_of(key, typed, ("yes", "no")) == "yes" and not point.replaced:
            point.replaced = Value[str](value="Replaced, as recorded in review", printed=typed, entered=True)
            point.initial_date = None
            point.initial_mm = None
            start_afresh(point)
        return
    old = getattr(point, field)
    value = _parsed(key, field, typed, old)
    setattr(point, field, value)
    if field == "current_mm" and spelled(value) != spelled(old):
        point.readings = []
    if value is None and field in ("initial_mm", "previous_mm"):
        setattr(point, field.replace("_mm", "_date"), None)


def check_other_answers(report: Report, answers: Mapping[str, str]) -> None:
    """Answers that change no value must still be ones that the report can take."""
    damage = len(report.said("damage"))
    for key, typed in answers.items():
        if (found := _DAMAGE_KEY.fullmatch(key)) and 1 <= int(found[1]) <= damage:
            if len(typed.split()) < _SHORTEST_ASSESSMENT_WORDS:
                raise bad_answer(key, typed, "an engineer's assessment of the damage, in a sentence or more")
        elif _ACKNOWLEDGED.fullmatch(key):
            one_of(key, typed, ("checked",))
        elif key == "point_count":
            if not typed.strip().isdecimal():
                raise bad_answer(key, typed, "the number of locations")
        elif (
            key not in (*_REPORT_FIELDS, SAYS_FIT)
            and not _POINT_KEY.fullmatch(key)
            and not (report.layout and key in report.layout.in_use)
        ):
            raise unknown_key(key)


def current_value(report: Report, key: str) -> str:
    """What the report holds under an answer's key, spelled as an answer. Empty where it holds nothing."""
    if key in _REPORT_FIELDS:
        value = getattr(report, key)
        return value if isinstance(value, str) else spelled(value)
    if report.layout and key in report.layout.in_use:
        return report.layout.in_use[key]
    if key == SAYS_FIT:
        return "yes" if report.said("satisfactory") else "no"
    if key == "point_count":
        return str(len(report.points))
    if _ACKNOWLEDGED.fullmatch(key) or _DAMAGE_KEY.fullmatch(key):
        return ""
    found = _POINT_KEY.fullmatch(key)
    if not found or found[2] not in (None, *_POINT_FIELDS):
        raise unknown_key(key)
    name, field = found.groups()
    points = _all_having(report, field or "id") if name == "*" else [p for p in report.points if p.id == name]
    if not field:
        return "keep" if points else NONE
    if field == "replaced":
        return "yes" if any(point.replaced for point in points) else "no"
    return ", ".join(
        dict.fromkeys(point.id if field == "id" else spelled(getattr(point, field)) for point in points)
    )
