"""Joins runs of styled text, keeping what is struck out or hidden apart from what stands."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from bundwall.v1.intake_pb2 import Cell, Page
from bundwall_services.intake.blocks import add_line


class Run(NamedTuple):
    text: str
    doubt: Cell.Doubt.ValueType = Cell.DOUBT_UNSPECIFIED


# Ends a line within a cell, in each of the kinds of text that are joined apart.
LINE_END = (Run("\n"), Run("\n", Cell.HIDDEN), Run("\n", Cell.STRUCK_THROUGH))
# The Symbol font's signs that change a limit's meaning.
SYMBOL_FONT_SIGNS = str.maketrans("£³m·´»", "≤≥µ•×≈")


def tidy(text: str) -> str:
    lines = (" ".join(line.split()) for line in re.sub("[\u00ad\u200b\ufeff]", "", text).splitlines())
    return "\n".join(filter(None, lines))


def join_runs(runs: Sequence[Run]) -> Cell:
    """One table cell. Where only a part is struck out, the rest is the text and that part another reading."""
    standing = tidy("".join(run.text for run in runs if not run.doubt))
    struck = tidy("".join(run.text for run in runs if run.doubt == Cell.STRUCK_THROUGH))
    if not struck:
        return Cell(text=standing)
    others = [struck] if standing else []
    return Cell(text=standing or struck, doubt=Cell.STRUCK_THROUGH, other_readings=others)


def sheet_cell(runs: Sequence[Run]) -> Cell:
    """A sheet has no line to give hidden text on, so a cell with any is hidden as a whole."""
    if any(run.doubt == Cell.HIDDEN and run.text.strip() for run in runs):
        return Cell(text=tidy("".join(run.text for run in runs)), doubt=Cell.HIDDEN)
    return join_runs(runs)


def add_paragraph(page: Page, runs: Sequence[Run], margin: bool = False, heading: int = 0) -> None:
    """One line, split at tabs and around struck text. Hidden text follows on a line of its own."""
    cells = []
    seen = (run for run in runs if run.doubt != Cell.HIDDEN)
    for doubt, alike in groupby(seen, key=lambda run: run.doubt):
        texts = map(tidy, "".join(run.text for run in alike).split("\t"))
        cells += [Cell(text=text, doubt=doubt) for text in texts if text]
    add_line(page, cells, margin, heading)
    add_hidden(page, runs)


def add_hidden(page: Page, runs: Sequence[Run]) -> None:
    if hidden := tidy(
        "".join(run.text if run.doubt == Cell.HIDDEN else " " * bool(run.text) for run in runs)
    ):
        add_line(page, [Cell(text=hidden, doubt=Cell.HIDDEN)])
