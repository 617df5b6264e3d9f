"""Writes the paragraphs, tables and pages of any format whose text flows."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bundwall.v1.intake_pb2 import Cell, Document
from bundwall_services.intake.blocks import CellGrid, add_table, grid_size
from bundwall_services.intake.formats.runs import Run, add_hidden, add_paragraph, join_runs
from bundwall_services.intake.source import Source

SPEAKER_NOTES = [Run("Speaker notes")]


class FlowCell(NamedTuple):
    runs: Sequence[Run]
    columns: int = 1
    rows: int = 1


class Flow:
    def __init__(self, source: Source, document: Document) -> None:
        self._source, self._document = source, document
        self._cells = 0
        self.page = document.pages.add()
        self._begun = False

    def start_page(self, title: str = "") -> None:
        """For slides and sheets, where an empty one counts too."""
        if self._begun:
            self._add_page()
        self._begun, self.page.title = True, title

    def break_page(self) -> None:
        if any(not block.line.margin for block in self.page.blocks):
            self._add_page()

    def _add_page(self) -> None:
        self._source.check_pages(len(self._document.pages) + 1)
        self.page = self._document.pages.add()

    def count(self, cells: int) -> None:
        self._cells += cells
        self._source.check_cells(self._cells)

    def paragraph(self, runs: Sequence[Run], heading: int = 0, margin: bool = False) -> None:
        self.count(1)
        add_paragraph(self.page, runs, margin, heading)

    def table(self, rows: Iterable[Sequence[FlowCell]]) -> None:
        """A row leaves out the places that a merged cell covers."""
        grid: dict[tuple[int, int], Cell] = {}
        covered_until: dict[int, int] = {}
        all_runs: list[Run] = []
        rows = list(rows)
        for row, cells in enumerate(rows):
            column = 0
            for runs, width, height in cells:
                while covered_until.get(column, 0) > row:
                    column += 1
                height = min(height, len(rows) - row)
                self._source.check_cells(self._cells + (row + height) * (column + width))
                cell = grid[row, column] = join_runs(runs)
                cell.column_span, cell.row_span = width * (width > 1), height * (height > 1)
                covered_until |= dict.fromkeys(range(column, column + width), row + height)
                column += width
                all_runs += [*runs, Run("\n", Cell.HIDDEN)]
        self.grid(grid, all_runs)

    def grid(self, grid: CellGrid, runs: Sequence[Run]) -> None:
        """A table whose cells have their places already. `runs` are all of theirs, hidden ones too."""
        height, width = grid_size(grid)
        self.count(height * width)
        if any(cell.text for cell in grid.values()):
            add_table(self.page, grid)
        add_hidden(self.page, runs)
