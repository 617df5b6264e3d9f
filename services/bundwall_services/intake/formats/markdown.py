"""Markdown and plain text: one line per paragraph, and pipe tables."""

from markdown_it import MarkdownIt
from markdown_it.token import Token

from bundwall.v1.intake_pb2 import Cell, Page
from bundwall_services.intake.blocks import add_line, add_table
from bundwall_services.intake.formats.runs import Run, add_paragraph, join_runs
from bundwall_services.intake.source import Source

# HTML stays as typed, so that "<5 mm" and comments are not lost.
PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def read_paragraphs(source: Source, text: str, page: Page) -> None:
    source.check_cells(text.count("|"))
    rows: list[list[Cell]] = []
    number, heading = "", 0
    for token in PARSER.parse(text.replace("\u00a0", " ")):  # As pasted from a web page.
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "table_close":
            add_table(page, {(r, c): cell for r, row in enumerate(rows) for c, cell in enumerate(row)})
            rows = []
        elif token.type == "list_item_open":
            number = f"{token.info}{token.markup} " if token.info else "- "
        elif token.type == "list_item_close":
            number = ""  # The item may have been empty.
        elif token.type == "heading_open":
            heading = int(token.tag[1])
        elif token.type == "inline" and rows:
            rows[-1].append(join_runs(_runs(token)))
        elif token.type == "inline":
            add_paragraph(page, [Run(number), *_runs(token)], heading=heading)
            number, heading = "", 0
        elif token.type in ("fence", "code_block"):
            add_line(page, [Cell(text=token.content.strip())])


def _runs(inline: Token) -> list[Run]:
    runs, struck = [], False
    for child in inline.children or []:
        if child.tag == "s":
            struck = child.type == "s_open"
        text = "\n" if child.type.endswith("break") else child.content.replace("<br>", "\n")
        runs.append(Run(text, Cell.STRUCK_THROUGH if struck else Cell.DOUBT_UNSPECIFIED))
    return runs
