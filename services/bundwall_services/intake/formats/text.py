"""Files of characters: CSV where the lines are records, otherwise Markdown or plain text."""

import re

from charset_normalizer import from_bytes

from bundwall.v1.intake_pb2 import Document
from bundwall_services.intake.formats import delimited, markdown
from bundwall_services.intake.source import Source

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0e-\x19]")


def read(source: Source, document: Document) -> None:
    decoded = from_bytes(source.content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if decoded is None or CONTROL_CHARACTERS.search(text := str(decoded)):
        raise source.unsupported("of no known type, and holds bytes that are not text")
    if not text.strip():
        raise source.empty()
    source.check_cells(text.count("\n"))
    if separator := delimited.find_separator(text):
        document.format = "csv"
        delimited.read_records(source, text, separator, document.pages.add())
    else:
        markdown.read_paragraphs(source, text, document.pages.add())
