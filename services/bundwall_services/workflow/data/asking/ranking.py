"""“The most”, “the top 5”, “the second worst”. Codes: see vocabulary.Item."""

import re
from dataclasses import replace

from bundwall_services.workflow.data.asking.conditions import (
    only,
)
from bundwall_services.workflow.data.asking.reading import Reading
from bundwall_services.workflow.data.asking.vocabulary import Item
from bundwall_services.workflow.data.asking.words import name_words
from bundwall_services.workflow.data.query import (
    Condition,
    Measure,
    Unclear,
)

_DOWNWARDS = ("min", "least", "rare")


def read_ranking(reading: Reading) -> None:
    def as_superlative(items: list[Item]) -> list[Item]:
        return [replace(items[0], code="S")] if items[0].value in ("max", "min") else items

    sentence = reading.sentence
    sentence.rewrite("a" if "W" in sentence.shape else "a(?=[m#aG])|(?<=9)a", as_superlative)
    if _pools_a_ranking(reading):
        raise Unclear("One figure for them together, or one for each? I can list each: ask for the top few.")
    if (found := re.search("W9[cg]", sentence.shape)) and sentence.items[found.start() + 1].lead == "in":
        raise Unclear("Which ones are meant? Name them.")
    counted = r"(?<=[TN])9(?![%u])|(?<![<b~&nfc])9(?=S|[cDog].*S)|(?<=S)9(?=[cDogn])"
    figures = only(sentence.take(counted), "9")
    words = {"S": sentence.take("S"), "T": sentence.take("T")}
    reading.query.nth = bool(sentence.take("N"))
    twice = len(figures) > 1 or len(words["S"]) > 1 or len({item.value for item in words["T"]}) > 1
    if twice or any(f.value < 1 or f.value % 1 for f in figures):
        raise Unclear("Ask for one ranking at a time, such as the top 5.")
    reading.rank = next((item.value for item in words["S"] + words["T"]), "max" * ("rank" in reading.cues))
    if reading.rank in ("slow", "fast"):
        reading.rank = _by_pace(reading)
        reading.cues.add("pace")
    reading.query.limit = int(figures[0].value) if figures else 0
    sentence.rewrite("_(?=[9nmDa#])|(?<=W)_+", lambda items: [])
    if words["T"] or figures or "rank" in reading.cues:  # “top 5 lots by yield”
        reading.cues.add("top")
        by_figure = f"B(?=o?[nmDa#f{'v' * ('status' in reading.cues)}])"
        if re.search(f"([cDog].*|_){by_figure}", sentence.shape):
            sentence.rewrite(by_figure, lambda items: [])
    if reading.rank:
        sentence.rewrite("B(?=m)", lambda items: [])


def set_order(reading: Reading) -> None:
    query, rank = reading.query, reading.rank
    if not rank:
        return
    kinds = [measure.kind for measure in query.measures]
    if rank in ("best", "worst"):
        harmful = len(kinds) == 1 and _is_harm(reading, query.measures[0])
        if kinds not in (["yield"], ["throughput"]) and not harmful:
            raise Unclear(f"By which figure is it {rank}, and is that the highest or the lowest?")
        rank = "max" if (rank == "best") != harmful else "min"
    if not query.groups and "when" in reading.cues and query.tool == "figures":
        query.grain, reading.subjects = "day", 1
    if len(query.groups) == 2 and len(reading.each) == 1 and reading.subjects:
        query.within = reading.each[0]  # “the most common defect on each line”
    groups = len(query.groups) - bool(query.within)
    if query.tool == "figures" and not groups and kinds and set(kinds) == {rank} and not query.limit:
        return
    one_figure = (
        len(query.shown) == 1 and rank in ("max", "min")
        if query.tool == "rows"
        else len(kinds) == groups == 1
    )
    if not one_figure and query.tool != "status":
        raise Unclear(
            "What is to be ranked, and by which one figure? As in “which line has the lowest yield”."
        )
    if rank in ("common", "rare") and len(query.by) == 1:
        column = reading.column(query.by[0])
        if column.blanks and column.values and not column.role:  # A blank is not the most common code.
            query.where.append(Condition(column=column.name, test="in", values=column.values))
    query.order = "ascending" if rank in _DOWNWARDS else "descending"
    singled_out = (reading.subjects or query.tool == "rows") and "top" not in reading.cues
    query.limit = query.limit or (1 if singled_out else 0)


def _pools_a_ranking(reading: Reading) -> bool:
    """“The average yield of the worst 5 lots”, and not “the 5 lots with the worst average yield”."""
    shape = reading.sentence.shape
    of_them = re.search("a#?[mnD](?=[TS]9|9S)", shape)
    is_of = of_them and reading.sentence.items[of_them.end()].lead == "in"
    return bool(is_of or re.search("[mn]#?S(T?9|T)[cg]a", shape))


def _by_pace(reading: Reading) -> str:
    """The slowest time is the highest, and the slowest speed is the lowest."""
    named = {word for item in only(reading.sentence.items, "n") for word in name_words(item.value.name)}
    if len(named & {"time", "speed"}) != 1:
        raise Unclear("By which figure, and is that its highest or its lowest?")
    return "max" if (reading.rank == "slow") == ("time" in named) else "min"


def _is_harm(reading: Reading, measure: Measure) -> bool:
    """Whether more of it is worse."""
    if measure.kind == "units":
        named = [each.column for each in reading.query.where if not each.negated] + reading.query.by
        return any(reading.column(name).role == "defect" for name in named)
    return measure.kind == "reject_rate" or (
        measure.kind == "sum" and reading.column(measure.column).role == "failed"
    )
