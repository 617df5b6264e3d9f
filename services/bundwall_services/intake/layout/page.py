"""Finds a page's tables and lines, and writes them out in reading order."""

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import median

from bundwall.v1.evidence_pb2 import Box
from bundwall.v1.intake_pb2 import Cell, Page
from bundwall_services.intake.blocks import add_line, add_table
from bundwall_services.intake.layout.aligned import aligned_grids
from bundwall_services.intake.layout.continuation import continue_table
from bundwall_services.intake.layout.lines import TextLine, text_lines, word_rows
from bundwall_services.intake.layout.ruled import join_rules, ruled_grids
from bundwall_services.intake.layout.shapes import Area, Grid, Rule, Rules, Slot, Word, without
from bundwall_services.intake.layout.text_columns import split_columns


@dataclass
class Layout:
    grids: list[Grid]
    lines: list[TextLine]
    # Of running text, each before any that lie within it.
    columns: list[Area] = field(default_factory=list)


def find_layout(words: list[Word], rules: Rules) -> Layout:
    hidden = [word for word in words if word.doubt == Cell.HIDDEN]
    words = without(words, hidden)
    if not words:
        return Layout([], text_lines(hidden))
    size = median([word.y1 - word.y0 for word in words])
    rules = Rules(join_rules(rules.across, 0.3 * size), join_rules(rules.down, 0.3 * size))
    rules.across = _mark_struck(words, rules.across)
    grids = ruled_grids(words, rules, size)
    words = without(words, (word for grid in grids for word in grid.words))
    layout = Layout(grids, [])
    for lines in split_columns(text_lines(words, rules.down), rules, size, layout.columns):
        if aligned := aligned_grids(lines, rules):
            words = [word for line in lines for word in line.words]
            lines = text_lines(without(words, (word for grid in aligned for word in grid.words)), rules.down)
        layout.grids += aligned
        layout.lines += lines
    layout.lines += text_lines(hidden)
    return layout


def _mark_struck(words: list[Word], across: list[Rule]) -> list[Rule]:
    """Marks the words that a line runs through, and gives the lines that run through none."""
    through: dict[Rule, list[Word]] = defaultdict(list)
    levels = [rule.at for rule in across]
    for word in words if across else []:
        inset = 0.3 * (word.y1 - word.y0)
        for rule in across[bisect(levels, word.y0 + inset) : bisect(levels, word.y1 - inset)]:
            if min(rule.end, word.x1) - max(rule.start, word.x0) > 0.7 * word.width:
                through[rule].append(word)
                word.doubt = Cell.STRUCK_THROUGH
    return [rule for rule in across if rule not in through]


class Paginator:
    """Writes the pages of one document, carrying a table's columns from each page to the next."""

    def __init__(self) -> None:
        self._open_table: Grid | None = None
        self._width = 1.0

    def write(self, layout: Layout, width: float, height: float, page: Page) -> None:
        if before := self._open_table:
            before.xs = [x * width / self._width for x in before.xs]
            continue_table(before, layout.grids, layout.lines, height)
        last = max(layout.grids, key=lambda grid: grid.ys[-1], default=None)
        self._open_table, self._width = last if last and last.ys[-1] > 0.6 * height else None, width
        _write(layout, width, height, page)


def _write(layout: Layout, width: float, height: float, page: Page) -> None:
    def box(area: Area) -> Box:
        x0, x1 = (min(max(x / width, 0), 1) for x in (area.x0, area.x1))
        y0, y1 = (min(max(y / height, 0), 1) for y in (area.y0, area.y1))
        return Box(x0=x0, y0=y0, x1=x1, y1=y1)

    def place(block: Grid | TextLine) -> list[float]:
        area = (
            Area(block.xs[0], block.ys[0], block.xs[-1], block.ys[-1]) if isinstance(block, Grid) else block
        )
        return [*(edge for c in layout.columns if c.holds(area) for edge in (c.y0, c.x0)), area.y0]

    blocks: list[Grid | TextLine] = [*layout.grids, *layout.lines]
    for block in sorted(blocks, key=place):
        if isinstance(block, TextLine):
            add_line(page, (_cell([phrase.words], box(phrase)) for phrase in block.phrases))
            continue
        rows, columns = range(len(block.ys) - 1), range(len(block.xs) - 1)
        slots = {(row, column): Slot(row, column, []) for row in rows for column in columns}
        slots |= {(slot.row, slot.column): slot for slot in block.slots}
        cells = {}
        for position, slot in slots.items():
            cell = cells[position] = _cell(word_rows(slot.words), box(block.area(slot)))
            cell.row_span, cell.column_span = slot.rows * (slot.rows > 1), slot.columns * (slot.columns > 1)
        add_table(page, cells)


def _cell(rows: list[list[Word]], box: Box) -> Cell:
    text = "\n".join(filter(None, (" ".join(word.text for word in row if word.text) for row in rows)))
    cell = Cell(text=text, box=box)
    if doubts := [word.doubt for row in rows for word in row if word.doubt]:
        cell.doubt = max(doubts)
        other = "\n".join(" ".join(word.other or word.text for word in row).strip() for row in rows).strip()
        if other != text:
            cell.other_readings.append(other)
    return cell
