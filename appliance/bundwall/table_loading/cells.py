"""How each column's cells are to be read: its type, decimal mark, date order and time zone."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import cast

import duckdb

from bundwall.table_loading.columns import ColumnType, literal
from bundwall.table_loading.outcome import Ambiguous

BLANKS = ("", "-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none")
_YES, _NO = ("true", "yes", "y", "是"), ("false", "no", "n", "否")
_SPACES = " \u00a0\u202f'’"
_NUMBER = re.compile(rf"([$€£]?) ?([-+−]?[.,]?\d[\d.,{_SPACES}]*?(?:[eE][-+]?\d+)?)( ?[%€]| [^\W\d]{{1,4}}|)")
_CODE = re.compile(r"0\d+|\d{16,}")
_ISO = re.compile(r"\d{4}([-/])\d\d?\1\d\d?([ T]\d\d?:\d\d(:\d\d(\.\d+)?)?)?")
_OFFSET = r":\d\d(?:\.\d+)? ?([Zz]|UTC|GMT|[-+]\d\d(?::?\d\d)?)$"
_SECONDS_AND_OFFSET = r"([ T]\d\d?:\d\d)( ?[-+ZzUG].*)$"  # DuckDB reads an offset only after seconds.
_WITHOUT_SUMMER_TIME = range(4, 10)  # Hours east of UTC.
_EITHER_WAY = r"^(\d\d?)[-/.](\d\d?)[-/.]\d\d"
_CLOCKS = ("", " %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S.%f", "T%H:%M:%S")
_NAMED = ("%d {} {}", "%d-{}-{}", "{} %d, {}", "{} %d {}")
_CLEAR = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日"),
    *(form.format(month, year) for year in ("%y", "%Y") for month in ("%b", "%B") for form in _NAMED),
]
_ORDERED = {
    order: [mark.join([*parts, year]) for year in ("%y", "%Y") for mark in "/.-"]
    for order, parts in {"day-first": ("%d", "%m"), "month-first": ("%m", "%d")}.items()
}

# Dates that look like numbers: 20260302, and a spreadsheet's count of days.
_AS_FIGURES = {
    r"(19|20)\d{6}": "try_strptime({}, '%Y%m%d')",
    r"[2-7]\d{4}(\.\d+)?": "TIMESTAMP '1899-12-30' + to_seconds(round(86400 * try_cast({} AS DOUBLE)))",
}


@dataclass
class Reading:
    type: ColumnType
    sql: str  # NULL where the cell cannot be read.
    unit: str = ""


class Cells:
    """Of the view `raw`, whose first rows are in the table `head`."""

    def __init__(self, db: duckdb.DuckDBPyConnection, answers: dict[str, str], decimal: str) -> None:
        self._db, self._answers, self._usual_decimal = db, answers, decimal
        self.time_zone = answers.get("time_zone", "")
        self._types = {name: kind for name, kind, *_ in db.execute("DESCRIBE head").fetchall()}
        self.samples = {name: self._sample(name) for name, kind in self._types.items() if kind == "VARCHAR"}

    def reading(self, cell: str, heading: str, wanted: str) -> Reading:
        if cell not in self.samples:
            return self._typed(cell, heading, wanted)
        sample = self.samples[cell]
        is_day = wanted in ("date", "time") or (
            not wanted and re.search(r"(?<![a-z])date|日期", heading.lower())
        )
        for pattern, sql in _AS_FIGURES.items():
            if is_day and sample and all(re.fullmatch(pattern, value) for value in sample):
                return Reading("time" if "." in "".join(sample) else "date", sql.format(cell))
        kind = cast(ColumnType, wanted) or _type_of(sample)
        if kind == "text":
            padded = f"starts_with({cell}, ' ') OR ends_with({cell}, ' ')"  # trim() alone is slow.
            return Reading(kind, f"nullif(CASE WHEN {padded} THEN trim({cell}) ELSE {cell} END, '')")
        if kind in ("date", "time"):
            timed = any(":" in value for value in sample)
            return Reading("time" if timed else "date", self._moment(cell, heading))
        if kind == "flag" and any(value.lower() in _YES + _NO for value in sample):
            said = f"lower(trim({cell}))"
            return Reading(
                "number", f"(CASE WHEN {said} IN {_YES} THEN 1 WHEN {said} IN {_NO} THEN 0 END)::DOUBLE"
            )
        return self._number(cell, heading)

    def _sample(self, cell: str) -> list[str]:
        filled = f"SELECT trim({cell}) FROM head WHERE lower(trim({cell})) NOT IN {BLANKS} LIMIT 3000"
        return [value for (value,) in self._db.execute(filled).fetchall()]

    def _anywhere(self, shown: str, test: str) -> list[str]:
        """From the whole file, since its first rows may settle nothing."""
        found = self._db.execute(f"SELECT DISTINCT trim({shown}) FROM raw WHERE {test} LIMIT 3000")
        return [value for (value,) in found.fetchall()]

    def _typed(self, cell: str, heading: str, wanted: str) -> Reading:
        kind = self._types[cell]
        if wanted == "text" or not re.fullmatch(
            r"\w*INT\w*|FLOAT|DOUBLE|DECIMAL.*\)|BOOLEAN|DATE|TIMESTAMP.*", kind
        ):
            return Reading("text", f"{cell}::VARCHAR")
        if "ZONE" in kind:
            self.time_zone = self.time_zone or _zone_of({"UTC"}, heading)
            return Reading("time", f"timezone({literal(self.time_zone)}, {cell})")
        if kind.startswith(("DATE", "TIMESTAMP")):
            return Reading("date" if kind == "DATE" else "time", f"{cell}::TIMESTAMP")
        # Widened directly, a single-precision 0.1 would be above 0.1.
        figure = f"{cell}::VARCHAR::DOUBLE" if kind == "FLOAT" else f"{cell}::DOUBLE"
        return Reading("number", f"CASE WHEN isfinite({cell}::DOUBLE) THEN {figure} END")

    def _number(self, cell: str, heading: str) -> Reading:
        found = _numbers(self.samples[cell])
        affixes = Counter((each[1] or each[3]).strip() for each in found if each[1] or each[3])
        unit = next((unit for unit, count in affixes.items() if 2 * count > len(found)), "")
        figures = [each[2] for each in found]
        if not self._usual_decimal and not re.search("[.,]", "".join(figures)):
            figures += [each[2] for each in _numbers(self._anywhere(cell, f"regexp_matches({cell}, '[.,]')"))]
        mark = self._decimal(figures, heading)
        if mark == "point" and not unit and not re.search(f"[,−{_SPACES}]", "".join(figures)):
            plain = f"try_cast({cell} AS DOUBLE)"
            return Reading(
                "number", f"CASE WHEN isfinite({plain}) THEN {plain} ELSE {_spelled(cell, mark)} END"
            )
        return Reading("number", _spelled(f"replace({cell}, {literal(unit)}, '')", mark), unit)

    def _decimal(self, figures: list[str], heading: str) -> str:
        if marks := _marks(figures):
            return marks.most_common(1)[0][0]
        doubtful = next((figure for figure in figures if re.search("[.,]", figure)), "")
        if not doubtful and self._usual_decimal:
            return self._usual_decimal
        everywhere = _marks([each[2] for sample in self.samples.values() for each in _numbers(sample)])
        if len(everywhere) == 1:
            return next(iter(everywhere))
        if settled := self._answers.get("decimal") or ("," not in doubtful and self._usual_decimal):
            return settled
        if not doubtful:
            return "point"
        text = f"In {heading}, {doubtful} can be read two ways. Which is the decimal mark?"
        raise Ambiguous("decimal", text, ["point", "comma"])

    def _moment(self, cell: str, heading: str) -> str:
        sample = self.samples[cell]
        if any(re.search(_OFFSET, value) for value in sample):
            offset = f"regexp_extract(trim({cell}), '{_OFFSET}', 1)"
            self.time_zone = self.time_zone or _zone_of(
                set(self._anywhere(offset, f"{offset} != ''")), heading
            )
            timed = f"regexp_replace(trim({cell}), '{_SECONDS_AND_OFFSET}', '\\1:00\\2')"
            closed = f"regexp_replace(regexp_replace({timed}, ' ?([Zz]|UTC|GMT)$', '+00'), ' ([-+])', '\\1')"
            zoned = f"timezone({literal(self.time_zone)}, try_cast({closed} AS TIMESTAMPTZ))"
            return f"CASE WHEN regexp_matches({cell}, '{_OFFSET}') THEN {zoned} ELSE {_iso(cell)} END"
        if all(map(_ISO.fullmatch, sample)):
            # An offset far down the file would be taken for UTC, so its row is reported instead.
            plain = f"strlen({cell}) IN (10, 16, 19) OR NOT regexp_matches({cell}, '{_OFFSET}')"
            return f"CASE WHEN {plain} THEN {_iso(cell)} END"
        either_way = next((value for value in sample if re.match(_EITHER_WAY, value)), "")
        days = _CLEAR + (_ORDERED[self._order(cell, heading, either_way)] if either_way else [])
        shapes = list({_shape(value): value for value in sample}.values())[:40]
        forms = [
            day + clock for day in days for clock in _CLOCKS if any(_fits(v, day + clock) for v in shapes)
        ]
        return f"try_strptime(trim({cell}), {forms or ['%Y-%m-%d']})"

    def _order(self, cell: str, heading: str, example: str) -> str:
        """By the whole file, since its first rows may all be of one day. Other columns are asked next."""
        others = [
            name for name, sample in self.samples.items() if sample and re.match(_EITHER_WAY, sample[0])
        ]
        for name in [cell, *others]:
            over = [
                f"count_if(try_cast(regexp_extract({name}, '{_EITHER_WAY}', {n}) AS INT) > 12)"
                for n in (1, 2)
            ]
            first, second = self._db.execute(f"SELECT {', '.join(over)} FROM raw").fetchall()[0]
            if bool(first) != bool(second):
                return "day-first" if first else "month-first"
            if first:
                break
        if "dates" in self._answers:
            return self._answers["dates"]
        raise Ambiguous(
            "dates", f"In {heading}, {example} can be read two ways. Which is it?", list(_ORDERED)
        )


def _type_of(sample: list[str]) -> ColumnType:
    """A few cells that do not fit are faults in their rows, and do not make the column text."""

    def mostly(count: int) -> bool:
        return count >= 0.8 * len(sample) or count == len(sample) - 1 >= 2

    if not sample:
        return "text"
    if all(value.lower() in _YES + _NO for value in sample):
        return "flag"
    shapes = Counter(map(_shape, sample))
    examples = {_shape(value): value for value in reversed(sample)}
    if mostly(sum(count for shape, count in shapes.most_common(40) if _is_moment(examples[shape]))):
        return "time"
    return "number" if mostly(len(_numbers(sample))) and not any(map(_CODE.fullmatch, sample)) else "text"


def _numbers(sample: list[str]) -> list[re.Match[str]]:
    return [found for value in sample if (found := _NUMBER.fullmatch(value)) and not _is_dotted(found[2])]


def _is_dotted(figure: str) -> bool:
    """As a date or a clause number is."""
    return bool(re.search(r"\.(?!\d{3}\.)\d+\.|\.\d+\.(?!\d{3}\b)", figure))


def _marks(figures: list[str]) -> Counter[str]:
    """The decimal marks of those figures that can be read only one way."""
    marks: Counter[str] = Counter()
    for figure in figures:
        signs = re.findall("[.,]", figure)
        if signs and not re.fullmatch(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}", figure):
            grouping = signs.count(signs[-1]) > 1
            marks["point" if (signs[-1] == ".") != grouping else "comma"] += 1
    return marks


def _spelled(cell: str, mark: str) -> str:
    point, group = (".", ",") if mark == "point" else (",", ".")
    groups = f"[{group}{_SPACES}]"
    whole = rf"\d*|[1-9]\d{{0,2}}({groups}\d{{2,3}})*{groups}\d{{3}}"
    valid = literal(rf"\s*[-+−]?({whole})([{point}]\d*)?([eE][-+]?\d\d?)?\s*")
    bare = f"translate(regexp_replace({cell}, {literal(groups)}, '', 'g'), '{point}−', '.-')"
    return f"CASE WHEN regexp_full_match({cell}, {valid}) THEN try_cast({bare} AS DOUBLE) END"


def _iso(cell: str) -> str:
    """DuckDB would take 03/04/26 for the year 3."""
    moment = f"try_cast({cell} AS TIMESTAMP)"
    return f"CASE WHEN {moment} BETWEEN '1000-01-01' AND '9999-12-31' THEN {moment} END"


def _zone_of(offsets: set[str], heading: str) -> str:
    """Z says nothing of when the plant's day begins, and +01:00 nothing of its summer."""
    hours = {re.fullmatch(r"([-+]\d\d)(:?00)?", "+00" if each.isalpha() else each) for each in offsets}
    shifts = {int(found[1]) if found else None for found in hours}
    if len(shifts) == 1 and (shift := shifts.pop()) in _WITHOUT_SUMMER_TIME:
        return f"Etc/GMT-{shift}"
    text = f"{heading} has times at {', '.join(sorted(offsets)[:3])}. Which is the plant's time zone?"
    raise Ambiguous("time_zone", text, ["UTC", "Asia/Taipei", "Europe/Berlin"])


def _shape(value: str) -> str:
    return re.sub(r"[A-Za-z]", "a", re.sub(r"\d", "9", value))


def _is_moment(value: str) -> bool:
    if _ISO.match(value) or re.fullmatch(r"\d\d?([-/.])\d\d?\1(\d\d){1,2}( .*:.*)?", value):
        return True
    return len(value) > 7 and any(_fits(re.sub(r" \d+:.*", "", value), form) for form in _CLEAR)


def _fits(value: str, form: str) -> bool:
    with suppress(ValueError):
        return bool(datetime.strptime(value, form))
    return False
