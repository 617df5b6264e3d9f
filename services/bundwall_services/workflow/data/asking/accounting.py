"""The last check, apart from the reader: each word of a question must have left its mark on the query.

So a rule that misreads a new wording costs a question, and not a wrong figure. A code that has no line here
is never accounted for. Codes: see vocabulary.Item.
"""

from bundwall.table_loading.columns import Column
from bundwall_services.workflow.data.asking.vocabulary import Item
from bundwall_services.workflow.data.query import RATES, Condition, Query, column_of
from bundwall_services.workflow.data.schema import Table

_COUNTS = {"rows", "units", "good", "bad", "sum", "distinct", "throughput"}


def unaccounted(items: list[Item], query: Query, table: Table) -> list[Item]:
    marks = _Marks(query, table)
    left = [item for item in items if not marks.bear_out(item)]
    negations = [item for item in items if item.code in "!X"]
    negated = sum(each.negated for each in marks.conditions) + query.leaves_out_a_period
    return left + negations * (len(negations) != negated)


class _Marks:
    def __init__(self, query: Query, table: Table) -> None:
        self._query, self._table = query, table
        self._kinds = {each.kind for each in query.measures} | {query.across} - {""}
        self.conditions: list[Condition] = query.where + [each.part for each in query.measures if each.part]

    def bear_out(self, item: Item) -> bool:
        query, kinds, code, value = self._query, self._kinds, item.code, item.value
        values = [value for each in self.conditions for value in each.values]
        tests = {each.test for each in self.conditions} | {each.test for each in query.having}
        grouped, listed, hours = bool(query.by or query.grain), query.tool == "rows", query.tool == "status"
        counted = bool(kinds & _COUNTS) or hours
        if code in "cnftD":
            return self._uses(value) or (code == "c" and (item.lead == "all" or self._table.is_key(value)))
        if code == "v":
            return set(value[1]) <= set(values)
        if code == "9":
            named = [each for each in self.conditions if each.values[1:] or each.test == "is_code"]
            spelled = any(item.text in str(each.values) for each in named)  # The 3 of “lines 1 and 3”.
            return spelled or value in [*values, *(each.value for each in query.having), query.limit]
        if code == "K":
            return self._cue(value)
        return {
            "i": "is_code" in tests or "between" in tests,
            "*": bool(values),
            "w": "weekday" in tests,
            "P": bool(query.start or query.end or query.periods),
            "<": value in tests or query.compared,
            ">": value in tests,
            "b": "between" in tests or len(query.having) > 1 or grouped or "correlation" in kinds,
            "~": "between" in tests or len(query.having) > 1 or query.compared,
            "|": query.either or any(len(each.values) > 1 for each in self.conditions) or bool(query.periods),
            "&": value != "vs" or query.compared or len(query.measures) > 1 or "correlation" in kinds,
            "2": len(values) > 1 or len(query.measures) > 1,
            "Z": "share" in kinds or query.tool == "pareto",
            "B": grouped or bool(query.order) or "throughput" in kinds
            or (item.text == "per" and bool(kinds & {"median", "stdev"})),
            "W": grouped or listed,
            "g": value == query.grain or bool(values) or (hours, value) == (True, "hour") or self._daily(),
            "G": value == query.grain or self._daily(),
            "a": value in kinds or {"sum": counted, "mean": self._daily()}.get(value, bool(query.order))
            or (value in ("sum", "mean") and bool(kinds & {*RATES, "share"})),
            "#": self._counts_rows() if value == "rows" else bool(kinds) or hours,
            "d": "distinct" in kinds or grouped,
            "%": bool(kinds & {*RATES, "share"}) or query.tool == "pareto" or bool(values and not counted),
            "m": value in kinds or (value == "reject_rate" and "share" in kinds),
            "S": bool(query.order or kinds & {"max", "min"}) or query.compared,
            "T": bool(query.order),
            "N": query.nth,
            "u": bool(values or query.having or query.shown or any(m.column for m in query.measures)),
            "o": True,  # “Rows” or “units”. The reader makes “how many rows” one item.
            "!": True,  # Negations are counted.
            "X": True,
        }.get(code, False)  # fmt: skip

    def _cue(self, cue: str) -> bool:
        query = self._query
        grouped, listed = bool(query.by or query.grain), query.tool == "rows"
        several = grouped or len(query.measures) > 1
        return {
            "list": True,
            "compare": several,
            "apart": several,
            "difference": query.compared or bool(query.by),
            "rank": bool(query.order),
            "trend": bool(query.grain) or query.tool in ("control", "change"),
            "history": bool(query.grain) or listed,
            "when": bool(query.grain) or listed or query.tool == "change",
            "pareto": query.tool == "pareto",
            "control": query.tool == "control",
            "summary": len(query.measures) > 1 or query.tool in ("status", "pareto"),
            "status": query.tool == "status",
            "correlation": "correlation" in self._kinds,
            "why": query.tool == "change",
            "fall": query.tool == "change" or query.compared,
            "rise": query.tool == "change" or query.compared,
            "cumulative": not query.grain,
            "together": not query.compared,
            # “Lots with only scratches” is about what else they had.
            "only": not (self._tests_role("defect", "state") and (grouped or "distinct" in self._kinds)),
        }.get(cue, False)

    def _uses(self, column: Column) -> bool:
        query, kinds = self._query, self._kinds
        named = {*query.by, *(each.column for each in self.conditions)}
        named |= {name for each in query.measures for name in (each.column, each.other)}
        named |= {query.time} if query.grain or query.start or query.end or query.periods else set()
        implied = {
            "inspected": bool(kinds & {"units", "throughput", "distinct", "count", "share", *RATES}),
            "quantity": "units" in kinds,
            "passed": "yield" in kinds,
            "failed": "reject_rate" in kinds or self._tests_role("defect"),
            "defect": column.type == "text" and self._tests_role("defect"),
            **dict.fromkeys(("state", "equipment"), query.tool == "status"),
        }
        listed = query.tool == "rows" and (not query.shown or column.name in query.shown or query.order)
        return column.name in named or bool(listed) or implied.get(column.role, False)

    def _tests_role(self, *roles: str) -> bool:
        return any(column_of(self._table, each.column).role in roles for each in self.conditions)

    def _daily(self) -> bool:
        return "throughput" in self._kinds

    def _counts_rows(self) -> bool:
        return bool(self._kinds & {"rows", "distinct", "count"})
