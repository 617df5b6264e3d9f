"""Reads a table's row together with its heading."""

from bundwall_services.workflow.rulebook.quantities import with_unit
from bundwall_services.workflow.rulebook.wording import CLASS_CELL, CLASS_HEADING, CLASSES

SEPARATOR = "|"


def cells_of(line: str) -> list[str]:
    return [cell.strip() for cell in line.split(SEPARATOR)]


def spelled_out(heading: str, row: str) -> list[tuple[str, str]]:
    """Each column's heading and cell. A bare "2" becomes "Class 2" or "2 years", as its labels say."""
    columns, cells = cells_of(heading), cells_of(row)
    if _is_about_classes(columns[0]) and all(map(CLASS_CELL.fullmatch, columns[1:])):
        columns = ["", *(f"Class {label}" for label in columns[1:])]
    return [
        (column, f"Class {cell}")
        if _is_about_classes(column) and CLASS_CELL.match(cell)
        else (column, with_unit(cell, [column, *cells[:index], *cells[index + 1 :]]))
        for index, (column, cell) in enumerate(zip([*columns, *[""] * len(cells)], cells, strict=False))
    ]


def _is_about_classes(column: str) -> bool:
    return bool(CLASS_HEADING.search(column)) and not CLASSES.search(column)
