"""Settles what each table's columns are, and sorts the tables of readings from the rest."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bundwall_services.workflow.inspection.report import Unit

from .answers import bad_answer, one_of, unknown_key
from .columns import DATE_ROLES, ROLES, WALL_ROLES, Column, columns_of, name_word_columns, with_role
from .date_columns import tie_dates
from .dates import dates_in
from .figures import entry, unit_named
from .labels import Phrase
from .locations import Sheet
from .questions import Questions
from .roles import Context, choose_roles, is_worded, support
from .series import series_of
from .tables import Table
from .tags import LINE_NUMBER
from .text import Text
from .units import UNITS, set_units
from .vocabulary import WALL_WORDS, meanings

_MOST_COLUMNS = 80


@dataclass
class Sheets:
    readings: list[Sheet] = field(default_factory=list)
    supplements: list[Sheet] = field(default_factory=list)  # More about the same locations.
    lookups: list[Sheet] = field(default_factory=list)  # Required or nominal walls by size or component.
    unused: list[Table] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)  # Of every table, in order.

    @property
    def by_location(self) -> list[Sheet]:
        return [*self.readings, *self.supplements]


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
    figures = sum(bool(entry(cell.text).figures) for cell in table.rows[0].cells)
    if any(heading.meanings & {"point", "previous", "required"} for heading in headed) or len(table.rows) > 8:
        return False
    caption = table.caption if len(table.caption) < 50 and not re.search(r"\d", table.caption) else ""
    names = [caption, *(h.text for h in headed), *(row.strip.filled[0].text for row in table.rows)]
    is_form = any(LINE_NUMBER.search(row.strip.text) or dates_in(row.strip.text) for row in table.rows)
    return figures >= 2 and not is_form and any("calibration" in meanings(name) for name in names)


def read_sheets(
    tables: list[Table],
    noted: list[Unit],
    context: Context,
    remembered: Mapping[str, str],
    questions: Questions,
) -> Sheets:
    answers = questions.answers
    known, answered = (
        one_of("unit", given["unit"], UNITS) if "unit" in given else None for given in (remembered, answers)
    )
    sheets = Sheets()
    read: list[tuple[Sheet, Questions]] = []
    for table in tables:
        columns = columns_of(table, len(sheets.columns) + 1)
        sheets.columns += columns
        for column in columns:
            _settle(column, remembered, answers)
        name_word_columns(columns)
        captioned = [unit] if (unit := unit_named(table.caption)) else []
        doubts = Questions(answers)
        unit = set_units(columns, captioned + noted, known, answered, doubts)
        sheet = Sheet(table, columns, series_of(columns), unit)
        is_minor = any(len(other.rows) > len(table.rows) for other in tables)
        others_may_hold = table is not tables[-1] or any(with_role(s.columns, "current") for s, _ in read)
        may_lack = (is_minor and len(sheet.series) <= 2) or (
            others_may_hold and _shares_locations(table, tables)
        )
        choose_roles(sheet.series, replace(context, may_lack_readings=may_lack))
        tie_dates(columns, sheet.series, context.timeline)
        read.append((sheet, doubts))
    any_named = any(_is_named(sheet) for sheet, _ in read if any(s.role == "current" for s in sheet.series))
    for sheet, doubts in read:
        if _sort(sheet, sheets, any_named):
            questions.take(doubts)
    ids = {cell.text for sheet in sheets.readings for cell in _ids(sheet)}
    sheets.supplements = [sheet for sheet in sheets.lookups if _is_by_location(sheet, ids)]
    sheets.lookups = [sheet for sheet in sheets.lookups if sheet not in sheets.supplements]
    keys = {column.key for column in sheets.columns}
    if strange := [key for key in answers if key.startswith("columns[") and key not in keys]:
        raise unknown_key(strange[0])
    return sheets


def _shares_locations(table: Table, tables: list[Table]) -> bool:
    names = {row.cells[0].text for row in table.rows}
    others = {row.cells[0].text for other in tables if other is not table for row in other.rows}
    return len(names & others) > 0.8 * len(table.rows)


def _ids(sheet: Sheet) -> list[Text]:
    return [
        cell
        for column in with_role(sheet.columns, "id")
        if "size" not in column.means
        for cell in column.cells
    ]


def _is_by_location(sheet: Sheet, ids: set[str]) -> bool:
    keys = _ids(sheet)
    has_history = any(series.role in ("previous", "earlier") for series in sheet.series)
    return has_history or sum(key.text in ids for key in keys) * 2 > len(keys)


def _settle(column: Column, remembered: Mapping[str, str], answers: Mapping[str, str]) -> None:
    typed = answers.get(column.key, remembered.get(column.key))
    if typed is None:
        return
    role = one_of(column.key, typed, ROLES)
    needed = "figures" if role in WALL_ROLES else "dates" if role in DATE_ROLES else column.kind
    if column.kind in (needed, "empty"):
        column.role, column.settled = role, True
    elif column.key in answers:
        raise bad_answer(
            column.key, typed, f"a role for a column of {column.kind}, which is what {column.name} holds"
        )


def _is_named(sheet: Sheet) -> bool:
    return any(is_worded(s) or s.columns[0].settled for s in sheet.series if s.role != "ignore")


def _sort(sheet: Sheet, sheets: Sheets, any_named: bool) -> bool:
    """A table that no word explains is taken for the readings only if no other is."""
    used = [series for series in sheet.series if series.role != "ignore"]
    walls = [series for series in used if not support(series)["ignore"]]
    has_unit = any(unit_named(series.columns[0].heading.text) for series in walls)
    by_figures = any("thickness" in s.means for s in walls) or (
        (len(walls) >= 2 or has_unit) and not any_named
    )
    if any(series.role == "current" for series in used) and (_is_named(sheet) or by_figures):
        sheets.readings.append(sheet)
    elif _is_named(sheet):
        sheets.lookups.append(sheet)
    else:
        sheets.unused.append(sheet.table)
        return False
    return True


def fields_in_columns(columns: list[Column]) -> list[Phrase]:
    """An export repeats the report's heading on every row."""
    phrases = []
    for column in with_role(columns, "ignore", "description", "remark", "position"):
        values = {cell.text: cell for cell in reversed(column.cells) if cell.text}
        is_class = "class" in column.means and len(values) <= 3
        if is_class or (len(values) == 1 and column.kind == "words"):
            phrases += [Phrase(text, column.heading.text, cell) for text, cell in values.items()]
    return phrases
