"""Compiles a checked query to DuckDB's SQL. Names come from the table, and values are quoted."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from bundwall.table_loading.columns import WEIGHT, Column, literal, quoted
from bundwall_services.workflow.data.asking.words import words
from bundwall_services.workflow.data.query import (
    BY_PERIOD,
    MOST_ROWS,
    Condition,
    Measure,
    Period,
    Query,
    column_of,
    needed,
)
from bundwall_services.workflow.data.roles import BAD, GOOD, verdicts
from bundwall_services.workflow.data.schema import Table

UNKNOWN, CONFLICTING = "unknown", "conflicting"
_FUNCTIONS = {"mean": "avg", "stdev": "stddev_samp"}
_LABELS = {"hour": "%Y-%m-%d %H:00", "day": "%Y-%m-%d", "week": "%Y-%m-%d", "month": "%Y-%m", "year": "%Y"}
_NO_DEFECT = {"none", "no defect", "pass", "na", "n", "", "0", "not", "no", "n a", "no fail"}
_FROM_SUMS = {"rows", "units", "good", "bad", "yield", "reject_rate", "throughput", "share", "sum"}
_SIGMAS = 2.66  # Three standard deviations, in mean moving ranges.


@dataclass(frozen=True)
class Statement:
    sql: str
    view: str  # The name that it reads the table by.
    by_day: bool  # That view is the batches' daily summaries.


def compile_query(query: Query, table: Table) -> Statement:
    compiler = _Compiler(query, table, by_day=_summaries_suffice(query, table))
    tools = {
        "rows": compiler.rows,
        "pareto": compiler.pareto,
        "status": compiler.status,
        "control": compiler.control,
    }
    sql = tools.get(query.tool, compiler.figures)()
    sql = _second_step(sql, query, table) if query.across else sql
    return Statement(f"{sql}\nLIMIT {MOST_ROWS + 1}", compiler.view, compiler.by_day)


def label(measure: Measure, table: Table) -> str:
    if measure.column and measure.kind not in ("distinct", "correlation"):
        unit = column_of(table, measure.column).unit
        name = f"{'total' if measure.kind == 'sum' else measure.kind} {measure.column}"
        return f"{name} [{unit}]" if unit else name
    return {
        "units": "inspected" if table.playing("inspected") else "count",
        "good": "passed",
        "bad": "failed",
        "yield": "yield [%]",
        "reject_rate": "reject rate [%]",
        "throughput": "units per working day",
        "share": f"share {'of rows ' * measure.of_rows}where {measure.part} [%]",
        "distinct": f"different {measure.column}",
        "correlation": f"correlation of {measure.column} and {measure.other}",
    }.get(measure.kind, measure.kind)


def period_words(start: datetime | None, end: datetime | None) -> str:
    if any(at and at.time() != time() for at in (start, end)):
        return " ".join(f"{word} {at:%Y-%m-%d %H:%M}" for word, at in (("from", start), ("until", end)) if at)
    last = end and end - timedelta(1)
    return " ".join(f"{word} {at:%Y-%m-%d}" for word, at in (("from", start), ("through", last)) if at)


def _second_step(sql: str, query: Query, table: Table) -> str:
    kept = [quoted(name) for name in query.groups if name != query.over]
    if query.across == "count":
        figures = [f"count({quoted(query.over)}) AS {quoted(f'different {query.over}')}"]
    elif query.across == "sum":
        figures = [f"sum({name}) AS {name}" for name in ("hours", quoted(f"{UNKNOWN} hours"))]
    else:
        names = [label(each, table) for each in query.measures]
        figures = [f"avg({quoted(name)}) AS {quoted(f'mean {name} per {query.over}')}" for name in names]
    order = "\nGROUP BY ALL ORDER BY ALL" * bool(kept)
    return f"SELECT {', '.join(kept + figures)} FROM (\n{sql}){order}"


def _summaries_suffice(query: Query, table: Table) -> bool:
    summaries = [set(batch.summary_columns) for batch in table.batches if batch.summary]
    whole_days = not query.lasting and all(
        not end or end.time() == time() for ends in [(query.start, query.end), *query.periods] for end in ends
    )
    if not summaries or query.tool in ("rows", "status") or query.grain == "hour" or not whole_days:
        return False
    tested = [each.column for each in [*query.where, *(m.part for m in query.measures if m.part)]] + query.by
    counted = [column.name for column in table.counting]
    used = {*tested, *counted, query.time, *(measure.column for measure in query.measures)} - {""}
    return (
        all(measure.kind in _FROM_SUMS for measure in query.measures)
        and all(used <= columns for columns in summaries)
        and all(column_of(table, name).type == "text" for name in tested)
        and all(column_of(table, name).type != "flag" for name in used)
        and not any(column_of(table, name).blanks for name in [*counted, *used - {*tested}])
    )


class _Compiler:
    def __init__(self, query: Query, table: Table, by_day: bool) -> None:
        self._query, self._table, self.by_day = query, table, by_day
        self.view = table.name + "_by_day" * by_day
        self._weight = f"coalesce({WEIGHT}, 1)" if by_day else "1"

    def figures(self) -> str:
        query = self._query
        groups = [(self._bucket(), query.grain)] * bool(query.grain) + [
            (quoted(name), name) for name in query.by
        ]
        zeros = self._conditions_that_may_find_nothing()
        measures = [(self._measure(each, zeros), label(each, self._table)) for each in query.measures]
        named = [
            sql if sql == quoted(name) else f"{sql} AS {quoted(name)}" for sql, name in groups + measures
        ]
        if query.grain:
            named[0] = f"{self._bucket_label()} AS {quoted(query.grain)}"
        lines = ["SELECT " + ",\n  ".join(named), self._source([c for c in query.where if c not in zeros])]
        if groups:
            lines.append(f"GROUP BY {', '.join(sql for sql, _ in groups)}")
        if query.having:
            tests = [
                _compared(self._measure(each.measure, zeros), each.test, [each.value])
                for each in query.having
            ]
            lines.append(f"HAVING {' AND '.join(tests)}")
        places = [str(place + 1) for place in range(len(groups))]
        within = next((sql for sql, name in groups if name == query.within), "")
        return "\n".join(lines + self._ranked(measures[0][0], places, within))

    def rows(self) -> str:
        query, columns = self._query, self._table.columns
        asked = {*query.shown, *(each.column for each in query.where), columns[0].name, query.time}
        shown = [
            c for c in columns if not query.shown or c.name in asked or query.order or self._table.inline
        ]
        names = [
            f"{quoted(c.name)}::DATE AS {quoted(c.name)}" if c.type == "date" else quoted(c.name)
            for c in shown
        ]
        order = self._ranked(
            quoted(query.shown[0]) if query.shown else "", [quoted(query.time)] * bool(query.time)
        )
        return "\n".join([f"SELECT {', '.join(names)}", self._source(query.where), *order])

    def pareto(self) -> str:
        query = self._query
        name, column = quoted(query.by[0]), column_of(self._table, query.by[0])
        named = [Condition(column=column.name, test="is_defect")] * (
            column.role == "defect" and not column.members
        )
        count = quoted(label(query.measures[0], self._table))
        return "\n".join([
            f"WITH counts AS (SELECT {name}, {self._measure(query.measures[0])} AS n",
            f"{self._source(query.where, [self._condition(each) for each in named])}\nGROUP BY 1)",
            f'SELECT {name}, n AS {count}, 100 * n / sum(n) OVER () AS "share [%]",',
            f'  100 * sum(n) OVER (ORDER BY n DESC, {name}) / sum(n) OVER () AS "cumulative [%]"',
            "FROM counts",
            *[f"QUALIFY rank() OVER (ORDER BY n DESC) <= {query.limit}"] * bool(query.limit),
            "ORDER BY 2 DESC, 1",
        ])  # fmt: skip

    def control(self) -> str:
        """An individuals chart: limits from the mean moving range, which a drift does not widen."""
        query = self._query
        value = quoted(label(query.measures[0], self._table))
        if query.grain:
            point, series = quoted(query.grain), self.figures()
        else:
            point, value = '"row"', quoted(query.measures[0].column)
            series = f"SELECT row_number() OVER () AS {point}, {value}\n{self._source(query.where)}"
        spread = f"{_SIGMAS} * avg(moving_range) OVER ()"
        limits = (
            f"WITH series AS ({series}),\n"
            f"ranges AS (SELECT *, abs({value} - lag({value}) OVER (ORDER BY {point})) AS moving_range\n"
            f"  FROM series WHERE {value} IS NOT NULL),\n"
            f"limits AS (SELECT {point}, {value}, avg({value}) OVER () AS centre,\n"
            f'  centre - {spread} AS "lower", centre + {spread} AS "upper" FROM ranges)\n'
        )
        outside = f'{value} NOT BETWEEN "lower" AND "upper"'
        if query.grain:
            return f"{limits}SELECT *, ({outside})::INT AS outside FROM limits ORDER BY 1"
        counts = f"count(*) AS points, count_if({outside}) AS outside"
        return f'{limits}SELECT centre, "lower", "upper", {counts} FROM limits GROUP BY ALL'

    def status(self) -> str:
        """Cuts time at every start and end. A slice is in a state only if all intervals over it agree."""
        query, table = self._query, self._table
        start, end, state, unit = (needed(table, role) for role in ("time", "end", "state", "equipment"))
        first, last = (
            self._instant(f"TIMESTAMP {literal(str(at))}")
            for at in (query.start or start.low, query.end or end.high)
        )
        a, b, subject, named = (
            self._instant(quoted(start.name)),
            self._instant(quoted(end.name)),
            quoted(query.by[0]),
            quoted(state.name),
        )
        chosen = [self._condition(each) for each in query.where if each.column == state.name]
        scope = [self._condition(each) for each in query.where if each.column != state.name]
        hours = f"coalesce(sum(hours) FILTER ({' AND '.join(chosen)} AND is_known), 0)"
        gaps = f'coalesce(sum(hours) FILTER (NOT is_known), 0) AS "{UNKNOWN} hours"'
        order = "\n".join(self._ranked(hours, ["1"]))
        result = (
            f"SELECT {subject}, {hours} AS hours,\n  {gaps}\nFROM states GROUP BY 1\n{order}"
            if chosen
            else f"SELECT {subject}, {named}, sum(hours) AS hours,\n"
            f'  100 * sum(hours) / sum(sum(hours)) OVER (PARTITION BY {subject}) AS "share [%]"\n'
            "FROM states GROUP BY 1, 2 ORDER BY 1, 3 DESC"
        )
        return f"""WITH spans AS (
  SELECT {subject} AS subject, {quoted(unit.name)} AS unit, {named} AS state,
    dense_rank() OVER (ORDER BY {named}) AS k,
    greatest({a}, {first}) AS a, least({b}, {last}) AS b, {a} < {b} AND {named} IS NOT NULL AS sound
  FROM {quoted(self.view)} WHERE {" AND ".join(scope) or "true"}),
