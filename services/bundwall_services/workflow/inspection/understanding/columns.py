"""What each column of a table holds, and the roles of those that hold words."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from bundwall_services.workflow.inspection.report import Unit

from .dates import PrintedDate, dates_in, spreadsheet_date
from .figures import MARKER, Figure, entry, nominal_size
from .headings import Heading
from .statements import reports_damage
from .tables import Table, shape
from .tags import LINE_NUMBER
from .text import Text
from .vocabulary import WALL_WORDS, Meanings, meanings, share_known

WALL_ROLES = ("nominal", "baseline", "earlier", "previous", "current", "required")
DATE_ROLES = ("initial_date", "previous_date", "current_date")
ROLES = (*WALL_ROLES, *DATE_ROLES, "id", "description", "remark", "size", "position", "survey", "ignore")
_SURVEY_WORDS = frozenset({"nominal", "original", "baseline", "previous", "last", "current", "required"})
_SAMPLE = 200


def date_in_cell(text: str) -> PrintedDate | None:
    return next(iter(dates_in(text)), None) or spreadsheet_date(text)


def _is_a_date(text: str) -> bool:
    found = date_in_cell(text)
    return bool(found and not MARKER.sub("", text.replace(found.printed, "")).strip(" '.()"))


@dataclass(eq=False)
class Column:
    number: int  # From 1, counted on through all the report's tables.
    heading: Heading
    cells: list[Text]
    role: str = ""
    settled: bool = False  # A person gave the role, now or for an earlier report on this form.
    unit: Unit = "mm"

    @property
    def key(self) -> str:
        return f"columns[{self.number}]"

    @property
    def name(self) -> str:
        return f'"{self.heading.text}"' if self.heading.text else f"column {self.number}"

    @property
    def means(self) -> Meanings:
        return self.heading.meanings

    @cached_property
    def sample(self) -> list[str]:
        return [cell.text for cell in self.cells[:: len(self.cells) // _SAMPLE + 1]]

    @cached_property
    def texts(self) -> list[str]:
        return [text for text in self.sample if text] or [cell.text for cell in self.cells if cell.text]

    @cached_property
    def figures(self) -> list[Figure]:
        return [figure for text in self.texts for figure in entry(text).figures]

    @cached_property
    def kind(self) -> Literal["empty", "dates", "figures", "words"]:
        texts = [text for text in self.texts if re.search(r"\d", text)]
        if not self.texts:
            return "empty"
        dated = sum(map(_is_a_date, texts))
        figures = sum(bool(entry(text).figures) for text in texts)
        bare_numbers = all(text.isdigit() for text in texts)
        if dated * 2 > len(texts) and (not bare_numbers or self.means & {"date", "in_service", "built"}):
            return "dates"
        return "figures" if figures * 2 > len(texts) else "words"

    @cached_property
    def walls(self) -> list[float | None]:
        """The sampled rows' lowest figures in mm. Read only once `unit` is set."""
        return [
            min((f.mm(self.unit) for f in entry(text).figures), default=0) or None for text in self.sample
        ]


def columns_of(table: Table, first_number: int) -> list[Column]:
    return [
        Column(first_number + i, heading, [row.cells[i] for row in table.rows])
        for i, heading in enumerate(table.headings)
    ]


def with_role(columns: list[Column], *roles: str) -> list[Column]:
    return [column for column in columns if column.role in roles]


def name_word_columns(columns: list[Column]) -> None:
    """Gives a role to every column but those of dates and of figures that may be walls."""
    open_columns = [column for column in columns if not column.role]
    if not with_role(columns, "id"):
        candidates = [column for column in open_columns if column.kind in ("words", "figures")]
        best = max(candidates, key=lambda column: _id_score(column, columns), default=None)
        if best and _id_score(best, columns) > 0:
            best.role = "id"
    for column in open_columns:
        column.role = column.role or _role_by_content(column)
    undescribed = not any(
        column.means & {"description", "place"} for column in with_role(columns, "description")
    )
    for column in with_role(open_columns, "description")[1:]:
        if not column.means & {"description", "place"} and (
            undescribed or len(column.texts) < len(column.sample)
        ):
            column.role = "remark"


