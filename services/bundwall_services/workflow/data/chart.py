"""The chart that suits a query's rows, if any does."""

from typing import Any

from bundwall.v1.data_answer_pb2 import DataChart, DataSeries, DataValue
from bundwall_services.workflow.data.query import BY_PERIOD, Query
from bundwall_services.workflow.data.running import Rows

_MOST_BARS, _MOST_SERIES = 40, 8


def as_value(cell: str | float | None) -> DataValue:
    if cell is None:
        return DataValue()
    return DataValue(text=cell) if isinstance(cell, str) else DataValue(number=cell)


def chart_of(query: Query, found: Rows) -> DataChart | None:
    rows, names = found.rows, found.columns
    groups = len(query.groups) - bool(query.across) + ("share [%]" in names and query.tool == "status")
    if query.tool == "rows" or not rows or groups not in (1, 2):
        return None
    plotted = [next((n for n in range(groups, len(names)) if names[n] == "yield [%]"), groups)]
    plotted += [2, 3, 4] * (query.tool == "control")
    categories = list(dict.fromkeys(str(row[0]) for row in rows))
    series: dict[str, dict[str, Any]] = {}
    for row in rows:
        for place in plotted:
            series.setdefault(str(row[1]) if groups == 2 else names[place], {})[str(row[0])] = row[place]
    kind = "line" if query.grain not in ("", BY_PERIOD, query.over) and not query.order else "bar"
    if query.tool == "pareto" and not query.limit and all(row[1] and row[1] > 0 for row in rows):
        kind = "pareto"
    if len(series) > _MOST_SERIES or (kind != "line" and len(categories) > _MOST_BARS):
        return None
    return DataChart(
        kind=kind,
        title=f"{names[plotted[0]]} by {' and '.join(names[:groups])}",
        categories=categories,
        series=[
            DataSeries(name=name, values=[as_value(held.get(c)) for c in categories])
            for name, held in series.items()
        ],
    )
