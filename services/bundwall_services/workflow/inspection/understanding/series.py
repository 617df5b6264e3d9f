"""Groups the columns that are readings of one survey, and finds those that are arithmetic on others."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, permutations
from statistics import mean, median

from .columns import WALL_ROLES, Column
from .dates import PrintedDate, dates_in, without_dates
from .text import Text
from .vocabulary import WALL_WORDS, Meanings, meanings, words

_COUNTER = re.compile(r"[a-z]|\d{1,4}(?:st|nd|rd|th|h)?|[ns][ew]|i{2,3}|iv|first|second|third|fourth|[a-z]\d")
_OWN_SURVEY = WALL_WORDS - {"thickness", "measured"} | {"new", "design"}
_MOST_COLUMNS_COMPARED = 12


@dataclass(eq=False)
class Series:
    """One thickness for each row: a column, or several whose lowest counts."""

    columns: list[Column]
    role: str = "ignore"
    lowest: Column | None = None  # The report's own minimum of `columns`.
    date_column: Column | None = None
    derived: bool = False
    rivals: list[str] = field(default_factory=list)

    @cached_property
    def walls(self) -> list[float | None]:
        rows = zip(*(column.walls for column in self.columns), strict=True)
        return [min((wall for wall in row if wall), default=None) for row in rows]

    @cached_property
    def typical(self) -> float:
        return median([wall for wall in self.walls if wall] or [0.0])

    @cached_property
    def fixedness(self) -> int:
        """1 for figures that repeat, as a catalogue's do; -1 for those that scatter, as readings do."""
        walls = [wall for wall in self.walls if wall]
        distinct = len(set(walls))
        if distinct == 1 < len(walls) or distinct <= min(len(walls) / 2, 6):
            return 1
        return -1 if len(walls) >= 4 and distinct >= min(0.7 * len(walls), 12) else 0

    @cached_property
    def means(self) -> Meanings:
        first = self.columns[0]
        if len(self.columns) == 1:
            return first.means
        return frozenset.intersection(*(column.means for column in self.columns)) - {"quantity"} | {
            "position"
        }

    @cached_property
    def heading_date(self) -> tuple[PrintedDate, Text] | None:
        heading = self.columns[0].heading
        return next(
            ((found[-1], t) for t in [*heading.own, *heading.shared] if (found := dates_in(t.text))), None
        )


def pairs(one: Series, other: Series) -> list[tuple[float, float]]:
    return [(a, b) for a, b in zip(one.walls, other.walls, strict=True) if a and b]


def share_thicker(one: Series, other: Series, by: float = 1.0) -> float:
    both = pairs(one, other)
    return sum(a > b * by + 0.005 for a, b in both) / len(both) if both else 0.0


def series_of(columns: list[Column]) -> list[Series]:
    singles = [Series([c]) for c in columns if c.role in WALL_ROLES or (c.kind == "figures" and not c.role)]
    runs: list[list[Series]] = []
    for single in singles:
        if runs and _same_survey(runs[-1][-1], single) and not _dated_apart(runs[-1][-1], single, columns):
            runs[-1].append(single)
        else:
            runs.append([single])
    found: list[Series] = []
    for run in runs:
        found += run if _are_successive(run) else [Series([single.columns[0] for single in run])]
    found = _without_minima(found)
    if len(found) <= _MOST_COLUMNS_COMPARED:
        for series in found:
            series.derived = not series.columns[0].settled and _is_arithmetic(series, found)
    return found


def _dated_apart(left: Series, right: Series, columns: list[Column]) -> bool:
    """Readings of one survey stand together. A column of dates between two shows that each has its own."""
    between = range(left.columns[0].number, right.columns[0].number)
    return any(column.kind == "dates" and column.number in between for column in columns)


def _stem(column: Column) -> list[str]:
    parts = words(without_dates(column.heading.text))
    parts = [piece for part in parts for piece in re.sub(r"(?<=[a-z]{2})\d+$", "", part).split()]
    return [p for p in parts if p != "mm" and not _COUNTER.fullmatch(p) and "position" not in meanings(p)]


