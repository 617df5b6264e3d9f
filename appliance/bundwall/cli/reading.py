"""bundwall read, and the options for reading a file that `docs add` shares."""

from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.cli.typed_input import read_secret
from bundwall.v1.documents_pb2 import AddDocumentRequest
from bundwall.v1.intake_pb2 import Block

PasswordFile = Annotated[Path | None, typer.Option(help="Holds the password of locked PDFs.")]
Thorough = Annotated[
    bool, typer.Option("--thorough", help="Read as for an inspection, charts' lettering too.")
]


def pdf_password(file: Path | None) -> str:
    return read_secret(file, "--password-file", "Password") if file else ""


def read(
    file: Path, password_file: PasswordFile = None, thorough: Thorough = False, as_json: terminal.Json = False
) -> None:
    """Show what the parser sees in a file. Nothing is stored."""
    client = terminal.client()
    how = AddDocumentRequest(password=pdf_password(password_file), thorough=thorough)
    with terminal.working(f"Reading {file.name}"):
        document = client.upload(client.documents.PreviewDocument, how, file)
    if as_json:
        pages = [
            {
                "number": page.number,
                "text": "\n".join(_as_text(block) for block in page.blocks),
                "tables": [_rows(block) for block in page.blocks if block.HasField("table")],
                "warnings": list(page.warnings),
            }
            for page in document.pages
        ]
        terminal.print_json({"format": document.format, "pages": pages})
        return
    for page in document.pages:
        terminal.say(f"Page {page.number} {page.title}{'(scanned)' if page.scanned else ''}", "bold")
        for warning in page.warnings:
            terminal.say(warning, "yellow")
        for block in page.blocks:
            if rows := _rows(block):
                terminal.table([""] * len(rows[0]), rows)
            else:
                terminal.say(_as_text(block))


def _rows(block: Block) -> list[list[str]]:
    return [[cell.text for cell in row.cells] for row in block.table.rows]


def _as_text(block: Block) -> str:
    if block.HasField("table"):
        return "\n".join("\t".join(row) for row in _rows(block))
    return "  ".join(cell.text for cell in block.line.cells)
