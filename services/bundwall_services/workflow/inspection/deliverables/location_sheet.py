"""The workbook's row for each location. Its formulas restate calculation/rates.py."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache

from xlsxwriter.utility import xl_col_to_name

from bundwall_services.workflow.inspection.assessment import Limits, PointResult
from bundwall_services.workflow.inspection.deliverables import wording
from bundwall_services.workflow.inspection.deliverables.case import Case, is_lowest_reading, thicknesses
from bundwall_services.workflow.inspection.deliverables.cells import (
    DATE_FORMAT,
    Cell,
    Row,
    Sheet,
    constant,
    formula,
    headings,
    is_over,
    rounded_down,
)
from bundwall_services.workflow.inspection.deliverables.wording import NONE, NOT_LIMITED
from bundwall_services.workflow.inspection.report import MM_PER_UNIT, Point, Value

HEADING_ROWS = 2
NO_READING, BELOW, NO_REQUIRED, NO_RATE = "no reading", "below minimum", "no required thickness", "no rate"
_ASSESSED = "assessed"


def _thickness_columns(name: str, *, dated: bool = True) -> dict[str, tuple[str, int]]:
    columns = {f"{name}_printed": ("As printed", 9), f"{name}_unit": ("Unit", 6), name: ("mm", 10)}
    return columns | ({f"{name}_date": ("Date", 13)} if dated else {}) | {f"{name}_source": ("Source", 31)}


# Under each group's heading, the columns: the name that formulas use, then the heading and the width.
_GROUPS: dict[str, dict[str, tuple[str, int]]] = {
    "": {"id": ("Location", 12), "description": ("Description", 24)},
    "Initial thickness": _thickness_columns("initial"),
    "Previous thickness": _thickness_columns("previous"),
    "Current thickness": _thickness_columns("current"),
    "Required thickness": _thickness_columns("required", dated=False),
    "Long term": {"replaced": ("Part replaced", 11), "long_years": ("Years", 10), "long": ("Rate, mm/y", 10)},
    "Short term": {
        "growth": ("Apparent growth", 11),
        "short_years": ("Years", 10),
        "short": ("Rate, mm/y", 10),
    },
    "Governing rate": {"method": ("Method", 12), "rate": ("Rate, mm/y", 10)},
    "Remaining life": {
        "status": ("Status", 24),
        "life": ("Years, unrounded", 13),
        "shown_life": ("Years, rounded down", 14),
    },
    "Report": {"remark": ("Remark", 36)},
}
_COLUMNS = {name: column for group in _GROUPS.values() for name, column in group.items()}
POSITIONS = {name: position for position, name in enumerate(_COLUMNS)}


def location_sheet(case: Case) -> Sheet:
    """Where a location has several readings, they follow the last column."""
    most = max((len(point.readings) for point in case.report.points if len(point.readings) > 1), default=0)
    groups = [constant(title, Cell.HEADING, span=len(columns)) for title, columns in _GROUPS.items()]
    columns = list(_COLUMNS.values())
    if most:
        groups.append(constant("Current readings", Cell.HEADING, span=most + 1))
        columns += [*((f"No. {n + 1}", 9) for n in range(most)), ("Source", 40)]
    rows = [Row(cells=groups), headings(*(title for title, _ in columns))]
    formulas = _formulas(case.assessment.limits)
    for number, (point, result) in enumerate(case.locations, HEADING_ROWS + 1):
        cells = _inputs(case, point, result) | {
            name: formula(formulas[name], stored, number_format)
            for name, stored, number_format in _stored_results(result)
        }
        readings = _readings(point, cells["current_printed"], most) if most else []
        for cell in cells.values():
            if cell.formula:
                cell.formula = _addressed(cell.formula).replace("#", str(number))
        rows.append(Row(cells=[*(cells[name] for name in _COLUMNS), *readings]))
    return Sheet(
        name=wording.LOCATIONS,
        widths=[width for _, width in columns],
        rows=rows,
        frozen_rows=HEADING_ROWS,
        frozen_columns=1,
        page_breaks=[POSITIONS["current_printed"], POSITIONS["growth"], *([len(_COLUMNS)] if most else [])],
    )


def column_range(name: str, case: Case) -> str:
    letter, last = xl_col_to_name(POSITIONS[name]), HEADING_ROWS + max(len(case.report.points), 1)
    return f"{wording.LOCATIONS}!${letter}${HEADING_ROWS + 1}:${letter}${last}"


def status(result: PointResult) -> str:
    by_flag = {
        "missing_reading": NO_READING,
        "below_minimum": BELOW,
        "missing_required_thickness": NO_REQUIRED,
    }
    by_rate = (
        NO_RATE if result.governing_rate_mm_y is None else NOT_LIMITED if result.not_limited else _ASSESSED
    )
    return next((by_flag[flag] for flag in result.flags if flag in by_flag), by_rate)


@cache
def _addressed(expression: str) -> str:
    """Turns each {column} into its letter and "#", which stands for the row's number."""
    return expression.format_map({name: f"{xl_col_to_name(at)}#" for name, at in POSITIONS.items()})


