"""A replaced component starts a new history, whether a remark, a footnote or the prose says so."""

import re
from collections import defaultdict
from itertools import takewhile

from bundwall_services.workflow.inspection.report import Point, Unit, Value

from .answers import denies_replacement
from .dates import dates_in
from .figures import MARKER, figures_in
from .labels import Phrase
from .locations import Location, Thickness, marker_name, start_afresh, thickness
from .mentions import Finder
from .questions import Questions
from .replacement_words import NOT_DONE, says_replaced
from .text import Text, one_line
from .timeline import DateValue, Timeline

_NEW = re.compile(r"\W*new(?:\W*$|\W+(?:\d|since|on|in|as of|from))", re.IGNORECASE)
_KEY = re.compile(r"[A-Za-z\d](?=[:.)] | [-=] )")
_OF_THE_NEW_PART = re.compile(
    r"new|instal|fitt|baseline|\bits?\b|insert|spool|piece|replace|change|start|initial|\bthen\b",
    re.IGNORECASE,
)
_OLD_PART = re.compile(
    r"\b(?:old|was|removed|previous|former|prior|worn|thinned|down to|required|t-?min)\b", re.I
)


def apply_replacements(
    locations: list[Location],
    phrases: list[Phrase],
    finder: Finder,
    unit: Unit,
    timeline: Timeline,
    questions: Questions,
) -> None:
    notes = _notes_in_prose(locations, phrases, finder, questions)
    for location in locations:
        point = location.point
        if point.remark and (
            _NEW.match(point.remark) or says_replaced(point.remark) or _reads_like_one(point, point.remark)
        ):
            notes[location].insert(0, location.remarks[0].saying(point.remark))
        elif says_replaced(point.description) and dates_in(point.description):
            notes[location].insert(0, location.id_cell.saying(point.description))
        if notes[location] and not denies_replacement(point.id, questions.answers):
            _restart(point, notes[location], unit, timeline, questions)


def _grew(point: Point) -> bool:
    return bool(
        point.current_mm and point.previous_mm and point.current_mm.value > point.previous_mm.value + 0.1
    )


def _reads_like_one(point: Point, text: str) -> bool:
    """A wall that grew, beside a date and a thickness, was replaced whatever the verb."""
    full_walls = point.current_mm and any(
        f.decimals and f.mm(point.current_mm.unit or "mm") > point.current_mm.value for f in figures_in(text)
    )
    return bool(_grew(point) and dates_in(text) and full_walls and not NOT_DONE.search(text))


def _notes_in_prose(
    locations: list[Location], phrases: list[Phrase], finder: Finder, questions: Questions
) -> defaultdict[Location, list[Text]]:
    notes: defaultdict[Location, list[Text]] = defaultdict(list)
    marked: defaultdict[str, list[Location]] = defaultdict(list)
    for location in locations:
        for name in location.markers:
            marked[name].append(location)
    unplaced = 0
    for i, phrase in enumerate(phrases):
        marker = MARKER.match(phrase.whole) or MARKER.match(phrase.origin.text)
        marker = marker or _KEY.match(phrase.origin.text) or re.match(r"\d(?=[.)]? )", phrase.text)
        targets = _named_as_replaced(phrase, finder) or (marked[marker_name(marker[0])] if marker else [])
        sequels = takewhile(lambda sequel: _carries_on(sequel, finder), phrases[i + 1 : i + 5])
        text = " ".join([phrase.text, *(sequel.text for sequel in sequels)])
        if not says_replaced(phrase.whole):
            targets = [place for place in targets if _reads_like_one(place.point, phrase.text)]
        elif not targets:
            grown = [place for place in finder.described_in(phrase.text) if _grew(place.point)]
            targets = grown if len(grown) == 1 else []
            if not targets and not _follows_a_note(phrase, notes, locations):
                unplaced += 1
                _ask_where(unplaced, phrase, questions)
        for location in targets:
            notes[location].append(phrase.origin.saying(text))
    return notes


def _named_as_replaced(phrase: Phrase, finder: Finder) -> list[Location]:
    """One sentence may list remarks on several locations, of which only some were replaced."""
    text = MARKER.sub("", phrase.whole)
    clauses = [clause for clause in text.split("; ") if says_replaced(clause)]
    return finder.named_in("; ".join(clauses)) or finder.named_in(text)


def _carries_on(phrase: Phrase, finder: Finder) -> bool:
    """Whether it adds the date or the thickness of the part that the sentence before it says was replaced."""
    is_another_note = MARKER.match(phrase.text) or _KEY.match(phrase.text) or finder.named_in(phrase.text)
    return bool(_OF_THE_NEW_PART.search(phrase.text)) and not is_another_note and not phrase.margin


def _follows_a_note(phrase: Phrase, notes: dict[Location, list[Text]], locations: list[Location]) -> bool:
    """Whether it only repeats, or carries on, what is already tied to a location."""
    if any(
        phrase.text in note.text or note.cell is phrase.origin.cell
        for found in notes.values()
        for note in found
    ):
        return True
    days = {printed.printed for printed in dates_in(phrase.text)}
    remarks = (place.point.remark for place in locations if place.point.remark)
    return any(says_replaced(remark) and all(day in remark for day in days) for remark in remarks)


def _ask_where(number: int, phrase: Phrase, questions: Questions) -> None:
    questions.ask(
        f"replacement[{number}]",
        f'"{phrase.text}" names no location. If one of them was replaced, answer points[ID].replaced '
        "with yes; then answer this with checked.",
        field="initial_mm",
        also=["initial_date", "previous_mm", "previous_date"],
        read="checked",
        source=phrase.origin.source(phrase.text),
    )


def _restart(point: Point, notes: list[Text], unit: Unit, timeline: Timeline, questions: Questions) -> None:
    point.replaced = Value[str](
        value=one_line(notes[0].text), printed=notes[0].text, source=notes[0].source(notes[0].text)
    )
    dated = [timeline.read(printed, note) for note in notes for printed in dates_in(note.text)]
    walls = [wall for note in notes for wall in _new_walls(point, note, unit)]
    installed: DateValue | None = dated[0] if dated else None
    own_date = point.initial_date
    row_is_new = own_date and (
        own_date.value == installed.value
        if installed
        else bool(point.previous_date is None or own_date.value > point.previous_date.value)
        and not timeline.is_start(own_date.value)
    )
    if not row_is_new:
        point.initial_date = installed
    if walls:
        point.initial_mm = walls[0]
    start_afresh(point)
    if point.initial_date is None or len({value.value for value in dated}) > 1:
        also = ["previous_mm", "previous_date", "initial_mm"]
        questions.about_point(
            point, "initial_date", "on which day was the new part installed?", also, point.replaced.source
        )
    if len({wall.value for wall in walls}) != 1 and not (row_is_new and not walls):
        questions.about_point(
            point, "initial_mm", "how thick was the new part when installed?", (), point.replaced.source
        )


def _new_walls(point: Point, note: Text, unit: Unit) -> list[Thickness]:
    walls, after = [], 0
    for figure in figures_in(note.text):
        if figure.printed == point.id:
            continue
        wall = thickness(figure, unit, note)
        measured = point.current_mm.value if point.current_mm else wall.value
        is_old = (
            _OLD_PART.search(" ".join(note.text[after : figure.start].split()[-3:])) and wall.value < measured
        )
        if (
            (figure.decimals or figure.unit or unit == "mil")
            and 0.85 * measured < wall.value < 2.5 * measured
            and not is_old
        ):
            walls.append(wall)
        after = figure.end
    return walls
