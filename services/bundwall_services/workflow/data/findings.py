"""Puts a query and its rows into words, and says what the figures leave out."""

from datetime import datetime, timedelta

from bundwall.v1.data_answer_pb2 import DataAnswer, DataRow
from bundwall_services.workflow.data.chart import as_value, chart_of
from bundwall_services.workflow.data.query import MOST_ROWS, RATES, Query, column_of
from bundwall_services.workflow.data.running import Rows
from bundwall_services.workflow.data.schema import Table
from bundwall_services.workflow.data.sql import CONFLICTING, UNKNOWN, label, period_words

_TOOLS = {
    "rows": "The rows",
    "pareto": "Pareto of ",
    "status": "Hours by recorded state",
    "control": "Control limits of ",
    "change": "A change in ",
}


def in_words(query: Query, table: Table) -> str:
    what = _TOOLS.get(query.tool, "") + ", ".join(label(measure, table) for measure in query.measures)
    parts = [f"{what} in {table.name}"]
    if query.groups:
        parts.append(f"by {' and '.join(query.groups)}")
    if query.where:
        parts.append("where " + (" or " if query.either else " and ").join(map(str, query.where)))
    if query.start or query.end:
        when = "at any time" if query.lasting else f"with {query.time}"
        parts.append(f"{when} {period_words(query.start, query.end)}")
    if query.periods:
        parts.append(f"with {query.time} {' or '.join(period_words(*each) for each in query.periods)}")
    parts += [
        f"keeping {label(each.measure, table)} {each.test.replace('in', '=')} {each.value:g}"
        for each in query.having
    ]
    if query.order:
        end = "highest" if query.order == "descending" else "lowest"
        kept = f"place {query.limit} from the {end}" if query.nth else f"the {query.limit} {end}"
        kept += f" in each {query.within}" * bool(query.within)
        parts.append(f"{kept}, with any ties" if query.limit else f"{end} first")
    if query.across:
        step = {"count": "counted", "mean": "averaged", "sum": "added up"}[query.across]
        parts.append(f"then {step} over each {query.over} that has records")
    sentence = ", ".join(parts)
    return f"{sentence[0].upper()}{sentence[1:]}."


def figure(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.4g}"


def set_rows(answer: DataAnswer, query: Query, table: Table, found: Rows) -> None:
    answer.sql = found.sql
    answer.columns.extend(found.columns)
    answer.rows.extend(DataRow(values=map(as_value, row)) for row in found.rows)
    if chart := chart_of(query, found):
        answer.chart.CopyFrom(chart)
    answer.calculated.extend(_calculated(query, found))
    answer.missing.extend(_missing(query, table, found))


def _calculated(query: Query, found: Rows) -> list[str]:
    rows = [dict(zip(found.columns, row, strict=True)) for row in found.rows]
    if query.tool == "control" and rows and rows[0]["lower"] is not None:
        centre, lower, upper = (figure(rows[0][name]) for name in ("centre", "lower", "upper"))
        outside = sum(row["outside"] for row in rows)
        return [
            f"The centre is {centre}, and the limits are {lower} and {upper}. "
            f"{outside} of {rows[0].get('points', len(rows))} points lie outside."
        ]
    if query.tool == "pareto" and rows and rows[0]["share [%]"]:
        return [f"{found.rows[0][0]} comes first, with {figure(rows[0]['share [%]'])} % of the total."]
    if query.compared and len(query.groups) == 1 and len(found.rows) == 2 and not query.across:
        (first, a, *_), (second, b, *_) = found.rows
        if a is not None and b is not None:
            gap = f"{figure(abs(a - b))}{' points' * found.columns[1].endswith('[%]')}"
            stands = "the same as" if a == b else f"{gap} {'above' if a > b else 'below'}"
            return [f"For {found.columns[1]}, “{first}” is {stands} “{second}”."]
    return []


def _missing(query: Query, table: Table, found: Rows) -> list[str]:
    notes = []
    if not any(any(row) for row in found.rows) and (
        query.where or query.start or query.end or not found.rows
    ):
        notes.append("No row fits." if not found.rows else "No row fits, or those that do come to nothing.")
    if found.cut:
        notes.append(f"Only the first {MOST_ROWS:,} rows are shown. Narrow the question, or group it.")
    used = {*query.by, *(each.column for each in query.where), *(each.column for each in query.measures)}
    used |= {query.time} if query.start or query.end or query.grain else set()
    if any(measure.kind in (*RATES, "units") for measure in query.measures):
        used |= {column.name for column in table.counting}
    notes += [
        f"{c.name} is blank in {c.blanks:,} of the table's rows."
        for c in table.columns
        if c.name in used and c.blanks and c.role != "defect"
    ]
    if malformed := sum(batch.malformed for batch in table.batches):
        notes.append(f"{malformed:,} malformed rows were left out when this table was loaded.")
    return notes + _gaps(query, table, found)


def _gaps(query: Query, table: Table, found: Rows) -> list[str]:
    notes = []
    ends = [at for period in [(query.start, query.end), *query.periods] for at in period if at]
    if ends and not table.inline and (held := column_of(table, query.time)).low:
        low, high = (datetime.fromisoformat(end) for end in (held.low, held.high))
        if min(ends) < low - timedelta(1) or max(ends) > high + timedelta(2):
            notes.append(f"The table only runs from {low:%Y-%m-%d} to {high:%Y-%m-%d}.")
    if query.tool == "status":
        if any(
            row[1] == UNKNOWN or (found.columns[-1] == f"{UNKNOWN} hours" and row[-1]) for row in found.rows
        ):
            notes.append("Time that no recorded interval covers is unknown. It is counted in no state.")
        if any(row[1] == CONFLICTING for row in found.rows):
            notes.append("Some intervals overlap and disagree. That time is counted as conflicting.")
    if query.tool == "control" and query.grain and len(found.rows) < 20:
        notes.append("Limits from fewer than 20 points are only provisional.")
    return notes