def _same_survey(left: Series, right: Series) -> bool:
    one, other = left.columns[0], right.columns[0]
    if other.settled or (one.settled and one.role != "current"):
        return one.role == other.role != "earlier"
    if meanings(one.heading.legend) - {"position"} != meanings(other.heading.legend) - {"position"}:
        return False
    dates = [series.heading_date[0].printed if series.heading_date else "" for series in (left, right)]
    both = pairs(left, right)
    close = not both or median(abs(a - b) / max(a, b) for a, b in both) < 0.15
    if dates[0] != dates[1] or not close or left.fixedness * right.fixedness < 0 or one.unit != other.unit:
        return False
    if _stem(one) == _stem(other) and (one.heading.text or other.heading.text):
        return True
    if (one.means | other.means) & {"derived", "minimum", "lowest"}:
        return False
    if one.heading.shared != other.heading.shared:
        return False
    interleaved = min(share_thicker(left, right), share_thicker(right, left))
    if (
        one.heading.shared
        and not (meanings(one.heading.own_text) | meanings(other.heading.own_text)) & _OWN_SURVEY
    ):
        return bool(one.means & {"current", "position"}) or interleaved >= 0.2
    alike = one.means - {"position"} == other.means - {"position"}
    return alike and interleaved >= 0.3 and left.fixedness < 0 and len(both) >= 6


def _are_successive(run: list[Series]) -> bool:
    """ "Survey 1, 2, 3" are years apart and thin from one to the next; "Reading 1, 2, 3" interleave."""
    if len(run) == 1:
        return True
    if any(
        s.columns[0].settled or s.means & {"position", "current"} or s.columns[0].heading.shared for s in run
    ):
        return False
    steps = list(pairwise(run))
    falling = all(share_thicker(a, b) >= 0.8 for a, b in steps) or all(
        share_thicker(b, a) >= 0.8 for a, b in steps
    )
    return falling and len(pairs(run[0], run[1])) >= 4


def _without_minima(found: list[Series]) -> list[Series]:
    for group, single in permutations(list(found), 2):
        column = single.columns[0]
        if len(single.columns) > 1 or single not in found or column.settled or group.lowest:
            continue
        several = len(group.columns) > 1 or len(group.columns[0].figures) > 1.5 * len(group.columns[0].texts)
        both = pairs(group, single)
        equal = sum(abs(a - b) < 0.006 for a, b in both) / len(both) if both else 0
        if several and equal >= (0.5 if column.means & {"minimum", "lowest"} else 0.75):
            group.lowest = column
            found.remove(single)
    return found


def _is_arithmetic(series: Series, found: list[Series]) -> bool:
    """Whether it is the mean or highest of a group, another column in another unit, or a difference."""
    others = [other for other in found if other is not series]
    for other in others:
        rows = [[wall for wall in row if wall] for row in zip(*(c.walls for c in other.columns), strict=True)]
        summaries = ([work(row) if row else None for row in rows] for work in (mean, max))
        if len(other.columns) > 1 and any(_matches(series, summary, 0.051) for summary in summaries):
            return True
        converted = series.columns[0].unit != other.columns[0].unit == "mm"
        if converted and _matches(series, other.walls, 0.06):
            return True
    # A required thickness does not scatter, so here the word is that of "actual less required".
    names_a_wall = series.means & WALL_WORDS - {"thickness"} and "required" not in series.means
    if series.fixedness >= 0 or series.heading_date or names_a_wall:
        return False
    return any(
        (series.typical < b.typical or (b.fixedness > 0 > a.fixedness and b.typical > a.typical / 4))
        and _matches(
            series, [x - y if x and y else None for x, y in zip(a.walls, b.walls, strict=True)], 0.03
        )
        for a, b in permutations(others, 2)
        if a.typical > b.typical
    )


def _matches(series: Series, expected: list[float | None], tolerance: float) -> bool:
    both = [(a, b) for a, b in zip(series.walls, expected, strict=True) if a and b]
    return len(both) >= 3 and sum(abs(a - abs(b)) <= tolerance for a, b in both) >= 0.85 * len(both)
