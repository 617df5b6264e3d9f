"""Marks running headers and footers."""

import re
from collections import Counter
from collections.abc import Iterator

from bundwall.v1.intake_pb2 import Document, Line, Page

# As a fraction of the page's height.
MARGIN = 0.11
PAGE_NUMBER = re.compile(r"(page|sheet|p\.)\s*\d+(\s*(of|/)\s*\d+)?|-\s*\d+\s*-", re.IGNORECASE)


def mark_margins(document: Document) -> None:
    """A line near the edge is a margin if other pages repeat it, or if it gives the page's number."""
    edges = [list(_edge_lines(page)) for page in document.pages]
    seen = Counter(key for lines in edges for key in {_key(line) for line in lines})
    for lines in edges:
        for line in lines:
            repeated = seen[_key(line)] >= max(2, min(len(edges) / 3, 4))
            numbered = any(PAGE_NUMBER.fullmatch(cell.text) for cell in line.cells)
            line.margin = repeated or (numbered and line.cells[0].box.y0 > 1 - MARGIN)


def _edge_lines(page: Page) -> Iterator[Line]:
    for block in page.blocks:
        if block.line.cells and not MARGIN < block.line.cells[0].box.y1 < 1 - MARGIN:
            yield block.line


def _key(line: Line) -> tuple[str, bool]:
    text = " ".join(cell.text for cell in line.cells)
    unnumbered = re.sub(r"^\d+$|(?<= )\d+$", "#", PAGE_NUMBER.sub("#", text))
    return unnumbered.replace(" ", ""), line.cells[0].box.y0 < 0.5
