"""What the figures are given for, and a second step across those groups. Codes: see vocabulary.Item."""

import re
from functools import partial

from bundwall_services.workflow.data.asking.conditions import (
    has_few_values,
    only,
)
from bundwall_services.workflow.data.asking.reading import Reading, adds_up
from bundwall_services.workflow.data.asking.vocabulary import Item
from bundwall_services.workflow.data.asking.words import name_words
from bundwall_services.workflow.data.query import (
    Condition,
    Measure,
    Unclear,
    has_verdicts,
)

_COMPARATIVES = {"more", "fewer", "less", "higher", "lower", "better", "worse", "more common"}


def read_groups(reading: Reading) -> None:
    sentence = reading.sentence
    if reading.rank and not re.search("[WcD]", sentence.shape):  # “the highest daily yield”
        reading.subjects += sum(map(partial(add_group, reading), sentence.take("(?<=_)G")))
    # The second “by” of 每條線各生產了幾批 only says the first again.
    sentence.rewrite("(?<=[cg])B[n#]", lambda items: items[items[1].code == "#" or adds_up(items[1].value) :])
    for item in sentence.take(r"Bo?[cnftgD](&B?o?[cftgD](?![a]))*|G"):
        add_group(reading, item)
    reading.each = reading.query.groups
    for item in sentence.take(r"Wo?[ctgD]"):
        reading.subjects += add_group(reading, item)
    if sentence.take("W") or (reading.rank and reading.said & _COMPARATIVES and "or" in reading.said):
        reading.cues.add("which")
        query = reading.query
        choices = [
            each.column for each in query.where if each.test == "in" and each.values[1:] and not each.negated
        ]
        if (
            reading.rank
            and len(choices) == 1
            and not re.search("[cg]", sentence.shape)
            and query.groups in ([], choices)
        ):
            query.by, reading.subjects = choices, 1  # “Which is better, line 1 or line 3?”


def read_count_of_groups(reading: Reading) -> None:
    """“How many lots had a yield below 95 %” first finds the lots."""
    sentence, query = reading.sentence, reading.query
    if reading.said & {"how many", "how much"}:  # In Chinese it may come last.
        sentence.rewrite("c[^c#]*#c", lambda items: items[items[0].value == items[-1].value :])
        sentence.rewrite("c#o?$", lambda items: [items[1], items[0]])
    sentence.rewrite("c#", lambda items: items[::-1] if items[1].text == "count" else items)
    found = re.search("#d?o?([cg])", sentence.shape)
    if not found:
        return
    counted = sentence.items[found.start(1)]
    if counted.code == "c" and name_words(counted.value.name) == ("shift",) and "d" not in found[0]:
        raise Unclear("Shifts that were worked, or different names of shifts? Ask for rows, or “different”.")
    if counted.text == "part" and "d" not in found[0] and has_verdicts(reading.table):
        raise Unclear(f"How many units, or how many different {counted.value.name}?")
    on_totals = any(reading.is_amount(each.column) for each in query.where)
    if counted.code == "g" and reading.table.playing("end"):
        raise Unclear("An interval may last for days. Ask for the hours, or how many times.")
    if counted.code == "g" or query.having or on_totals:
        sentence.take(re.escape(found[0]))
        reading.subjects += add_group(reading, counted)
        query.across, query.over = "count", counted.value if counted.code == "g" else counted.value.name


def read_mean_of_totals(reading: Reading) -> None:
    """“Average rejects per day” is the mean of the days' totals, and not of the rows."""
    sentence, query = reading.sentence, reading.query
    words, numbers = only(sentence.items, "a"), [item.value for item in only(sentence.items, "n")]
    if (
        [word.value for word in words] != ["mean"]
        or reading.subjects
        or not reading.said & {"per", "daily", "by", "each"}
    ):
        return
    if "m" in sentence.shape or query.measures or query.having or not all(map(adds_up, numbers)):
        return
    many = [name for name in query.by if not has_few_values(reading.column(name))]
    over = ["day"] * (query.grain == "day") + many
    if len(over) != 1 or "status" in reading.cues:
        return
    sentence.take("a")
    if over == ["day"] and [column.role for column in numbers] == ["inspected"]:
        sentence.take("[n#]")
        query.grain = ""
        query.measures.append(Measure(kind="throughput"))
    else:
        query.across, query.over = "mean", over[0]


def read_loose_columns(reading: Reading) -> None:
    """A category with no “by” is still what the figures are for: “lots with a yield below 90 %”."""
    sentence, query = reading.sentence, reading.query
    on_totals = any(reading.is_amount(each.column) for each in query.where) and not query.measures
    for item in sentence.take("c|g" if reading.rank or query.having else "c|^g" if on_totals else "c"):
        if item.code == "c" and item.value.role == "state" and reading.table.playing("end"):
            reading.cues.add("status")
        elif item.code == "c" and _is_only_scope(reading, item):
            continue
        else:
            reading.subjects += add_group(reading, item)
    for item in sentence.take("D"):
        ranked = reading.rank in ("common", "rare") or (reading.rank and not (query.groups or reading.bare))
        by_kind = ranked or not (
            query.by
            or query.grain
            or query.measures
            or reading.bare
            or reading.cues & {"count", "trend", "control", "list"}
        )
        if by_kind:
            reading.subjects += add_group(reading, item)
        elif not query.either:
            query.where.append(Condition(column=item.value.name, test="is_defect"))
            reading.cues |= set() if query.measures or reading.bare or "list" in reading.cues else {"count"}
    if sentence.take("t") and (query.measures or "count" in reading.cues) and not (query.start or query.end):
        raise Unclear("For which period, or by day, week or month?")


def add_group(reading: Reading, item: Item) -> bool:
    query = reading.query
    if item.code in "gGt":
        if query.grain not in ("", item.value):
            raise Unclear("Group by one of hour, day, week, month, quarter and year.")
        query.grain = "day" if item.code == "t" else item.value
        query.time = item.value.name if item.code == "t" else query.time
    elif item.code in "cnfD" and item.value.name not in query.by:
        query.by.append(item.value.name)
    return item.code in "gGtcnfD"


def _is_only_scope(reading: Reading, item: Item) -> bool:
    """“The average of all lots” is one figure, and “the yield of the lines” is one for each."""
    query, column = reading.query, item.value
    if column.role == "equipment" and "status" in reading.cues and reading.together() and not reading.rank:
        return "compare" not in reading.cues  # “The machines' total downtime”
    if reading.rank and item.lead == "all":  # “the worst lot across all lines”
        return bool(reading.subjects or (reading.together() and reading.bare and "which" not in reading.cues))
    averaged = reading.table.is_key(column) and reading.said & {"average", "median"}  # “average lot yield”
    if (
        reading.rank
        or query.having
        or not (item.lead or averaged)
        or reading.table.inline
        or column.name in query.by
    ):
        return False
    if reading.cues & {"compare", "apart", "list", "pareto"} or item.lead == "link":
        return False
    whole = reading.together() or bool(reading.said & {"average", "median", "maximum", "minimum"})
    shared = any(each.kind == "share" for each in query.measures)
    on_totals = any(reading.is_amount(each.column) for each in query.where)
    measured = bool(query.measures or reading.cues & {"count", "status"})
    if whole and not shared and (reading.table.is_key(column) or (item.lead == "all" and not on_totals)):
        return measured
    if shared or (measured and (whole or not has_few_values(column))):
        raise Unclear(
            f"For each {column.name}, or for all together? Say “by {column.name}”, or leave it out."
        )
    return False
