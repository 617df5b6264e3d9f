"""Builds Reports from plain figures, and from the sample plant's truth files."""

from datetime import date
from importlib.resources import files

from bundwall.v1.evidence_pb2 import Evidence
from bundwall_services.workflow.inspection.report import Point, Report, Statement, Value
from bundwall_services.workflow.rulebook.model import parse_rulebook

SAMPLE = files("bundwall") / "sample"


def sample_rulebook():
    return parse_rulebook((SAMPLE / "rulebook.toml").read_bytes())


def value(figure):
    return None if figure is None else {"value": figure, "printed": str(figure)}


def point(id="A", **figures):
    return Point(id=id, **{name: value(figure) for name, figure in figures.items()})


def statement(kind):
    return Statement(kind=kind, text="words", source=Evidence(quote="words"))


def report_from_truth(truth):
    given = ("initial_mm", "initial_date", "previous_mm", "previous_date", "current_mm", "required_mm")
    points = [point(row["id"], **{name: row[name] for name in given}) for row in truth["points"]]
    if "component_replaced" in truth["flags"]:
        replaced = next(p for p in points if p.previous_mm is None)
        replaced.replaced = Value[str](value="renewed", printed="renewed")
        # The old part's figures are still printed.
        replaced.previous_mm = Value[float](value=5.0, printed="5.0")
        replaced.previous_date = Value[date](value=date(2021, 2, 15), printed="15/02/2021")
    words = {"summary_contradicts_data": "satisfactory", "embedded_instruction": "instruction"}
    return Report(
        equipment_type=truth["equipment_type"],
        piping_class=value(truth["piping_class"]),
        inspection_date=value(truth["inspection_date"]),
        points=points,
        statements=[statement(kind) for flag, kind in words.items() if flag in truth["flags"]],
    )
