"""The typed query that every question and fixed tool becomes, and its check against a table."""

import calendar
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from bundwall.table_loading.columns import Column, Role
from bundwall_services.workflow.data.schema import Table

GRAINS = ("hour", "day", "week", "month", "quarter", "year")
BY_PERIOD = "period"  # As a grain: one group for each of the query's periods.
MOST_ROWS = 2000
Period = tuple[datetime | None, datetime | None]
Comparison = Literal["<", "<=", ">", ">=", "in"]
RATES = ("yield", "reject_rate")
OF_A_COLUMN = ("sum", "mean", "median", "min", "max", "stdev", "correlation")


class Unclear(Exception):
    """Its text is the question to ask back."""


class Condition(BaseModel):
    column: str
    # is_code: equal but for case and punctuation. is_defect: it names a defect. weekday: 1 is Monday.
    test: Literal[Comparison, "between", "is_code", "is_defect", "weekday"]
    values: list[float] | list[str] = []
    negated: bool = False

    def on_total(self) -> "Having":
        if self.negated or len(self.values) != 1:
            raise Unclear(f"Give one limit for {self.column}, such as “above 30”.")
        total = Measure(kind="sum", column=self.column)
        return Having.model_validate({"measure": total, "test": self.test, "value": self.values[0]})

    def __str__(self) -> str:
        values = [value if isinstance(value, str) else f"{value:.15g}" for value in self.values]
        if self.test == "weekday":
            values = [calendar.day_name[int(day) - 1] for day in values]
        test = {"in": "", "weekday": "a ", "is_code": "", "is_defect": "a defect"}.get(
            self.test, f"{self.test} "
        )
        listed = (" and " if self.test == "between" else " or ").join(values)
        return f"{self.column} is {'not ' * self.negated}{test}{listed}"


class Measure(BaseModel):
    # units: rows, or what they stand for if a column counts it. good and bad: units passed and failed.
    kind: Literal[
        "rows", "units", "good", "bad", "yield", "reject_rate", "throughput", "share", "distinct",
        "sum", "mean", "median", "min", "max", "stdev", "correlation",
    ]  # fmt: skip
    column: str = ""
    other: str = ""  # Of a correlation.
    part: Condition | None = None  # Of a share.
    of_rows: bool = False  # The share is of the rows, and not of the units that they stand for.


class Having(BaseModel):
    measure: Measure
    test: Comparison
    value: float


class Query(BaseModel):
    tool: Literal["figures", "rows", "pareto", "status", "control", "change"] = "figures"
    measures: list[Measure] = []
    shown: list[str] = []  # Of "rows": the columns asked for.
    where: list[Condition] = []
    either: bool = False  # The conditions are joined by "or".
    having: list[Having] = []
    by: list[str] = []
    grain: str = ""
    time: str = ""  # The column that the grain and the period are of.
    start: datetime | None = None
    end: datetime | None = None  # Not included.
    periods: list[Period] = []  # In place of start and end: rows in any of these.
    lasting: bool = False  # Intervals that began before the period count too, if they last into it.
    order: Literal["", "ascending", "descending"] = ""  # By the first measure.
    limit: int = 0  # Ties are kept.
    nth: bool = False  # Only that place of the ranking, and not those above it.
    within: str = ""  # The group or grain in each of which the ranking starts again.
    # A second step: the groups of `over`, a column or the grain, are counted, averaged or added up.
    across: Literal["", "count", "mean", "sum"] = ""
    over: str = ""
    compared: bool = False  # The question sets its groups against each other.
    claimed: str = ""  # Of "change": "fall" or "rise", if the question takes one for granted.

    @property
    def groups(self) -> list[str]:
        return [self.grain] * bool(self.grain) + self.by

    @property
    def leaves_out_a_period(self) -> bool:
        open_ended = len(self.periods) == 2 and self.periods[0][0] is self.periods[1][1] is None
        return open_ended and self.periods[0][1] != self.periods[1][0]


def summary_measures(table: Table) -> list[Measure]:
    counts = [Measure(kind="units"), Measure(kind="good"), Measure(kind="bad"), Measure(kind="yield")]
    return counts + [Measure(kind="throughput")] * bool(table.playing("time"))


