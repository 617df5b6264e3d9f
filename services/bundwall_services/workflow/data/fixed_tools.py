"""The four tools that take options and no question."""

from datetime import date, datetime, time, timedelta

from bundwall.errors import InvalidInput
from bundwall.v1.data_pb2 import DataToolRequest
from bundwall_services.workflow.data.asking.conditions import no_such_value
from bundwall_services.workflow.data.asking.words import as_number, words
from bundwall_services.workflow.data.catalogue import Entry
from bundwall_services.workflow.data.query import (
    GRAINS,
    Condition,
    Measure,
    Query,
    Unclear,
    check,
    column_of,
    summary_measures,
    which_table,
)
from bundwall_services.workflow.data.schema import Table

_TOOLS = {"summary": "figures", "status": "status", "pareto": "pareto", "trend": "control"}


def choose(request: DataToolRequest, entries: list[Entry]) -> tuple[Table, Query]:
    if request.tool not in _TOOLS:
        raise InvalidInput(
            "UNKNOWN_TOOL", f"There is no tool {request.tool[:40]!r}.", f"Give {', '.join(_TOOLS)}."
        )
    fitting, doubts = [], []
    for entry in entries:
        try:
            fitting.append((entry.table, _query(request, entry)))
        except Unclear as doubt:
            doubts += [str(doubt)] * (not entry.table.inline or len(entries) == 1)
    if len(fitting) > 1:
        raise which_table(table for table, _ in fitting)
    if not fitting:
        raise Unclear(" ".join(doubts[:4]) or "Which table? Add one with `bundwall data add`.")
    return fitting[0]


def _query(request: DataToolRequest, entry: Entry) -> Query:
    table = entry.table
    grains = [name for name in request.by if name in GRAINS and not table.column(name)]
    if len(grains) > 1:
        raise Unclear(f"Group by one of {', '.join(GRAINS)}.")
    if request.measure and request.tool != "trend":
        raise Unclear("Only the trend takes a measure. Leave it out?")
    trend = (
        Measure(kind="mean", column=column_of(table, request.measure).name)
        if request.measure
        else Measure(kind="yield")
    )
    measures = {"summary": summary_measures(table), "pareto": [Measure(kind="units")], "trend": [trend]}
    moment = table.playing("time")
    query = Query.model_validate({"tool": _TOOLS[request.tool], "measures": measures.get(request.tool, [])})
    query.by = [column_of(table, name).name for name in request.by if name not in grains]
    query.grain, query.time = "".join(grains), moment.name if moment else ""
    query.where = [_equal(entry, name, value) for name, value in sorted(request.where.items())]
    query.start, query.end = _day(request.since, 0), _day(request.until, 1)
    check(query, table)
    return query


def _equal(entry: Entry, name: str, text: str) -> Condition:
    column = column_of(entry.table, name)
    if column.is_numeric and (number := as_number(text)) is not None:
        return Condition(column=column.name, test="in", values=[number])
    if column.type == "text" and (column.values is None or text in column.values):
        return Condition(column=column.name, test="in", values=[text])
    if found := entry.vocabulary.value_of(column, " ".join(words(text))):
        return Condition(column=column.name, test="in", values=found.value[1])
    raise no_such_value(column, text)


def _day(text: str, later: int) -> datetime | None:
    try:
        return datetime.combine(date.fromisoformat(text), time()) + timedelta(later) if text else None
    except (ValueError, OverflowError):
        raise InvalidInput("BAD_DATE", f"{text[:40]} is not a date.", "Write it as YYYY-MM-DD.") from None
