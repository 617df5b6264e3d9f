"""Periods as people name them. Each is a start, and an end that it does not include."""

import calendar
import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

from bundwall_services.workflow.data.asking.words import PERIOD
from bundwall_services.workflow.data.query import Unclear
from bundwall_services.workflow.data.schema import Column

_MONTHS = [name.lower() for name in calendar.month_name[1:]]
_MONTH = "(?:" + "|".join([*_MONTHS, "sept", *(name[:3] for name in _MONTHS)]) + r")\b(?! (?:i|we)\b)"
_SPAN, _YEAR, _DAY = "(?:hour|day|week|month|quarter|year)", r"(?:19|20)\d\d", r"\d\d?(?:st|nd|rd|th)?"
_FORMS = [
    rf"{_YEAR}[-/]\d\d?(?:[-/]\d\d?(?:[ t]\d\d?:\d\d)?)?",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}",
    rf"(?<!line )(?<!machine )(?<!top )(?<!shift ){_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?",
    rf"{_MONTH}(?: {_DAY}\b)?(?:,? (?:of )?{_YEAR})?",
    rf"q[1-4](?: (?:of )?{_YEAR})?",
    rf"(?:this|last|previous|past|next|coming|within)(?: \d{{1,4}})? {_SPAN}s?",
    "day before yesterday|(?:week|month|year) before last",
    "today|yesterday|tomorrow|now|currently|overdue",
    *(rf"(?<=\b{lead} ){_YEAR}" for lead in ("in", "during", "for", "since", "before", "after", "until")),
]
_ONE = rf"(?<![\w/.-])(?:{'|'.join(_FORMS)})(?![\w/]|[-.]\w)"
_PERIOD = re.compile(
    rf"(?:\b(?P<lead>between|from|since|before|after|until|till|through|up to|by|over|within(?! \d))"
    r" (?:the )?)?"
    rf"(?P<edge>(?:end|start|beginning) of (?:the )?)?(?P<first>{_ONE})"
    rf"(?: (?P<join>and|to|until|through|-|~) (?P<second>{_ONE}))?"
    r"(?: (?P<trail>hitherto|thereafter|onwards))?"
)
Period = tuple[datetime | None, datetime | None]


def cut_periods(text: str) -> tuple[str, list[re.Match[str]]]:
    text = re.sub(rf"\b((?:from|between) {_DAY})(?= (?:to|and) {_DAY} ({_MONTH}))", r"\1 \2", text)
    return _PERIOD.sub(f" {PERIOD} ", text), list(_PERIOD.finditer(text))


