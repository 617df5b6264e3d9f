"""From a parsed document to a report, step by step."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

from bundwall.v1.intake_pb2 import Document
from bundwall_services.workflow.inspection.report import Layout, Point, Report

from . import answers as typed
from . import checks, history, identity, leftovers, refusals
from .conclusions import settle_claim
from .dating import choose_order, date_points
from .doubts import check_doubts
from .equipment_tag import equipment_tag, tag_candidates
from .headings import explain
from .instructions import remove_instructions
from .labels import Phrase, phrases_of
from .locations import Location
from .memory import Memory, fingerprint
from .mentions import Finder
from .points import locations_of
from .questions import Questions
from .replacements import apply_replacements
from .role_doubts import ask_about_roles, ask_about_unread
from .roles import Context
from .sheets import Sheets, fields_in_columns, is_calibration, may_hold_walls, read_sheets
from .stated_text import Stated, ask_if_required_was_missed, stated_in
from .stated_values import apply_stated, stated_by_table
from .statements import ask_about_damage, statements_of
from .tables import Table, find_tables
from .text import Strip, strips_of
from .timeline import Timeline
from .units import units_in_notes


@dataclass
class Parts:
    """A report taken apart: its tables with their columns' roles, and all that stands around them."""

    strips: list[Strip]
    outside: list[Strip]
    phrases: list[Phrase]
    timeline: Timeline
    stated: list[Stated]
    sheets: Sheets
    layout: Layout


def understand(
    document: Document, answers: Mapping[str, str] = MappingProxyType({}), memory: Memory | None = None
) -> Report:
    """`answers` maps a review item's key, or any value's key, to what a person typed."""
    refusals.refuse_oversized(document)
    questions = Questions(answers)
    strips = strips_of(document)
    instructions = remove_instructions(strips)
    parts = _take_apart(document.name, strips, memory, questions)
    locations = locations_of(parts.sheets.by_location, parts.timeline, questions)
    report = Report(points=[location.point for location in locations], layout=parts.layout)
    _identify(report, document, parts, questions)
    _complete_points(report, locations, parts, questions)
    remarks = [(place.point.id, remark) for place in locations for remark in place.words]
    report.statements = statements_of(instructions, parts.phrases, remarks)
    by_id = typed.apply_to_points(report, answers)
    typed.check_other_answers(report, answers)
    _check(report, document, parts, questions)
    if memory and report.equipment_tag and report.inspection_date:
        approved = memory.history(report.equipment_tag.value, report.inspection_date.value)
        if approved:
            history.check_history(report, approved, questions)
    report.review = [i for i in questions.items() if not i.point or _is_open(by_id.get(i.point), i.field)]
    return report


def _take_apart(name: str, strips: list[Strip], memory: Memory | None, questions: Questions) -> Parts:
    found, strips = find_tables(strips)
    explain([heading for table in found for heading in table.headings], strips)
    tables = [table for table in found if may_hold_walls(table)]
    form = fingerprint(tables)
    remembered = (memory.layout(form) if memory and form else None) or {}
    order = choose_order(strips, remembered, questions)

    def read(not_tables: list[Table]) -> Parts:
        kept = [
            table for table in found if (table in tables and table not in not_tables) or is_calibration(table)
        ]
        tabled = {strip for table in kept for strip in table.strips}
        outside = [strip for strip in strips if strip not in tabled]
        asides = [aside for table in kept for heading in table.headings for aside in heading.asides]
        phrases = [*phrases_of(outside), *(Phrase(aside.text, "", aside) for aside in asides)]
        timeline, stated = Timeline(phrases, order), stated_in(phrases)
        context = Context(timeline, {item.role for item in stated})
        sheets = read_sheets(tables, units_in_notes(phrases), context, remembered, questions)
        return Parts(strips, outside, phrases, timeline, stated, sheets, Layout(fingerprint=form))

    parts = read([])
    if parts.sheets.unused:  # They were a form's fields after all, and may date or name the real tables.
        parts = read(parts.sheets.unused)
    sheets = parts.sheets
    settled = {key: text for key, text in questions.answers.items() if typed.is_layout_key(key)}
    if settled and not sheets.readings:
        raise typed.bad_answer(*settled.popitem(), "roles that leave one column as current")
    refusals.refuse_other_files(name, sheets.readings, parts.phrases)
    refusals.refuse_several_circuits(name, strips, sheets.readings, parts.phrases)
    parts.layout.answers = remembered | settled if form else {}
    parts.layout.in_use = {"unit": sheets.readings[0].unit, "date_order": order}
    parts.layout.in_use |= {column.key: column.role or "ignore" for column in sheets.columns}
    return parts


def _identify(report: Report, document: Document, parts: Parts, questions: Questions) -> None:
    fields = [field for sheet in parts.sheets.readings for field in fields_in_columns(sheet.columns)]
    phrases = [*parts.phrases, *fields]
    components = [point.description or point.id for point in report.points]
    tags = tag_candidates(phrases, {point.id for point in report.points})
    best = tags[0] if tags else None
    refusals.refuse_tank(document.name, phrases, best, components)
    report.equipment_tag = equipment_tag(tags, any(page.scanned for page in document.pages), questions)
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


def _complete_points(report: Report, locations: list[Location], parts: Parts, questions: Questions) -> None:
    """Adds what the rows leave to the rest of the report."""
    finder = Finder(locations, report.equipment_tag.value if report.equipment_tag else "")
    unit = parts.sheets.readings[0].unit
    by_table = [item for sheet in parts.sheets.lookups for item in stated_by_table(sheet)]
    apply_stated([*parts.stated, *by_table], locations, unit, finder, questions)
    ask_if_required_was_missed(parts.phrases, locations, questions)
    date_points(report, locations, parts.timeline, questions)
    apply_replacements(locations, parts.phrases, finder, unit, parts.timeline, questions)


def _check(report: Report, document: Document, parts: Parts, questions: Questions) -> None:
    for sheet in [*parts.sheets.by_location, *parts.sheets.lookups]:
        ask_about_roles(sheet.series, report.points, questions)
        ask_about_unread(sheet.columns, report.points, questions)
    check_doubts(report, parts.strips, questions)
    checks.check_dates(report, questions)
    checks.check_walls(report, questions)
    leftovers.ask_about_pages(document, questions)
    leftovers.ask_about_rows(parts.outside, report, questions)
    leftovers.ask_about_count(parts.phrases, report, questions)
    settle_claim(report, parts.phrases, questions)
    ask_about_damage(report.said("damage"), questions)


def _is_open(point: Point | None, field: str) -> bool:
    return point is not None and not getattr(getattr(point, field, None), "entered", False)
