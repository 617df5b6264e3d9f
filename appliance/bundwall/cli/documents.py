"""`bundwall docs` and `bundwall read`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.errors import Corrupt, InvalidInput, OverLimit, TimedOut
from bundwall.messages import plain
from bundwall.v1 import documents_pb2 as pb
from bundwall.v1.documents_pb2_grpc import DocumentsStub
from bundwall.v1.intake_pb2 import Block

app = terminal.group(no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="A file name, a document number or an id.")]


@app.command()
def add(
    paths: Annotated[list[Path], typer.Argument(help="Files or folders.")],
    collection: Annotated[str, typer.Option(help="A new one is closed to others until granted.")] = "",
    as_json: terminal.Json = False,
) -> None:
    """Add documents. A newer revision supersedes the older ones."""
    client = terminal.client()
    added, failed = set(), []
    for path in _files(paths):
        try:
            with terminal.working(f"Reading {path.name}"):
                added.add(client.add_document(path, collection).document.id)
        except (InvalidInput, OverLimit, Corrupt, TimedOut, OSError) as error:
            cause = f"{error.strerror}." if isinstance(error, OSError) else str(error)
            failed.append({"file": _sendable(str(path)), "error": cause})
            terminal.say(f"Not added: {failed[-1]['file']}: {cause}", "red", stderr=True)
    if not added and not failed:
        raise InvalidInput("NO_FILES", "There are no files in what was given.")
    # Listed afresh, since a later file may have superseded an earlier one.
    documents = [document for document in _listed(collection) if document.id in added] if added else []
    if as_json:
        terminal.print_json({"documents": [plain(d) for d in documents], "failed": failed})
    elif documents:
        _show_list(documents)
        if not all(document.number for document in documents):
            terminal.say(
                "\nAn uncontrolled document states no number: it gives no rules and supersedes nothing."
            )
        if any(document.number for document in documents):
            terminal.say("\nNext: `bundwall rules show` checks the rulebook against the revisions in force.")
    if failed:
        raise typer.Exit(1)


@app.command("list")
def list_documents(
    collection: Annotated[str, typer.Option(help="Only this collection.")] = "",
    as_json: terminal.Json = False,
) -> None:
    """List the documents that you may read."""
    documents = _listed(collection)
    if as_json:
        terminal.print_json({"documents": [plain(document) for document in documents]})
    elif documents:
        _show_list(documents)
    else:
        terminal.say("No documents. Add some with `bundwall docs add PATH`.")


@app.command()
def show(name: Name, as_json: terminal.Json = False) -> None:
    """Show a document's revision and clauses."""
    text = DocumentsStub(terminal.connection()).GetDocument(pb.DocumentRequest(name=name))
    if as_json:
        terminal.print_json(plain(text.document) | {"clauses": list(map(plain, text.clauses))})
        return
    _show_list([text.document])
    for clause in text.clauses:
        label = " ".join(filter(None, [clause.number, clause.heading, f"(page {clause.page})"]))
        terminal.say(f"\n{label}", "bold")
        if clause.text:
            terminal.say(clause.text)


@app.command("rm")
def remove(name: Name, as_json: terminal.Json = False) -> None:
    """Erase a document. Revisions that it superseded stay superseded."""
    document = DocumentsStub(terminal.connection()).RemoveDocument(pb.DocumentRequest(name=name))
    if as_json:
        terminal.print_json({"removed": plain(document)})
        return
    terminal.say(f"Removed {document.name}.")
    if document.status == "in_force":
        terminal.say(
            "Older revisions stay superseded. `bundwall docs reinstate NAME` puts one back in force."
        )


@app.command()
def reinstate(name: Name, as_json: terminal.Json = False) -> None:
    """Put a revision back in force, once the newer one has been removed."""
    document = DocumentsStub(terminal.connection()).ReinstateDocument(pb.DocumentRequest(name=name))
    if as_json:
        terminal.print_json(plain(document))
    else:
        _show_list([document])


def read(file: Path, as_json: terminal.Json = False) -> None:
    """Show what the parser sees in a file. Nothing is stored."""
    with terminal.working(f"Reading {file.name}"):
        document = terminal.client().read_file(file)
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


def _sendable(name: str) -> str:
    """A file's name need not be valid UTF-8."""
    return name.encode(errors="replace").decode()


def _files(paths: list[Path]) -> Iterator[Path]:
    """Inside a folder, hidden files and Office's lock files are passed over."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for inner in sorted(path.rglob("*")):
            if inner.is_file() and not any(p.startswith((".", "~$")) for p in inner.relative_to(path).parts):
                yield inner


def _listed(collection: str) -> list[pb.StoredDocument]:
    request = pb.ListDocumentsRequest(collection=collection)
    return list(terminal.all_pages(DocumentsStub(terminal.connection()).ListDocuments, request, "documents"))


def _show_list(documents: list[pb.StoredDocument]) -> None:
    terminal.table(
        ["File", "Number", "Revision", "Effective", "Status", "Collection", "Id"],
        (
            (d.name, d.number, d.revision, d.effective, d.status.replace("_", " "), d.collection, d.id)
            for d in documents
        ),
    )
    for document in documents:
        for caution in document.cautions:
            terminal.say(f"{document.name}: {caution}", "yellow")
