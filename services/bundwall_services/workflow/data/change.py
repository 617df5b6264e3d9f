"""When a yield changed, by how much, and which defects grew in the same days. It never names a cause."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate, pairwise

from bundwall.v1.data_answer_pb2 import DataAnswer
from bundwall_services.workflow.data.findings import figure, set_rows
from bundwall_services.workflow.data.query import Measure, Query, check
from bundwall_services.workflow.data.running import Rows
from bundwall_services.workflow.data.schema import Table
from bundwall_services.workflow.data.sql import period_words

Run = Callable[[Query, Table], Rows]
_LOOK_BACK = timedelta(28)
_CLEAR = 4  # Standard errors. More than the usual 3, since the day was picked for its large step.


@dataclass(frozen=True)
class Stretch:
    start: datetime
    end: datetime
    units: float
    rate: float

    def __str__(self) -> str:
        return f"{figure(self.rate)} % {period_words(self.start, self.end)}"


def look_into(
    answer: DataAnswer, query: Query, table: Table, others: list[Table], run: Run
) -> tuple[list[str], list[Table]]:
    """Gives the defects that grew, and the further tables that it read."""
    earliest = query.start and query.start - max(_LOOK_BACK, (query.end or query.start) - query.start)
    update = {
        "tool": "figures",
        "grain": "day",
        "start": earliest,
        "measures": [*query.measures, Measure(kind="units")],
    }
    daily = query.model_copy(update=update)
    found = run(daily, table)
    set_rows(answer, daily, table, found)
    days = [
        (datetime.fromisoformat(day), rate, units)
        for day, rate, units in found.rows
        if day and rate is not None
    ]
    direction = {"fall": -1, "rise": 1}.get(query.claimed, 0)
    split = _steepest_step(days, query.start, direction)
    if not split or found.cut:
        answer.missing.append("There are too few days, or too many, to compare a before and an after.")
        return [], []
    before, after = _stretch(days[:split]), _stretch(days[split:])
    name, step = query.measures[0].kind.replace("_", " "), after.rate - before.rate
    answer.calculated.append(f"The {name} was {before}, and {after}: {step:+.2f} points.")
    scatter = statistics.median(abs(b[1] - a[1]) for a, b in pairwise(days)) / 0.954
    if abs(step) <= _CLEAR * scatter * math.sqrt(1 / split + 1 / (len(days) - split)) and len(days) > 3:
        answer.interpreted.append(
            "That is within the scatter from day to day: the data show no clear change."
        )
        return [], []
    if direction * step < 0:
        answer.interpreted.append(f"The {name} did not {query.claimed}: it went the other way.")
        return [], []
    source = _table_of_defects(query, table, others)
    if source is None:
        answer.missing.append("No table that you may see records defects with these columns and dates.")
        return [], []
    return _defects_that_grew(answer, query, source, (before, after), run), [source]


def _steepest_step(days: list[tuple[datetime, float, float]], start: datetime | None, direction: int) -> int:
    """The day from which the mean differs most: at or after `start`, if the question gives one."""
    sums, count = [0, *accumulate(rate for _, rate, _ in days)], len(days)

    def size(split: int) -> float:
        step = (sums[-1] - sums[split]) / (count - split) - sums[split] / split
        return (step * direction if direction else abs(step)) * math.sqrt(split * (count - split))

    return max(
        (split for split in range(1, count) if not start or days[split][0] >= start), key=size, default=0
    )


def _stretch(days: list[tuple[datetime, float, float]]) -> Stretch:
    total = sum(units for _, _, units in days)
    return Stretch(
        days[0][0], days[-1][0] + timedelta(1), total, sum(rate * units for _, rate, units in days) / total
    )


def _table_of_defects(query: Query, table: Table, others: list[Table]) -> Table | None:
    """Another table counts only if it alone, in the collection, knows the same lines, lots or the like."""

    def has_defects(each: Table) -> bool:
        return bool(each.playing("defect") and each.playing("time"))

    def matches(each: Table) -> bool:
        shared = [(own, each.column(own.name)) for own in table.columns if own.type == "text"]
        alike = {
            own.name
            for own, other in shared
            if other
            and (own.values is other.values is None or {*(own.values or [])} & {*(other.values or [])})
        }
        return bool(alike) and all(condition.column in alike for condition in query.where)

    if has_defects(table):
        return table
    fitting = [
        each for each in others if each.collection == table.collection and has_defects(each) and matches(each)
    ]
    return fitting[0] if len(fitting) == 1 else None


def _defects_that_grew(
    answer: DataAnswer, query: Query, source: Table, stretches: tuple[Stretch, Stretch], run: Run
) -> list[str]:
    rates = []
    failed = source.playing("failed")
    measure = (
        Measure(kind="sum", column=failed.name)
        if failed and source.playing("inspected")
        else Measure(kind="units")
    )
    for stretch in stretches:
        pareto = Query(
            tool="pareto", measures=[measure], where=query.where, start=stretch.start, end=stretch.end
        )
        check(pareto, source)
        found = run(pareto, source)
        answer.sql += f";\n\n{found.sql}"
        rates.append({row[0]: 100 * (row[1] or 0) / stretch.units for row in found.rows})
    before, after = rates
    if not before and not after:
        answer.missing.append(f"{source.name} has no defects for those days.")
        return []
    growth = {name: rate - before.get(name, 0) for name, rate in after.items()}
    step = abs(stretches[1].rate - stretches[0].rate)
    grown = sorted(
        (name for name in growth if growth[name] >= step / 5), key=growth.__getitem__, reverse=True
    )[:3]
    for name in grown:
        answer.calculated.append(
            f"{name} went from {figure(before.get(name, 0))} to {figure(after[name])} in 100 units inspected."
        )
    said = f"{' and '.join(grown)} rose in the same days. That they occur together does not show a cause."
    answer.interpreted.append(said if grown else "No one kind of defect rose with it.")
    return grown
