"""Which rows head a table, and the words that stand over each column."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from .dates import dates_in, without_dates
from .figures import entry
from .tags import LINE_NUMBER
from .text import Strip, Text, one_line, overlap
from .vocabulary import Meanings, meanings

# Words that settle what a column is, whatever a heading shared with other columns says.
_DECISIVE = frozenset(
    {"nominal", "original", "baseline", "previous", "last", "current", "required", "alert", "derived"}
    | {"allowance", "size", "point", "remark", "description", "limit"}
)
_ASIDE = re.compile(
    r"[(\[\n,;][^(\[\n,;]*[a-z]{3}[^(\[\n,;]*?[ =:](?!0?\.001)\d+[.,]\d+[^)\]\n]*", re.IGNORECASE
)
_PROVISO = re.compile(r"\b(?:(?:ex|in)cl(?:uding)?|without|w/o)\b[^)]*", re.IGNORECASE)
_LEGEND = re.compile(r"(?:^|[;,.:] )([A-Za-z][\w. -]{0,11}?) ?= ?([A-Za-z][A-Za-z -]{2,60})(?=[;,.(\d]|$)")
_MOST_ROWS = 4
_FURTHEST_ABOVE = 8


@dataclass
class Heading:
    own: list[Text] = field(default_factory=list)
    shared: list[Text] = field(default_factory=list)  # Merged over several columns.
    legend: str = ""  # What a note says that the heading stands for.

    @cached_property
    def text(self) -> str:
        return one_line(" ".join(part.text for part in [*self.shared, *self.own]))

    @cached_property
    def own_text(self) -> str:
        return one_line(" ".join(part.text for part in self.own))

    @cached_property
    def meanings(self) -> Meanings:
        own = meanings(_naming_part(self.own))
        if explained := meanings(without_dates(self.legend)):
            own = explained
        if own & _DECISIVE:
            shared = meanings(_naming_part(self.shared))
            return own | ({"derived"} if "derived" in shared and "thickness" not in shared else set())
        return own if explained else meanings(_naming_part([*self.shared, *self.own]))

    @property
    def asides(self) -> list[Text]:
        """Such as "(t-min 3.1 mm)": a value of its own, and no part of the column's name."""
        parts = [*self.shared, *self.own]
        return [
            part.saying(found.strip("([]),;\n "))
            for part in parts
            for found in _ASIDE.findall(without_dates(part.text))
        ]


def explain(headings: list[Heading], strips: list[Strip]) -> None:
    """Notes such as "MAT = minimum allowed thickness" say more than the abbreviation does."""
    legends = {
        found[1].strip().rstrip(".").lower(): found[2]
        for strip in strips
        if "=" in strip.text
        for found in _LEGEND.finditer(strip.text)
    }
    for heading in headings:
        name = re.sub(r"\s*[(\[].*", "", heading.own_text).rstrip(".").lower()
        heading.legend = legends.get(name, "")


def _naming_part(parts: list[Text]) -> str:
    return _PROVISO.sub(" ", " ".join(_ASIDE.sub(" ", without_dates(part.text)) for part in parts))


def heading_rows(gap: list[Strip], first: Strip, is_point: Callable[[Strip, Strip], bool]) -> list[Strip]:
    """The strips of `gap` that head the table whose first row of figures is `first`."""
    candidates = [strip for strip in gap if strip.filled and not strip.margin and not is_point(strip, first)]
    rows: list[Strip] = []
    for strip in reversed(candidates[-_FURTHEST_ABOVE:]):
        if rows:
            if len(rows) == _MOST_ROWS or not _adds_to(strip, rows, first, gap):
                break
            rows.insert(0, strip)
        elif _heads(strip, first):
            rows.append(strip)
        elif len(strip.filled) > 1 and strip.grid != first.grid:
            break
    return rows


