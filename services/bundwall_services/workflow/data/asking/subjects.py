"""A question about lots or machines is not one about single rows, since each has many."""

from bundwall_services.workflow.data.query import Query, Unclear, column_of
from bundwall_services.workflow.data.schema import Table


def settle_subjects(query: Query, table: Table, has_subject: bool) -> None:
    """`has_subject`: a group is the thing asked for, as in “which machines …”."""
    if query.tool == "status" and query.order and not has_subject:
        raise Unclear(
            "Of one interval, or of each machine's total? I can rank the totals: "
            "ask “which machine had the most downtime”."
        )
    kinds = {measure.kind for measure in query.measures}
    picks_them = kinds == {"distinct"} or (has_subject and not query.order and not query.having)
    named = {*query.by, *(measure.column for measure in query.measures)} - {""}
    for each in query.where if picks_them else []:
        column = column_of(table, each.column)
        if (
            each.negated
            and column.type == "text"
            and column.role in ("defect", "state")
            and named - {column.name}
        ):
            values = " or ".join(map(str, each.values))
            raise Unclear(
                f"Those that never had {values}, or that had something else? Ask which had {values}."
            )
    start = table.playing("time")
    if start and query.time == start.name and table.holds_intervals:
        listed = query.tool == "rows" or (
            query.tool == "figures" and picks_them and kinds <= {"distinct", "units"}
        )
        query.lasting = listed and not query.grain and bool(query.start)
