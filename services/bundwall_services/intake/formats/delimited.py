"""CSV with any separator: the whole file is one table."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from bundwall.errors import InvalidInput
from bundwall.v1.intake_pb2 import Cell, Page
from bundwall_services.intake.blocks import add_sheet
from bundwall_services.intake.formats.runs import tidy
from bundwall_services.intake.source import Source

# A comma comes last: where two fit alike, it is the one that also stands inside figures.
SEPARATORS = "\t;|,"
SAMPLE_CHARACTERS = 100_000
EXCEL_HINT = re.compile(r'"?sep=(.)"?[\r\n]')
MARKDOWN_TABLE_RULE = re.compile(r"^[ |:]*-{2,}[ :]*\|[ |:-]*\r?$", re.MULTILINE)


def find_separator(text: str) -> str | None:
    """Gives None for prose. csv.Sniffer is no help: title lines and decimal commas both mislead it."""
    sample = text[:SAMPLE_CHARACTERS]
    if hint := EXCEL_HINT.match(sample):
        return hint[1]
    if MARKDOWN_TABLE_RULE.search(sample):
        return None
    scores = {separator: _fit(sample, separator) for separator in SEPARATORS}
    best = max(scores.values())
    return next(s for s in SEPARATORS if scores[s] >= 0.7 * best) if best else None


def _fit(sample: str, separator: str) -> int:
    """How many records of short fields the separator makes that agree in width."""
    rows = [row for row in islice(_records(sample, separator), 500) if any(row)]
    records = [row for row in rows if len(row) > 1 and _is_record(row)]
    widths = Counter(len(row) for row in records)
    # A short table may stand among many one-field lines, but prose has no run of wide, unspaced records.
    tight = Counter(len(row) for row in records if not any(field.startswith(" ") for field in row))
    has_table = any(width >= 4 and count >= 3 for width, count in tight.items())
    if len(records) < 2 or (len(records) < 0.4 * len(rows) and not has_table):
        return 0
    width = max(widths, key=lambda width: widths[width] * width)
    alike = sum(count for other, count in widths.items() if abs(other - width) <= width // 3)
    return alike if alike >= 2 else 0


def _is_record(row: list[str]) -> bool:
    # In prose a space follows each comma, and the pieces are long.
    spaced = all(field.startswith(" ") for field in row[1:])
    return not spaced or sum(len(field.split()) for field in row) <= 2.5 * len(row)


def _records(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator)


def read_records(source: Source, text: str, separator: str, page: Page) -> None:
    source.check_cells(text.count(separator))
    if hint := EXCEL_HINT.match(text):
        text = text[hint.end() :].removeprefix("\n")
    grid, width = {}, 0
    records = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for row, record in enumerate(records):
        for column, field in enumerate(record):
            if field := tidy(field):
                grid[row, column] = Cell(text=field)
                width = max(width, column + 1)
                source.check_cells((row + 1) * width)
                _check_quotes(source, field, separator, row)
    add_sheet(page, grid, "Sheet1")


def _check_quotes(source: Source, field: str, separator: str, row: int) -> None:
    """A quotation mark that is never closed swallows the records below it."""
    if "\n" in field and any(_is_record(r) and len(r) > 3 for r in _records(field, separator)):
        raise InvalidInput(
            "UNCLOSED_QUOTE",
            f"In {source.name}, a quotation mark in row {row + 1} is not closed before the next row.",
            "Close or remove it.",
        )