def _formulas(limits: Limits) -> dict[str, str]:
    none = f'"{NONE}"'
    # After a replacement, only a previous reading that was taken on the new part counts.
    same_part = (
        'OR({replaced}<>"yes",AND(COUNT({initial_date},{previous_date})=2,{previous_date}>{initial_date}))'
    )
    grew = "ROUND({current}-{previous},9)>0"
    if limits.growth_tolerance_mm:
        grew = is_over("{current}-{previous}", "GrowthTolerance", limits.growth_tolerance_mm)
    return {
        "long_years": "IF(COUNT({initial},{initial_date},{current},{current_date})=4,"
        "({current_date}-{initial_date})/DaysPerYear," + none + ")",
        "long": "IF(AND(ISNUMBER({long_years}),{long_years}>0),"
        "MAX(0,ROUND({initial}-{current},9))/{long_years}," + none + ")",
        "growth": "IF(AND(COUNT({previous},{current})=2," + same_part + "),IF(" + grew + ',"yes","no"),"no")',
        "short_years": "IF(AND(COUNT({previous},{previous_date},{current},{current_date})=4,"
        + same_part
        + "),"
        "({current_date}-{previous_date})/DaysPerYear," + none + ")",
        "short": 'IF(AND(ISNUMBER({short_years}),{short_years}>0,{growth}="no"),'
        "MAX(0,ROUND({previous}-{current},9))/{short_years}," + none + ")",
        "rate": "IF(COUNT({long},{short})=0," + none + ","
        'IF(OR(COUNT({long},{short})=1,{method}="higher"),MAX({long},{short}),'
        'IF({method}="mean",AVERAGE({long},{short}),'
        'IF({method}="long-term",{long},IF({method}="short-term",{short},' + none + ")))))",
        "status": f'IF(NOT(ISNUMBER({{current}})),"{NO_READING}",'
        f'IF(NOT(ISNUMBER({{required}})),"{NO_REQUIRED}",'
        f'IF(ROUND({{current}}-{{required}},9)<=0,"{BELOW}",IF(NOT(ISNUMBER({{rate}})),"{NO_RATE}",'
        f'IF({{rate}}=0,"{NOT_LIMITED}","{_ASSESSED}")))))',
        "life": f'IF({{status}}="{_ASSESSED}",ROUND(({{current}}-{{required}})/{{rate}},9),'
        f'IF({{status}}="{BELOW}",0,IF({{status}}="{NOT_LIMITED}","not limited",{none})))',
        "shown_life": rounded_down("{life}"),
    }


def _stored_results(result: PointResult) -> Iterator[tuple[str, str | float | None, str]]:
    life, no_life = result.remaining_life_y, "not limited" if result.not_limited else None
    yield "long_years", result.long_term_years, "0.0000"
    yield "long", result.long_term_rate_mm_y, "0.0000"
    yield "growth", "yes" if "thickness_growth" in result.flags else "no", ""
    yield "short_years", result.short_term_years, "0.0000"
    yield "short", result.short_term_rate_mm_y, "0.0000"
    yield "rate", result.governing_rate_mm_y, "0.0000"
    yield "status", status(result), ""
    yield "life", no_life if life is None else life, "0.0000"
    yield "shown_life", no_life if life is None else wording.rounded_down(life), "0.00"


