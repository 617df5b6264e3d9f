"""Table structure on ICDAR 2013: precision and recall of the relations between neighbouring cells.

As in the competition, each filled cell is related to the nearest filled cell to its right and below it,
tables must be found as well as read, and the scores are averaged over documents.
Run: python -m bench.tables
"""

import os
import re
import time
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from xml.etree import ElementTree

from bundwall.v1.intake_pb2 import Document
from bundwall_services.intake.reading import read_document

DATA = Path(os.environ.get("BUNDWALL_BENCH_DATA", "../shared/data")) / "tables-icdar2013"
TARGET = 0.85
Relations = Counter[tuple[str, str, str]]


class Placed(NamedTuple):
    rows: range
    columns: range
    text: str


def relations(table: list[Placed]) -> Relations:
    cells = [cell._replace(text=re.sub(r"[\W_]", "", cell.text).lower()) for cell in table]
    cells = [cell for cell in cells if cell.text]
    at = {(row, column): cell for cell in cells for row in cell.rows for column in cell.columns}
    pairs = set()
    for direction, along in (("right", 0), ("below", 1)):
        last: dict[int, Placed] = {}
        for position in sorted(at):
            before, cell = last.get(position[along]), at[position]
            if before and before != cell:
                pairs.add((before, cell, direction))
            last[position[along]] = cell
    return Counter((first.text, second.text, direction) for first, second, direction in pairs)


def labelled(path: Path) -> Relations:
    def span(cell: ElementTree.Element, axis: str) -> range:
        start = cell.attrib[f"start-{axis}"]
        return range(int(start), int(cell.get(f"end-{axis}", start)) + 1)

    found: Relations = Counter()
    for region in ElementTree.parse(path).iter("region"):
        cells = region.iter("cell")
        found += relations([Placed(span(c, "row"), span(c, "col"), c.findtext("content", "")) for c in cells])
    return found


def read(document: Document) -> Relations:
    found: Relations = Counter()
    for table in (block.table for page in document.pages for block in page.blocks):
        found += relations(
            [
                Placed(range(r, r + max(cell.row_span, 1)), range(c, c + max(cell.column_span, 1)), cell.text)
                for r, row in enumerate(table.rows)
                for c, cell in enumerate(row.cells)
            ]
        )
    return found


def f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0


def score(pdf: Path, document: Document) -> tuple[int, int, int]:
    """Relations right, found and labelled. A few documents have two accepted labellings."""
    found = read(document)
    truths = map(labelled, pdf.parent.glob(f"{pdf.stem.removesuffix('a')}*-str.xml"))
    counts = [((found & truth).total(), found.total(), truth.total()) for truth in truths]
    return max(counts, key=lambda count: count[0] / (count[1] + count[2]))


def main() -> None:
    if not (files := sorted(DATA.glob("*.pdf"))):
        print(f"Skipped: {DATA} holds no PDFs. Name the data's folder in BUNDWALL_BENCH_DATA.")
        return
    started = time.process_time()
    documents = [read_document(pdf.name, pdf.read_bytes(), quick=True) for pdf in files]
    seconds = time.process_time() - started
    counts = [score(pdf, document) for pdf, document in zip(files, documents, strict=True)]
    right, found, wanted = map(sum, zip(*counts, strict=True))
    scores = {
        "Mean of documents": (fmean(r / max(f, 1) for r, f, _ in counts), fmean(r / w for r, _, w in counts)),
        "All relations pooled": (right / found, right / wanted),
    }
    pages = sum(len(document.pages) for document in documents)
    print(f"{len(files)} documents, {pages} pages, {seconds:.1f} CPU seconds. Target: F1 {TARGET}.\n")
    print("| Score | Precision | Recall | F1 |\n|---|---|---|---|")
    for name, (precision, recall) in scores.items():
        print(f"| {name} | {precision:.3f} | {recall:.3f} | {f1(precision, recall):.3f} |")


if __name__ == "__main__":
    main()
