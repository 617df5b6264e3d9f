"""From a parsed document to a report, step by step."""

from collections.abc import Mapping
from types import MappingProxyType

from bundwall.errors import InvalidInput
from bundwall.v1.intake_pb2 import Document
from bundwall_services.workflow.inspection.report import Layout, Point, Report
from bundwall_services.workflow.inspection.understanding import answers as typed
from bundwall_services.workflow.inspection.understanding import checks, identity, leftovers
from bundwall_services.workflow.inspection.understanding.columns import WALL_WORDS, with_role
from bundwall_services.workflow.inspection.understanding.dating import choose_order, date_points
from bundwall_services.workflow.inspection.understanding.figures import nominal_size
from bundwall_services.workflow.inspection.understanding.labels import Phrase, phrases_of
from bundwall_services.workflow.inspection.understanding.memory import Memory, fingerprint
from bundwall_services.workflow.inspection.understanding.mentions import Finder
from bundwall_services.workflow.inspection.understanding.points import Location, locations_of
from bundwall_services.workflow.inspection.understanding.questions import Questions
from bundwall_services.workflow.inspection.understanding.replacements import apply_replacements
from bundwall_services.workflow.inspection.understanding.roles import Context, ask_about_roles, is_worded
from bundwall_services.workflow.inspection.understanding.sheets import (
    Sheets,
    fields_in_columns,
    is_calibration,
    may_hold_walls,
    read_sheets,
    several_circuits,
)
from bundwall_services.workflow.inspection.understanding.stated_values import (
    Stated,
    apply_stated,
    ask_if_label_has_no_value,
    stated_by_table,
    stated_in,
)
from bundwall_services.workflow.inspection.understanding.statements import remove_instructions, statements_in
from bundwall_services.workflow.inspection.understanding.tables import find_tables
from bundwall_services.workflow.inspection.understanding.tags import LINE_NUMBER
from bundwall_services.workflow.inspection.understanding.text import Strip, strips_of
from bundwall_services.workflow.inspection.understanding.timeline import Timeline
from bundwall_services.workflow.inspection.understanding.units import units_in_notes
from bundwall_services.workflow.inspection.understanding.vocabulary import meanings


def understand(
    document: Document, answers: Mapping[str, str] = MappingProxyType({}), memory: Memory | None = None
) -> Report:
    """`answers` maps a review item's key, or any value's key, to what a person typed."""
    questions = Questions(answers)
    strips = strips_of(document)
    report = Report(statements=remove_instructions(strips))

    # 1. Tables, and the labelled text around them.
    found, strips = find_tables(strips)
    tables = [table for table in found if may_hold_walls(table)]
    tabled = {strip for table in found if table in tables or is_calibration(table) for strip in table.strips}
    outside = [strip for strip in strips if strip not in tabled]
    phrases = phrases_of(outside)

    # 2. What the columns are.
    form = fingerprint(tables)
    remembered = (memory.layout(form) if memory and form else None) or {}
    timeline = Timeline(phrases, choose_order(strips, remembered, questions))
    stated = stated_in(phrases)
    context = Context(timeline, {item.role for item in stated})
    sheets = read_sheets(tables, units_in_notes(phrases), context, remembered, questions)
    left_over = [strip for table in sheets.unused for strip in table.strips]
    phrases += phrases_of(left_over)
    _refuse_other_files(document.name, sheets, phrases)
    report.layout = _layout(form, sheets, timeline, {**remembered, **answers})

    # 3. The equipment and its locations.
    locations = _locations(sheets, stated, timeline, questions)
    fields = [field for sheet in sheets.readings for field in fields_in_columns(sheet.columns, document.name)]
    _identify(report, document, [*phrases, *fields], locations, questions)
    _refuse_several_circuits(document.name, strips, sheets, phrases)
    tag = report.equipment_tag.value if report.equipment_tag else ""
    finder = Finder(
        locations, nominal_size(tag.split("-")[0].strip('"') + '"') if LINE_NUMBER.fullmatch(tag) else None
    )
    unit = sheets.readings[0].unit
    apply_stated(stated, locations, unit, finder, questions)
    ask_if_label_has_no_value(phrases, locations, questions)
    date_points(report, locations, timeline, questions)
    apply_replacements(locations, phrases, finder, unit, timeline, questions)
    report.points = [location.point for location in locations]
    _find_statements(report, phrases, locations, questions)

    # 4. People's corrections, then the checks.
    by_id = typed.apply_to_points(report, answers)
    typed.check_other_answers(report, answers)
    missing = [
        f
        for f in ("required_mm", "initial_mm", "previous_mm")
        if not any(getattr(p, f) for p in report.points)
    ]
    for sheet in [*sheets.readings, *sheets.lookups]:
        ask_about_roles(sheet.series, missing, questions)
    checks.check_doubts(report, strips, questions)
    checks.check_dates(report, questions)
    checks.check_walls(report, questions)
    leftovers.ask_about_pages(document, questions)
    leftovers.ask_about_rows([*outside, *left_over], report, questions)
    leftovers.ask_about_count(phrases, report, questions)
    if memory and report.equipment_tag and report.inspection_date:
        approved = memory.history(report.equipment_tag.value, report.inspection_date.value)
        if approved:
            checks.check_history(report, approved, questions)
    report.review = [
        item for item in questions.items() if not item.point or _is_open(by_id.get(item.point), item.field)
    ]
    return report


def _is_open(point: Point | None, field: str) -> bool:
    return point is not None and not getattr(getattr(point, field, None), "entered", False)


