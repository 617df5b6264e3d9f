"""Gives the rest of a table, on the next page, the columns that it had on the page before.

Alone, those rows may be too few to pass for a table, or leave a column empty that only the headings show.
"""

from bisect import bisect

from bundwall_services.intake.layout.lines import TextLine
from bundwall_services.intake.layout.shapes import Area, Grid, Slot, bounds, is_figure

# As a fraction of the page's height: where the rest of a table starts, under any running header.
TOP = 0.25


def continue_table(before: Grid, grids: list[Grid], lines: list[TextLine], height: float) -> None:
    """`before` is in this page's units."""
    grid = min(grids, key=lambda grid: grid.ys[0], default=None)
    limit = min(TOP * height, grid.ys[0] if grid else height)
    for line in lines:
        slots = [Slot(0, index, phrase.words) for index, phrase in enumerate(line.phrases)]
        if line.y < limit and (row := _refit(slots, [line.y0, line.y1], before)):
            lines.remove(line)
            grids.append(row)
            return
    narrower = grid and grid.ys[0] < TOP * height and len(grid.xs) < len(before.xs)
    if grid and narrower and (refitted := _refit(grid.slots, grid.ys, before)):
        grids[grids.index(grid)] = refitted


def _refit(slots: list[Slot], ys: list[float], before: Grid) -> Grid | None:
    """Gives None unless each column falls into one of its own, and figures fall under figures."""
    filled = [slot for slot in slots if slot.words]
    homes: dict[int, int] = {}
    for column in sorted({slot.column for slot in filled if slot.columns == 1}):
        words = [word for slot in filled if (slot.column, slot.columns) == (column, 1) for word in slot.words]
        homes[column] = bisect(before.xs[1:-1], Area(*bounds(words)).x)
    had = {slot.column for slot in before.slots if is_figure(slot.words)}
    has = {homes.get(slot.column) for slot in filled if is_figure(slot.words)}
    apart = len(set(homes.values())) == len(homes) and all(slot.column in homes for slot in filled)
    if not (apart and has and has <= had and len(homes) > 0.5 * len(before.xs) and 0 in homes.values()):
        return None
    moved = []
    for slot in filled:
        first, last = homes[slot.column], homes.get(slot.column + slot.columns - 1, homes[slot.column])
        moved.append(Slot(slot.row, first, slot.words, slot.rows, last - first + 1))
    return Grid(before.xs, ys, moved)
