"""Asks about every value in use whose ink the parser did not trust."""

import re

from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.intake_pb2 import Cell
from bundwall_services.workflow.inspection.report import Point, Report

from .dates import dates_in
from .questions import DATE_FIELDS, THICKNESS_FIELDS, Questions
from .text import Strip

Address = tuple[int, str, float, float, str]
_WHY_DOUBTED = {
    Cell.DISAGREEMENT: "was read in two ways",
    Cell.UNREAD: "could not be read in full",
    Cell.HANDWRITING: "is handwritten",
    Cell.STRUCK_THROUGH: "is struck through",
    Cell.HIDDEN: "is in text that a reader would not see",
}


def _address(source: Evidence) -> Address:
    return (
        source.page,
        source.cell,
        source.box.x0,
        source.box.y0,
        "" if source.cell or source.box.x1 else source.quote,
    )


def check_doubts(report: Report, strips: list[Strip], questions: Questions) -> None:
    doubted = {
        _address(text.source()): text.cell for strip in strips for text in strip.cells if text.cell.doubt
    }
    if not doubted:
        return
    for name in ("equipment_tag", "piping_class", "injection_point", "inspection_date"):
        value = getattr(report, name)
        if value and (question := _why(doubted, value.source, value.printed)):
            questions.about_value(name, value, question)
    for name in (*THICKNESS_FIELDS, *DATE_FIELDS):
        _check_field(report.points, name, doubted, questions)
    for point in report.points:
        if question := _why(doubted, point.source, point.id):
            questions.about_id(point, question)
    _check_swallowed(report.points, doubted, questions)


def _check_swallowed(points: list[Point], doubted: dict[Address, Cell], questions: Questions) -> None:
    """A stamp that hides a ruling line joins two cells, and the second then looks blank."""
    joined = {address for address, cell in doubted.items() if cell.column_span > 1}
    given = [name for name in THICKNESS_FIELDS if any(getattr(point, name) for point in points)]
    for point in points if joined else ():
        values = {name: getattr(point, name) for name in given}
        if any(value and value.source and _address(value.source) in joined for value in values.values()):
            for name in (name for name, value in values.items() if value is None):
                questions.about_point(point, name, "a mark covers this cell. What does the report say?")


def _check_field(points: list[Point], name: str, doubted: dict[Address, Cell], questions: Questions) -> None:
    having = [point for point in points if getattr(point, name)]
    by_cell: dict[tuple[Address, str], list[Point]] = {}
    for point in having:
        for value in [getattr(point, name), *(point.readings if name == "current_mm" else [])]:
            if (
                value.source
                and not value.entered
                and (question := _why(doubted, value.source, value.printed))
            ):
                by_cell.setdefault((_address(value.source), question), []).append(point)
    for (_, question), sharing in by_cell.items():
        questions.about_points(sharing, having, name, question)


def _why(doubted: dict[Address, Cell], source: Evidence | None, printed: str) -> str:
    cell = doubted.get(_address(source)) if source else None
    if cell is None:
        return ""
    # A letter that runs into a date changes nothing. Before any other figure it may be a misread digit.
    opening = r"(?<![\d.])" if re.search(r"\d{4}", printed) and dates_in(printed) else r"(?<![\w.])"
    whole = re.compile(rf"{opening}{re.escape(printed)}(?![\w]|\.\d)")
    agreed = printed != cell.text and cell.other_readings and all(map(whole.search, cell.other_readings))
    if cell.doubt == Cell.DISAGREEMENT and agreed:
        return ""  # The readings differ in some other part of the cell.
    others = f" (also as {', '.join(cell.other_readings)})" if cell.other_readings else ""
    return f'"{printed}" {_WHY_DOUBTED[cell.doubt]}{others}. What does the report say?'