def _refuse_other_files(name: str, sheets: Sheets, phrases: list[Phrase]) -> None:
    columns = [column for sheet in sheets.readings for column in sheet.columns]
    wording = [*(meanings(phrase.text) for phrase in phrases[:200]), *(column.means for column in columns)]
    of_walls = any("thickness" in means for means in wording) or any(
        word in phrase.text.lower()
        for phrase in phrases[:200]
        for word in ("ultrason", "cml", "tml", "ut ", "corrosion")
    )
    roles = {s.role for sheet in sheets.readings for s in sheet.series if is_worded(s) and s.role != "ignore"}
    named = sum(bool(column.means & WALL_WORDS) or "point" in column.means for column in columns)
    if sheets.readings and (of_walls or len(roles) >= 3 or (named >= 3 and len(roles) >= 2)):
        return
    candidates = identity.tag_candidates(phrases[:200], set())
    if of_walls:
        identity.refuse_tank(name, phrases[:6], candidates[0] if candidates else None, [])
    raise InvalidInput(
        "NOT_A_THICKNESS_REPORT",
        f"{name} is not a thickness report: no table of wall thickness readings was found in it.",
        "Give a report that lists measuring locations with their readings. If this is one, scan it more clearly.",
    )


def _layout(form: str, sheets: Sheets, timeline: Timeline, given: Mapping[str, str]) -> Layout:
    columns = [column for sheet in [*sheets.readings, *sheets.lookups] for column in sheet.columns]
    in_use = {"unit": sheets.readings[0].unit, "date_order": timeline.order}
    in_use |= {column.key: column.role or "ignore" for column in columns}
    settled = {key: text for key, text in given.items() if typed.is_layout_key(key)}
    return Layout(
        fingerprint=form,
        answers=settled if form else {},
        in_use=settled | in_use,
        headings={column.key: column.heading.text for column in columns},
    )


def _locations(
    sheets: Sheets, stated: list[Stated], timeline: Timeline, questions: Questions
) -> list[Location]:
    """A second table that lists the same ids adds to those locations; any other gives values by size or part."""
    ids = {
        cell.text
        for sheet in sheets.readings
        for column in with_role(sheet.columns, "id")
        for cell in column.cells
    }
    by_location = list(sheets.readings)
    for sheet in sheets.lookups:
        keys = [
            cell.text
            for column in with_role(sheet.columns, "id")
            if "size" not in column.means
            for cell in column.cells
        ]
        if keys and sum(key in ids for key in keys) * 2 > len(keys):
            by_location.append(sheet)
        elif any(series.role in ("previous", "earlier") for series in sheet.series):
            sheets.unused.append(sheet.table)
            by_location.append(sheet)
        else:
            stated += stated_by_table(sheet)
    return locations_of(by_location, timeline, questions)


def _identify(
    report: Report, document: Document, phrases: list[Phrase], locations: list[Location], questions: Questions
) -> None:
    components = [location.point.description or location.point.id for location in locations]
    candidates = identity.tag_candidates(phrases, {location.point.id for location in locations})
    best = candidates[0] if candidates else None
    identity.refuse_tank(document.name, phrases, best, components)
    report.equipment_tag = identity.equipment_tag(
        candidates, any(page.scanned for page in document.pages), questions
    )
    report.equipment_type = identity.equipment_type(phrases, best, components, questions)
    report.piping_class = identity.piping_class(phrases, questions)
    report.injection_point = identity.injection_point(phrases, components, questions)
    report.service = identity.service(phrases)
    report.report_number = identity.report_number(phrases)
    typed.apply_to_report(report, questions.answers)
    if report.equipment_type == "vessel":
        report.piping_class = report.injection_point = None
        questions.withdraw("piping_class")
        questions.withdraw("injection_point")


def _refuse_several_circuits(name: str, strips: list[Strip], sheets: Sheets, phrases: list[Phrase]) -> None:
    """Each run of readings that has a tag of its own above it is another circuit."""
    rows = {row.strip for sheet in sheets.readings for row in sheet.table.rows}
    by_cell: dict[object, list[Phrase]] = {}
    for phrase in phrases:
        by_cell.setdefault(phrase.origin, []).append(phrase)
    tags: list[identity.TagCandidate] = []
    above: list[Phrase] = []
    for strip in strips:
        if strip not in rows:
            above += [phrase for cell in strip.filled for phrase in by_cell.get(cell, [])]
        elif above:
            tags += [tag for tag in identity.tag_candidates(above, set())[:1] if identity.is_certain(tag)]
            above = []
    if len(distinct := identity.distinct(tags)) > 1:
        raise several_circuits(name, distinct)


def _find_statements(
    report: Report, phrases: list[Phrase], locations: list[Location], questions: Questions
) -> None:
    labels = {phrase.label for phrase in phrases}
    prose = [
        p.origin.saying(f"{p.label.rstrip(':')}: {p.text}" if p.label and len(p.text.split()) < 4 else p.text)
        for p in phrases
        if p.text not in labels or len(p.text.split()) > 4
    ]
    remarks = [
        remark.saying(f"{place.point.id}: {remark.text}") for place in locations for remark in place.remarks
    ]
    described = [place.id_cell.saying(f"{place.point.id}: {place.point.description}") for place in locations]
    distinct = {
        (s.kind, s.text): s
        for s in reversed([*report.statements, *statements_in([*prose, *remarks, *described])])
    }
    report.statements = list(reversed(distinct.values()))
    damage = [statement for statement in report.statements if statement.kind == "damage"]
    for number, statement in enumerate(damage, 1):
        question = f'The report says "{statement.text}" A thickness calculation does not clear this. Record an engineer\'s assessment.'
        questions.ask(f"damage[{number}]", question, field="damage", source=statement.source)
