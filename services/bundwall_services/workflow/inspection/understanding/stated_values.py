"""Gives a thickness that is stated once, or by size or component, to the locations that it is for."""

import re

from bundwall_services.workflow.inspection.report import Unit

from .columns import with_role
from .figures import MARKER, entry, nominal_size
from .locations import Location, Sheet, marker_name, thickness
from .mentions import Finder
from .questions import Questions
from .stated_text import Stated


def stated_by_table(sheet: Sheet) -> list[Stated]:
    """A table of required or nominal walls by size or component."""
    keys = with_role(sheet.columns, "id", "size", "description")
    found = []
    for series in (series for series in sheet.series if series.role in ("required", "nominal", "baseline")):
        column = series.columns[0]
        for i, cell in enumerate(column.cells):
            names = [
                f"NPS {key.cells[i].text}"
                if "size" in key.means and key.cells[i].text[:1].isdigit()
                else key.cells[i].text
                for key in keys
            ]
            found += [
                Stated(series.role, f, column.unit, " ".join(names), cell)
                for f in entry(cell.text).figures[:1]
            ]
    return found


def apply_stated(
    stated: list[Stated], locations: list[Location], unit: Unit, finder: Finder, questions: Questions
) -> None:
    unexplained = _settle_by_size(stated, locations, unit)
    in_rows = any(place.point.required_mm for place in locations)
    for name, roles in (("required_mm", ("required",)), ("initial_mm", ("baseline", "nominal"))):
        given = next(
            (found for role in roles if (found := [item for item in stated if item.role == role])), []
        )
        if given:
            _apply(name, given, locations, unit, finder, questions)
    applied = {place.point.required_mm.value for place in locations if place.point.required_mm}
    # Beside a required thickness that is given once, another thin figure may be that of some locations.
    unexplained = [
        item
        for item in unexplained
        if not applied or (item.role != "reading" and item.figure.mm(item.unit or unit) not in applied)
    ]
    if unexplained and applied and not in_rows:
        points = [place.point for place in locations]
        question = (
            f"the report also gives {unexplained[0].figure.printed}. Is that the required thickness here?"
        )
        questions.about_points(points, points, "required_mm", question)
    elif unexplained and not in_rows:
        item = unexplained[0]
        question = (
            f"Is the {item.figure.printed} given here the required thickness? Give that thickness, or none."
        )
        questions.ask(
            "points[*].required_mm", question, field="required_mm", read="none", source=item.origin.source()
        )


def _settle_by_size(stated: list[Stated], locations: list[Location], unit: Unit) -> list[Stated]:
    """Gives a role to figures whose words left it open. Returns those that may yet be required walls."""
    readings = sorted(place.point.current_mm.value for place in locations if place.point.current_mm)
    if not readings:
        return []
    typical = readings[len(readings) // 2]
    has_required = any(p.point.required_mm for p in locations) or any(s.role == "required" for s in stated)
    unexplained = []
    for item in stated:
        mm = item.figure.mm(item.unit or unit)
        if item.role in ("required", "nominal", "baseline") or mm in (readings[0], readings[-1]):
            continue
        if item.role == "wall" and typical <= mm < 2.5 * typical:
            item.role = "nominal"
        elif item.role == "minimum" and not has_required and 0.5 < mm < readings[0]:
            item.role = "required"
        elif 0.5 < mm < (readings[0] if item.role == "reading" else typical):
            unexplained.append(item)
    return unexplained


def _apply(
    name: str,
    given: list[Stated],
    locations: list[Location],
    unit: Unit,
    finder: Finder,
    questions: Questions,
) -> None:
    general: list[Stated] = []
    particular: dict[Location, list[tuple[int, Stated]]] = {}
    unplaced = False
    for item in given:
        matches = _matches(item, locations, finder)
        for location, closeness in matches.items():
            particular.setdefault(location, []).append((closeness, item))
        is_qualified = nominal_size(item.applies_to) and len(given) > 1
        if not matches and is_qualified:
            unplaced |= nominal_size(item.applies_to) != finder.line_size
        elif not matches:
            general.append(item)
        if (
            is_qualified
            and nominal_size(item.applies_to) == finder.line_size
            and not any(p.size for p in locations)
        ):
            general.append(item)
    doubted = []
    for location in locations:
        ranked = particular.get(location, [])
        best = max((closeness for closeness, _ in ranked), default=0)
        options = [item for closeness, item in ranked if closeness == best] or general
        values = {item.figure.mm(item.unit or unit): item for item in options}
        own = getattr(location.point, name)
        if own is None and values:
            item = values[max(values)]
            setattr(location.point, name, thickness(item.figure, item.unit or unit, item.origin))
            if name == "initial_mm":
                location.initial_role = item.role
        if own is None and (len(values) != 1 or (unplaced and not ranked)):
            doubted.append(location.point)
    question = (
        "the report gives this thickness outside the table, and it is not clear which figure applies here."
    )
    questions.about_points(doubted, [place.point for place in locations], name, question)


def _matches(item: Stated, locations: list[Location], finder: Finder) -> dict[Location, int]:
    """The locations that the words name, each with how closely."""
    text = item.applies_to
    if named := finder.named_in(text):
        return dict.fromkeys(named, 100)
    marker = MARKER.match(item.origin.text)
    if marker and (marked := [place for place in locations if marker_name(marker[0]) in place.markers]):
        return dict.fromkeys(marked, 50)
    if len({place.section for place in locations}) > 1 and (
        headed := [place for place in locations if place.section == item.origin.text]
    ):
        return dict.fromkeys(headed, 40)
    size = nominal_size(text)
    if size and any(place.size for place in locations):
        return {place: 20 for place in locations if (place.size or finder.line_size) == size}
    if re.search(r"\b(?:all|every|other|rest|elsewhere|remaining|main)\b", text, re.IGNORECASE):
        return {}
    return finder.described_in(text)
