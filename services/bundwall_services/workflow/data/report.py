"""What an answer's report, workbook and briefing hold."""

import json
from typing import Any

from bundwall.data_values import plain_value
from bundwall.v1.data_answer_pb2 import DataAnswer
from bundwall_services.workflow.data.query import MOST_ROWS
from bundwall_services.workflow.deliverables import (
    Chart,
    Claim,
    Column,
    Deliverable,
    Format,
    Formula,
    Section,
    Table,
)

_SHORT_TABLE = 15
_COUNTS = ("inspected", "passed", "failed", "count", "rows")


def deliverable(answer: DataAnswer, file_format: Format) -> Deliverable:
    sources = list(answer.sources)
    result = Section(
        heading="Calculated",
        claims=[
            Claim(text=text, kind="calculated", evidence=sources)
            for text in [answer.understood, *answer.calculated]
        ],
    )
    # A long table goes after the findings, so that they stay on the first page.
    rows = result if len(answer.rows) <= _SHORT_TABLE else Section(heading="Rows")
    rows.tables += [_table(answer)] if answer.rows else []
    if answer.HasField("chart"):
        chart, series = (
            answer.chart,
            {each.name: list(map(plain_value, each.values)) for each in answer.chart.series},
        )
        drawn = {
            "kind": chart.kind,
            "title": chart.title,
            "categories": list(chart.categories),
            "series": series,
        }
        result.charts.append(Chart.model_validate(drawn | {"evidence": sources}))
    others = {
        "Retrieved from the documents": [
            Claim(text=each.quote, kind="read", evidence=[each]) for each in answer.retrieved
        ],
        "Interpreted": [Claim(text=text, kind="interpreted") for text in answer.interpreted],
        "Missing": [Claim(text=text, kind="missing") for text in answer.missing],
        "Query": [
            Claim(text=" ".join(sql.split()), kind="calculated")
            for sql in answer.sql.split(";\n\n")
            if sql and file_format != "pptx"
        ],
    }
    sections = [Section(heading=heading, claims=claims) for heading, claims in others.items() if claims]
    sections += [rows] * (rows is not result)
    return Deliverable(title=answer.question, sections=[result, *sections], sources=sources)


def _table(answer: DataAnswer) -> Table:
    names = list(answer.columns)
    rows: list[list[Any]] = [[plain_value(value) for value in row.values] for row in answer.rows]
    # With blanks, a top few or rows cut off, the cells at hand are not all that a figure came from.
    cut = len(rows) >= MOST_ROWS
    whole = not cut and "limit" not in json.loads(answer.query)
    formulas = _formulas(names, whole, blanks="FILTER" in answer.sql)
    columns, totals = [], list[Any]()
    for place, name in enumerate(names):
        cells = [row[place] for row in rows]
        large = any(isinstance(cell, float) and abs(cell) >= 10 for cell in cells)
        columns.append(Column(name=name, decimals=2 if large or name.endswith("[%]") else None))
        adds_up = place and name in _COUNTS and all(isinstance(cell, int) for cell in cells)
        totals.append(Formula(formula=f"SUM({{{place}:all}})", value=sum(cells)) if adds_up else None)
        for row in rows if name in formulas else []:
            row[place] = row[place] if None in row else Formula(formula=formulas[name], value=row[place])
    totals = ["Total", *totals[1:]] if any(totals) and len(rows) > 1 and not cut else []
    return Table(title="Result", columns=columns, rows=rows, totals=totals, evidence=list(answer.sources))


def _formulas(names: list[str], whole: bool, blanks: bool) -> dict[str, str]:
    """For the columns that follow from others in the same result."""
    place = {name: f"{{{number}}}" for number, name in enumerate(names)}
    formulas = {}
    if {"passed", "inspected", "yield [%]"} <= set(names) and not blanks:
        formulas["yield [%]"] = f"100*{place['passed']}/{place['inspected']}"
    if "cumulative [%]" in names and whole:
        formulas["share [%]"] = "100*{1}/SUM({1:all})"
    if names[2:] == ["centre", "lower", "upper", "outside"] and whole:
        formulas |= {"centre": "AVERAGE({1:all})", "outside": "IF(OR({1}<{3},{1}>{4}),1,0)"}
    return formulas