@dataclass(frozen=True)
class Calendar:
    now: datetime
    column: Column
    looks_ahead: bool

    def period(self, found: re.Match[str]) -> Period:
        try:
            return self._period(found)
        except (ValueError, OverflowError):
            raise Unclear(f"“{found[0]}” is not a date. Write it as YYYY-MM-DD.") from None

    def _period(self, found: re.Match[str]) -> Period:
        lead = found["trail"] or found["lead"]
        if found["second"]:
            if found["edge"] or (found["join"] == "and" and lead != "between"):
                raise Unclear("Ask about one period at a time, or for the figures by day, week or month.")
            stated = re.search(_YEAR, found["first"] + " " + found["second"])
            year = int(stated[0]) if stated else 0
            start, end = self._moment(found["first"], year)[0], self._end(found["second"], year)
            if start >= end:
                raise Unclear(f"“{found[0]}” ends before it starts. Give both years.")
            return start, end
        start, end = self._moment(found["first"])
        if found["edge"]:
            start = end = end if found["edge"].startswith("end") else start
        if found["first"] == "overdue" or lead in ("before", "hitherto"):
            return None, start
        if lead in ("until", "till", "through", "up to", "by"):
            return None, end if found["edge"] else self._end(found["first"])
        if lead in ("since", "onwards", "after", "thereafter"):
            return (start if lead in ("since", "onwards") else end), None
        if lead in ("from", "between") or start == end:
            raise Unclear(f"Which period is “{found[0]}”? Say “in”, “since” or “from … to …”.")
        return start, end

    def _end(self, text: str, year: int = 0) -> datetime:
        """“To the 15th” takes in that day, but “to 06:00” leaves out the shift that starts then."""
        start, end = self._moment(text, year)
        return start if ":" in text else end

    def _moment(self, text: str, year: int = 0) -> tuple[datetime, datetime]:
        today = self.now.replace(hour=0, minute=0, second=0, microsecond=0)
        if text in ("now", "currently"):
            return self.now - timedelta(minutes=1), self.now
        if (shift := {"yesterday": -1, "today": 0, "overdue": 0, "tomorrow": 1}.get(text)) is not None:
            return today + timedelta(shift), today + timedelta(shift + 1)
        if found := re.fullmatch(rf"({_SPAN}) before \w+", text):
            last = self._relative("last", 0, found[1], today)[0]
            return last - _span(found[1]), last
        if found := re.fullmatch(rf"(\w+) (\d+ )?({_SPAN})s?", text):
            return self._relative(found[1], int(found[2] or 0), found[3], today)
        figures = [int(each) for each in re.findall(r"\d+", text)]
        if not re.search("[a-su-z]", text):
            return _numeric(text, figures)
        year = next((each for each in figures if each > 1000), year)
        small = next((each for each in figures if each < 1000), None)
        if named := re.search(_MONTH, text):
            month = [name[:3] for name in _MONTHS].index(named[0][:3]) + 1
            day, length = (1, _span("month")) if small is None else (small, _span("day"))
        else:
            month, day, length = 3 * figures[0] - 2, 1, _span("quarter")
        start = datetime(year or self._year(text, month, day, length), month, day)
        return start, start + length

    def _relative(self, word: str, count: int, span: str, today: datetime) -> tuple[datetime, datetime]:
        ahead = word in ("next", "coming") or (word == "within" and self.looks_ahead)
        if count and word == "previous" and span != "hour":  # Whole ones, without the one under way.
            end = self._relative("this", 0, span, today)[0]
            return end - _span(span) * count, end
        if count or word in ("past", "within", "coming") or span == "hour":
            length = _span(span) * (count or 1)
            start, end = (self.now, self.now) if span == "hour" else (today, today + timedelta(1))
            return (start, end + length) if ahead else (start - length, end)
        this = {
            "day": today,
            "week": today - timedelta(today.weekday()),
            "month": today.replace(day=1),
            "quarter": today.replace(month=today.month - (today.month - 1) % 3, day=1),
            "year": today.replace(month=1, day=1),
        }[span]
        start = this + _span(span) * (0 if word == "this" else 1 if ahead else -1)
        return start, start + _span(span)

    def _year(self, text: str, month: int, day: int, length: relativedelta) -> int:
        """The coming one; or the only one that the table has; or else the latest."""
        now, low, high = self.now, self.column.low, self.column.high
        if self.looks_ahead:
            return now.year + int(datetime(now.year, month, day) + length <= now)
        starts = [datetime(year, month, day) for year in range(int(low[:4] or 1), int(high[:4] or 0) + 1)]
        years: list[int] = [
            start.year for start in starts if str(start) <= high and str(start + length) > low
        ]
        if len(years) > 1:
            raise Unclear(f"{text.title()} of which year: {', '.join(map(str, years[-5:]))}?")
        last = datetime.fromisoformat(high) if high else now
        return years[0] if years else last.year


def _numeric(text: str, figures: list[int]) -> tuple[datetime, datetime]:
    if figures[0] < 1000:
        first, second, year = figures
        if first != second and max(first, second) <= 12:
            raise Unclear(f"Is {text} day first or month first? Write it as YYYY-MM-DD.")
        figures = [year, min(first, second), max(first, second)]
    year, month, day, hour, minute = [*figures, *[1, 1, 1, 0, 0][len(figures) :]]
    start = datetime(year, month, day, hour, minute)
    return start, start + _span({1: "year", 2: "month", 3: "day", 5: "minute"}[len(figures)])


def _span(name: str) -> relativedelta:
    return relativedelta(months=3) if name == "quarter" else relativedelta(**{f"{name}s": 1})