def _id_score(column: Column, columns: list[Column]) -> float:
    texts, means = column.texts, column.means
    distinct = len(set(texts))
    is_figures = column.kind == "figures"
    first = next(other for other in columns if other.kind != "empty")
    leftmost = column is first
    named = means & {"point", "identifier", "place"}
    counts = [text.rstrip(".") for text in texts] == [str(n + 1) for n in range(len(texts))]
    has_decimals = is_figures and any(figure.decimals for figure in column.figures)
    is_key = leftmost and distinct == len(texts) > 2
    signs = [
        (5, "point" in means),
        (2, "identifier" in means),
        (1.5, "place" in means),
        (1.5, leftmost),
        (2, not is_figures and all(re.search(r"\d", text) and len(text) <= 20 for text in texts)),
        (3, distinct / len(texts)),
        (2, Counter(map(shape, texts)).most_common(1)[0][1] / len(texts)),
        (-4, has_decimals and not leftmost and not named),
        (-9, not _are_codes(texts) and _are_codes(first.texts) and first.kind != "dates"),
        (-1, counts),
        (-2, counts and not means & {"point", "place"}),
        (-2, "serial" in means),
        (-3, "description" in means and "point" not in means),
        (-4, means & {"other_reference", "drawing", "document"} and "point" not in means and not is_key),
        (
            -4,
            means & (WALL_WORDS | {"size", "quantity", "derived", "remark", "position", "class"})
            and not named,
        ),
        (-3 if leftmost or not means & WALL_WORDS else -9, has_decimals),
        (-3, is_figures and means & WALL_WORDS and not leftmost),
        (-8, distinct == 1 < len(texts) and "point" not in means),
        (-6, distinct < len(texts) and all(LINE_NUMBER.fullmatch(text) for text in texts)),
        (-3, len(texts) * 5 < len(column.sample)),
    ]
    score = sum(weight * (sign if isinstance(sign, float) else bool(sign)) for weight, sign in signs)
    return max(score, 1.0) if is_key and counts else score


def _are_codes(texts: list[str]) -> bool:
    """Such as 7, B or CML 12, where the words of a description would be longer."""
    codes = sum(
        len(text) <= 3 or bool(re.fullmatch(r"(?:\S+ ){0,2}\S*\d\S*(?: \S)?", text)) for text in texts
    )
    return codes > 0.8 * len(texts)


def _role_by_content(column: Column) -> str:
    means, texts = column.means, column.texts
    sparse = len(texts) * 2 <= len(column.sample)
    if column.kind == "empty":
        return "ignore"
    if reports_damage(column.heading.text) and "thickness" not in means:
        return "remark"
    if sparse and (means & {"replaced", "new"} or (column.kind == "dates" and "remark" in means)):
        return "remark"
    if column.kind == "dates":
        return ""
    if ("size" in means and "thickness" not in means) or (not means & WALL_WORDS and _are_sizes(texts)):
        return "size"
    if re.fullmatch(r"\W*(?:inch(?:es)?|in)\W*", column.heading.text, re.IGNORECASE) and all(
        map(str.isdigit, texts)
    ):
        return "size"
    if column.kind == "figures":
        return _role_of_whole_numbers(column)
    if "remark" in means or sparse:
        return "ignore" if means & WALL_WORDS and "remark" not in means and not sparse else "remark"
    return _role_of_words(column)


def _are_sizes(texts: list[str]) -> bool:
    return all(len(text) < 10 and nominal_size(text) for text in texts)


def _role_of_whole_numbers(column: Column) -> str:
    if any(figure.number % 1 for figure in column.figures) or column.means & WALL_WORDS - {"measured"}:
        return ""
    numbers = [figure.number for figure in column.figures]
    if column.means & {"position", "place"} and set(numbers) <= {*range(13), *range(0, 361, 15)}:
        return "position"
    counts = len(numbers) > 2 and numbers == list(range(1, len(numbers) + 1))
    return "ignore" if counts or column.means & {"serial", "identifier", "class", "point", "label"} else ""


def _role_of_words(column: Column) -> str:
    values = set(column.texts)
    if all(share_known(text, frozenset({"missing"})) > 0.5 or not text.strip("-") for text in values):
        return "ignore"
    names = [
        meanings(text) & _SURVEY_WORDS and share_known(text, _SURVEY_WORDS | {"survey", "thickness"}) == 1
        for text in values
    ]
    if 1 < len(values) <= len(column.texts) / 2 and any(names) and "remark" not in column.means:
        return "survey"
    compass = r"[NESW]{1,2}|[A-H]|R?\d+(?::00|h)?"
    if len(values) <= 12 and all(
        re.fullmatch(compass, text) or share_known(re.sub(r"\d", "", text), frozenset({"position"})) == 1
        for text in values
    ):
        return "position"
    is_form_field = column.means & {
        "equipment",
        "class",
        "service",
        "document",
        "other_reference",
        "label",
        "unit",
    }
    names_parts = sum(bool(meanings(text) & {"piping", "vessel"}) for text in values) >= 3
    if is_form_field and not names_parts and not column.means & {"description", "place"}:
        return "ignore"
    return (
        "ignore"
        if len(values) == 1 < len(column.texts) and not column.means & {"description"}
        else "description"
    )
