"""Turns the rows of understood tables into measuring locations."""

import re
from collections import Counter
from datetime import date

from bundwall.v1.intake_pb2 import Cell
from bundwall_services.workflow.inspection.report import Point

from .columns import Column, date_in_cell, with_role
from .dates import dates_in, without_dates
from .figures import MARKER, entry, nominal_size
from .locations import Location, Observation, Sheet, marker_name, thickness
from .questions import Questions
from .series import Series
from .statements import reports_damage
from .surveys import fill_point, order_surveys
from .tags import folded
from .text import Text, one_line
from .timeline import DateValue, Timeline
from .vocabulary import meanings

# "C1.2" and "C12A" are not misreadings of "C12". "1-8" is one of "I-8".
_IS_NUMBERED_OTHERWISE = re.compile(r"(?!^[01]-)\d\W\d|\d[A-HJ-NP-Z]$")
_ROLE_NAMED_IN_ROW = {
    "required": "required",
    "nominal": "nominal",
    "baseline": "baseline",
    "original": "baseline",
    "previous": "previous",
    "last": "previous",
}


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
            order_surveys(location, latest, timeline)
        fill_point(location, questions)
    return locations


def _gather(sheet: Sheet, found: dict[str, Location], timeline: Timeline, questions: Questions) -> None:
    ids = with_role(sheet.columns, "id")
    current = next((series for series in sheet.series if series.role == "current"), None)
    telling_apart = with_role(sheet.columns, "position", "survey", "current_date")
    texts = _ids_as_printed(ids[0].cells) if ids else [""] * len(sheet.table.rows)
    shared = [] if telling_apart else with_role(sheet.columns, "previous", "description")
    mostly_repeated = 0 < len(set(texts) - {""}) * 3 <= len(texts) * 2 and not _disagree(texts, shared)
    copies: Counter[str] = Counter()
    location = None
    for i, row in enumerate(sheet.table.rows):
        cell = ids[0].cells[i] if ids else row.strip.filled[0]
        printed = texts[i]
        told = " ".join(column.cells[i].text for column in telling_apart).strip()
        told = told or " ".join(printed.printed for printed in dates_in(row.section))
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
            questions.about_id(location.point, question)
        found[name] = location
        if current:
            location.rows_seen.add((id(sheet), told))
        _read_row(location, sheet, i, timeline)


def _ids_as_printed(cells: list[Text]) -> list[str]:
    """OCR drops spaces and swaps O for 0. The stem that most ids share shows what was printed."""
    ids = [one_line(MARKER.sub("", cell.text) or cell.text) for cell in cells]
    stems = Counter(found[1] for name in ids if (found := re.fullmatch(r"(\D*)\d+", name)))
    if not cells[0].page.scanned or not stems:
        return ids
    family = Counter(folded(stem) for stem in stems.elements())
    common, count = family.most_common(1)[0]
    if count * 2 <= len(set(ids)):
        return ids
    # A space is lost far more often than it is invented.
    stem = max(
        (s for s in stems if folded(s) == common), key=lambda s: stems[s] * (3 if s.endswith(" ") else 1)
    )
    rests = (folded(name).removeprefix(common) if folded(name).startswith(common) else "" for name in ids)
    return [
        stem + rest if rest.isdigit() and stem and not _IS_NUMBERED_OTHERWISE.search(name) else name
        for name, rest in zip(ids, rests, strict=True)
    ]


def _disagree(ids: list[str], columns: list[Column]) -> bool:
    """Whether rows with one id differ in what readings of one location would share."""
    seen: dict[tuple[str, int], str] = {}
    return any(
        seen.setdefault((name, column.number), cell.text) != cell.text
        for column in columns
        for name, cell in zip(ids, column.cells, strict=True)
        if name and cell.text
    )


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
        if re.fullmatch(r"[A-Za-z\d]", cell.text):
            location.markers.add(marker_name(cell.text))  # The key to a note below the table.
        if cell.text.strip("-"):
            asks = column.means & {"replaced", "new"} or reports_damage(column.heading.text)
            labelled = asks and not re.fullmatch(
                r"no?|n/?a|none|nil|false|ok|[0.,]+", cell.text, re.IGNORECASE
            )
            location.remarks.append(cell.saying(f"{column.heading.text} {cell.text}") if labelled else cell)
    location.remarks += row.strip.wrapped
    location.words += [
        c.cells[i] for c in with_role(sheet.columns, "description", "ignore") if c.kind == "words"
    ]
    named = frozenset().union(*(meanings(c.cells[i].text) for c in with_role(sheet.columns, "survey")))
    for series in sheet.series:
        if series.role != "ignore":
            observation = _observe(location, series, i, timeline)
            if series.role == "current":
                observation.on = observation.on or _date_of_section(sheet, row.section, timeline)
                observation.role = next(
                    (r for word, r in _ROLE_NAMED_IN_ROW.items() if word in named), "current"
                )
            location.observations.append(observation)


def _date_of_section(sheet: Sheet, section: str, timeline: Timeline) -> DateValue | None:
    """Where the table is repeated for each survey, under a caption with its date."""
    days = dates_in(section)
    if not days or sheet.table.rows[0].section == sheet.table.rows[-1].section:
        return None
    return next((m.value for m in timeline.mentions if m.value.printed == days[0].printed), None)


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
        elif observation.values and (re.search(r"\d", cell.text) or cell.cell.doubt):
            observation.unreadable_date = cell
    observation.on = timeline.read(*dated) if dated else None
    return observation


def _should_hold_a_figure(cell: Text) -> bool:
    note = entry(cell.text).note
    if cell.cell.doubt in (Cell.UNREAD, Cell.HANDWRITING, Cell.DISAGREEMENT):
        return True
    if re.search(r"\d", note):
        return bool(re.search(r"\d[.,]\d", without_dates(note))) or not re.match(r"[A-Za-z/ ]{6}", note)
    return (
        cell.page.scanned
        and bool(re.fullmatch(r"\w{1,2}[.,]\w{1,3}", note))
        and "missing" not in meanings(note)
    )
