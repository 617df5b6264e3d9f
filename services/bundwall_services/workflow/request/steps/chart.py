"""Chooses what to draw from a table and the user's words, and has it drawn in the sandbox."""

import math
import re
from itertools import product
from typing import Literal

from bundwall.errors import BundwallError, InvalidInput
from bundwall.stems import stems
from bundwall_services.workflow.answers.question import FILLER
from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.deliverables import Chart, Claim, Table
from bundwall_services.workflow.deliverables.model import MOST_POINTS
from bundwall_services.workflow.request.steps.programs import executed
from bundwall_services.workflow.request.steps.tables import tables_of
from bundwall_services.workflow.request.steps.work import Work
from bundwall_services.workflow.tools.plotting import PICTURE, plotting

_MOST_SERIES, _MOST_BARS = 6, 40
_ACROSS = re.compile(r"(?i)\b(?:against|versus|vs|over|by|per)\b")


def plot(work: Work) -> str:
    tables = [table for reading in work.readings() for table in tables_of(work, reading)]
    table = max(tables, key=lambda table: len(_numeric(table)) * len(table.rows))
    chart, across, left_out = chart_of(table, work.task.data.words)
    if len(chart.categories) < len(table.rows):
        work.warn(f"Of {len(table.rows):,} rows, the highest and lowest of each short stretch are drawn.")
    outcome = executed(work, plotting(chart, work.task.header.id))
    if outcome.status != "ran_passed" or PICTURE not in outcome.files:
        raise BundwallError(outcome.reason or "NOT_DRAWN", f"The chart was not drawn. {outcome.explanation}")
    work.give(PICTURE, outcome.files[PICTURE])
    text = f"{', '.join(chart.series)} against {across}: {counted(len(chart.categories), 'row')}"
    finding = work.find("Chart", Claim(text=f"{text}.", kind="read", evidence=table.evidence))
    finding.chart, finding.file = chart, PICTURE
    if others := [each.title for each in tables if each is not table and _numeric(each)]:
        work.warn(f"Only {table.title} is drawn, and not {', '.join(others)[:300]}.")
    if left_out:
        work.warn(f"Not drawn: {', '.join(left_out)}. Name the columns that you want.")
    if gaps := sum(value is None for values in chart.series.values() for value in values):
        work.warn(f"{counted(gaps, 'cell')} held no number. The chart has a gap for each.")
    return f"A chart of {text}"


def chart_of(table: Table, words: str) -> tuple[Chart, str, list[str]]:
    """The chart, what runs along it, and the numeric columns that it leaves out."""
    names = [column.name or f"Column {place + 1}" for place, column in enumerate(table.columns)]
    names = [name if names.count(name) == 1 else f"{name} ({place + 1})" for place, name in enumerate(names)]
    numeric = _numeric(table)
    if not numeric:
        raise InvalidInput("NO_NUMBERS", f"{table.title} has no column of numbers to draw.")
    wanted, *after = _ACROSS.split(words, maxsplit=1)
    by_default = [0] if len(names) > 1 and numeric != [0] else [at for at in range(len(names)) if at != 0]
    across = next(iter(_mentioned(names, "".join(after), range(len(names))) or by_default), None)
    rest = [place for place in numeric if place != across] or numeric
    drawn = (_mentioned(names, wanted, rest) or rest)[:_MOST_SERIES]
    categories = [
        str(number) if across is None else "" if row[across] is None else str(row[across])
        for number, row in enumerate(table.rows, 1)
    ]
    in_sequence = across is None or all(re.match(r"-?\d", category) for category in categories)
    kind: Literal["bar", "line"] = "line" if in_sequence or len(categories) > _MOST_BARS else "bar"
    if asked := re.search(
        r"\b(bar|column)s? (?:chart|graph|plot)|\bline (?:chart|graph|plot)", words.lower()
    ):
        kind = "bar" if asked[1] else "line"
    series: dict[str, list[float | None]] = {
        names[place]: [cell if isinstance(cell := row[place], int | float) else None for row in table.rows]
        for place in drawn
    }
    if len(categories) > MOST_POINTS and kind == "line":
        kept = _extremes(list(series.values()))
        categories = [categories[at] for at in kept]
        series = {name: [values[at] for at in kept] for name, values in series.items()}
    along = "row" if across is None else names[across]
    chart = Chart(
        kind=kind,
        title=f"{', '.join(series)} by {along}" if len(series) < 3 else f"By {along}",
        categories=categories,
        series=series,
        y_label=names[drawn[0]] if len(drawn) == 1 else "",
        evidence=table.evidence,
    )
    return chart, along, [names[place] for place in rest if place not in drawn]


def _extremes(series: list[list[float | None]]) -> list[int]:
    """Few enough rows to draw, with every peak and trough among them."""
    count = len(series[0])
    stretch = math.ceil(count / (MOST_POINTS // (2 * len(series))))
    kept = set()
    for values, start in product(series, range(0, count, stretch)):
        known = [
            (value, at)
            for at, value in enumerate(values[start : start + stretch], start)
            if value is not None
        ]
        kept |= {min(known)[1], max(known)[1]} if known else {start}
    return sorted(kept)


def _numeric(table: Table) -> list[int]:
    """The columns in which most cells that are filled hold numbers."""
    return [
        place
        for place, cells in enumerate(zip(*table.rows, strict=True))
        if 2 * sum(isinstance(cell, int | float) for cell in cells) > sum(cell is not None for cell in cells)
    ]


def _mentioned(names: list[str], words: str, among: range | list[int]) -> list[int]:
    """Those with as much of their name said as any. A unit in brackets does not count."""
    said = set(stems(words)) - FILLER
    fits = {place: len(said & set(stems(re.sub(r"[(\[].*", "", names[place])))) for place in among}
    return [place for place, fit in fits.items() if fit and (fit > 1 or max(fits.values()) == 1)]
