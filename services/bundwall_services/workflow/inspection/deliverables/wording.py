"""How figures, dates, outcomes and addresses are spelled, the same in the note and the workbook."""

import math
import re
from collections.abc import Iterable
from datetime import date
from typing import Any

from bundwall.citations import document_name
from bundwall.signature_block import printable
from bundwall.v1.evidence_pb2 import Evidence
from bundwall_services.workflow.inspection.assessment import Assessment, Disposition, Flag, RateMethod
from bundwall_services.workflow.inspection.report import Value
from bundwall_services.workflow.shortening import shortened

NONE = "–"
NOT_LIMITED = "Not limited by corrosion"
NOT_STATED = "Not stated"
NOT_DECIDED = "Not decided"
SAMPLE_NOTICE = "SAMPLE: fictional rules"

# The labels under which the agreement check finds the answers in both files.
TAG, DISPOSITION, GOVERNING, LIFE = "Equipment tag", "Disposition", "Governing location", "Remaining life"
INTERVAL, DUE = "Interval", "Next survey due"
LOCATIONS, DECISION, SUM = "Locations", "Decision", "The sum"

DISPOSITIONS: dict[Disposition, str] = {
    "continue": "Continue in service",
    "monitor": "Monitor",
    "repair": "Repair",
    "remove_from_service": "Remove from service",
    "insufficient_data": "Insufficient data",
}
FLAGS: dict[Flag, str] = {
    "below_minimum": "Below minimum",
    "component_replaced": "Component replaced",
    "embedded_instruction": "Instruction in the report",
    "missing_reading": "Missing reading",
    "missing_required_thickness": "No required thickness",
    "summary_contradicts_data": "Summary contradicts readings",
    "thickness_growth": "Apparent growth",
}
METHODS: dict[RateMethod, str] = {
    "higher": "higher",
    "mean": "mean",
    "long_term": "long-term",
    "short_term": "short-term",
}
_LAST_PART = re.compile(r"(.*!|.*, column )(.+)", re.DOTALL)


def disposition(assessment: Assessment) -> str:
    return DISPOSITIONS[assessment.disposition.value] if assessment.disposition else NOT_DECIDED


def rounded_down(years: float) -> float:
    """To hundredths. The inner rounding keeps 4.999999999999 years, which is binary noise, at 5."""
    return math.floor(round(years * 100, 6)) / 100


def years(figure: float) -> str:
    return f"{rounded_down(figure):.2f}"


def life(figure: float | None, *, not_limited: bool, unit: str = "") -> str:
    if figure is None:
        return NOT_LIMITED if not_limited else NONE
    return years(figure) + unit


def decimals(figure: float, least: int) -> int:
    """As many as it takes to show the figure exactly: 0.322 in is 8.1788 mm, not 8.18."""
    return max(least, len(f"{figure:.6f}".rstrip("0").partition(".")[2]))


def thickness(mm: float) -> str:
    return f"{mm:.{decimals(mm, 2)}f}"


def rate(mm_per_year: float | None) -> str:
    return NONE if mm_per_year is None else f"{mm_per_year:.4f}"


def day(on: date | None) -> str:
    return f"{on.day} {on:%b} {on.year}" if on else NONE


def as_printed(value: Value[float]) -> str:
    """With its unit, unless the report printed that beside the figure."""
    return (
        value.printed if re.search(r'[a-zA-Z"″]', value.printed) else f"{value.printed} {value.unit or 'mm'}"
    )


def clipped(text: str, length: int) -> str:
    return shortened(" ".join(printable(text).split()), length)


def clause(rule: Evidence | None) -> str:
    if rule is None:
        return ""
    return document_name(rule) + f", clause {rule.clause}" * bool(rule.clause)


def clauses(rules: Iterable[Evidence]) -> str:
    """Names a document once for all its clauses."""
    documents: dict[str, dict[str, None]] = {}
    for rule in rules:
        documents.setdefault(document_name(rule), {})[rule.clause] = None
    return "; ".join(
        f"{name} {', '.join(f'§{each}' for each in cited if each)}".strip()
        for name, cited in documents.items()
    )


def address(source: Evidence | None) -> str:
    if source is None:
        return ""
    page = f"page {source.page}" if source.page and "!" not in source.cell else ""
    return ", ".join(filter(None, [page, source.cell]))


def origin(value: Value[Any]) -> str:
    return "entered in review" if value.entered else address(value.source)


def origins(values: Iterable[tuple[str, Value[Any] | None]]) -> str:
    """Where named values came from, saying once what they share: "page 1, table 2, row 5, column 3, 4"."""
    groups: dict[str, tuple[list[str], set[str]]] = {}
    for name, value in values:
        if value is None:
            continue
        whole = origin(value)
        shared, own = parts.groups() if (parts := _LAST_PART.fullmatch(whole)) else (whole, "")
        names, endings = groups.setdefault(shared, ([], set()))
        names.append(name)
        endings.add(own)
    named = len({frozenset(names) for names, _ in groups.values()}) > 1
    return "; ".join(
        (f"{', '.join(dict.fromkeys(names))}: " if named else "")
        + shared
        + ", ".join(sorted(endings, key=lambda ending: (len(ending), ending)))
        for shared, (names, endings) in groups.items()
        if shared
    )


def subject(key: str) -> str:
    """A review item's key in words: "points[CML-04].current_mm" is "CML-04, current thickness"."""
    point, _, field = key.rpartition("].")
    words = field.replace("_mm", " thickness").replace("_", " ").replace(".", ", ")
    words = words.replace("[", " ").replace("]", "")
    place = "All locations" if point == "points[*" else point.removeprefix("points[")
    return f"{place}, {words}" if point else words.capitalize()
