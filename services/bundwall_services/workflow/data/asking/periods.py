"""Periods as people name them. Each is a start, and an end that it does not include."""

import calendar
import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

from bundwall.table_loading.columns import Column
from bundwall_services.workflow.data.asking.words import PERIOD
from bundwall_services.workflow.data.query import Period, Unclear

_MONTHS = [name.lower() for name in calendar.month_name[1:]]
_MONTH = "(?:" + "|".join([*_MONTHS, "sept", *(name[:3] for name in _MONTHS)]) + r")\b(?! (?:i|we)\b)"
_SPAN, _YEAR, _DAY = "(?:hour|day|week|month|quarter|year)", r"(?:19|20)\d\d", r"\d\d?(?:st|nd|rd|th)?"
_WEEKDAYS = [name.lower() for name in calendar.day_name]
_OF_YEAR = rf"(?:,? (?:of )?(?:{_YEAR}|this year|last year))?"
# Its first day, and the day after it: 0 is the first of the next month.
_PARTS = {"first third": (1, 11), "second third": (11, 21), "last third": (21, 0), "first half": (1, 16)}
_PARTS |= {"second half": (16, 0)}
_PART = "|".join(_PARTS)
_FORMS = [
    rf"(?:first|last|final) (?:\d\d? )?(?:day|week)s? (?:of|in) {_MONTH}{_OF_YEAR}",
    rf"week (?:of|commencing|ending) (?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY}|{_YEAR}-\d\d-\d\d){_OF_YEAR}",
    rf"(?:{_PART}) of {_MONTH}{_OF_YEAR}|{_MONTH}{_OF_YEAR} (?:{_PART})",
    rf"(?<!per )(?<!by )(?:week |wk ?|ww)\d\d?(?: of {_YEAR})?",
    "(?:week|month|quarter|year)[ -]to[ -]date|[wmqy]td",
    rf"last (?:{'|'.join(_WEEKDAYS)}|weekend)",
    r"\d\d?/\d\d?",
    rf"\d{{1,4}} {_SPAN}s? ago",
    rf"{_YEAR}[-/]\d\d?(?:[-/]\d\d?(?:[ t]\d\d?:\d\d)?)?",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}",
    rf"(?<!line )(?<!machine )(?<!top )(?<!shift ){_DAY} (?:of )?{_MONTH}{_OF_YEAR}",
    rf"{_MONTH}(?: {_DAY}\b(?! (?:worst|best|lowest|highest|most|lots?)\b))?{_OF_YEAR}",
    rf"q[1-4]{_OF_YEAR}",
    rf"(?:this|last|previous|past|next|coming|within)(?: \d{{1,4}})? {_SPAN}s?",
    "day before yesterday|(?:week|month|year) before last",
    "today|yesterday|tomorrow|now|currently|overdue",
    *(rf"(?<=\b{lead} ){_YEAR}" for lead in ("in", "during", "for", "since", "before", "after", "until")),
]
_ONE = rf"(?<![\w/.-])(?:{'|'.join(_FORMS)})(?![\w/]|[-.]\w)"
_PERIOD = re.compile(
    rf"(?:\b(?P<lead>(?P<between>between)|from|since|before|after|until|till|through|up to|by|over"
    rf"|within(?! \d)|to(?= {_ONE} inclusively))"
    r" (?:the )?)?"
    rf"(?P<edge>(?:end|start|beginning) of (?:the )?)?(?P<first>{_ONE})"
    rf"(?: (?P<join>(?(between)and|to)|to|until|till|through|-|~) (?P<second>{_ONE}))?"
    r"(?: (?P<trail>hitherto|thereafter|onwards?|inclusively))?"
)
_LEADS = {"prior to|earlier than": "before", "later than": "after", "starting(?: from| on)?": "since"}
_LEADS |= {"on or after": "since", "on or before|as of": "until"}
_CHANGE = "improved?|changed?|(?:get|got) (?:better|worse)|go up or down|increased?|decreased?|rise|drop|fall"


