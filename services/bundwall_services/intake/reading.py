"""Turns a file's bytes into a Document."""

import hashlib
from importlib import import_module

from bundwall.settings import Settings
from bundwall.v1.intake_pb2 import Document, Page
from bundwall_services.intake.blocks import NO_TEXT, address_cells
from bundwall_services.intake.sniffing import sniff
from bundwall_services.intake.source import Source

# Modules of formats/, loaded at first use so that a worker pays only for the libraries that it needs.
READERS = {
    "pdf": "pdf",
    "image": "image",
    "docx": "word",
    "doc": "old_office",
    "odt": "opendocument",
    "rtf": "rtf",
    "xlsx": "workbook",
    "xls": "old_workbook",
    "xlsb": "binary_workbook",
    "ods": "opendocument_sheets",
    "pptx": "slides",
    "ppt": "old_office",
    "odp": "opendocument",
    "html": "html",
    "eml": "mail",
    "msg": "mail",
    "text": "text",
}
SHEETS = ("xlsx", "xls", "xlsb", "ods", "csv")


def read_document(
    name: str,
    content: bytes,
    settings: Settings = Settings(),  # noqa: B008
    *,
    quick: bool = False,
    password: str = "",
) -> Document:
    settings.check_size(name, len(content))
    return read_source(Source(name, content, settings, quick=quick, password=password))


def read_source(source: Source) -> Document:
    document = Document(name=source.name, format=sniff(source))
    if document.format == "image":
        source.require_ocr()
    reader = import_module(f"bundwall_services.intake.formats.{READERS[document.format]}")
    with source.parsing():
        reader.read(source, document)
    document.sha256 = hashlib.sha256(source.content).hexdigest()
    for number, page in enumerate(document.pages, 1):
        page.number = number
        # A report's blank page is no cause for a question, but whoever searches must know what is missing.
        if source.quick and document.format not in SHEETS and not page.warnings and _is_blank(page):
            page.warnings.append(NO_TEXT)
    if document.format not in SHEETS:
        address_cells(document)
    return document


def _is_blank(page: Page) -> bool:
    return all(block.line.margin for block in page.blocks)
