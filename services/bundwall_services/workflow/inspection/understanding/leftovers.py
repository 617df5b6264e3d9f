"""Asks about what was left out: unread pages, unused rows of figures, and a count that differs."""

import re
from collections import Counter

from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.intake_pb2 import Document
from bundwall_services.workflow.inspection.report import Report

from .dates import without_dates
from .labels import Phrase, label_likeness
from .questions import THICKNESS_FIELDS, Questions
from .tables import shape
from .text import Strip
from .vocabulary import meanings

_PLACES = r"(?:[CT]MLs|(?:\w+ )?(?:points|locations|spots|stations))"
_COUNT = re.compile(
    rf"\b(?:all|total of|of the|of) (\d+) {_PLACES}|(?:(?:total|number|no\.?"
    rf"|count)(?: number)?(?: of)? {_PLACES}|[CT]ML count)"
    rf"(?: \w+)?\W+(\d+)\b|^(\d+) {_PLACES} (?:in (?:all|total)|were (?:measured|surveyed|read|gauged))",
    re.IGNORECASE,
)
_BARE_FIGURE = re.compile(r"(?<!\S)\d*[.,]\d+(?!\S)")
_MOST_ROWS_ASKED = 20
_THEN = "Add what is missing with points[ID] answers, then answer this with checked."


def ask_about_pages(document: Document, questions: Questions) -> None:
    for page in document.pages:
        if page.warnings:
            questions.ask(
                f"pages[{page.number}]",
                f"Page {page.number}: {' '.join(page.warnings)} {_THEN}",
                field="points",
                also=THICKNESS_FIELDS,
                read="checked",
                source=Evidence(document=document.name, sha256=document.sha256, page=page.number),
            )


def ask_about_rows(unused: list[Strip], report: Report, questions: Questions) -> None:
    usual = Counter(shape(point.id) for point in report.points).most_common(1)
    ids = {point.id for point in report.points}
    unused = [strip for strip in unused if not set(strip.text.split()) <= ids]  # A sketch's labels.
    rows = [
        strip
        for strip in unused
        if strip.filled and _looks_like_readings(strip, usual[0][0] if usual else "")
    ]
    for number, strip in enumerate(rows[:_MOST_ROWS_ASKED], 1):
        more = f" So do {len(rows) - number} rows after it." if number == _MOST_ROWS_ASKED < len(rows) else ""
        questions.ask(
            f"rows[{number}]",
            f'"{strip.text[:200]}" looks like readings but was not used.{more} {_THEN}',
            field="points",
            also=THICKNESS_FIELDS,
            read="checked",
            source=strip.filled[0].source(strip.text[:200]),
        )


def _looks_like_readings(strip: Strip, id_shape: str) -> bool:
    text = without_dates(strip.text)
    figures = len(_BARE_FIGURE.findall(text))
    if not figures:
        return False
    first = strip.filled[0].text
    if (
        any(_BARE_FIGURE.fullmatch(cell.text) for cell in strip.filled[1:])
        and shape(first) == id_shape
        and re.search(r"\d", first)
    ):
        return True
    if len(strip.filled) > 1 and not re.search(r"[A-Za-z]", text):
        return True
    is_field = (
        label_likeness(first) >= 0.6
        or meanings(first) & {"summary", "calibration", "instrument"}
        or ":" in text
    )
    return figures >= 2 and not is_field and len(re.findall(r"[A-Za-z]{2,}", text)) <= figures + 3


def ask_about_count(phrases: list[Phrase], report: Report, questions: Questions) -> None:
    counts = {len(report.points), sum(point.current_mm is not None for point in report.points)}
    counts.add(sum(len(point.readings) for point in report.points))
    for phrase in phrases:
        found = _COUNT.search(phrase.whole)
        is_about_some = re.search(
            r"clock|each|per\b|not |below|replac|miss|inaccess", phrase.whole, re.IGNORECASE
        )
        if found and not is_about_some and (stated := int(found[1] or found[2] or found[3])) not in counts:
            questions.ask(
                "point_count",
                f"The report speaks of {stated} locations, but {len(report.points)} were read. "
                "Add any that is missing with points[ID] answers, then give the count.",
                field="points",
                read=str(len(report.points)),
                source=phrase.origin.source(phrase.text),
            )
