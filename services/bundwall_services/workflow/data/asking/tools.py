"""Chooses the kind of analysis, and the figure where the question leaves it unsaid."""

from bundwall.table_loading.columns import Column
from bundwall_services.workflow.data.asking.conditions import has_few_values
from bundwall_services.workflow.data.asking.ranking import set_order
from bundwall_services.workflow.data.asking.reading import Reading
from bundwall_services.workflow.data.asking.words import name_words
from bundwall_services.workflow.data.query import (
    Measure,
    Unclear,
    has_verdicts,
    needed,
    summary_measures,
)

_LEVELS = {"temperature", "speed", "torque", "pressure", "humidity", "thickness", "voltage", "vibration"}


def choose_tool(reading: Reading) -> None:
    query, cues = reading.query, reading.cues
    unmeasured = not (query.measures or reading.bare or "count" in cues)
    if reading.rank in ("max", "min") and unmeasured and reading.table.holds_intervals:
        cues.add("status")  # “down the longest”
    settled = "status" in cues or reading.said & {"stoppage", "outage"} or "o" in reading.sentence.shape
    if reading.rank in ("most", "least") and unmeasured and reading.table.holds_intervals and not settled:
        raise Unclear("For the most hours, or the most times? Say “longest”, or “most often”.")
    tools = cues & {"status", "control", "pareto", "why", "correlation"}
    if len(tools) > 1 or ("status" in cues and cues & {"trend", "fall", "rise"}):
        raise Unclear("That asks for two kinds of analysis. Which one first?")
    if "status" in cues:
        query.tool = "status"
    elif cues & {"why", "fall", "rise"} and not query.having:
        query.tool, query.claimed = "change", "fall" if "fall" in cues else "rise" * ("rise" in cues)
    elif "control" in cues:
        query.tool = "control"
    elif "pareto" in cues and not query.grain:
        query.tool = "pareto"
    _fill_in_measures(reading)
    if cues & {"trend", "history"} and query.measures and query.tool != "change":
        query.grain = query.grain or "day"
    set_order(reading)
    chosen = any(reading.column(each.column).role == "state" for each in query.where)
    states = [name for name in query.by if reading.column(name).role == "state"]
    if query.tool == "status" and chosen and states:
        raise Unclear(
            f"I would add those states' hours up. Ask for one, or for the hours in each {states[0]}."
        )
    if query.tool == "status" and chosen and _asks_for_one_sum(reading) and not query.by and not query.order:
        query.across, query.over = "sum", needed(reading.table, "equipment").name
    defect = reading.table.playing("defect")
    counted = [each.kind for each in query.measures] == ["units"]
    if query.tool == "figures" and defect and query.by == [defect.name] and counted and not query.grain:
        query.tool = (
            "figures"
            if query.having or query.order == "ascending" or query.nth or query.compared or query.across
            else "pareto"
        )


def _asks_for_one_sum(reading: Reading) -> bool:
    """“How much downtime did we have?” is of all machines, unless it names one."""
    named = any(reading.column(each.column).role == "equipment" for each in reading.query.where)
    how_much = reading.said & {"how much", "how many hour", "how much time", "how much hour"}
    return reading.together() or bool(how_much and not named and not reading.cues & {"apart", "compare"})


