"""Tables whose columns are drawn."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from bundwall_services.intake.layout.lines import text_lines
from bundwall_services.intake.layout.rows import Placed, PlacedLine, group_rows, row_edges, row_slots
from bundwall_services.intake.layout.shapes import (
    Area,
    Grid,
    Rule,
    Rules,
    Slot,
    Word,
    bounds,
    is_figure,
    without,
)

# More crossing lines than this are a drawing or a chart.
MAX_RULES = 1500


def join_rules(rules: list[Rule], slack: float) -> list[Rule]:
    """Joins pieces of one line, and doubled lines."""
    levels: list[list[Rule]] = []
    for rule in sorted(rules):
        if not levels or rule.at - levels[-1][0].at > slack:
            levels.append([])
        levels[-1].append(rule)
    joined: list[Rule] = []
    for level in levels:
        at = (level[0].at + level[-1].at) / 2
        for index, rule in enumerate(sorted(level, key=lambda rule: rule.start)):
            if index and rule.start <= joined[-1].end + slack:
                joined[-1] = Rule(at, joined[-1].start, max(rule.end, joined[-1].end))
            else:
                joined.append(Rule(at, rule.start, rule.end))
    return joined


def ruled_grids(words: list[Word], rules: Rules, size: float) -> list[Grid]:
    """`size` is the height of the page's usual font."""
    if len(rules.across) + len(rules.down) > MAX_RULES:
        return []
    grids = []
    for frame in _frames(rules, size / 2):
        for xs, ys in _stacks(frame, size):
            area = Area(xs[0], ys[0], xs[-1], ys[-1])
            inside = [word for word in words if area.holds(word)]
            grid = _fill(xs, ys, frame, inside)
            if _is_table(grid) and not _heads_unruled_rows(grid, words, size):
                grids.append(_split_rows(grid))
                words = without(words, inside)
    return grids


def _frames(rules: Rules, slack: float) -> list[Rules]:
    """Sets of lines that touch, smallest first, so that a table inside a frame takes its words first."""
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for down in rules.down:
        met = {
            across
            for across in rules.across
            if down.start - slack <= across.at <= down.end + slack
            and across.start - slack <= down.at <= across.end + slack
        }
        if met:
            touching = [group for group in groups if group[0] & met]
            groups = [group for group in groups if not group[0] & met]
            downs = [down, *(rule for group in touching for rule in group[1])]
            groups.append((met.union(*(group[0] for group in touching)), downs))
    frames = [Rules(sorted(across), sorted(down)) for across, down in groups]
    return sorted(frames, key=lambda frame: frame.across[-1].at - frame.across[0].at)


def _edges(drawn: list[Rule], crossing: list[Rule], size: float) -> list[float]:
    """Where lines are drawn, and where the crossing lines end if that side is open."""
    edges: list[float] = []
    for rule in drawn:
        if not edges or rule.at - edges[-1] > 0.55 * size:
            edges.append(rule.at)
    start, end = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return [start] * (start < edges[0] - size) + edges + [end] * (end > edges[-1] + size)


def _drawn(rules: list[Rule], at: float, start: float, end: float, slack: float) -> bool:
    near = (rule for rule in rules if abs(rule.at - at) <= slack)
    return sum(max(0, min(rule.end, end) - max(rule.start, start)) for rule in near) > 0.55 * (end - start)


def _stacks(frame: Rules, size: float) -> Iterator[tuple[list[float], list[float]]]:
    """Cuts a frame where its columns change: a form joins its title, labels and table in one."""
    xs, ys = _edges(frame.down, frame.across, size), _edges(frame.across, frame.down, size)
    stacks: list[tuple[set[float], list[float]]] = []
    for top, bottom in pairwise(ys):
        walls = {x for x in xs[1:-1] if _drawn(frame.down, x, top, bottom, 0.55 * size)}
        if not walls:
            continue
        known, edges = stacks[-1] if stacks else (set(), [])
        agrees = len(walls & known) >= 0.75 * min(len(walls), len(known))
        # A band without columns, such as a section title, may lie between two rows.
        if stacks and agrees and (top == edges[-1] or (walls == known and top - edges[-1] < 3 * size)):
            known |= walls
            edges += [bottom] if top == edges[-1] else [top, bottom]
        else:
            stacks.append((walls, [top, bottom]))
    for walls, edges in stacks:
        yield [xs[0], *sorted(walls), xs[-1]], edges


