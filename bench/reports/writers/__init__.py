"""One writer per medium, with the suffix of its files."""

from collections.abc import Callable
from pathlib import Path
from random import Random

from bench.reports.plan import Medium, Plan
from bench.reports.sheet import Sheet
from bench.reports.writers.pdf import write_pdf
from bench.reports.writers.scan import write_scan
from bench.reports.writers.spreadsheet import write_csv, write_xlsx
from bench.reports.writers.word import write_docx

WRITERS: dict[Medium, tuple[str, Callable[[Sheet, Plan, Path, Random], None]]] = {
    "pdf": (".pdf", write_pdf),
    "docx": (".docx", write_docx),
    "xlsx": (".xlsx", write_xlsx),
    "csv": (".csv", write_csv),
    "scan_pdf": (".pdf", write_scan),
    "png": (".png", write_scan),
    "jpeg": (".jpg", write_scan),
    "tiff": (".tif", write_scan),
}
