"""The unit of a table's figures: named in a heading or a note, and tested against their size."""

import re
from collections import Counter
from statistics import median
from typing import get_args

from bundwall_services.workflow.inspection.report import Unit

from .columns import WALL_ROLES, Column
from .figures import Figure, unit_named
from .labels import Phrase
from .questions import THICKNESS_FIELDS, Questions

UNITS: tuple[Unit, ...] = get_args(Unit)
_PLAUSIBLE_WALL_MM = (1.0, 160.0)
_NOT_WALLS = frozenset({"derived", "size", "quantity", "allowance"})


def units_in_notes(phrases: list[Phrase]) -> list[Unit]:
    short = (phrase.text for phrase in phrases if len(phrase.text) < 200)
    clauses = (clause for text in short for clause in re.split(r"[;,] | and ", text))
    return [unit for clause in clauses if (unit := unit_named(clause))]


def set_units(
    columns: list[Column],
    noted: list[Unit],
    remembered: Unit | None,
    answered: Unit | None,
    questions: Questions,
) -> Unit:
    candidates = [c for c in columns if c.kind == "figures" and c.role in ("", *WALL_ROLES)]
    walls = [column for column in candidates if not column.means & _NOT_WALLS] or candidates
    headed = {
        column: unit_named(column.heading.own_text) or unit_named(column.heading.text)
        for column in candidates
    }
    in_cells = [figure.unit for column in walls for figure in column.figures if figure.unit]
    unit_cells = [unit_named(c.texts[0]) for c in columns if c.kind == "words" and "unit" in c.means]
    named = [unit for unit in (*(headed[column] for column in walls), *unit_cells) if unit]
    stated = [unit for unit, _ in Counter(named or in_cells).most_common(1)] + noted
    bare = [figure for column in walls if not headed[column] for figure in column.figures if not figure.unit]
    figures = bare or [
        figure for column in walls if headed[column] in stated[:1] for figure in column.figures
    ]
    unit, sure = _choose([figure for figure in figures if not figure.unit], stated, remembered)
    if not sure:
        questions.ask(
            "unit",
            "The unit of the thickness figures is not stated, or does not fit their size. Which is it?",
            field="current_mm",
            also=THICKNESS_FIELDS,
            read=unit,
            choices=UNITS,
            source=walls[0].cells[0].source(),
        )
    several = len(set(named)) > 1
    for column in candidates:
        column.unit = (headed[column] if several else None) or answered or unit
    return answered or unit


def _choose(figures: list[Figure], stated: list[Unit], remembered: Unit | None) -> tuple[Unit, bool]:
    if not figures:
        return (stated[0] if stated else "mm"), True
    low, high = _PLAUSIBLE_WALL_MM
    typical = {unit: median(figure.mm(unit) for figure in figures) for unit in UNITS}
    decimals = median(figure.decimals for figure in figures)
    usual = {
        "mm": 2 <= typical["mm"] <= 60 and (decimals or typical["mm"] < 40),
        "in": typical["in"] < 25.4 or (typical["in"] < 50 and decimals >= 3),
        "mil": typical["mil"] >= 2.5 and not decimals,
    }
    plausible = [unit for unit in UNITS if low <= typical[unit] <= high]
    likely = [unit for unit in plausible if usual[unit]]
    fitting = [unit for unit in stated if unit in likely] or [unit for unit in stated if unit in plausible]
    if fitting:
        return fitting[0], fitting[0] in likely or not likely
    if remembered in plausible:
        return remembered, True
    return [*likely, *plausible, *stated, *UNITS][0], len(likely) == 1 and not stated