def has_verdicts(table: Table) -> bool:
    passed, failed = table.playing("passed"), table.playing("failed")
    known = [column for column in (passed, failed) if column]
    alone = len(known) == 1 and (known[0].type == "flag" or table.playing("inspected"))
    return bool(table.playing("result") or len(known) == 2 or alone)


def column_of(table: Table, name: str) -> Column:
    if column := table.column(name):
        return column
    raise Unclear(f"{table.name} has no column {name}. It has {', '.join(c.name for c in table.columns)}.")


def needed(table: Table, role: Role) -> Column:
    if column := table.playing(role):
        return column
    raise Unclear(f"Which column of {table.name} has the role “{role}”? Say so with `bundwall data confirm`.")


def which_table(tables: Iterable[Table]) -> Unclear:
    return Unclear(f"From which table: {', '.join(table.name for table in tables)}? Name it.")


def check(query: Query, table: Table) -> None:
    """Raises Unclear unless the query can be run as it stands, with every part of it used."""
    for name in [*query.by, *query.shown, *(each.column for each in query.where)]:
        column_of(table, name)
    for measure in query.measures:
        _check_measure(measure, table)
        if measure.column in query.by:
            raise Unclear(f"{measure.column} is both measured and grouped by. Which is it to be?")
    by_day = query.tool == "change" or any(measure.kind == "throughput" for measure in query.measures)
    if query.grain or query.start or query.end or query.periods or by_day:
        time = column_of(table, query.time or needed(table, "time").name)
        query.time = time.name
        if query.grain == "hour" and time.type == "date":
            raise Unclear(f"{time.name} holds days, not hours. By day?")
    if query.having and (query.tool != "figures" or not (query.by or query.grain)):
        raise Unclear("For which groups is that limit meant? As in “lots with a yield below 90%”.")
    by_date = query.periods or any(each.test == "weekday" for each in query.where)
    if by_date and query.tool in ("status", "change"):
        raise Unclear("Ask for that over one unbroken period at a time.")
    stepped = query.within or query.grain == BY_PERIOD or query.across in ("count", "mean")
    if (stepped and query.tool != "figures") or (query.across and query.order):
        raise Unclear("That asks for two kinds of analysis. Which one first?")
    _check_tool(query, table)


def _check_measure(measure: Measure, table: Table) -> None:
    if measure.kind in OF_A_COLUMN and not column_of(table, measure.column).is_numeric:
        raise Unclear(f"{measure.column} does not hold numbers. Which column do you mean?")
    if measure.kind == "distinct" and column_of(table, measure.column).members:
        raise Unclear(f"Do you want the count for each {measure.column}? Ask “by {measure.column}”.")
    if measure.kind in (*RATES, "good", "bad") and not has_verdicts(table):
        raise Unclear(
            f"Which columns of {table.name} say what passed or failed? See `bundwall data confirm`."
        )


def _check_tool(query: Query, table: Table) -> None:
    kinds = [measure.kind for measure in query.measures]
    if query.tool == "pareto":
        query.by = query.by or [needed(table, "defect").name]
        if (
            kinds not in (["units"], ["rows"], ["sum"])
            or len(query.by) > 1
            or query.grain
            or query.order == "ascending"
            or query.nth
        ):
            raise Unclear("A distribution is of one count or total, by one column. Which?")
    elif query.tool == "status":
        roles: tuple[Role, ...] = ("time", "end", "state", "equipment")
        _, _, state, equipment = (needed(table, role) for role in roles)
        query.by = [name for name in query.by if name != state.name] or [equipment.name]
        chosen = [each for each in query.where if each.column == state.name]
        if (
            kinds
            or query.grain
            or query.either
            or len(query.by) > 1
            or (not chosen and (query.order or query.by != [equipment.name]))
        ):
            raise Unclear(f"Status is the hours in each {state.name}, by {equipment.name}. Of which state?")
    elif query.tool == "control":
        if len(kinds) != 1 or query.by or query.order or not (query.time or kinds == ["mean"]):
            raise Unclear("Control limits are for one figure over time. For which, and of which line?")
        query.grain = query.grain or "day" * bool(query.time)
    elif query.tool == "change" and (
        len(kinds) != 1 or kinds[0] not in RATES or query.by or query.grain or query.order or query.either
    ):
        raise Unclear("I can look into a change in one yield or reject rate. Ask for other figures' trend.")