edges AS (
  SELECT subject, unit, unnest([a, b]) AS t, unnest([1, -1]) AS step, k FROM spans WHERE sound AND a < b
  UNION ALL SELECT DISTINCT subject, unit, unnest([{first}, {last}]), 0, 0
  FROM spans WHERE {first} < {last}),
slices AS (
  SELECT subject, (lead(t) OVER w - t) / 3600 AS hours,
    sum(step) OVER w AS n, sum(step * k) OVER w AS s, sum(step * k * k) OVER w AS squares
  FROM edges WINDOW w AS (PARTITION BY subject, unit ORDER BY t, step ROWS UNBOUNDED PRECEDING)),
states AS (
  SELECT subject AS {subject}, hours, n > 0 AND n * squares = s * s AS is_known,
    CASE WHEN is_known THEN names.state WHEN n = 0 THEN '{UNKNOWN}' ELSE '{CONFLICTING}' END AS {named}
  FROM slices LEFT JOIN (SELECT DISTINCT k, state FROM spans) AS names ON k = s / n WHERE hours > 0)
{result}"""

    def _instant(self, local: str) -> str:
        zone = self._table.time_zone
        return f"epoch(timezone({literal(zone)}, {local}))" if zone else f"epoch({local})"

    def _ranked(self, figure: str, otherwise: list[str], within: str = "") -> list[str]:
        query = self._query
        order = [f"{figure} {'DESC' if query.order == 'descending' else 'ASC'}"] * bool(query.order)
        window = f"OVER ({f'PARTITION BY {within} ' * bool(within)}ORDER BY {''.join(order)})"
        test = f"dense_rank() {window} =" if query.nth else f"rank() {window} <="
        kept = [f"QUALIFY {test} {query.limit}"] * bool(query.limit)
        order = [within] * bool(within) + order
        return kept + [f"ORDER BY {', '.join(order + otherwise)}"] * bool(order + otherwise)

    def _source(self, where: list[Condition], more: list[str] | None = None) -> str:
        query, source, tests = self._query, f"FROM {quoted(self.view)}", more or []
        for family in (column for name in query.by if (column := column_of(self._table, name)).members):
            names = (
                f"CASE WHEN {quoted(flag)} = 1 THEN {literal(name)} END"
                for flag, name in family.members.items()
            )
            source += (
                f",\n  unnest([{', '.join(names)}]) AS {quoted(f'each {family.name}')}({quoted(family.name)})"
            )
            tests.append(f"{quoted(family.name)} IS NOT NULL")
        own = [self._condition(each) for each in where]
        tests += [f"({' OR '.join(own)})"] if query.either else own
        tests += [self._in((query.start, query.end))] * bool(query.start or query.end)
        tests += [f"({' OR '.join(map(self._in, query.periods))})"] * bool(query.periods)
        return source + f"\nWHERE {' AND '.join(tests)}" * bool(tests)

    def _in(self, period: Period) -> str:
        column = quoted(self._query.time)
        begun = f"{quoted(needed(self._table, 'end').name)} >" if self._query.lasting else f"{column} >="
        ends = zip((begun, f"{column} <"), period, strict=True)
        return " AND ".join(f"{test} TIMESTAMP '{at}'" for test, at in ends if at)

    def _condition(self, condition: Condition) -> str:
        column = column_of(self._table, condition.column)
        name = quoted(column.name)
        if condition.test == "is_defect":
            test = _is_defect(column)
        elif condition.test == "weekday":
            test = _compared(f"isodow({name})", "in", condition.values)
        elif condition.test == "is_code":
            test = _compared(f"regexp_replace(lower({name}), '[-_/. ]', '', 'g')", "in", condition.values)
        else:
            test = _compared(name, condition.test, condition.values)
        if not condition.negated:
            return test
        return f"({test}) IS NOT TRUE" if column.type == "text" else f"NOT ({test})"

    def _bucket(self) -> str:
        if self._query.grain == BY_PERIOD:
            cases = (f"WHEN {self._in(each)} THEN '{period_words(*each)}'" for each in self._query.periods)
            return f"CASE {' '.join(cases)} END"
        return f"date_trunc('{self._query.grain}', {quoted(self._query.time)})"

    def _bucket_label(self) -> str:
        bucket, form = self._bucket(), _LABELS.get(self._query.grain)
        if self._query.grain == BY_PERIOD:
            return bucket
        return f"strftime({bucket}, '{form}')" if form else f"year({bucket}) || '-Q' || quarter({bucket})"

    def _conditions_that_may_find_nothing(self) -> list[Condition]:
        """The line with the fewest cracks may have none, so it must not be filtered out."""
        query = self._query
        fewest = query.order == "ascending" or any(each.test[0] != ">" for each in query.having)
        counts = all(each.kind in ("rows", "units") for each in query.measures)
        if not (fewest or query.across == "mean" or query.compared) or query.either or not counts:
            return []
        tested = [
            (each, column_of(self._table, each.column)) for each in query.where if each.column not in query.by
        ]
        return [
            each
            for each, column in tested
            if column.is_numeric or column.role in ("defect", "result", "state")
        ]

    def _measure(self, measure: Measure, counted_if: Sequence[Condition] = ()) -> str:
        kind, name, units = measure.kind, quoted(measure.column), self._units()
        if kind == "distinct":
            return f"count(DISTINCT {name})"
        if kind == "correlation":
            return f"corr({name}, {quoted(measure.other)})"
        if measure.column:
            return f"{_FUNCTIONS.get(kind, kind)}({name})"
        if measure.part:
            each = self._weight if measure.of_rows else units
            return f"100 * coalesce(sum({each}) FILTER ({self._condition(measure.part)}), 0) / sum({each})"
        if kind in ("rows", "units"):
            each = self._weight if kind == "rows" else units
            kept = f" FILTER ({' AND '.join(map(self._condition, counted_if))})" * bool(counted_if)
            return f"count(*){kept}" if each == "1" else f"coalesce(sum({each}){kept}, 0)"
        if kind == "throughput":
            return f"sum({units}) / count(DISTINCT {quoted(self._query.time)}::DATE)"
        counted = self._verdicts()[kind in ("bad", "reject_rate")]
        if kind in ("good", "bad"):
            return f"sum({counted})"
        if not any(column.blanks for column in self._table.counting):
            return f"100 * sum({counted}) / sum({units})"
        both = f"FILTER ({counted} + {units} IS NOT NULL)"  # A blank is not a zero.
        return f"100 * sum({counted}) {both} / sum({units}) {both}"

    def _units(self) -> str:
        """How many units a row stands for."""
        table = self._table
        passed, failed = table.playing("passed"), table.playing("failed")
        if counted := table.playing("inspected") or table.playing("quantity"):
            return quoted(counted.name)
        return f"({quoted(passed.name)} + {quoted(failed.name)})" if passed and failed else self._weight

    def _verdicts(self) -> tuple[str, str]:
        """How many of a row's units passed, and how many failed."""
        table, units = self._table, self._units()
        good, bad = (
            quoted(each.name) if each else "" for each in (table.playing("passed"), table.playing("failed"))
        )
        if good or bad:
            return good or f"({units} - {bad})", bad or f"({units} - {good})"
        result = needed(table, "result")
        good, bad = (
            _compared(quoted(result.name), "in", verdicts(result, kind) or [""]) for kind in (GOOD, BAD)
        )
        return f"({good})::INT * {units}", f"({bad})::INT * {units}"


def _is_defect(column: Column) -> str:
    if column.members:
        return f"1 IN ({', '.join(map(quoted, column.members))})"
    sound = [value for value in column.values or [] if " ".join(words(value)) in _NO_DEFECT]
    name = quoted(column.name)
    return f"NOT ({_compared(name, 'in', sound)})" if sound else f"{name} IS NOT NULL"


def _compared(sql: str, test: str, values: list[float] | list[str]) -> str:
    given = [literal(value) for value in values]
    if test == "between":
        return f"{sql} BETWEEN {given[0]} AND {given[1]}"
    if len(given) > 1:
        return f"{sql} IN ({', '.join(given)})"
    return f"{sql} {'=' if test == 'in' else test} {given[0]}"
