"""The figures that a question names. Codes: see vocabulary.Item."""

from functools import partial

from bundwall.table_loading.columns import Column
from bundwall_services.workflow.data.asking.conditions import (
    check_unit,
    only,
)
from bundwall_services.workflow.data.asking.reading import Reading, adds_up
from bundwall_services.workflow.data.asking.vocabulary import Item
from bundwall_services.workflow.data.query import (
    BY_PERIOD,
    Measure,
    Unclear,
)


def read_measures(reading: Reading) -> None:
    sentence, measures = reading.sentence, reading.query.measures
    if "&" not in sentence.shape:
        sentence.rewrite("[ncD]#d$", lambda items: [*items[1:], items[0]])  # 厚度有幾種
    for found in [r"#d?o?c", r"#?d[ncD]"]:
        for item in only(sentence.take(found), "ncD"):
            if item.code == "n" and adds_up(item.value):  # “Different rejects” are not different counts.
                raise Unclear(f"The total of {item.value.name}, or how many different defect types?")
            measures.append(Measure(kind="distinct", column=item.value.name))
    of_groups = reading.query.across == "count" or [m.kind for m in measures] == ["distinct"]
    when = "when" in reading.cues and not reading.rank and reading.query.where and "#" not in sentence.shape
    if "&" not in sentence.shape and (of_groups or when):
        # “How many lots were inspected in total”, “when was B0300 inspected”
        sentence.rewrite("a", lambda items: items * (items[0].value != "sum"))
        sentence.rewrite("n", lambda items: items * (items[0].value.role != "inspected"))
    sentence.rewrite("(?<=na)#(?=u)", lambda items: [])  # 平均幾秒
    sentence.rewrite("a#(?=n)", lambda items: items[:1] if items[0].value != "sum" else items)
    sentence.rewrite("a(?=[#m])", lambda items: _plain_total(reading, items[0]))
    sentence.rewrite("(?<!a)a(&a)*o?n(u?&n)*|(?<!a)n(&n)*a(&a)*", partial(_aggregates, reading))
    sentence.rewrite("a", lambda items: [Item("#")] if items[0].value == "sum" else items)
    measures += [item.value for item in sentence.take("M")]
    measures += [Measure(kind=kind) for kind in dict.fromkeys(item.value for item in sentence.take("m"))]
    numbers = [item.value for item in sentence.take("n")]
    if len(numbers) > 1 and "&" not in sentence.shape and "correlation" not in reading.cues:
        raise Unclear(f"Which do you want: {' or '.join(column.name for column in numbers)}?")
    if numbers and "&" not in sentence.shape and any(each.kind == "distinct" for each in measures):
        raise Unclear(f"With how many {numbers[0].name}? Give a limit, as in “{numbers[0].name} above 0”.")
    measures += [Measure(kind="sum", column=each.name) for each in numbers if adds_up(each)]
    reading.bare = [column for column in numbers if not adds_up(column)]
    if "correlation" in reading.cues and len(numbers) == 2:
        reading.bare, measures[:] = numbers, [each for each in measures if each.kind != "sum"]
    _read_count(reading, numbers)
    measured = [reading.column(each.column) for each in measures if each.column] + reading.bare
    for unit in sentence.take("u"):
        for column in measured or [Column(name="The result", type="number")]:
            check_unit(unit, column)


def _read_count(reading: Reading, numbers: list[Column]) -> None:
    sentence, measures = reading.sentence, reading.query.measures
    counting = sentence.take("#")
    if measures or reading.rank:  # 良率多少 is “what is the yield”.
        counting = [item for item in counting if item.text != "how much"]
    if "&" not in sentence.shape and any(each.kind == "sum" for each in measures):  # 總共檢驗了幾片
        counting = [item for item in counting if item.value == "rows"]
    if counting and reading.bare:
        raise Unclear(
            f"{reading.bare[0].name} is a measurement. Do you want its average, or rows over a limit?"
        )
    if counting and not numbers and "status" not in reading.cues and reading.query.across != "count":
        _check_what_is_counted(reading)
        if measures and reading.query.where and "&" in sentence.shape:
            raise Unclear("Do the conditions hold for the count alone, or for all? Ask one at a time.")
        reading.cues.add("count")


def _check_what_is_counted(reading: Reading) -> None:
    limited = any(reading.column(each.column).is_numeric for each in reading.query.where)
    named = reading.counts_rows or reading.said & {"unit", "part", "board"}
    if limited and not named and reading.table.playing("inspected"):
        raise Unclear("How many rows, or how many units?")


def _plain_total(reading: Reading, word: Item) -> list[Item]:
    """“Total number” and “average yield” say no more than “number” and “yield”."""
    pooled = word.value == "mean" and "am" in reading.sentence.shape and "daily" not in reading.said
    pooled &= reading.query.grain in ("", BY_PERIOD) or "per" not in reading.said
    if word.value != "sum" and not pooled:
        raise Unclear(f"I cannot take the {word.text} of a count or a rate. Ask for it by day, or in total?")
    return []


def _aggregates(reading: Reading, items: list[Item]) -> list[Item]:
    pairs = [(word.value, column.value) for column in only(items, "n") for word in only(items, "a")]
    query = reading.query
    if "per" in reading.said and not query.grain and all(kind in ("median", "stdev") for kind, _ in pairs):
        # Where each row is a lot, the median per lot is that of the rows.
        query.by = [name for name in query.by if not reading.table.is_key(reading.column(name))]
    each = reading.query.grain.replace(BY_PERIOD, "") or (
        "per" in reading.said and " and ".join(reading.query.by)
    )
    if each and any(kind != "sum" and adds_up(column) for kind, column in pairs):
        raise Unclear(f"Of single rows, or of each {each}'s total? Ask for the totals by it.")
    return [Item("M", Measure(kind=kind, column=column.name)) for kind, column in pairs] + only(items, "u")
