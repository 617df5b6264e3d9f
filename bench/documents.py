"""How fast the knowledge base reads real PDFs, and how many of a scan's words it gets right.

The real scans have no labels, so their words are compared with the thorough reading. For a true count,
typed pages of the same documents are printed and spoiled. Run: python -m bench.documents
"""

import io
import os
import re
import time
from collections import Counter
from pathlib import Path

import pypdfium2

from bench.reading import QUALITIES, spoil
from bundwall.v1.intake_pb2 import Document
from bundwall_services.intake.reading import read_document
from bundwall_services.intake.scan.models import load_models
from bundwall_services.retrieval.clauses import split_clauses

DATA = Path(os.environ.get("BUNDWALL_BENCH_DATA", "../shared/data"))
SCANS = {
    "scan-mil-hdbk-60-bolt-tightening.pdf": range(1, 36, 4),
    "scan-ocr-mil-std-1312-15-torque-tension.pdf": range(1, 11, 3),
}
PRINTED = {"nrc-rg-1.52-air-filtration-testing.pdf": 11, "osha-3132-process-safety-management.pdf": 14}
COMPARED_PAGES = 2


def words(document: Document, pages: int = 1, undoubted: bool = False) -> Counter[str]:
    blocks = (block for page in document.pages[:pages] for block in page.blocks)
    cells = (cell for block in blocks for row in (block.line, *block.table.rows) for cell in row.cells)
    return _split(" ".join(cell.text for cell in cells if not (undoubted and cell.doubt)))


def _split(text: str) -> Counter[str]:
    return Counter(re.findall(r"\d+(?:\.\d+)?|[a-z]+", text.lower()))


def excerpt(path: Path, pages: range) -> bytes:
    part, output = pypdfium2.PdfDocument.new(), io.BytesIO()
    part.import_pages(pypdfium2.PdfDocument(path), list(pages))
    part.save(output)
    return output.getvalue()


def report(read: Document, truth: Counter[str], pages: int = 1) -> str:
    unmarked = sum(n for word, n in (words(read, pages, undoubted=True) - truth).items() if word[0].isdigit())
    figures = sum(n for word, n in truth.items() if word[0].isdigit())
    share = (words(read, pages) & truth).total() / truth.total()
    return (
        f"{share:.1%} of {truth.total()} words; {unmarked} of {figures} figures otherwise and without a doubt"
    )


def scans(folder: Path) -> None:
    load_models(True)
    for name, pages in SCANS.items():
        content, started = excerpt(folder / name, pages), time.perf_counter()
        quick = read_document(name, content, quick=True)
        rate = len(pages) / (time.perf_counter() - started)
        print(f"{name}: {rate:.2f} pages a second over {len(pages)} pages")
        thorough = words(read_document(name, excerpt(folder / name, pages[:COMPARED_PAGES])), COMPARED_PAGES)
        print(f"  as the thorough reading: {report(quick, thorough, COMPARED_PAGES)}")
    for name, index in PRINTED.items():
        page = pypdfium2.PdfDocument(folder / name)[index]
        truth = _split(page.get_textpage().get_text_range())
        for quality, harm in QUALITIES.items():
            printed = read_document(name, spoil(page, *harm), quick=True)
            print(f"{name}, {quality} print, right: {report(printed, truth)}")


def typed(files: list[Path]) -> None:
    pages, started = 0, time.process_time()
    for path in files:
        document = read_document(path.name, path.read_bytes(), quick=True)
        split_clauses(document)
        pages += len(document.pages)
    print(
        f"Text PDFs: {pages} pages into clauses at {pages / (time.process_time() - started):.0f} a CPU second"
    )


def main() -> None:
    if not (folder := DATA / "industrial-docs").is_dir():
        print(f"Skipped: there is no {folder}. Name the data's folder in BUNDWALL_BENCH_DATA.")
        return
    scans(folder)
    typed([path for path in sorted(folder.glob("*.pdf")) if path.name not in SCANS])


if __name__ == "__main__":
    main()