def _over(strip: Strip, first: Strip) -> list[Text | None]:
    """The strip's cell over each column of `first`."""
    if len(strip.cells) == len(first.cells):
        return [cell if cell.text else None for cell in strip.cells]
    placed: list[Text | None] = [None] * len(first.cells)
    if strip.filled[0].box and strip.filled[0].page is first.cells[0].page:
        for cell in strip.filled:
            placed[max(range(len(placed)), key=lambda i: overlap(first.cells[i], cell))] = cell
    return placed


def _is_form_field(strip: Strip) -> bool:
    if (
        len(strip.filled) == 2
        and dates_in(strip.filled[1].text)
        and not meanings(strip.filled[0].text) & {"point"}
    ):
        return not dates_in(strip.filled[0].text) and strip.filled[0] is strip.cells[0]
    return any(
        cell.text.endswith(":") or LINE_NUMBER.search(cell.text) or len(cell.text) > 90
        for cell in strip.filled
    )


def _heads(strip: Strip, first: Strip) -> bool:
    over = _over(strip, first)
    columns = [i for i, cell in enumerate(first.cells) if entry(cell.text).figures]
    covered = sum(max(1, cell.cell.column_span) for i in columns if (cell := over[i]))
    if len(strip.filled) < 2 or not covered or _is_form_field(strip):
        return False
    if strip.grid != first.grid:
        is_worded = sum(bool(meanings(cell.text)) for cell in strip.filled) * 2 >= len(strip.filled)
        return (
            is_worded
            and len(strip.filled) >= len(first.filled) - 1
            and not any(": " in c.text for c in strip.filled)
        )
    return covered * 2 >= len(columns) or not over[0]


def _adds_to(strip: Strip, rows: list[Strip], first: Strip, gap: list[Strip]) -> bool:
    """Whether the strip is an upper tier of the heading, and not a title or a form's field."""
    if gap[gap.index(rows[0]) - 1] is not strip or _is_form_field(strip):
        return False
    over = _over(strip, first)
    lower = [
        " ".join(c.text for c in column if c) for column in zip(*(_over(r, first) for r in rows), strict=True)
    ]
    used = [i for i, cell in enumerate(first.cells) if cell.text]
    mine = [i for i, cell in enumerate(over) if cell]
    if not mine or any(": " in cell.text for cell in strip.filled):
        return False
    if any(i in used and not lower[i] for i in mine):
        return True
    if strip.grid != first.grid:
        return False
    if mine[0] > used[0]:
        return True
    only_units_or_dates = sum(len(without_dates(lower[i]).strip(" ()[].")) <= 4 for i in used) * 2 > len(used)
    is_labelled_value = any(dates_in(cell.text) or re.search(r"\d{3}", cell.text) for cell in strip.filled)
    spans = len(mine) > 1 and any(cell.cell.column_span > 1 for cell in strip.filled)
    if spans and (len(mine) > 2 or len({lower[i] for i in used}) < len(used)):
        return not is_labelled_value or len({lower[i] for i in used}) < len(used)
    return len(mine) >= len(used) - 1 > 1 and (only_units_or_dates or not is_labelled_value)


def headings_of(rows: list[Strip], first: Strip) -> list[Heading]:
    headings = [Heading() for _ in first.cells]
    tiers = [_over(strip, first) for strip in rows]
    for depth, tier in enumerate(tiers):
        merged = any(cell and cell.cell.column_span > 1 for cell in tier)
        lower = [any(below[i] for below in tiers[depth + 1 :]) for i in range(len(tier))]
        for i, cell in enumerate(tier):
            if cell is None:
                continue
            end = min(len(tier), i + max(1, cell.cell.column_span))
            # A CSV file cannot merge cells: a group's name is followed by empty ones.
            while not merged and lower[i] and end < len(tier) and lower[end] and not tier[end]:
                end += 1
            for heading in headings[i:end]:
                (heading.shared if end - i > 1 else heading.own).append(cell)
    return headings
