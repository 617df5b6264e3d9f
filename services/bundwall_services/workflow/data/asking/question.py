"""Reads a question against every table that the user may see, and keeps the one reading that fits."""

import re
from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from bundwall_services.workflow.data.asking.accounting import unaccounted
from bundwall_services.workflow.data.asking.conditions import idioms_joined, not_fitted, only
from bundwall_services.workflow.data.asking.periods import cut_periods
from bundwall_services.workflow.data.asking.phrasing import said_plainly
from bundwall_services.workflow.data.asking.reader import read_query
from bundwall_services.workflow.data.asking.reading import Reading
from bundwall_services.workflow.data.asking.vocabulary import Item, Vocabulary
from bundwall_services.workflow.data.asking.words import name_words, normalised, tokens
from bundwall_services.workflow.data.query import Query, Unclear, check, has_verdicts, which_table
from bundwall_services.workflow.data.schema import Table

_DOCUMENT = r"(?:manuals?|procedures?|documents?|documentation|sops?|handbooks?)"
_ABOUT_DOCUMENTS = re.compile(
    rf"[,.?;]*\s*(?:\band\s+)?\bwhat\s+(?:do|does)\s+(?:the|our)\s+(?:\w+\s+)?{_DOCUMENT}\s+"
    r"(?:say|recommend|suggest|advise|require)\b(?P<topic>[^?]*)\??"
    r"|[,.?;]*\s*(?:\band\s+)?\bwhat\s+should\s+(?:we|i)\s+(?:do|check)\b(?:\s+about\s+(?:it|that|this))?\??"
    r"|[,，？?。]*(?:以及|還有|那)?(?:操作|維修)?(?:手冊|說明書|文件|程序書)[^,，？?。]{0,12}[？?。]?",
    re.I,
)

_ABOUT_FILES = re.compile(
    r",?\s*\b(?:(?:and )?(?:put|give|write|make|export)(?: me| it| them)? )?(?:(?:as|in|into|to) )?(?:an? )?"
    r"(?:excel(?: workbook| file)?|xlsx|workbook|spreadsheet|docx"
    r"|word (?:report|document)|pptx|powerpoint|slides)"
    r"(?: of| for| on)?\b",
    re.I,
)


def without_files(request: str) -> str:
    """A free request may also say which files it wants."""
    return _ABOUT_FILES.sub(" ", request)


def split_off_documents(question: str) -> tuple[str, str | None]:
    """The part for the tables, and what the documents are asked about: None if they are not."""
    found = _ABOUT_DOCUMENTS.search(question)
    if not found:
        return question, None
    topic = re.sub(r"\b(?:about|on|to|do|it|that|this|them|the)\b", "", found["topic"] or "", flags=re.I)
    return f"{question[: found.start()]} {question[found.end() :]}", topic.strip(" .")


def understand(question: str, vocabularies: Sequence[Vocabulary], now: datetime) -> tuple[Table, Query]:
    text, periods = cut_periods(normalised(said_plainly(question)))
    asked = tokens(text)
    readings, doubts = [], []
    for vocabulary in vocabularies:
        table, items = vocabulary.table, idioms_joined(vocabulary.read(asked), vocabulary)
        fit, unknown = _fit(table, items, asked), only(items, "?")
        try:
            if unknown:
                raise _unknown(table, items)
            local = now.astimezone(ZoneInfo(table.time_zone)) if table.time_zone else now
            query = read_query(Reading(vocabulary, items), periods, local.replace(tzinfo=None))
            check(query, table)
            if left := unaccounted(items, query, table):
                fit += 1  # It nearly fits, so a table that fits no better does not answer in its place.
                raise not_fitted(left)
            readings.append((fit, table, query))
        except Unclear as doubt:
            doubts.append(((-len(unknown), fit), doubt))
    best = max((fit for fit, _, _ in readings), default=-1)
    closest, doubt_of_closest = max(doubts, key=lambda each: each[0], default=((-1, -1), None))
    # A table that knows the question's words better, and still has a doubt, is not passed over.
    if doubt_of_closest and (not readings or closest > (0, best)):
        raise doubt_of_closest
    return _the_one([(table, query) for fit, table, query in readings if fit == best], asked)


def _fit(table: Table, items: list[Item], asked: list[str]) -> int:
    """How many of the question's words are the table's own."""
    own = sum(len(item.text.split()) for item in only(items, "cnftDvx*"))
    has_yield = any(column.role in ("inspected", "passed", "result") for column in table.columns)
    of_measures = {word for item in only(items, "m") for word in item.text.split()}  # “defect rate”
    named = set(name_words(table.name)) & set(asked) - {"fail", "machine", *of_measures}
    of_yield = any(item.text != "fail rate" for item in only(items, "m")) or "unit" in asked
    of_defects = "defect" in table.name and any(item.text.startswith("fail ") for item in only(items, "c"))
    return (
        own
        + (of_defects and "defect" not in named)
        + len(named)
        + 2 * any(item.value == "short name" for item in only(items, "o"))
        + (named == set(name_words(table.name)))
        + (has_yield and of_yield)
    )


def _the_one(readings: list[tuple[Table, Query]], asked: list[str]) -> tuple[Table, Query]:
    if any(table.playing("inspected") and _is_of_units(query, asked) for table, query in readings):
        # No defect or state was named, and only production has every lot and unit.
        readings = [(table, query) for table, query in readings if has_verdicts(table)] or readings
    if all(
        query.measures and {each.kind for each in query.measures} == {"distinct"} for _, query in readings
    ):
        readings = [each for each in readings if each[0].playing("inspected")] or readings
    if len(readings) > 1:
        raise which_table(table for table, _ in readings)
    return readings[0]


def _is_of_units(query: Query, asked: list[str]) -> bool:
    """“How many lenses?” or “which line ran B0420?”, and not “the rows of line 2”."""
    if query.tool == "rows":
        return bool(query.shown) or "when" in asked
    return {each.kind for each in query.measures} <= {"units", "distinct"} and "defect" not in asked


def _unknown(table: Table, items: list[Item]) -> Unclear:
    runs = re.finditer(r"\?+", "".join(item.code for item in items))
    phrases = [" ".join(item.text for item in items[run.start() : run.end()]) for run in runs]
    joined = re.sub(r"(?<=[\u2e80-\u9fff]) (?=[\u2e80-\u9fff])", "", "”, “".join(phrases))
    columns = ", ".join(column.name for column in table.columns[:40])
    return Unclear(f"What is “{joined}”? The nearest table, {table.name}, has the columns {columns}.")