def cut_periods(text: str) -> tuple[str, list[re.Match[str]]]:
    text = re.sub(rf"\b((?:from|between) {_DAY})(?= (?:to|and) {_DAY} ({_MONTH}))", r"\1 \2", text)
    text = re.sub(rf"\bbetween ({_MONTH}) {_DAY} and(?= {_DAY}\b(?! {_MONTH}))", r"\g<0> \1", text)
    text = re.sub(rf"\b({_MONTH}) ({_DAY}) ?(?:[-–~]|to) ?({_DAY})\b(?! {_MONTH})", r"\1 \2 to \1 \3", text)
    text = re.sub(rf"(?<![\w/-])({_DAY}) ?(?:[-–~]|to) ?({_DAY}) ({_MONTH})", _days_of_a_month, text)
    text = re.sub(rf"\bbefore (?:and|vs|versus) after ({_ONE})", r"before \1 vs since \1", text)
    text = re.sub(
        r"\b(?:w/c|week (?:commencing|beginning|starting))(?: on)?(?: the)?", "week commencing", text
    )
    text = re.sub(rf"\b({_MONTH}) ?[-–] ?(?={_MONTH})", r"\1 to ", text)
    text = re.sub(rf"\b(this {_SPAN}) to (?=last {_SPAN})", r"\1 vs ", text)
    text = re.sub(rf"\b(compare (?:{_MONTH}|last {_SPAN})) to ", r"\1 vs ", text)
    if not re.search(r"\b(?:why|explain|caused|trend|daily|weekly|monthly|by (?:day|week|month))\b", text):
        ends = rf"(?:from ({_MONTH}) to|between ({_MONTH}) and) (?={_MONTH})"
        text = re.sub(rf"\b(?:{_CHANGE}) ((?:\w+ ){{0,5}}){ends}", r"\1\2\3 vs ", text)
    for said, meant in _LEADS.items():
        text = re.sub(rf"\b(?:{said}) (?={_ONE})", f"{meant} ", text)
    text = re.sub(rf"\b(?:the )?(?:months? of (?={_MONTH})|(?=(?:{_PART}) of))", "", text)
    return _PERIOD.sub(f" {PERIOD} ", text), list(_PERIOD.finditer(text))


def _days_of_a_month(found: re.Match[str]) -> str:
    """“1-15 Aug”, but not the end of “20 Jul to 5 Aug” written as “Jul 20 to 5 Aug”."""
    before = found.string[: found.start()]
    taken = re.search(rf"(?:{_MONTH}|line|machine) $", before)
    return found[0] if taken else f"{found[1]} {found[3]} to {found[2]} {found[3]}"


