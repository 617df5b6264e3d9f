"""A document's tables, with their figures as numbers."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from bundwall.errors import InvalidInput
from bundwall.v1 import intake_pb2
from bundwall.v1.evidence_pb2 import Evidence
from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.deliverables import Claim, Column, Formula, Table
from bundwall_services.workflow.deliverables.model import Value
from bundwall_services.workflow.request.state import CAVEATS
from bundwall_services.workflow.request.steps.work import Work
from bundwall_services.workflow.tools.reading import Reading

_MOST_TABLES, _MOST_DOUBTS = 100, 50
_HEADINGS_WITHIN = 25  # Rows.
_WHOLE = r"[-+]?(?:0|[1-9]\d{0,14})"  # "007" is a name.
_POINT = re.compile(rf"{_WHOLE}(?:\.\d+)?(?:[eE][-+]?\d\d?)?|-?\.\d+")
_COMMA = re.compile(rf"{_WHOLE}(?:,\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_NOT_DOUBT = (intake_pb2.Cell.DOUBT_UNSPECIFIED, intake_pb2.Cell.HIDDEN)


def take_tables(work: Work) -> str:
    found = [table for reading in work.readings() for table in tables_of(work, reading)]
    for table in found[:_MOST_TABLES]:
        names = ", ".join(filter(None, (column.name for column in table.columns)))[:300]
        text = f"{table.title}: {counted(len(table.rows), 'row')} under {names}."
        work.find("Tables", Claim(text=text, kind="read", evidence=table.evidence)).table = table
    if len(found) > _MOST_TABLES:
        work.warn(f"Only the first {_MOST_TABLES} of {len(found)} tables were taken.")
    return counted(min(len(found), _MOST_TABLES), "table")


def tables_of(work: Work, reading: Reading) -> list[Table]:
    """One that runs over pages is joined. Each cell that was read with doubt becomes a caveat."""
    grids: list[tuple[str, list[list[str]], list[Evidence]]] = []
    notes: list[Table] = []
    for page in reading.outline.pages:
        for place, table in enumerate(page.tables):
            above, rows = _divided(table)
            if not rows:
                continue
            cited = reading.place(page.number, quote=_opening(table, len(above)))
            _, before, pages = grids[-1] if grids else ("", [[]], [cited])
            runs_on = not place and not page.title and pages[-1].page == page.number - 1
            if runs_on and len(rows[0]) == len(before[0]) and (rows[0] == before[0] or _has_figure(rows[0])):
                before += rows[rows[0] == before[0] :]
                pages.append(cited)
            else:
                title = page.title or f"Table {len(grids) + 1}, page {page.number}"
                grids.append((title, rows, [cited]))
            if above:
                lines = [[", ".join(filter(None, row))] for row in above]
                notes.append(grid_table(f"Above {grids[-1][0]}", [["Text"], *lines], [cited], typed=False))
    doubts = list(_doubts(reading))
    for claim in doubts[:_MOST_DOUBTS]:
        work.find(CAVEATS, claim)
    if unlisted := len(doubts[_MOST_DOUBTS:]):
        work.warn(f"{reading.name} has {counted(unlisted, 'more cell')} in doubt. Check the pages.")
    if not grids:
        raise InvalidInput("NO_TABLE", f"No table was found in {reading.name}.", "See `bundwall read FILE`.")
    return [grid_table(*grid) for grid in grids] + notes


def grid_table(title: str, rows: list[list[str]], evidence: list[Evidence], typed: bool = True) -> Table:
    width = max(map(len, rows))
    rows = [[*row, *[""] * (width - len(row))] for row in rows]
    headings = [""] * width if _has_figure(rows[0]) and all(map(_is_figure, rows[0][1:])) else rows.pop(0)
    columns = [_typed(texts) if typed else (list(texts), None) for texts in zip(*rows, strict=True)]
    decimals = [places for _, places in columns] or [None] * width
    cells: list[list[Value | Formula]] = [
        list(row) for row in zip(*(each for each, _ in columns), strict=True)
    ]
    return Table(
        title=title,
        columns=[Column(name=name, decimals=places) for name, places in zip(headings, decimals, strict=True)],
        rows=cells,
        evidence=evidence,
    )


def _divided(table: intake_pb2.Table) -> tuple[list[list[str]], list[list[str]]]:
    """What stands above the headings, such as a title; and the rest, its headings joined into one row."""
    cells = [row.cells for row in table.rows if any(cell.text for cell in row.cells)]
    rows = [[cell.text for cell in row] for row in cells]
    filled = [sum(map(bool, row)) for row in rows[:_HEADINGS_WITHIN]]
    head = filled.index(max(filled)) if rows else 0
    while head and _has_figure(rows[head]):
        head -= 1
    if head and filled[head - 1] > 1 and _groups_headings(cells[head - 1], rows[head]):
        head -= 1
        groups = rows[head]
        for place, cell in enumerate(cells[head]):
            for covered in range(place + 1, min(place + cell.column_span, len(groups))):
                groups[covered] = cell.text
        rows[head : head + 2] = [
            [" ".join(filter(None, pair)) for pair in zip(groups, rows[head + 1], strict=True)]
        ]
    return rows[:head], rows[head:]


def _opening(table: intake_pb2.Table, skipped: int) -> str:
    lines = (" | ".join(cell.text for cell in row.cells if cell.text) for row in table.rows)
    return next(islice(filter(None, lines), skipped, None))


def _groups_headings(above: Sequence[intake_pb2.Cell], headings: Sequence[str]) -> bool:
    return any(cell.row_span > 1 for cell in above) or (
        any(cell.column_span > 1 for cell in above) and not all(headings)
    )


def _typed(texts: Sequence[str]) -> tuple[list[Value], int | None]:
    """A column's values, and its decimals. "1,200" stays text unless its column shows what the comma is."""
    commas = any(_COMMA.fullmatch(text) and "," in text and not _GROUPED.fullmatch(text) for text in texts)
    points = any("." in text and _is_figure(text) for text in texts)
    figures = []
    for text in (text.replace("−", "-") for text in texts):
        if commas and not points and _COMMA.fullmatch(text):
            text = text.replace(",", ".")
        elif _GROUPED.fullmatch(text) and (points or text.count(",") > 1):
            text = text.replace(",", "")
        figures.append(text if _POINT.fullmatch(text) else "")
    values: list[Value] = [
        (int(figure) if figure.lstrip("+-").isdigit() else float(figure)) if figure else text or None
        for figure, text in zip(figures, texts, strict=True)
    ]
    places = {len(figure.partition(".")[2]) for figure in figures if figure and "e" not in figure.lower()}
    return values, places.pop() or None if len(places) == 1 else None


def _is_figure(text: str) -> bool:
    return bool(_POINT.fullmatch(text) or _COMMA.fullmatch(text) or _GROUPED.fullmatch(text))


def _has_figure(row: Sequence[str]) -> bool:
    """A year may be a heading."""
    return any(_is_figure(text) and not re.fullmatch(r"(?:19|20)\d\d", text) for text in row)


def _doubts(reading: Reading) -> Iterator[Claim]:
    for page in reading.outline.pages:
        for cell in (cell for table in page.tables for row in table.rows for cell in row.cells):
            if cell.doubt not in _NOT_DOUBT:
                place = reading.place(page.number, quote=cell.text, cell=cell.address)
                if cell.HasField("box"):
                    place.box.CopyFrom(cell.box)
                what = (
                    f"“{cell.text}” was read with doubt" if cell.text else "nothing was taken from this cell"
                )
                yield Claim(
                    text=f"Page {page.number}, {cell.address}: {what}.", kind="missing", evidence=[place]
                )
