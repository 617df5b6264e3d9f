"""Settles what each table's columns are, and sorts the tables of readings from the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bundwall.errors import InvalidInput
from bundwall_services.workflow.inspection.understanding.answers import one_of
from bundwall_services.workflow.inspection.understanding.columns import (
    ROLES,
    WALL_WORDS,
    Column,
    columns_of,
    name_word_columns,
    with_role,
)
from bundwall_services.workflow.inspection.understanding.date_columns import tie_dates
from bundwall_services.workflow.inspection.understanding.figures import Unit, unit_named
from bundwall_services.workflow.inspection.understanding.labels import Phrase
from bundwall_services.workflow.inspection.understanding.points import Sheet
from bundwall_services.workflow.inspection.understanding.questions import Questions
from bundwall_services.workflow.inspection.understanding.roles import Context, choose_roles, is_worded
from bundwall_services.workflow.inspection.understanding.series import series_of
from bundwall_services.workflow.inspection.understanding.tables import Table
from bundwall_services.workflow.inspection.understanding.tags import LINE_NUMBER, VESSEL_TAG, folded
from bundwall_services.workflow.inspection.understanding.units import UNITS, set_units
from bundwall_services.workflow.inspection.understanding.vocabulary import meanings

_MOST_COLUMNS = 80


@dataclass
class Sheets:
    readings: list[Sheet] = field(default_factory=list)
    lookups: list[Sheet] = field(default_factory=list)  # Required or nominal walls by size or component.
    unused: list[Table] = field(default_factory=list)


def may_hold_walls(table: Table) -> bool:
    """False for a form's fields, and for the gauge's check on a step block."""
    headed = [heading for heading in table.headings if heading.text]
    if is_calibration(table) or len(headed) > _MOST_COLUMNS:
        return False
    if len(table.rows) == 1:
        return (
            any("point" in h.meanings for h in headed)
            and sum(bool(h.meanings & WALL_WORDS) for h in headed) > 1
        )
    return bool(headed) or len(table.rows) >= 4


def is_calibration(table: Table) -> bool:
    headed = [heading for heading in table.headings if heading.text]
    if any("point" in heading.meanings for heading in headed) or len(table.rows) > 8:
        return False
    caption = table.caption if len(table.caption) < 50 else ""
    names = [caption, *(h.text for h in headed), *(row.strip.filled[0].text for row in table.rows)]
    return any("calibration" in meanings(name) for name in names)


def read_sheets(
    tables: list[Table],
    noted: list[Unit],
    context: Context,
    remembered: Mapping[str, str],
    questions: Questions,
) -> Sheets:
    answers = questions.answers
    given = {**remembered, **answers}
    units = [
        one_of("unit", source["unit"], UNITS) if "unit" in source else None
        for source in (remembered, answers)
    ]
    sheets = Sheets()
    number = 1
    for table in tables:
        columns = columns_of(table, number)
        number += len(columns)
        for column in columns:
            if column.key in given:
                column.role, column.settled = one_of(column.key, given[column.key], ROLES), True
        name_word_columns(columns)
        captioned = [unit] if (unit := unit_named(table.caption)) else []
        doubts = Questions(answers)
        sheet = Sheet(table, columns, [], set_units(columns, captioned + noted, units[0], units[1], doubts))
        sheet.series = series_of(columns)
        choose_roles(sheet.series, context)
        tie_dates(columns, sheet.series, context.timeline)
        if _sort(sheet, sheets):
            questions.take(doubts)
    return sheets


def _sort(sheet: Sheet, sheets: Sheets) -> bool:
    used = [series for series in sheet.series if series.role != "ignore"]
    roles = {series.role for series in used}
    named = any(is_worded(series) or series.columns[0].settled for series in used)
    if "current" in roles and (named or len(used) >= 2 or "thickness" in used[0].means):
        sheets.readings.append(sheet)
    elif roles and named:
        sheets.lookups.append(sheet)
    else:
        sheets.unused.append(sheet.table)
        return False
    return True


def fields_in_columns(columns: list[Column], name: str) -> list[Phrase]:
    """An export repeats the report's heading on every row."""
    phrases = []
    for column in with_role(columns, "ignore", "description", "remark"):
        values = {cell.text: cell for cell in reversed(column.cells) if cell.text}
        if column.kind == "dates" or (column.kind == "figures" and "class" not in column.means):
            continue
        is_tag = LINE_NUMBER.fullmatch if "equipment" not in column.means else _is_tag
        if len({folded(text) for text in values}) > 1 and all(map(is_tag, values)):
            raise several_circuits(name, sorted(values))
        if len(values) == 1 or (len(values) <= 3 and "class" in column.means):
            phrases += [Phrase(text, column.heading.text, cell) for text, cell in values.items()]
    return phrases


def _is_tag(text: str) -> bool:
    return bool(
        LINE_NUMBER.fullmatch(text)
        or VESSEL_TAG.fullmatch(text)
        or (text.count("-") >= 1 and len(text) > 5 and " " not in text)
    )


def several_circuits(name: str, tags: list[str]) -> InvalidInput:
    return InvalidInput(
        "SEVERAL_CIRCUITS",
        f"{name} covers more than one line or vessel ({', '.join(tags[:6])}), and each needs its own note.",
        "Save each one's readings as a file of its own.",
    )
