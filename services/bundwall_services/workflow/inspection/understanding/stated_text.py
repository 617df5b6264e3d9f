"""Finds the thicknesses that a report gives outside its table, and what each is said to be."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bundwall_services.workflow.inspection.report import Unit

from .dates import without_dates
from .figures import Figure, entry, figures_in, unit_named
from .labels import Phrase, label_likeness
from .locations import Location
from .questions import Questions
from .replacement_words import says_replaced
from .text import Text
from .vocabulary import meanings

_REFERENCE = re.compile(r"(?:clause|para|section|rev|B|CML|TML)\.? ?$")
_A_SIZE = re.compile(r"(?:NPS|DN|NB|size)\s?\d[\d/.]*|\d\s?(?:NPS|NB)", re.IGNORECASE)
_NOT_A_WALL = frozenset({"alert", "allowance", "derived", "calibration"})
_OF_THE_GAUGE = re.compile(
    r"probe|transducer|detect|gauge(?:'s)? (?:lower|range|limit)|gauge accuracy|resolution|accura|±|\+/-"
    r"|\bpit|deep",
    re.IGNORECASE,
)


@dataclass
class Stated:
    role: str  # "required", "nominal" or "baseline"; for any other the readings must tell.
    figure: Figure
    unit: Unit | None
    applies_to: str
    origin: Text


def stated_in(phrases: list[Phrase]) -> list[Stated]:
    return [stated for phrase in phrases for stated in _stated(phrase)]


def _is_length(figure: Figure) -> bool:
    is_size = (
        figure.unit == "in" and figure.decimals < 3 and figure.number >= 0.5 and figure.number % 0.25 == 0
    )
    return not is_size and figure.number > 0 and bool(figure.unit or figure.decimals)


def _lengths(phrase: Phrase) -> list[Figure]:
    text = phrase.text
    whole_cell = entry(text).figures and meanings(phrase.label) & {"required", "nominal", "thickness"}
    return [
        figure
        for figure in figures_in(text)
        if (whole_cell or _is_length(figure))
        and not _REFERENCE.search(text[max(0, figure.start - 9) : figure.start])
    ]


def _stated(phrase: Phrase) -> Iterator[Stated]:
    text, figures = phrase.text, _lengths(phrase)
    if not figures or _OF_THE_GAUGE.search(phrase.label) or says_replaced(phrase.whole):
        return
    edges = [0, *(edge for figure in figures for edge in (figure.start, figure.end)), len(text)]
    between = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    # "4.0 for NPS 8, 1.8 for NPS 2" names what each figure is for after it; "shell 13, heads 12" before it.
    names_follow = re.match(r"\s*(?!\(?(?:per|from|to|by|as|ref)\b|throughout)[(\w]", between[-1])
    role = ""
    for i, figure in enumerate(figures):
        before, after = between[i].rpartition(";")[2] if i else f"{phrase.label} {between[0]}", between[i + 1]
        if i and before.strip() in ("(", "/", "[") and figure.unit != figures[i - 1].unit:
            continue  # The same wall in another unit.
        label = text.partition("(")[0] if re.match(r"\) ?(?:[:=]|is)", before) else before
        role = _role(label) or role or _role(" ".join(after.split()[:4]).split(",")[0])
        unit = (
            figure.unit
            or unit_named(phrase.label)
            or unit_named(between[0].rstrip(" :="))
            or figures[-1].unit
        )
        opens_clause = not i or ";" in between[i]
        applies_to = f"{label if opens_clause else ''} {after.partition(';')[0]}" if names_follow else label
        is_field = text == figure.printed or text.endswith(f": {figure.printed}")
        if role != "other" and (role or unit or is_field):
            yield Stated(role or "unknown", figure, unit, applies_to, phrase.origin)


def _role(label: str) -> str:
    label = re.sub(r"\((?:ex|in)cl[^)]*\)", "", _A_SIZE.sub("", without_dates(label)))
    for text in (re.split(r"[;,] ", label.strip(" ,;"))[-1], label):
        means = meanings(text)
        if {"required", "thickness"} <= means:
            means -= {"allowance"}
        if means & _NOT_A_WALL or _OF_THE_GAUGE.search(text):
            is_limit = means & {"required", "limit"} and means & _NOT_A_WALL == {"derived"}
            return "reading" if is_limit else "other"
        measured = means & {"measured", "current", "previous", "last", "survey"}
        if "required" in means or ("limit" in means and not measured):
            return "required"
        if means & {"nominal", "original", "baseline"} and "size" not in means:
            return "baseline" if "baseline" in means else "nominal"
        if means & {"minimum", "lowest", "limit"}:
            return "reading" if measured and "limit" not in means else "minimum"
        if means & {"size", "quantity"} and "thickness" not in means:
            return "other"
        if measured:
            return "reading"
        if means & {"design", "thickness"}:
            return "wall"
    return ""


def ask_if_required_was_missed(
    phrases: list[Phrase], locations: list[Location], questions: Questions
) -> None:
    """The report seems to give a required thickness, in a way that was not understood."""
    if any(place.point.required_mm for place in locations):
        return
    for phrase in phrases:
        means = meanings(phrase.whole)
        is_field = label_likeness(phrase.label or phrase.text.partition(":")[0]) >= 0.6
        names_it = "required" in means and (
            means & {"thickness", "minimum"} or (is_field and not means & _NOT_A_WALL)
        )
        has_figure = any(map(_is_length, figures_in(phrase.text))) or (
            is_field and re.search(r"\d\w?[.,]|mm", phrase.text)
        )
        unread = is_field and phrase.origin.cell.doubt
        if names_it and (has_figure or unread) and "missing" not in means:
            question = (
                f'"{phrase.whole}" could not be read as a required thickness. Give that thickness, or none.'
            )
            source = phrase.origin.source()
            questions.ask("points[*].required_mm", question, field="required_mm", read="none", source=source)
