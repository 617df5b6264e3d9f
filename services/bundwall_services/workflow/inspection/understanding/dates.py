"""Dates as people print them, and whether a report puts the day or the month first."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal

Order = Literal["day_first", "month_first"]

# With what OCR makes of them, where that can be no other month.
_MONTH_NAMES = (
    "jan january januar janvier enero ene",
    "feb february februar fevrier février febrero",
    "mar march märz mrz mars marzo",
    "apr april avril abril abr",
    "may mai mayo mei mav",
    "jun june juni juin junio",
    "jul july juli juillet julio ju1 jui",
    "aug august août agosto",
    "sep sept september septembre 5ep",
    "oct october okt oktober octobre 0ct qct 0ctober qctober",
    "nov november novembre n0v",
    "dec december dez dezember décembre dic",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_NAME = rf"(?P<name>{'|'.join(sorted(_MONTHS, key=len, reverse=True))})(?![a-z])\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"'?(?P<year>(?:19|20)\d\d|\d\d)"
_LONG_YEAR = r"(?P<year>(?:19[3-9]|20[0-9])\d)"
_GAP = r"[\s,./-]{0,3}"
_START, _END = r"(?<![\d/])(?<!\d[.,])", r"(?![\d/]|[.,]\d)"
_UNTIL = r"(?:\d\d?(?:st|nd|rd|th)?\s?(?:-|to|and|&)\s?)?"  # "12-14 May 2026" is read as its last day.
_SPELLINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_START}{_LONG_YEAR}\s?(?P<mark>[./-])\s?(?P<month>\d\d?)\s?(?P=mark)\s?(?P<day>\d\d?)(?!\d)"
        r"(?:[T ]\d\d:\d\d(?::\d\d)?Z?)?",
        rf"{_START}{_LONG_YEAR}[ ./-]{_NAME}[ ./-]{_DAY}(?![\d,]| \d{{4}})",
        rf"{_START}(?<![A-Z]-)(?P<first>\d\d?) ?(?P<mark>[./-]) ?(?P<second>\d\d?) ?(?P=mark)\s?{_YEAR}{_END}"
        r"(?!-[A-Z])(?: \d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?)?",
        rf"{_START}{_UNTIL}{_DAY}{_GAP}(?:of )?{_NAME}{_GAP}{_YEAR}{_END}",
        rf"(?<![a-z]){_NAME}{_GAP}{_UNTIL}{_DAY}(?:[\s,./-]{{1,3}}){_YEAR}{_END}",
        rf"(?<![\w-]){_LONG_YEAR}(?P<month>[01]\d)(?P<day>[0-3]\d)(?![\w-])",
        rf"(?<![a-z]){_NAME}(?:{_GAP}(?=\d{{4}})|[-']| '){_YEAR}{_END}",
        rf"(?<![\w./-])(?P<month>\d\d?)[/.-]{_LONG_YEAR}(?![\w/-])",
        rf"(?<![\w./-]){_LONG_YEAR}[/-](?P<month>[01]\d)(?![\w/-])",
        rf"(?<![\d./,-])(?<![A-Z]){_LONG_YEAR}(?![\w/-]|[.,]\d| ?(?:mm|mils?|psig?|kpa|kg|rpm|m)\b)",
    )
]
_STATED: dict[Order, re.Pattern[str]] = {
    "month_first": re.compile(
        r"\b(?:mm?|mo|month)\W{0,2}(?:dd?|day)\W{0,2}(?:y+|yr|year)\b|month[\s-]*(?:comes\s|is\s)?(?:first"
        r"|before|then)"
        r"|\b(?:u\.?s\.?a?|american)[\s-]+(?:style|format|order|date|notation|convention)|\bmm/dd\b|month/day"
        r"|date (?:format|style|order)\W+(?:us|american)\b",
        re.IGNORECASE,
    ),
    "day_first": re.compile(
        r"\b(?:dd?|day)\W{0,2}(?:mm?|month)\W{0,2}(?:y+|yr|year)\b|day[\s-]*(?:first|before|then)",
        re.IGNORECASE,
    ),
}
_YEAR_FIRST = re.compile(r"y{2,4}\Wmm\Wdd", re.IGNORECASE)
_SPREADSHEET_EPOCH = date(1899, 12, 30)


@dataclass(frozen=True)
class PrintedDate:
    """`readings` has the date under each order that can apply. A bare month or year is its middle."""

    printed: str
    start: int
    end: int
    readings: dict[Order, date]
    precision: Literal["day", "month", "year"] = "day"

    def under(self, order: Order) -> date:
        return self.readings.get(order) or next(iter(self.readings.values()))

    @property
    def ambiguous(self) -> bool:
        return len(set(self.readings.values())) > 1


@lru_cache(maxsize=8192)
def dates_in(text: str) -> tuple[PrintedDate, ...]:
    found: list[PrintedDate] = []
    if len(text) < 4 or not re.search(r"\d\d", text):
        return ()
    unread = text
    for spelling in _SPELLINGS:
        if matches := list(spelling.finditer(unread)):
            found += filter(None, map(_read, matches))
            # An impossible date is blanked too, so that its year is not taken for a date of its own.
            unread = spelling.sub(lambda match: "\0" * len(match[0]), unread)
    return tuple(sorted(found, key=lambda printed: printed.start))


def without_dates(text: str) -> str:
    """Keeps every other character in its place."""
    pieces, position = [], 0
    for printed in dates_in(text):
        pieces += [text[position : printed.start], " " * len(printed.printed)]
        position = printed.end
    return "".join(pieces) + text[position:]


def spreadsheet_date(text: str) -> PrintedDate | None:
    """A date whose cell has lost its format and shows a count of days."""
    if not re.fullmatch(r"[2-5]\d{4}(?:\.0+)?", text):
        return None
    day = _SPREADSHEET_EPOCH + timedelta(days=float(text))
    return PrintedDate(text, 0, len(text), {"day_first": day, "month_first": day})


def _read(match: re.Match[str]) -> PrintedDate | None:
    parts = match.groupdict()
    year = int(parts["year"])
    if year < 100:
        year += 2000 if year < 50 else 1900
    month = _MONTHS.get(parts["name"].lower(), 0) if "name" in parts else int(parts.get("month", 7))
    precision: Literal["day", "month", "year"] = "day"
    if "first" in parts:
        day, month = int(parts["first"]), int(parts["second"])
    elif "day" in parts:
        day = int(parts["day"])
    else:
        precision, day = ("month", 15) if len(parts) > 1 else ("year", 1)
    pairs: dict[Order, tuple[int, int]] = {
        "day_first": (month, day),
        "month_first": (day, month) if "first" in parts else (month, day),
    }
    readings = {order: when for order, pair in pairs.items() if (when := _existing(year, *pair))}
    return PrintedDate(match[0], match.start(), match.end(), readings, precision) if readings else None


def _existing(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def orders_shown(texts: Iterable[str]) -> tuple[set[Order], bool]:
    """The orders that the report states or that one of its dates forces, and whether the order matters."""
    shown: set[Order] = set()
    matters = False
    for text in texts:
        if len(text) > 4 and not _YEAR_FIRST.search(text):
            shown.update(order for order, wording in _STATED.items() if wording.search(text))
        for printed in dates_in(text):
            matters |= printed.ambiguous
            if len(printed.readings) == 1:
                shown.update(printed.readings)
    return shown, matters
