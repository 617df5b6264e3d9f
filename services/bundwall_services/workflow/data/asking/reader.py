"""From a question's items to a query on one table. Codes: see vocabulary.Item."""

import re
from datetime import datetime
from itertools import pairwise

from bundwall_services.workflow.data.asking.conditions import (
    fold_conditions,
    not_fitted,
    only,
)
from bundwall_services.workflow.data.asking.groups import (
    read_count_of_groups,
    read_groups,
    read_loose_columns,
    read_mean_of_totals,
)
from bundwall_services.workflow.data.asking.measures import read_measures
from bundwall_services.workflow.data.asking.periods import Calendar
from bundwall_services.workflow.data.asking.ranking import read_ranking
from bundwall_services.workflow.data.asking.reading import Reading
from bundwall_services.workflow.data.asking.scope import read_conditions
from bundwall_services.workflow.data.asking.subjects import settle_subjects
from bundwall_services.workflow.data.asking.tools import choose_tool
from bundwall_services.workflow.data.asking.vocabulary import Item
from bundwall_services.workflow.data.asking.words import name_words
from bundwall_services.workflow.data.query import (
    BY_PERIOD,
    Query,
    Unclear,
)

# What may stand on both sides of an “and”: conditions, groups, or measures.
_JOINED = re.compile(r"[FEHP_][oD]?&[o_]?[FEHP]|[cgGtfD]&[BcgGtfD]|([nmu#%a]|#d?[cD]|#o)&_?[anm#%d]")


def read_query(reading: Reading, periods: list[re.Match[str]], now: datetime) -> Query:
    """Each step takes what it understands out of the sentence. Anything left at the end is asked about."""
    reading.sentence.rewrite("K", lambda items: [Item("_")] if items[0].value == "correlation" else [])
    reading.sentence.rewrite("&(?=#$)|(?<=m)#", lambda items: [])  # “and their counts”, “yield numbers”
    _comparisons(reading)
    _hours(reading)
    if found := re.search("[nfc]P9(?![cgSDo>%u~])", reading.sentence.shape):
        raise not_fitted([reading.sentence.items[found.end() - 1]])  # It may be a part of the date.
    _period(reading, periods, now)
    read_ranking(reading)
    fold_conditions(reading.sentence, reading.vocabulary)
    _conjunctions(reading)
    read_conditions(reading)
    read_groups(reading)
    read_count_of_groups(reading)
    read_mean_of_totals(reading)
    read_measures(reading)
    read_loose_columns(reading)
    choose_tool(reading)
    settle_subjects(reading.query, reading.table, bool(reading.subjects))
    if left := [item for item in reading.sentence.items if item.code not in "_&o2"]:
        raise not_fitted(left)
    return reading.query


def _comparisons(reading: Reading) -> None:
    sentence = reading.sentence
    sentence.rewrite("<(?=[vP])", lambda items: [Item("&", "vs", items[0].text)])
    sentence.rewrite("^bv&v(?=&?W)", lambda items: items[1:])  # “Between lines 1 and 3, which …”
    if reading.cues & {"difference", "apart"}:
        sentence.rewrite(
            "b(?=c(?![&9]))", lambda items: [Item("B", text=items[0].text)]
        )  # “between the lines”
    if reading.cues & {"difference", "compare", "correlation"}:
        sentence.rewrite("b(?!9|i)", lambda items: [])
    if any(item.value == "vs" for item in only(sentence.items, "&")):
        reading.cues = reading.cues - {"fall", "rise"} | {"compare"}
        sentence.rewrite("S", lambda items: items * items[0].text.endswith("st"))  # Not “higher”.
    reading.cues |= {"compare"} if "difference" in reading.cues else set()
    if "compare" in reading.cues:
        sentence.rewrite(r"([vP])[mn#oaD]*~(?=\1)", lambda items: [*items[:-1], Item("&", "vs", "to")])
        sentence.rewrite(r"([vP])[mn#oaD]+&\1", _side_by_side)
        sentence.rewrite("vv&v", lambda items: _side_by_side(items) if _is_of_a_defect(items) else items)