@dataclass(frozen=True)
class Calendar:
    now: datetime
    column: Column
    looks_ahead: bool

    def periods(self, found: re.Match[str], apart: bool = False) -> list[Period]:
        """`apart`: “between July and September” names two to compare."""
        try:
            if apart:
                return [self._moment(found[name]) for name in ("first", "second")]
            return [self._period(found)]
        except (ValueError, OverflowError, LookupError):
            raise Unclear(f"“{found[0]}” is not a date. Write it as YYYY-MM-DD.") from None

    def _period(self, found: re.Match[str]) -> Period:
        lead = found["trail"] or found["lead"]
        if found["trail"] and found["lead"] not in (None, "from", "since", "until", "to"):
            raise Unclear(f"Which period is “{found[0]}”? Say “from … to …”.")
        if found["second"]:
            if found["edge"] or lead not in (None, "from", "between", "since", "over", "inclusively"):
                raise Unclear(f"Which period is “{found[0]}”? Say “from … to …”.")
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
        if lead in ("until", "till", "through", "up to", "by", "inclusively"):
            return None, end if found["edge"] else self._end(found["first"])
        if lead in ("since", "onward", "onwards", "after", "thereafter"):
            return (end if lead.endswith("after") else start), None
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
        if (
            days := self._days_of(text, year)
            or self._within_a_year(text, year)
            or self._from_today(text, today)
        ):
            return days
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

    def _from_today(self, text: str, today: datetime) -> tuple[datetime, datetime] | None:
        if found := re.fullmatch(rf"({_SPAN})[ -]to[ -]date|([wmqy])td", text):
            span = found[1] or {"w": "week", "m": "month", "q": "quarter", "y": "year"}[found[2]]
            return self._relative("this", 0, span, today)[0], today + timedelta(1)
        if found := re.fullmatch(rf"(\d+) ({_SPAN})s? ago", text):
            start = self._relative("this", 0, found[2], today)[0] - _span(found[2]) * int(found[1])
            return start, start + _span(found[2])
        if (name := text.removeprefix("last ")) in (*_WEEKDAYS, "weekend"):
            weekday = _WEEKDAYS.index(name.replace("weekend", "sunday"))
            end = today - timedelta((today.weekday() - weekday - 1) % 7)
            return end - timedelta(1 + (name == "weekend")), end
        if found := re.fullmatch(rf"({_SPAN}) before \w+", text):
            last = self._relative("last", 0, found[1], today)[0]
            return last - _span(found[1]), last
        if found := re.fullmatch(rf"(\w+) (\d+ )?({_SPAN})s?", text):
            return self._relative(found[1], int(found[2] or 0), found[3], today)
        return None

    def _days_of(self, text: str, year: int) -> tuple[datetime, datetime] | None:
        """“The last 10 days of August”, “the week of 14 Sep”."""
        if found := re.fullmatch(r"(first|last|final) (\d+ )?(day|week)s? (?:of|in) (.+)", text):
            (start, end), length = self._moment(found[4], year), _span(found[3]) * int(found[2] or 1)
            if start + length > end:
                raise ValueError(text)
            return (start, start + length) if found[1] == "first" else (end - length, end)
        if found := re.fullmatch(r"week (of|commencing|ending) (.+)", text):
            day = self._moment(found[2], year)[0]
            start = day - timedelta({"of": day.weekday(), "commencing": 0, "ending": 6}[found[1]])
            return start, start + timedelta(7)
        return None

    def _within_a_year(self, text: str, year: int) -> tuple[datetime, datetime] | None:
        if found := re.fullmatch(r"w[a-z]* ?(\d+)(?: of (\d+))?", text):
            start = datetime.fromisocalendar(int(found[2] or year or self.now.year), int(found[1]), 1)
            return start, start + timedelta(7)
        if found := re.search(_PART, text):
            (first, after), (start, end) = _PARTS[found[0]], self._moment(text.replace(found[0], ""), year)
            return start.replace(day=first), start.replace(day=after) if after else end
        if found := re.fullmatch(r"(.+(?<!before)) (this|last) year", text):
            return self._moment(found[1], self.now.year - (found[2] == "last"))
        if found := re.fullmatch(r"(\d\d?)/(\d\d?)", text):
            month, day = _month_and_day(text, int(found[1]), int(found[2]))
            return self._moment(f"{day} {_MONTHS[month - 1]}", year)
        return None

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
        figures = [figures[2], *_month_and_day(text, figures[0], figures[1])]
    year, month, day, hour, minute = [*figures, *[1, 1, 1, 0, 0][len(figures) :]]
    start = datetime(year, month, day, hour, minute)
    return start, start + _span({1: "year", 2: "month", 3: "day", 5: "minute"}[len(figures)])


def _month_and_day(text: str, first: int, second: int) -> tuple[int, int]:
    if not (first and second) or (first != second and max(first, second) <= 12):
        raise Unclear(f"Is {text} day first or month first? Write it as YYYY-MM-DD.")
    return min(first, second), max(first, second)


def _span(name: str) -> relativedelta:
    return relativedelta(months=3) if name == "quarter" else relativedelta(**{f"{name}s": 1})
