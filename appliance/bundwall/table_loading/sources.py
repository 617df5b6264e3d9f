"""Finds the table in a file, and offers its cells to DuckDB."""

import csv
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from unicodedata import normalize

import charset_normalizer

from bundwall.errors import InvalidInput
from bundwall.settings import MEGABYTE
from bundwall.table_loading.columns import literal
from bundwall.table_loading.outcome import Ambiguous, Outcome

LINE = "_line"
MOST_COLUMNS = 200
LARGEST_UNPACKED = 2000 * MEGABYTE
_HEAD_ROWS, _HEAD_BYTES = 200, 1 << 18
TOTAL = re.compile(r"(grand |sub-?)?totals?:?|合計|總計|小計", re.I)
_FIGURE = re.compile(r"[-+]?\d[\d.,:/ -]*")
_YEAR = re.compile(r"(?:19|20)\d\d")
Rows = Iterator[tuple[int, list[str]]]  # Each with the line that it starts on.


@dataclass(frozen=True)
class Source:
    sql: str  # Its columns are c0, c1 and so on, and LINE unless it is read directly.
    headings: list[str]
    decimal: str = ""  # The mark, if the format settles it.


class Delimited:
    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        head = head.rpartition(b"\n")[0] if len(head) == _HEAD_BYTES else head
        found = charset_normalizer.from_bytes(
            head, cp_isolation=["utf_8", "utf_16", "cp1252", "cp950"]
        ).best()
        if found is None:
            raise InvalidInput("NOT_A_TABLE", "It is not CSV, Excel or Parquet.", "Save it as CSV in UTF-8.")
        self._encoding = "utf-8-sig" if found.encoding == "utf_8" else found.encoding
        self._separator = max(",;\t|", key=self._regularity)
        self._decimal = "point" if self._separator == "," else ""

    def direct(self) -> Source | None:
        """Quick, but it knows no line numbers, and fails at the first fault."""
        line, headings = _header(list(islice(self._rows(self._separator), _HEAD_ROWS)))
        if self._encoding != "utf-8-sig" or not all(headings):
            return None
        return Source(_read(self._path, len(headings), self._separator, line), headings, self._decimal)

    def checked(self, outcome: Outcome) -> Source:
        return _rewrite(self._rows(self._separator), self._path.with_name("rows.csv"), self._decimal, outcome)

    def _rows(self, separator: str) -> Rows:
        with self._path.open(encoding=self._encoding, newline="") as file:
            reader, line = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True), 1
            while True:
                try:
                    yield line, next(reader)
                except StopIteration:
                    return
                except csv.Error:
                    yield (
                        line,
                        [f"\0a quotation mark is out of place, and spoils lines {line} to {reader.line_num}"],
                    )
                line = reader.line_num + 1

    def _regularity(self, separator: str) -> tuple[int, int]:
        widths = Counter(len(cells) for _, cells in islice(self._rows(separator), _HEAD_ROWS) if cells[1:])
        return max(((count, width) for width, count in widths.items()), default=(0, 0))


def workbook(path: Path, sheet: str, outcome: Outcome) -> Source:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_unpacked(path)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
    except CalamineError as error:
        if "Cell limit" in str(error):
            remedy = "Delete stray cells far from the data, or save it as CSV."
            raise InvalidInput("TOO_MANY_CELLS", f"{error}.", remedy) from None
        raise InvalidInput("NOT_A_TABLE", "It does not open as a workbook.", "Save it again.") from None
    sheets = {name: each for name, each in sheets.items() if each.height > 1}
    if len(sheets) > 1 and sheet not in sheets:
        raise Ambiguous("sheet", "Several sheets hold rows. Which is the table?", list(sheets))
    chosen = sheets.get(sheet) or next(iter(sheets.values()), None)
    cells = chosen.to_python(skip_empty_area=False) if chosen else []
    rows = ((line, [_as_text(cell) for cell in row]) for line, row in enumerate(cells, 1))
    return _rewrite(rows, path.with_name("rows.csv"), "point", outcome)