def _hours(reading: Reading) -> None:
    """In a table of states, “hours” asks for them, and “hour” after “by” or a figure does not."""
    if reading.table.holds_intervals:
        before = len(reading.sentence.items)
        reading.sentence.rewrite("(?<![BW9])g", lambda items: items * (items[0].value != "hour"))
        reading.cues |= {"status"} if len(reading.sentence.items) < before else set()


def _conjunctions(reading: Reading) -> None:
    """In “yield on line 2 and overall”, or “line 2 against the night shift”, a second question hides."""
    sentence, shape = reading.sentence, reading.sentence.shape
    if re.search("[mn%].*(F.*&|&.*F).*[mn%]", shape):
        raise Unclear("Which condition goes with which figure? Ask for one thing at a time.")
    for place, item in enumerate(sentence.items):
        if item.code != "&" or item.value == ",":
            continue
        starts = range(max(0, place - 3), place)
        fits = [found[0] for start in starts if (found := _JOINED.match(shape, start))]
        fits = [each for each in fits if "&" in each and (item.value != "vs" or each[0] in "nmu")]
        if not fits:
            raise Unclear(f"What does “{item.text}” join? Ask for one thing at a time.")


def _period(reading: Reading, periods: list[re.Match[str]], now: datetime) -> None:
    sentence, query = reading.sentence, reading.query
    if len(periods) > 1 and not re.fullmatch("[^P]*P([&|]P)+[^P]*", sentence.shape):
        raise Unclear("Name the periods side by side, as in “August and September”.")
    taken = sentence.take("!?t?P([&|]P)*X?")
    named = only(taken, "t") or [item for item in only(sentence.items, "t") if item.value.role != "time"]
    column = named[0].value if named else reading.table.playing("time")
    query.time = column.name if column else ""
    if not periods:
        if any(len(item.value) == 1 and item.lead != "all" for item in only(sentence.items, "w")):
            raise Unclear("Which one, or all of them? Give a date, or a period such as “in August”.")
        return
    if not column:
        raise Unclear(
            f"{reading.table.name} has no dates, so “{periods[0][0]}” cannot be used. Leave it out?"
        )
    if periods[0]["first"] == "overdue" and "due" not in name_words(column.name):
        raise Unclear("Which date says when it is due?")
    if periods[0]["first"] in ("now", "currently") and not (
        periods[0]["lead"] or reading.table.playing("end")
    ):
        raise Unclear("For which period? Say today, yesterday or this week.")
    calendar = Calendar(now, column, reading.table.looks_ahead and column.role == "time")
    apart = (
        "compare" in reading.cues and periods[0]["join"] == "and" and not re.search("[Bc]|v&", sentence.shape)
    )
    spans = [span for each in periods for span in calendar.periods(each, apart)]
    spans.sort(key=lambda span: span[0] or datetime.min)
    if any((a[1] or datetime.max) > (b[0] or datetime.min) for a, b in pairwise(spans)):
        raise Unclear("Those periods overlap. Ask about one period at a time.")
    if only(taken, "!X"):
        if len(spans) > 1 or None in spans[0]:
            raise Unclear("Which period is wanted? Say “before”, “since” or “from … to …”.")
        query.periods = [(None, spans[0][0]), (spans[0][1], None)]
    elif len(spans) > 1:
        query.periods = spans
        pooled = reading.together() or (only(taken, "|") and "S" not in sentence.shape)
        if "compare" in reading.cues or not (pooled or re.search("Bg|G", sentence.shape)):
            query.grain, query.compared = BY_PERIOD, True
    else:
        query.start, query.end = spans[0]


def _is_of_a_defect(items: list[Item]) -> bool:
    """“Do lenses get more scratches than prisms?”"""
    return bool(items[1].value[0].role == "defect" and items[2].text == "than")


def _side_by_side(items: list[Item]) -> list[Item]:
    """“Line 1's yield against line 2” is “the yield of line 1 against line 2”."""
    alike = items[0].code == "P" or items[0].value[0] == items[-1].value[0]
    return [*items[1:-2], items[0], *items[-2:]] if alike else items