def _fill(xs: list[float], ys: list[float], frame: Rules, words: list[Word]) -> Grid:
    rows, columns = len(ys) - 1, len(xs) - 1
    slack = 0.45 * min(b - a for edges in (xs, ys) for a, b in pairwise(edges))
    held: dict[tuple[int, int], list[Word]] = defaultdict(list)
    for word in words:
        held[min(bisect(ys, word.y), rows) - 1, min(bisect(xs, word.x), columns) - 1].append(word)
    walls = [[rule for rule in frame.down if abs(rule.at - x) <= slack] for x in xs]
    floors = [[rule for rule in frame.across if abs(rule.at - y) <= slack] for y in ys]
    taken: set[tuple[int, int]] = set()

    def open_left(row: int, column: int) -> bool:
        return (row, column) not in taken and not _drawn(
            walls[column], xs[column], ys[row], ys[row + 1], slack
        )

    def open_above(row: int, column: int) -> bool:
        return not _drawn(floors[row], ys[row], xs[column], xs[column + 1], slack)

    slots = []
    for row, column in ((row, column) for row in range(rows) for column in range(columns)):
        if (row, column) in taken:
            continue
        right, bottom = column + 1, row + 1
        while right < columns and open_left(row, right):
            right += 1
        if _stand_apart([held[row, c] for c in range(column, right)]):
            right = column + 1
        while bottom < rows and all(open_above(bottom, c) for c in range(column, right)):
            bottom += 1
        if sum(is_figure(held[r, column]) for r in range(row, bottom)) > 1:
            bottom = row + 1
        covered = [(r, c) for r in range(row, bottom) for c in range(column, right)]
        taken.update(covered)
        inside = [word for position in covered for word in held[position]]
        slots.append(Slot(row, column, inside, bottom - row, right - column))
    return Grid(xs, ys, slots)


def _stand_apart(cells: list[list[Word]]) -> bool:
    """Whether neighbours with no line between them are separate cells all the same."""
    areas = [Area(*bounds(words)) for words in cells if words] if len(cells) > 1 else []
    return len(areas) > 1 and all(b.x0 - a.x1 > min(a.height, b.height) for a, b in pairwise(areas))


def _is_table(grid: Grid) -> bool:
    filled = [slot for slot in grid.slots if slot.words]
    if len({slot.column for slot in filled}) < 2 or len(filled) < 0.1 * len(grid.slots):
        return False
    # Where only some columns are drawn, the alignment of the text tells more.
    lines = [line for slot in filled if slot.columns == 1 for line in text_lines(slot.words)]
    crowded = sum(len(line.phrases) > 1 and line.phrases[-1].is_figure for line in lines)
    return crowded < max(3, 0.5 * len(lines) / (len(grid.xs) - 1))


def _heads_unruled_rows(grid: Grid, words: list[Word], size: float) -> bool:
    if len(grid.ys) > 3 or len(grid.xs) < 4 or any(is_figure(slot.words) for slot in grid.slots):
        return False
    below = Area(grid.xs[0], grid.ys[-1], grid.xs[-1], grid.ys[-1] + 1.5 * size)
    return sum(is_figure([word]) for word in words if below.holds(word)) >= 2


def _split_rows(grid: Grid) -> Grid:
    """Splits each band that holds several rows of readings with no lines between them."""
    for band in reversed(range(len(grid.ys) - 1)):
        slots = [slot for slot in grid.slots if slot.row <= band < slot.row + slot.rows]
        if any(slot.rows > 1 for slot in slots):
            continue
        home = {word: slot for slot in slots for word in slot.words}
        lines = []
        for line in text_lines(home, [Rule(x, grid.ys[band], grid.ys[band + 1]) for x in grid.xs]):
            homes = [(phrase, home[phrase.words[0]]) for phrase in line.phrases]
            cells = [Placed(phrase, slot.column, slot.column + slot.columns - 1) for phrase, slot in homes]
            lines.append(PlacedLine(line.x0, line.y0, line.x1, line.y1, cells))
        full = sum(len(line.figures) > 1 for line in lines)
        if full < 2 and sum(0 in line.columns and bool(line.figures - {0}) for line in lines) < 3:
            continue
        rows = group_rows(lines, [])
        grid.slots = [slot for slot in grid.slots if slot not in slots]
        for slot in grid.slots:
            slot.row += (len(rows) - 1) * (slot.row > band)
        grid.slots += [slot for index, row in enumerate(rows) for slot in row_slots(row, band + index)]
        grid.ys[band + 1 : band + 1] = row_edges(rows)
    return grid