def _inputs(case: Case, point: Point, result: PointResult) -> dict[str, Cell]:
    usual_unit = next((value.unit for value in thicknesses(point).values() if value and value.unit), "mm")
    inspected = case.report.inspection_date
    replaced = point.replaced.printed if point.replaced and point.replaced.printed not in point.remark else ""
    cells = {
        "id": constant(point.id),
        "description": constant(point.description),
        "initial_date": date_input(point.initial_date),
        "previous_date": date_input(point.previous_date),
        "current_date": date_input(point.current_date)
        if point.current_date
        else formula(
            f'IF(ISNUMBER(Inspected),Inspected,"{NONE}")', inspected.value if inspected else None, DATE_FORMAT
        ),
        "replaced": constant("yes" if point.replaced else "no", Cell.INPUT),
        "method": constant(wording.METHODS[result.chosen_rate], Cell.OVERRIDE)
        if result.chosen_rate
        else formula("RateMethod", wording.METHODS[case.assessment.limits.rate_method]),
        "remark": constant(f"{point.remark} {replaced}".strip()),
    }
    for name, value in thicknesses(point).items():
        unit = (value.unit or "mm") if value else usual_unit
        printed = f"{{{name}_printed}}"
        converted = f'IF(ISNUMBER({printed}),{printed}*VLOOKUP({{{name}_unit}},Units,2,FALSE),"{NONE}")'
        cells[f"{name}_printed"] = _printed(value, unit)
        cells[f"{name}_unit"] = constant(unit, Cell.INPUT)
        cells[name] = formula(converted, value.value if value else None, "0.00###")
        cells[f"{name}_source"] = constant(_source(value, unit))
    return cells


def date_input(value: Value[date] | None) -> Cell:
    style = Cell.OVERRIDE if value and value.entered else Cell.INPUT
    return constant(value.value if value else None, style, DATE_FORMAT)


def _figure(value: Value[float], unit: str) -> str:
    """The value in the report's unit, with the decimals that the report printed."""
    figure = value.value / MM_PER_UNIT[unit]
    printed = re.search(r"[.,](\d+)", value.printed)
    return f"{figure:.{wording.decimals(figure, min(len(printed[1]), 6) if printed else 0)}f}"


def _printed(value: Value[float] | None, unit: str) -> Cell:
    if value is None:
        return constant(None, Cell.INPUT)
    places = len(_figure(value, unit).partition(".")[2])
    number_format = f"{0:.{places}f}"
    style = Cell.OVERRIDE if value.entered else Cell.INPUT
    return constant(round(value.value / MM_PER_UNIT[unit], 12), style, number_format)


def _source(value: Value[float] | None, unit: str) -> str:
    """With the exact characters, where a number cannot show them: a decimal comma, a fraction, a footnote."""
    if value is None:
        return ""
    return wording.origin(value) + f" “{value.printed}”" * (value.printed != _figure(value, unit))


def _readings(point: Point, lowest: Cell, columns: int) -> list[Cell]:
    """Makes `lowest` their minimum, unless a person has put another value in its place."""
    current, readings = point.current_mm, point.readings if len(point.readings) > 1 else []
    if is_lowest_reading(point):
        first, last = (xl_col_to_name(len(_COLUMNS) + offset) for offset in (0, columns - 1))
        lowest.formula = f'IF(COUNT({first}#:{last}#)>0,MIN({first}#:{last}#),"{NONE}")'
        lowest.style = Cell.CALCULATED
    unit = (current and current.unit) or "mm"
    figures = [_printed(reading, unit) for reading in [*readings, *[None] * (columns - len(readings))]]
    return [*figures, constant(wording.origins(("current", reading) for reading in readings))]
