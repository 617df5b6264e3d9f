"""Thicknesses given once for many locations: in the heading, in a footnote, or in a table by size."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bundwall_services.workflow.inspection.understanding.columns import with_role
from bundwall_services.workflow.inspection.understanding.dates import without_dates
from bundwall_services.workflow.inspection.understanding.figures import (
    MARKER,
    Figure,
    Unit,
    entry,
    figures_in,
    nominal_size,
    unit_named,
)
from bundwall_services.workflow.inspection.understanding.labels import Phrase, label_likeness
from bundwall_services.workflow.inspection.understanding.locations import (
    Location,
    Sheet,
    marker_name,
    thickness,
)
from bundwall_services.workflow.inspection.understanding.mentions import Finder
from bundwall_services.workflow.inspection.understanding.questions import Questions
from bundwall_services.workflow.inspection.understanding.text import Text
from bundwall_services.workflow.inspection.understanding.vocabulary import meanings

_NOT_A_WALL = frozenset({"alert", "allowance", "derived", "calibration", "replaced"})
_OF_THE_GAUGE = re.compile(
    r"probe|transducer|gauge accuracy|resolution|accura|±|\+/-|\bpit|deep", re.IGNORECASE
)


@dataclass
class Stated:
    role: (
        str  # "required", "nominal" or "baseline"; "minimum", "wall" and "unknown" need the readings to tell.
    )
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


def _stated(phrase: Phrase) -> Iterator[Stated]:
    text = phrase.text
    whole_cell = bool(entry(text).figures) and bool(
        meanings(phrase.label) & {"required", "nominal", "thickness"}
    )
    figures = [figure for figure in figures_in(text) if whole_cell or _is_length(figure)]
    figures = [
        f for f in figures if not re.search(r"(?:clause|para|section|rev|B|CML|TML)\.? ?$", text[: f.start])
    ]
    if not figures or _OF_THE_GAUGE.search(phrase.label):
        return
    edges = [0, *(edge for figure in figures for edge in (figure.start, figure.end)), len(text)]
    between = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    names_follow = bool(
        re.match(r"\s*(?:\(|(?:for|on|at|in|applies|[A-Za-z\d]))", between[-1])
    ) and not re.match(r"\s*(?:\(?(?:per|from|to|by|as|ref)\b|throughout)", between[-1])
    role = ""
    for i, figure in enumerate(figures):
        before, after = between[i], between[i + 1]
        if i and before.strip() in ("(", "/", "[") and figure.unit != figures[i - 1].unit:
            continue  # The same wall in another unit.
        label = (
            phrase.naming(figure.start, figures[i - 1].end if i else 0) if i else f"{phrase.label} {before}"
        )
        if before.startswith("):"):
            label = text.partition("(")[0]
        role = (
            _role(label)
            or (role if i else "")
            or _role(" ".join(after.split()[:4]).split(",")[0])
            or "unknown"
        )
        unit = (
            figure.unit
            or unit_named(phrase.label)
            or unit_named(between[0].rstrip(" :="))
            or figures[-1].unit
        )
        applies_to = f"{'' if i else label} {after}" if names_follow else label
        if role != "other" and (
            role != "unknown" or unit or text.endswith(f": {figure.printed}") or text == figure.printed
        ):
            yield Stated(role, figure, unit, applies_to, phrase.origin)


def _role(label: str) -> str:
    label = re.sub(r"\((?:ex|in)cl[^)]*\)", "", without_dates(label))
    for text in (re.split(r"[;,] ", label.strip(" ,;"))[-1], label):
        means = meanings(text)
        if "required" in means and "thickness" in means:
            means -= {"replaced", "allowance"}
        if means & _NOT_A_WALL or _OF_THE_GAUGE.search(text):
            return "other"
        measured = means & {"measured", "current", "previous", "last", "survey"}
        if "required" in means or ("limit" in means and not measured):
            return "required"
        if means & {"nominal", "original", "baseline"} and "size" not in means:
            return "baseline" if "baseline" in means else "nominal"
        if means & {"minimum", "lowest", "limit"}:
            return "unknown" if measured and "limit" not in means else "minimum"
        if measured or (means & {"size", "quantity"} and "thickness" not in means):
            return "other"
        if means & {"design", "thickness"}:
            return "wall"
    return ""


def stated_by_table(sheet: Sheet) -> list[Stated]:
    """A table of required or nominal walls by size or component."""
    keys = with_role(sheet.columns, "id", "size", "description")
    found = []
    for series in (series for series in sheet.series if series.role in ("required", "nominal", "baseline")):
        column = series.columns[0]
        for i, cell in enumerate(column.cells):
            names = [
                f"NPS {key.cells[i].text}"
                if "size" in key.means and key.cells[i].text[:1].isdigit()
                else key.cells[i].text
                for key in keys
            ]
            found += [
                Stated(series.role, f, column.unit, " ".join(names), cell)
                for f in entry(cell.text).figures[:1]
            ]
    return found


def apply_stated(
    stated: list[Stated], locations: list[Location], unit: Unit, finder: Finder, questions: Questions
) -> None:
    readings = sorted(place.point.current_mm.value for place in locations if place.point.current_mm)
    typical = readings[len(readings) // 2] if readings else 0.0
    has_required = any(place.point.required_mm for place in locations) or any(
        s.role == "required" for s in stated
    )
    extremes = readings[:1] + readings[-1:]
    unexplained = []
    for item in stated:
        mm = item.figure.mm(item.unit or unit)
        if item.role in ("minimum", "wall", "unknown") and mm not in extremes and 0.5 < mm < 2.5 * typical:
            if mm >= typical:
                item.role = "nominal" if item.role == "wall" else ""
            elif item.role == "minimum" and not has_required and mm < readings[0]:
                item.role = "required"
            elif not has_required:
                unexplained.append(item)
    for name, roles in (("required_mm", ("required",)), ("initial_mm", ("baseline", "nominal"))):
        given = next(
            (found for role in roles if (found := [item for item in stated if item.role == role])), []
        )
        if given:
            _apply(name, given, locations, unit, finder, questions)
    if unexplained and not any(place.point.required_mm for place in locations):
        item = unexplained[0]
        question = (
            f"Is the {item.figure.printed} given here the required thickness? Give that thickness, or none."
        )
        questions.ask(
            "points[*].required_mm", question, field="required_mm", read="none", source=item.origin.source()
        )


def _apply(
    name: str,
    given: list[Stated],
    locations: list[Location],
    unit: Unit,
    finder: Finder,
    questions: Questions,
) -> None:
    general: list[Stated] = []
    particular: dict[Location, list[tuple[int, Stated]]] = {}
    unplaced = False
    for item in given:
        matches = _matches(item, locations, finder)
        for location, closeness in matches.items():
            particular.setdefault(location, []).append((closeness, item))
        is_qualified = nominal_size(item.applies_to) and len(given) > 1
        if not matches and is_qualified:
            unplaced |= nominal_size(item.applies_to) != finder.line_size
        elif not matches:
            general.append(item)
        if (
            is_qualified
            and nominal_size(item.applies_to) == finder.line_size
            and not any(p.size for p in locations)
        ):
            general.append(item)
    doubted = []
    for location in locations:
        ranked = particular.get(location, [])
        best = max((closeness for closeness, _ in ranked), default=0)
        options = [item for closeness, item in ranked if closeness == best] or general
        values = {item.figure.mm(item.unit or unit): item for item in options}
        own = getattr(location.point, name)
        if own is None and values:
            item = values[max(values)]
            setattr(location.point, name, thickness(item.figure, item.unit or unit, item.origin))
            if name == "initial_mm":
                location.initial_role = item.role
        if own is None and (len(values) != 1 or (unplaced and not ranked)):
            doubted.append(location.point)
    question = (
        "the report gives this thickness outside the table, and it is not clear which figure applies here."
    )
    questions.about_points(doubted, [place.point for place in locations], name, question)


def _matches(item: Stated, locations: list[Location], finder: Finder) -> dict[Location, int]:
    """The locations that the words name, each with how closely."""
    text = item.applies_to
    if named := finder.named_in(text):
        return dict.fromkeys(named, 100)
    marker = MARKER.match(item.origin.text)
    if marker and (marked := [place for place in locations if marker_name(marker[0]) in place.markers]):
        return dict.fromkeys(marked, 50)
    if len({place.section for place in locations}) > 1 and (
        headed := [place for place in locations if place.section == item.origin.text]
    ):
        return dict.fromkeys(headed, 40)
    size = nominal_size(text)
    if size and any(place.size for place in locations):
        return {place: 20 for place in locations if (place.size or finder.line_size) == size}
    if re.search(r"\b(?:all|every|other|rest|elsewhere|remaining|main)\b", text, re.IGNORECASE):
        return {}
    return finder.described_in(text)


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