def check_width(headings: list[str]) -> None:
    if len(headings) > MOST_COLUMNS:
        raise InvalidInput("TOO_WIDE", f"A table has at most {MOST_COLUMNS} columns.", "Leave some out.")


def _check_unpacked(path: Path) -> None:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:  # An old workbook is no zip.
        if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
            cause = f"It unpacks to more than the limit of {LARGEST_UNPACKED // MEGABYTE:,} MB."
            raise InvalidInput("UNPACKS_TOO_LARGE", cause, "Save it as CSV.")


def _as_text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _tidy(cell: str) -> str:
    return cell.strip() if cell.isascii() and cell.isprintable() else " ".join(normalize("NFC", cell).split())


def _header(head: Iterable[tuple[int, list[str]]]) -> tuple[int, list[str]]:
    """The first row that is as full as the rows usually are. What stands above it is a title."""
    rows = [(line, [_tidy(cell) for cell in cells]) for line, cells in head if "".join(cells).strip()]
    if len(rows) < 2:
        raise InvalidInput("NO_ROWS", "It has no rows under a header.", "Check that it is the right file.")
    usual = Counter(sum(map(bool, cells)) for _, cells in reversed(rows)).most_common(1)[0][0]
    filled = (sum(map(bool, cells)) + (not cells[0] and usual > 2) for _, cells in rows)
    place = next(place for place, count in enumerate(filled) if count >= usual)
    if place and _heads_wider_rows(rows[place - 1][1], rows[place][1]):
        place -= 1
    line, cells = rows[place]
    if 2 * sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) >= sum(map(bool, cells)):
        raise InvalidInput("NO_HEADER", f"Line {line} holds figures, not names.", "Add a header row.")
    check_width(cells)
    return line, cells


def _heads_wider_rows(above: list[str], row: list[str]) -> bool:
    """An unquoted decimal comma splits its cell, and so makes the header look like a title."""
    has_figure = any(_FIGURE.fullmatch(cell) and not _YEAR.fullmatch(cell) for cell in row)
    names = [cell for cell in above if cell and not _FIGURE.fullmatch(cell)]
    return has_figure and 2 * len(names) > len(row) and len(names) == sum(map(bool, above))


def _rewrite(rows: Rows, target: Path, decimal: str, outcome: Outcome) -> Source:
    """Writes the well-formed rows, each with its line, and reports the others."""
    head = list(islice(rows, _HEAD_ROWS))
    start, headings = _header(head)
    width = max(place for place, heading in enumerate(headings, 1) if heading)
    # Some programs end each row with a separator. A row that is longer still has had a cell split in two.
    usual = Counter(len(cells) for line, cells in head if line > start and cells).most_common(1)
    longest, headings = max([len(headings), *dict(usual)]), headings[:width]
    with target.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        for line, raw in chain(head, rows):
            cells = [_tidy(cell) for cell in raw]
            if line <= start or not any(cells) or cells[:width] == headings:
                continue
            if cells[0].startswith("\0"):
                outcome.report(line, cells[0][1:])
            elif not width <= len(cells) <= longest or any(cells[width:]):
                outcome.report(line, f"it has {len(cells)} cells, and the header has {width}")
            elif TOTAL.fullmatch(next(filter(None, cells))):
                outcome.report(line, "it is a total, which would be counted twice")
            else:
                writer.writerow([*cells[:width], line])
    return Source(_read(target, width, ",", 0, f", {LINE}: 'BIGINT'"), headings, decimal)


def _read(path: Path, width: int, separator: str, skip: int, more: str = "") -> str:
    columns = ", ".join(f"c{place}: 'VARCHAR'" for place in range(width))
    return (
        f"read_csv({literal(str(path))}, auto_detect=false, header=false, skip={skip}, "
        f"""delim={literal(separator)}, quote='"', escape='"', columns={{{columns}{more}}})"""
    )
