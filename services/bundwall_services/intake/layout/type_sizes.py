"""Marks a PDF's headings: short lines that stand alone, in larger type than the body."""

from collections import Counter

from bundwall.v1.intake_pb2 import Document, Line

LARGER, MUCH_LARGER = 1.12, 1.4
MOST_WORDS = 14


def mark_headings(document: Document) -> None:
    """Sizes are fractions of a page's height, so pages are compared only with those turned alike."""
    for turn in {round(page.rotation / 90) % 2 for page in document.pages}:
        pages = (
            page for page in document.pages if round(page.rotation / 90) % 2 == turn and not page.scanned
        )
        lines = [block.line for page in pages for block in page.blocks if block.line.cells]
        sizes = [round(line.cells[0].box.y1 - line.cells[0].box.y0, 4) for line in lines]
        letters: Counter[float] = Counter()
        for line, size in zip(lines, sizes, strict=True):
            letters[size] += len(line.cells[0].text)
        body = max(letters, key=letters.__getitem__, default=0)
        for line, size in zip(lines, sizes, strict=True):
            if size > LARGER * body and _reads_as_heading(line):
                line.heading = 1 if size > MUCH_LARGER * body else 2


def _reads_as_heading(line: Line) -> bool:
    text = " ".join(cell.text for cell in line.cells)
    plain = len(line.cells) <= 2 and not line.margin and not any(cell.doubt for cell in line.cells)
    worded = sum(map(str.isalpha, text)) > max(2, 0.6 * len(text)) and len(text.split()) <= MOST_WORDS
    return (
        plain
        and worded
        and text[0].isalnum()
        and not text[0].islower()
        and not text.endswith((".", ",", ";"))
    )
