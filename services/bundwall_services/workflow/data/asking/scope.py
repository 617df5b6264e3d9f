"""Which rows a question is about, and which of them are the part in a share. Codes: see vocabulary.Item."""

import re
from dataclasses import replace

from bundwall_services.workflow.data.asking.conditions import (
    only,
)
from bundwall_services.workflow.data.asking.reading import Reading
from bundwall_services.workflow.data.asking.vocabulary import Item
from bundwall_services.workflow.data.query import (
    RATES,
    Measure,
    Unclear,
    has_verdicts,
)

_SHARE_OF_WHAT = "A share of what, in what? Ask as in “what share of line 2's defects are scratches”."


def read_conditions(reading: Reading) -> None:
    sentence, query = reading.sentence, reading.query
    query.either = bool(re.search(r"F\|F", sentence.shape)) and sentence.shape.count("F") == 2
    if query.either and "%" not in sentence.shape:
        sentence.take(r"\|")
    for found in re.finditer("F(?=&F)", sentence.shape if "2" not in sentence.shape else ""):
        pair = sentence.items[found.start() : found.start() + 3 : 2]
        flags = all(reading.column(item.value.column).type == "flag" for item in pair)
        if flags and not all(item.value.negated for item in pair):
            raise Unclear(f"“{pair[0].text} and {pair[1].text}”: say “both”, or “or”, or ask for each.")
    sentence.rewrite("(?<=Z)F+", lambda items: [replace(item, lead=item.lead or "in") for item in items])
    if "&" not in sentence.shape and any(item.value in RATES for item in only(sentence.items, "m")):
        sentence.rewrite("%", lambda items: items * bool(items[0].value))  # 良率是百分之幾
    sentence.rewrite("F[o_]*D?Z", lambda items: [replace(items[0], lead="link"), *items[1:-1]])
    if "FF%" in sentence.shape and only(sentence.items, "%")[0].value == "share":
        raise Unclear(_SHARE_OF_WHAT)  # “Type L failure share” may be of type L, or of the failures.
    items = sentence.take("F")
    whole = next((sentence.items[found.end()] for found in re.finditer("%(?=[oc])", sentence.shape)), None)
    if shares := sentence.take("%"):
        items = _share(reading, shares[0], whole, items)
    query.where = [item.value for item in items]
    chosen = [each.column for each in query.where if each.test in ("in", "is_code") and not each.negated]
    if len(set(chosen)) < len(chosen) and not query.either:
        raise Unclear("One column has two conditions. Ask for each, or for the figures by that column.")
    excluded = {each.column for each in query.where if each.negated}
    sides = [item for item in sentence.take("E") if item.value.name not in excluded]
    if {"2", "c"} <= {*sentence.shape} and any(item.value.role in ("defect", "state") for item in sides):
        raise Unclear("I cannot find those that had both. Ask for each, or say “or”.")
    # “Lines 1 and 3 by shift” and “the total of lines 1 and 3” are of both together.
    pooled = re.search("[BW]o?[cD]", sentence.shape) or reading.together()
    apart = reading.cues & {"compare", "apart"} or not pooled
    query.by = [item.value.name for item in sides if apart]
    query.compared |= bool(query.by) and "compare" in reading.cues
    query.having = [item.value for item in sentence.take("H")]
    _rate_of_its_own_rows(reading)


def _rate_of_its_own_rows(reading: Reading) -> None:
    """Among the rows that failed, the reject rate is 100 %, which nobody asks."""
    rated = any(item.value != "throughput" for item in only(reading.sentence.items, "m"))
    for each in reading.query.where if rated else []:
        column = reading.column(each.column)
        if column.role in ("defect", "result") or (column.role, column.type) == ("failed", "flag"):
            raise Unclear(f"A rate of what? Ask as in “what share of all rows have {each.column}”.")


def _share(reading: Reading, word: Item, whole: Item | None, items: list[Item]) -> list[Item]:
    """Takes the condition that is the part, and leaves those that narrow the whole."""
    sentence = reading.sentence
    if [item.value.role for item in only(sentence.items, "n")] in (["passed"], ["failed"]):
        of_them = "_n" in sentence.shape and only(sentence.items, "n")[0].lead in ("in", "all")
        in_each = "no" in sentence.shape and reading.said & {"per", "each"} and word.value != "share"
        if of_them and (items or ("B" in sentence.shape and not in_each)):
            raise Unclear("The rate, or a share of the total? Ask for the reject rate, or for the totals.")
        role = sentence.take("n")[0].value.role
        reading.query.measures.append(Measure(kind="yield" if role == "passed" else "reject_rate"))
        return items
    flags = [item for item in items if reading.column(item.value.column).type == "flag"]
    if word.value == "rate":
        counts_all = has_verdicts(reading.table)  # A list of defects has no sound units to divide by.
        parts = flags + [i for i in items if i not in flags and counts_all and reading.is_defect(i.value)]
    elif not items and (
        re.search("[BD]", sentence.shape)
        or any(each.value.role == "defect" for each in only(sentence.items, "c"))
    ):
        reading.cues.add("pareto")
        return items
    else:
        parts = [item for item in items if item.lead == "link"]
        parts = parts or [
            item for item in items[-1:] if item.text.endswith(("fail", "pass")) and not item.lead
        ]
        parts = parts or (
            items if not re.search("[BW]" if word.value == "share" else "B", sentence.shape) else []
        )
    if len(parts) != 1 or any(not item.lead for item in items[items.index(parts[0]) + 1 :]):
        raise Unclear(_SHARE_OF_WHAT)
    of_rows = whole is not None and _names_the_rows(reading, whole)
    if of_rows:
        sentence.rewrite("c", lambda found: [Item("_")] if found[0] is whole else found)
    reading.query.measures.append(Measure(kind="share", part=parts[0].value, of_rows=of_rows))
    return [item for item in items if item is not parts[0]]


def _names_the_rows(reading: Reading, noun: Item) -> bool:
    """“Of the records”, or “of the lots” where each row is a lot."""
    if noun.code == "c":
        return bool(noun.lead) and reading.table.is_key(noun.value)
    return noun.text in ("row", "record", "entry")
