"""Turns a file's bytes into a Document."""

import hashlib
from importlib import import_module

from bundwall.settings import Settings
from bundwall.v1.intake_pb2 import Document
from bundwall_services.intake.blocks import address_cells
from bundwall_services.intake.sniffing import sniff
from bundwall_services.intake.source import Source

# Modules of formats/, loaded at first use so that a worker pays only for the libraries that it needs.
READERS = {"pdf": "pdf", "image": "image", "docx": "word", "xlsx": "workbook", "text": "text"}


def read_document(name: str, content: bytes, settings: Settings = Settings()) -> Document:  # noqa: B008
    settings.check_size(name, len(content))
    return read_source(Source(name, content, settings))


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
    if document.format not in ("xlsx", "csv"):
        address_cells(document)
    return document
