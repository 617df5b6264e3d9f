"""Reads a table's row together with its heading."""

from bundwall_services.workflow.rulebook.quantities import with_unit
from bundwall_services.workflow.rulebook.wording import CLASS_CELL, CLASS_HEADING

SEPARATOR = "|"


def cells_of(line: str) -> list[str]:
    return [cell.strip() for cell in line.split(SEPARATOR)]


def spelled_out(heading: str, row: str) -> list[tuple[str, str]]:
    """Each column's heading and cell. A bare "2" becomes "Class 2" or "2 years", as its labels say."""
    cells = cells_of(row)
    columns = [*cells_of(heading), *[""] * len(cells)]
    return [
        (column, f"Class {cell}")
        if CLASS_HEADING.search(column) and CLASS_CELL.match(cell) and index == 0
        else (column, with_unit(cell, [column, *cells[:index], *cells[index + 1 :]]))
        for index, (column, cell) in enumerate(zip(columns, cells, strict=False))
    ]
