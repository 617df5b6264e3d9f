"""Builds the lines and tables that every reader gives."""

from collections.abc import Iterable, Mapping

from bundwall.v1.intake_pb2 import Cell, Document, Page, Table

CellGrid = Mapping[tuple[int, int], Cell]
NO_TEXT = "No text could be read on this page."
SUPERSCRIPTS = str.maketrans("0123456789abc", "⁰¹²³⁴⁵⁶⁷⁸⁹ᵃᵇᶜ")
ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def raised(text: str) -> str:
    """A footnote mark must not become one more digit of the figure before it."""
    return text.translate(SUPERSCRIPTS)


def add_line(page: Page, cells: Iterable[Cell], margin: bool = False, heading: int = 0) -> None:
    if filled := [cell for cell in cells if cell.text or cell.doubt]:
        line = page.blocks.add().line
        line.cells.extend(filled)
        line.margin, line.heading = margin, heading


def grid_size(grid: CellGrid) -> tuple[int, int]:
    return (
        max((row + max(cell.row_span, 1) for (row, _), cell in grid.items()), default=0),
        max((column + max(cell.column_span, 1) for (_, column), cell in grid.items()), default=0),
    )


def add_table(page: Page, grid: CellGrid) -> Table:
    """`grid` holds cells by row and column, from 0; the gaps are filled with empty cells."""
    rows, columns = grid_size(grid)
    table, empty = page.blocks.add().table, Cell()
    for row in range(rows):
        table.rows.add().cells.extend(grid.get((row, column), empty) for column in range(columns))
    return table


def merge_cells(grid: CellGrid, ranges: Iterable[tuple[int, int, int, int]]) -> None:
    """Each range is its first row and column, then the row and column after its last."""
    rows, columns = grid_size(grid)
    for top, left, bottom, right in ranges:
        if (first := grid.get((top, left))) is not None:
            # A title merged far past the data must not widen the table.
            height, width = min(bottom, rows) - top, min(right, columns) - left
            first.row_span, first.column_span = height * (height > 1), width * (width > 1)


def add_sheet(page: Page, grid: CellGrid, title: str) -> None:
    """Adds a whole sheet as one table, addressed as a spreadsheet would."""
    if not grid:
        return
    table = add_table(page, grid)
    columns = [f"{title}!{_column_letters(index)}" for index in range(len(table.rows[0].cells))]
    for number, row in enumerate(table.rows, 1):
        for column, cell in zip(columns, row.cells, strict=True):
            cell.address = f"{column}{number}"


def _column_letters(index: int) -> str:
    return (_column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def spell_number(number: int, style: str) -> str:
    if style.endswith("Letter"):
        text = _column_letters(max(number - 1, 0))
    elif style.endswith("Roman"):
        text = ""
        for numeral, worth in ROMAN.items():
            count, number = divmod(number, worth)
            text += numeral * count
    else:
        text = f"{number:02}" if style == "decimalZero" else str(number)
    return text.upper() if style.startswith("upper") else text.lower()


def address_cells(document: Document) -> None:
    """Tables are counted afresh on each page, as a person would look for them."""
    for page in document.pages:
        tables = (block.table for block in page.blocks if block.HasField("table"))
        for table_number, table in enumerate(tables, 1):
            for row_number, row in enumerate(table.rows, 1):
                for column_number, cell in enumerate(row.cells, 1):
                    cell.address = f"table {table_number}, row {row_number}, column {column_number}"
