"""Reopens the rendered note and workbook, and checks that both say what the assessment says.

Figures are read back as numbers and held against the unrounded results, so a fault in the wording
cannot hide itself. Formulas are not recalculated here; the tests do that.
"""

import io
import math
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook

from bundwall.errors import BundwallError, Corrupt
from bundwall.signature_block import unpack
from bundwall_services.workflow.inspection.deliverables import wording
from bundwall_services.workflow.inspection.deliverables.case import Case
from bundwall_services.workflow.inspection.deliverables.decision import LONGEST_NAME
from bundwall_services.workflow.inspection.deliverables.location_sheet import HEADING_ROWS, POSITIONS
from bundwall_services.workflow.inspection.deliverables.readings import CURRENT_COLUMN, LIFE_COLUMN
from bundwall_services.workflow.inspection.deliverables.workbook import SUMMARY

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_REMEDY = "This is a fault in Bundwall. Do not use the files, and tell the administrator."


class _Stated(NamedTuple):
    """What one of the files says."""

    answers: dict[str, str]  # By label.
    locations: list[tuple[str, str, str]]  # Name, current thickness and life.


def check_deliverables(case: Case, note: bytes, workbook: bytes) -> None:
    """Raises Corrupt, naming what differs. Two files that pass agree with each other."""
    for name, reader, content in (("note", _read_note, note), ("workbook", _read_workbook, workbook)):
        try:
            differences = list(dict.fromkeys(_differences(case, reader(content))))
        except (BundwallError, CalamineError, ElementTree.ParseError, LookupError) as error:
            raise Corrupt("DELIVERABLE_UNREADABLE", f"The {name} could not be read back.", _REMEDY) from error
        if differences:
            message = f"The {name} differs from the calculation in: {', '.join(differences).lower()}."
            raise Corrupt("DELIVERABLES_DISAGREE", message, _REMEDY)


def _differences(case: Case, stated: _Stated) -> Iterator[str]:
    assessment, answers = case.assessment, stated.answers
    texts = {
        wording.TAG: case.tag,
        wording.DISPOSITION: wording.disposition(assessment),
        wording.GOVERNING: assessment.governing_point or wording.NONE,
        wording.DUE: wording.day(assessment.next_inspection_date),
    }
    yield from (label for label, text in texts.items() if _name(answers[label]) != _name(text))
    if not _is_rounded_down(answers[wording.LIFE], assessment.remaining_life_y, assessment.not_limited):
        yield wording.LIFE
    if not _is_rounded_down(answers.get(wording.INTERVAL, wording.NONE), assessment.next_inspection_years):
        yield wording.INTERVAL
    if [_name(name) for name, _, _ in stated.locations] != [_name(point.id) for point in case.report.points]:
        yield "the list of locations"
        return
    for (_, current, life), (point, result) in zip(stated.locations, case.locations, strict=True):
        measured = point.current_mm
        if not (abs(_number(current) - measured.value) < 1e-6 if measured else current == wording.NONE):
            yield "a location's current thickness"
        if not _is_rounded_down(life, result.remaining_life_y, result.not_limited):
            yield "a location's life"


def _name(text: str) -> str:
    """As page one shows it."""
    shown = wording.clipped(text.rstrip("†"), LONGEST_NAME)
    return wording.NONE if shown == wording.NOT_STATED else shown


def _number(text: str) -> float:
    try:
        return float(text.removesuffix(" years").removesuffix("†"))
    except ValueError:
        return math.nan


def _is_rounded_down(shown: str, years: float | None, not_limited: bool = False) -> bool:
    if years is None:
        return shown.lower().startswith("not limited") if not_limited else shown == wording.NONE
    return -1e-8 <= years - _number(shown) < 0.01


def _read_note(note: bytes) -> _Stated:
    body = ElementTree.fromstring(unpack(note)["word/document.xml"])[0]
    tables = {
        title.get(f"{_W}val"): [
            [_paragraphs(cell) for cell in row.iter(f"{_W}tc")] for row in table.iter(f"{_W}tr")
        ]
        for table in body.iter(f"{_W}tbl")
        for title in table[0].iter(f"{_W}tblCaption")
        if title.get(f"{_W}val") in (wording.DECISION, wording.LOCATIONS, wording.SUM)
    }
    answers = {
        label: wording.NONE if answer == wording.NOT_STATED else answer
        for label, answer in tables[wording.DECISION][0]
    }
    answers |= {step[0][0]: step[2][0] for step in tables.get(wording.SUM, [])}
    answers[wording.TAG] = _paragraphs(body[0])[0].partition(": ")[2]
    headline = _paragraphs(body.findall(f"{_W}tbl")[1])[1]
    answers[wording.DISPOSITION] = headline.partition(": ")[2].removesuffix(" (provisional)")
    rows = tables[wording.LOCATIONS][1:]
    return _Stated(answers, [(row[0][0], row[CURRENT_COLUMN][0], row[LIFE_COLUMN][0]) for row in rows])


def _paragraphs(element: ElementTree.Element) -> list[str]:
    return [
        "".join("\n" if part.tag == f"{_W}br" else part.text or "" for part in paragraph.iter())
        for paragraph in element.iter(f"{_W}p")
    ]


def _read_workbook(workbook: bytes) -> _Stated:
    book = CalamineWorkbook.from_filelike(io.BytesIO(workbook))
    summary, locations = (
        book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in (SUMMARY, wording.LOCATIONS)
    )
    return _Stated(
        {_text(row[0]): _text(row[1]) for row in summary},
        [_location(row) for row in locations[HEADING_ROWS:]],
    )


def _location(row: Sequence[object]) -> tuple[str, str, str]:
    name, current, life = (_text(row[POSITIONS[column]]) for column in ("id", "current", "shown_life"))
    return name, current, life


def _text(value: object) -> str:
    return wording.day(value) if isinstance(value, date) else str(value)
