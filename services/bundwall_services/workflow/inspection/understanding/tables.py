"""Finds the tables of figures: where they start, which rows head them, and where they continue."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from bundwall.v1.intake_pb2 import Cell

from .dates import dates_in
from .figures import MARKER, entry
from .headings import Heading, heading_rows, headings_of
from .labels import label_likeness
from .paired_cells import parted
from .text import Strip, Text, overlap
from .transposed import upright
from .vocabulary import meanings, share_known

_POSITIONS = ({0, 3, 6, 9, 12}, set(range(0, 361, 45)))
_HEADING_WORDS = frozenset({"nominal", "original", "previous", "last", "required", "point", "minimum"})
_DITTO = re.compile(
    r"""["'〃]{1,2}|,,|-?\s?(?:do|ditto|idem|same|as above)\.?\s?-?|-\s?"\s?-""", re.IGNORECASE
)


@dataclass(eq=False)
class Row:
    cells: list[Text]
    strip: Strip
    section: str = ""  # The caption or sub-heading above it.


@dataclass(eq=False)
class Table:
    headings: list[Heading]
    caption: str
    rows: list[Row] = field(default_factory=list)
    heading_strips: list[Strip] = field(default_factory=list)

    @property
    def strips(self) -> list[Strip]:
        return [*self.heading_strips, *(row.strip for row in self.rows)]


def shape(text: str) -> str:
    """What the ids of one table have in common: "CML-04" and "CML-11a" are both "cml-9"."""
    numbered = re.sub(r"\d+[a-z]?\b", "9", MARKER.sub("", text).lower())
    return re.sub(r"(?<![a-z])[a-z]{1,2}(?![a-z])", "a", numbered).replace(" ", "")


def holds_figures(strip: Strip) -> bool:
    cells = strip.filled
    figures = [(i, found[0]) for i, cell in enumerate(cells) if (found := entry(cell.text).figures)]
    walls = [
        (i, f) for i, f in figures if (f.decimals and not dates_in(f.printed)) or (i and f.number < 1900)
    ]
    if len(cells) < 2 or not walls or _is_label_and_value(cells, [i for i, _ in figures]):
        return False
    numbers = [figure.number for _, figure in walls]
    if any(figure.number % 1 for _, figure in walls):
        return True
    if (
        sum(bool(meanings(cell.text) & _HEADING_WORDS) for cell in cells if not re.search(r"\d", cell.text))
        >= 2
    ):
        return False
    if any(figure.decimals for _, figure in walls) and re.search(r"\d", cells[0].text) and figures[0][0]:
        return True
    # Readings numbered 1, 2, 3 under a merged heading: the 1 may be the row's first text, like an id.
    counts_up = any(
        each == list(range(1, len(each) + 1)) for each in (numbers, [f.number for _, f in figures])
    )
    positions = len(numbers) == len(set(numbers)) > 1 and any(set(numbers) <= known for known in _POSITIONS)
    return not counts_up and not positions


def _is_label_and_value(cells: list[Text], figures: list[int]) -> bool:
    if figures[0] == 0 or any(right - left == 1 for left, right in pairwise(figures)):
        return False
    labels = [cells[0], *(cells[i - 1] for i in figures)]
    return all(label_likeness(cell.text) >= 0.6 and "piping" not in meanings(cell.text) for cell in labels)


def find_tables(strips: list[Strip]) -> tuple[list[Table], list[Strip]]:
    """Also returns the strips, with any table that was printed on its side turned upright."""
    strips = [s for _, grid in groupby(strips, key=lambda strip: strip.grid) for s in upright(list(grid))]
    tables: list[Table] = []
    table: Table | None = None
    gap: list[Strip] = []
    for strip in strips:
        if strip.margin or not holds_figures(strip) or _is_summary(strip):
            gap.append(strip)
            continue
        above = heading_rows(gap, strip, is_point=_is_point_like)
        before = gap[: gap.index(above[0])] if above else gap
        if table:
            _take_rows_without_figures(table, before)
        section = _caption(before) or (table.rows[-1].section if table and table.rows and not above else "")
        if above:
            table = _table_headed(tables, above, strip, section)
            between = gap[gap.index(above[-1]) + 1 :]
            section = _caption(between) or section
            table.rows += [Row(s.cells, s, section) for s in between if _is_point_like(s, strip)]
        cells = _aligned(strip, table, headed=bool(above)) if table else None
        if table and cells is None and len(strip.filled) == 2 < len(table.rows[-1].strip.filled):
            gap = [strip]  # A label and its value, under the table or between its parts.
            continue
        if table is None or cells is None:
            table, cells = Table([Heading() for _ in strip.cells], section), strip.cells
            tables.append(table)
        table.rows.append(Row(cells, strip, section))
        gap = []
    if table:
        _take_rows_without_figures(table, gap)
    return [_unpaired(_filled_down(_unfolded(table))) for table in _without_sketches(tables)], strips


def _without_sketches(tables: list[Table]) -> list[Table]:
    """A sketch's labels are the table's ids, and those may look like figures."""
    longest = max(tables, key=lambda table: len(table.rows), default=None)
    ids = {cell.text for row in longest.rows for cell in row.cells[:2]} if longest else set()

    def is_sketch(table: Table) -> bool:
        labels = [cell.text for row in table.rows for cell in row.strip.filled]
        return table is not longest and sum(label in ids for label in labels) > 0.8 * len(labels)

    return [table for table in tables if not is_sketch(table)]


def _is_summary(strip: Strip) -> bool:
    first = strip.filled[0].text
    return not re.search(r"\d", first) and "summary" in meanings(first) and "piping" not in meanings(first)


def _is_point_like(strip: Strip, neighbour: Strip) -> bool:
    """A row that has no figure but is a location all the same, such as one that could not be reached."""
    if not strip.filled or len(strip.cells) != len(neighbour.cells) or strip.grid != neighbour.grid:
        return False
    first = strip.filled[0]
    beside = neighbour.cells[strip.cells.index(first)].text
    if (
        beside == neighbour.filled[0].text
        and re.search(r"\d", first.text)
        and shape(first.text) == shape(beside)
    ):
        return True
    gaps = [
        mine.cell.doubt == Cell.UNREAD
        or mine.text == "-"
        or share_known(mine.text, frozenset({"missing"})) >= 0.5
        for mine, theirs in zip(strip.cells, neighbour.cells, strict=True)
        if entry(theirs.text).figures and mine is not first
    ]
    return bool(gaps) and sum(gaps) * 2 > len(gaps) and len({cell.text for cell in strip.filled}) <= 5


def _caption(gap: list[Strip]) -> str:
    last = next((strip for strip in reversed(gap) if strip.filled and not strip.margin), None)
    return last.text if last and len(last.filled) == 1 and len(last.text) < 120 else ""


def _table_headed(tables: list[Table], above: list[Strip], first: Strip, caption: str) -> Table:
    headings = headings_of(above, first)
    wording = [heading.text for heading in headings]
    table = next((t for t in tables if [heading.text for heading in t.headings] == wording), None)
    if table is None:
        table = Table(headings, caption)
        tables.append(table)
    table.heading_strips += above
    return table


def _take_rows_without_figures(table: Table, gap: list[Strip]) -> None:
    last = table.rows[-1]
    adjoining = True
    for strip in gap:
        if _is_point_like(strip, last.strip) and len(strip.cells) == len(table.headings):
            table.rows.append(Row(strip.cells, strip, last.section))
        elif adjoining and _is_wrapped(strip, last.strip):
            table.rows[-1].strip.wrapped += strip.filled
            table.heading_strips.append(strip)
        else:
            adjoining = False


def _is_wrapped(strip: Strip, row: Strip) -> bool:
    if not strip.filled or strip.grid != row.grid or not strip.filled[0].box or strip.cells[0].text:
        return False
    return not any(
        mine.text and entry(theirs.text).figures for mine, theirs in zip(strip.cells, row.cells, strict=True)
    )


def _aligned(strip: Strip, table: Table, headed: bool) -> list[Text] | None:
    """The strip's cells under the table's columns, or None if it does not belong to that table."""
    same_width = len(strip.cells) == len(table.headings)
    if headed:
        return strip.cells
    last = table.rows[-1].strip
    model = table.rows[-1].cells
    fewest = min(len(row.strip.filled) for row in table.rows[-4:])
    is_slight = len(strip.filled) * 2 <= fewest or len(strip.filled) == 2 < fewest
    if same_width and last.grid == strip.grid:
        first = strip.filled[0]
        is_field = (
            first is strip.cells[0]
            and shape(first.text) != shape(model[0].text)
            and not entry(first.text).figures
        )
        return None if is_slight and is_field and len(strip.filled) == 2 else strip.cells
    if is_slight:
        return None
    cells = strip.cells
    if not same_width:
        if not (strip.filled[0].box and all(cell.box for cell in model)):
            return None
        placed = defaultdict(list)
        for cell in strip.filled:
            placed[max(range(len(model)), key=lambda i: overlap(model[i], cell))].append(cell)
        if any(len(found) > 1 for found in placed.values()):
            return None
        blank = Text("", Cell(box=strip.filled[0].box), strip.filled[0].page, strip.filled[0].document)
        cells = [placed[i][0] if i in placed else blank for i in range(len(model))]
    kinds = [
        (bool(entry(mine.text).figures), bool(entry(theirs.text).figures))
        for mine, theirs in zip(cells, model, strict=True)
        if mine.text and theirs.text
    ]
    return cells if len(kinds) >= 2 and sum(a != b for a, b in kinds) <= len(kinds) // 4 else None


def _unfolded(table: Table) -> Table:
    """A long table printed as two halves side by side."""
    used = [i for i, heading in enumerate(table.headings) if heading.text]
    left, right = used[: len(used) // 2], used[len(used) // 2 :]
    if len(left) < 2 or [table.headings[i].text for i in left] != [table.headings[i].text for i in right]:
        return table
    halves = [
        Row([row.cells[i] for i in half], row.strip, row.section)
        for half in (left, right)
        for row in table.rows
    ]
    rows = [row for row in halves if any(cell.text for cell in row.cells)]
    return Table([table.headings[i] for i in left], table.caption, rows, table.heading_strips)


def _unpaired(table: Table) -> Table:
    columns = [
        column
        for i, heading in enumerate(table.headings)
        for column in parted(heading, [row.cells[i] for row in table.rows])
    ]
    table.headings = [heading for heading, _ in columns]
    for i, row in enumerate(table.rows):
        row.cells = [cells[i] for _, cells in columns]
    return table


def _filled_down(table: Table) -> Table:
    """Gives ditto marks and cells under a vertical merge the value above them, with its address."""
    covering: dict[int, tuple[Text, int]] = {}
    above: list[Text] = []
    for row in table.rows:
        row.cells = list(row.cells)
        for i, cell in enumerate(row.cells):
            merged, rows_left = covering.get(i, (cell, 0))
            if rows_left and not cell.text:
                row.cells[i], covering[i] = merged, (merged, rows_left - 1)
            elif above and _DITTO.fullmatch(cell.text):
                row.cells[i] = above[i]
            elif cell.cell.row_span > 1:
                covering[i] = (cell, cell.cell.row_span - 1)
        above = row.cells
    return table