def _fill_in_measures(reading: Reading) -> None:
    query, cues, bare = reading.query, reading.cues, reading.bare
    # The most common alarm is that on most rows, however many units each row stands for.
    of_rows = (
        reading.rank in ("common", "rare")
        and has_verdicts(reading.table)
        and not reading.table.playing("defect")
    )
    count = Measure(kind="rows" if reading.counts_rows or of_rows else "units")
    query.measures += summary_measures(reading.table) if "summary" in cues else []
    query.measures += [count] * ("count" in cues)
    _totals_as_having(reading)
    for each in query.having:
        query.measures += [each.measure] * (each.measure not in query.measures)
    grouped = bool(query.by or query.grain)
    if "correlation" in cues:
        if len(bare) != 2:
            raise Unclear("Which two columns are to be correlated?")
        query.measures.append(Measure(kind="correlation", column=bare[0].name, other=bare[1].name))
    elif bare and cues & {"trend", "control"}:
        query.measures += [Measure(kind="mean", column=column.name) for column in bare]
    elif bare and reading.rank in ("max", "min") and (grouped or not cues & {"top", "which"}):
        kinds = [name for name in query.by if has_few_values(reading.column(name))]
        if kinds and reading.subjects and "pace" not in cues:
            raise Unclear(
                f"By each {kinds[0]}'s average {bare[0].name}, or by its single {reading.rank}imum?"
            )
        kind = "mean" if kinds and reading.subjects else reading.rank  # A shift is slow on the whole.
        query.measures += [Measure.model_validate({"kind": kind, "column": c.name}) for c in bare]
    elif len(bare) == 1 and _is_a_level(bare[0]) and _sets_groups_side_by_side(reading):
        query.measures += [Measure(kind=each, column=bare[0].name) for each in ("mean", "min", "max")]
    elif bare and (
        query.measures or (grouped and not reading.table.inline) or not (query.where or reading.rank or cues)
    ):
        raise Unclear(f"Which figure of {bare[0].name}: its average, total, minimum or maximum?")
    elif not query.measures and query.tool != "status":
        _without_a_measure(reading, count, grouped)


def _is_a_level(column: Column) -> bool:
    """Nobody wants its total."""
    name = name_words(column.name)
    return name[-2:] == ("cycle", "time") or bool(_LEVELS & {*name[-1:]})


def _sets_groups_side_by_side(reading: Reading) -> bool:
    query = reading.query
    plain = query.tool == "figures" and not (query.measures or reading.rank or reading.table.inline)
    named = reading.each or "compare" in reading.cues
    return bool(
        plain
        and named
        and query.groups
        and not any(reading.table.is_key(reading.column(name)) for name in query.by)
    )


def _without_a_measure(reading: Reading, count: Measure, grouped: bool) -> None:
    query, cues = reading.query, reading.cues
    keys = [name for name in query.by if reading.table.is_key(reading.column(name))]
    if (
        keys
        and query.groups == keys
        and query.where
        and not (reading.rank or reading.bare or cues - {"which", "list"})
    ):
        query.tool, query.by, query.shown = "rows", [], keys
    elif query.tool != "figures" or "trend" in cues or (grouped and not reading.table.inline):
        if reading.bare:
            raise Unclear(f"For {reading.bare[0].name}, ask for its average, minimum, maximum or trend.")
        named = [each.column for each in query.where] + query.by
        events = any(reading.column(name).role in ("defect", "state", "failed", "result") for name in named)
        if reading.rank in ("max", "min") and not (events or "o" in reading.sentence.shape):
            raise Unclear("By which figure? As in “top 3 lots by yield”.")
        query.measures.append(count)
    elif (
        query.grain
        or "compare" in cues
        or not (query.where or query.start or query.end or reading.bare or cues or reading.table.inline)
    ):
        raise Unclear("What do you want to know: a count, a total, an average, the yield, or the rows?")
    elif not (cues or reading.bare or "o" in reading.sentence.shape) and any(
        reading.is_defect(each) and reading.column(each.column).type == "text" and each.test == "in"
        for each in query.where
    ):
        query.measures.append(count)  # “Were there any cracks yesterday?”
    else:
        query.tool, query.by, query.shown = "rows", [], [column.name for column in reading.bare]


def _totals_as_having(reading: Reading) -> None:
    """“Lots with more than 30 rejects” is about each lot's total."""
    query = reading.query
    for each in [each for each in query.where if reading.subjects and reading.is_amount(each.column)]:
        query.where.remove(each)
        ends = [each]
        if each.test == "between" and not each.negated:
            limits = zip((">=", "<="), each.values, strict=True)
            ends = [each.model_copy(update={"test": test, "values": [end]}) for test, end in limits]
        query.having += [end.on_total() for end in ends]
