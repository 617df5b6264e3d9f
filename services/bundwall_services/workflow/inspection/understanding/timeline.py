"""The dates outside the table: which is the survey, the one before it, and the start of service."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from bundwall_services.workflow.inspection.report import Value

from .date_labels import kind_of
from .dates import Order, PrintedDate, dates_in, spreadsheet_date
from .labels import Phrase
from .questions import Questions
from .replacement_words import says_replaced
from .text import Text
from .vocabulary import meanings

DateValue = Value[date]
SAME_SURVEY_DAYS = 90
EARLY_LIFE_DAYS = 730  # The oldest of three or more surveys is the baseline if it is this early.
_PASSING = re.compile(r"check|logged|recorded|certificate|entered", re.IGNORECASE)


@dataclass
class Mention:
    kind: str
    value: DateValue
    exact: bool
    passing: bool  # In prose, or under a word such as "checked" that may be about the paperwork.

    @property
    def on(self) -> date:
        return self.value.value


def days_between(one: date, other: date) -> int:
    return abs((one - other).days)


class Timeline:
    def __init__(self, phrases: list[Phrase], order: Order) -> None:
        self.order = order
        self.mentions = [mention for phrase in phrases for mention in self._mentions(phrase)]
        self.other_surveys: list[date] = []
        self._keep_one_survey()
        self._drop_late_starts()
        self._values: dict[tuple[str, Text], DateValue] = {}

    def _mentions(self, phrase: Phrase) -> Iterator[Mention]:
        found = dates_in(phrase.text)
        if "date" in meanings(phrase.label) and (serial := spreadsheet_date(phrase.text)):
            found = (serial,)
        after, kind = 0, ""
        for printed in found:
            label = phrase.naming(printed.start, after)
            if trailing := re.match(r"\s?\(([^)\d]*)\)", phrase.text[printed.end :]):
                label += f" {trailing[1]}"
            if not (
                after and re.fullmatch(r"\s*(?:to|-|and|&|until)\s*", phrase.text[after : printed.start])
            ):
                kind = "other" if says_replaced(phrase.whole) else kind_of(label)
            after = printed.end
            exact = printed.precision == "day"
            if exact or kind in ("inspection", "previous", "baseline", "in_service", "built"):
                settled = "paperwork" if phrase.margin and kind == "unknown" else kind
                in_prose = not phrase.label and len(re.findall(r"\b[a-z]{2,}", phrase.text)) > 6
                passing = bool(_PASSING.search(label)) if kind == "inspection" else in_prose
                yield Mention(settled, self._value(printed, phrase.origin), exact, passing)

    def _value(self, printed: PrintedDate, origin: Text) -> DateValue:
        return DateValue(value=printed.under(self.order), printed=printed.printed, source=origin.source())

    def _keep_one_survey(self) -> None:
        """Of two survey dates years apart, the older is an earlier survey under a label that is not known."""
        before = max((m.on for m in self.mentions if m.kind == "previous" and m.exact), default=date.min)
        newest = max((m.on for m in self.mentions if m.kind in ("inspection", "unknown")), default=before)
        for mention in self.mentions:
            if mention.kind == "inspection" and mention.on < before < newest:
                mention.kind = "unknown"  # Older than the previous survey, whatever its label suggests.
        mentions = [mention for mention in self.mentions if mention.kind == "inspection"]
        surveys = [mention.on for mention in mentions if mention.exact] or [m.on for m in mentions]
        latest = max((day for day in surveys if day <= date.today()), default=max(surveys, default=None))
        for mention in mentions:
            if (
                latest
                and (mention.exact or mention.on.year != latest.year)
                and days_between(mention.on, latest) > SAME_SURVEY_DAYS
            ):
                mention.kind = "unknown"
                self.other_surveys += [mention.on] if mention.on < latest else []

    def _drop_late_starts(self) -> None:
        """What was "delivered" or "made" after the survey is the report, not the equipment."""
        surveyed = max((mention.on for mention in self.of("inspection") if mention.exact), default=date.max)
        for mention in self.mentions:
            if mention.kind == "built" and mention.on > surveyed:
                mention.kind = "paperwork"

    def of(self, *kinds: str) -> list[Mention]:
        """Those of the first kind that the report has, leaving out inexact or passing ones if it can."""
        for kind in kinds:
            found = [mention for mention in self.mentions if mention.kind == kind]
            if found:
                best = min((not mention.exact, mention.passing) for mention in found)
                return [mention for mention in found if (not mention.exact, mention.passing) == best]
        return []

    @property
    def in_service(self) -> bool:
        return bool(self.of("in_service", "built"))

    def is_inspection(self, when: date) -> bool:
        return any(days_between(mention.on, when) <= SAME_SURVEY_DAYS for mention in self.of("inspection"))

    def is_start(self, when: date, within_days: int = 200) -> bool:
        starts = [*self.of("baseline"), *self.of("in_service"), *self.of("built")]
        return any(days_between(mention.on, when) <= within_days for mention in starts)

    def read(self, printed: PrintedDate, origin: Text) -> DateValue:
        """A date from the table. A bare year or month takes the day that is given for it elsewhere."""
        if (printed.printed, origin) not in self._values:
            value = self._value(printed, origin)
            if printed.precision != "day":
                width = 4 if printed.precision == "year" else 7
                period = value.value.isoformat()[:width]
                for kind in ("inspection", "previous", "baseline", "in_service", "built", "unknown"):
                    within = [m for m in self.of(kind) if m.exact and m.on.isoformat().startswith(period)]
                    if len({mention.on for mention in within}) == 1:
                        value = within[0].value
                        break
            self._values[printed.printed, origin] = value
        return self._values[printed.printed, origin]

    def inspection_date(self, in_table: list[DateValue], questions: Questions) -> DateValue | None:
        labelled = [mention.value for mention in self.of("inspection") if mention.exact or not in_table]
        if in_table and not {value.value for value in labelled} & {value.value for value in in_table}:
            labelled.append(max(in_table, key=lambda value: value.value))
        if labelled and not in_table and all(mention.passing for mention in self.of("inspection")):
            # A check of the paperwork comes after the survey, whose own label may not be known.
            checked = labelled[0].value
            labelled += [m.value for m in self.of("unknown") if 0 < (checked - m.on).days <= SAME_SURVEY_DAYS]
        doubt = "The report gives more than one date for the survey."
        if not labelled:
            labelled, doubt = self._unlabelled_inspection()
        elif len({value.value for value in labelled}) == 1:
            doubt = ""
        chosen = max(labelled, key=lambda value: value.value, default=None)
        if doubt:
            choices = sorted({value.value.isoformat() for value in labelled})
            question = f"{doubt} On which day were the readings taken?"
            questions.about_value("inspection_date", chosen, question, choices=choices)
        return chosen

    def _unlabelled_inspection(self) -> tuple[list[DateValue], str]:
        history = [m.on for m in self.mentions if m.kind in ("previous", "baseline", "in_service", "built")]
        newer = [
            m for m in self.of("unknown") if all((m.on - day).days > SAME_SURVEY_DAYS for day in history)
        ]
        latest = max((mention.on for mention in newer if mention.on <= date.today()), default=None)
        near = [m.value for m in newer if latest and days_between(m.on, latest) <= SAME_SURVEY_DAYS]
        if len({value.value for value in near}) == 1:
            return near, ""
        if near:
            return [min(near, key=lambda value: value.value)], "No date is labelled as that of the survey."
        fallback = [
            mention.value for mention in self.of("paperwork", "previous") if mention.on <= date.today()
        ]
        return fallback, "No date is labelled as that of the survey."

    def history(
        self, wanted: list[str], used: set[date], inspected: date | None
    ) -> dict[str, list[DateValue]]:
        """Candidates, best first, for each of "previous", "baseline" and "nominal". One candidate is sure."""
        labelled = {mention.on for mention in self.mentions if mention.kind != "unknown"}
        spare = [
            value
            for value in _distinct(self.of("unknown"))
            if value.value not in used | labelled
            and not (inspected and (inspected - value.value).days <= SAME_SURVEY_DAYS)
        ]
        surveys = [value for value in _distinct(self.of("previous")) if value.value not in used | {inspected}]
        start = _distinct(self.of("in_service", "built"))
        first = _distinct(self.of("baseline"))
        found: dict[str, list[DateValue]] = {}
        if "previous" in wanted:
            # A lone unlabelled date could be either the previous survey or the start of service.
            is_lone = len(spare) == 1 and len(wanted) > 1 and not start and not first
            found["previous"] = surveys[:1] or (spare if len(spare) > 2 else [] if is_lone else spare[:1])
            surveys, spare = (surveys[1:], spare) if surveys else ([], spare[1:])
        else:
            surveys = [value for value in surveys if used and value.value < min(used)]
        if "baseline" in wanted:
            found["baseline"] = first or [*spare, *surveys] or start
        if "nominal" in wanted:
            built = _distinct(self.of("built"))
            found["nominal"] = _distinct(self.of("in_service")) or [*built, *spare[::-1]] or first
        return found


def _distinct(mentions: list[Mention]) -> list[DateValue]:
    by_day = {mention.on: mention.value for mention in reversed(mentions)}
    return [by_day[day] for day in sorted(by_day, reverse=True)]
