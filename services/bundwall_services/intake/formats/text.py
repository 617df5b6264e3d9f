"""Files of characters: JSON, source code, CSV where the lines are records, or else Markdown or prose."""

from bundwall.v1.intake_pb2 import Document
from bundwall_services.intake.formats import delimited, markdown, verbatim
from bundwall_services.intake.source import Source


def read(source: Source, document: Document) -> None:
    text, page = source.text(), document.pages.add()
    source.check_cells(text.count("\n"))
    if (is_json := verbatim.is_json(text)) or verbatim.is_code(source.name, text):
        document.format = "json" if is_json else "code"
        verbatim.read_lines(text, page)
    elif separator := delimited.find_separator(text):
        document.format = "csv"
        delimited.read_records(source, text, separator, page)
    else:
        markdown.read_paragraphs(source, text, page)
