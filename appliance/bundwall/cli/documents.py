"""bundwall docs"""

import sys
from getpass import getpass
from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.cli.adding import Outcome, add_files, files_in
from bundwall.cli.reading import PasswordFile, Thorough, pdf_password
from bundwall.cli.retention import still_quoting
from bundwall.errors import InvalidInput
from bundwall.saved_text import sendable
from bundwall.v1 import documents_pb2 as pb

app = terminal.group(no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="A file name, a document number or an id.")]
MOST_LISTED = 40
MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
CHECK_RULES = "Next: `bundwall rules show` checks the rulebook against the revisions in force."


@app.command()
def add(
    paths: Annotated[list[Path], typer.Argument(help="Files or folders.")],
    collection: Annotated[str, typer.Option(help="A new one is closed to others until granted.")] = "",
    password_file: PasswordFile = None,
    thorough: Thorough = False,
    as_json: terminal.Json = False,
) -> None:
    """Add documents. A newer revision supersedes the older ones. Run it again to go on after a break."""
    outcome = Outcome()
    if not (files := list(dict.fromkeys(files_in(paths, outcome)))) and not outcome.failed:
        raise InvalidInput("NO_FILES", "There are no files in what was given.")
    how = pb.AddDocumentRequest(
        collection=collection, password=pdf_password(password_file), thorough=thorough
    )
    add_files(files, how, outcome)
    for path in list(outcome.locked) if sys.stdin.isatty() and sys.stderr.isatty() else []:
        how.password = getpass(f"Password of {path.name!r}, or Enter to leave it out: ")
        add_files([path] if how.password else [], how, outcome)
    # Listed afresh, since a later file may have superseded an earlier one.
    wanted = outcome.added | outcome.unchanged
    documents = [document for document in _listed(collection) if document.id in wanted] if wanted else []
    if as_json:
        order = {path: place for place, path in enumerate(files)}
        failed = sorted(outcome.failed, key=lambda path: order.get(path, -1))
        terminal.print_json(
            {
                "documents": documents,
                "added": len(outcome.added),
                "unchanged": len(outcome.unchanged - outcome.added),
                "replaced": outcome.replaced,
                "failed": [{"file": sendable(path), "error": outcome.failed[path]} for path in failed],
            }
        )
    elif documents:
        _show_added(documents, outcome)
    if outcome.failed:
        raise typer.Exit(1)


def _show_added(documents: list[pb.StoredDocument], outcome: Outcome) -> None:
    notable = [d for d in documents if d.id in outcome.added and (d.number or d.cautions)]
    if shown := documents if len(documents) <= MOST_LISTED else notable:
        _show_list(shown)
    for document in outcome.replaced:
        terminal.say(f"{document.name} has changed, and its earlier version was erased.")
    unchanged = len(outcome.unchanged - outcome.added)
    terminal.say(
        f"\n{len(outcome.added):,} added, {unchanged:,} there already, {len(outcome.failed):,} not added."
    )
    if not all(document.number for document in documents):
        terminal.say("An uncontrolled document states no number: it gives no rules and supersedes nothing.")
    if any(document.number for document in documents):
        terminal.say(CHECK_RULES)


@app.command("list")
def list_documents(
    collection: Annotated[str, typer.Option(help="Only this collection.")] = "",
    as_json: terminal.Json = False,
) -> None:
    """List the documents that you may read."""
    documents = _listed(collection)
    if as_json:
        terminal.print_json({"documents": documents})
    elif documents:
        _show_list(documents)
    else:
        terminal.say("No documents. Add some with `bundwall docs add PATH`.")


@app.command()
def show(name: Name, as_json: terminal.Json = False) -> None:
    """Show a document's revision and clauses."""
    text = terminal.client().documents.GetDocument(pb.DocumentRequest(name=name))
    if as_json:
        terminal.print_json(terminal.plain(text.document) | {"clauses": list(text.clauses)})
        return
    _show_list([text.document])
    for clause in text.clauses:
        label = " ".join(filter(None, [clause.number, clause.heading, f"(page {clause.page})"]))
        terminal.say(f"\n{label}", "bold")
        if clause.text:
            terminal.say(clause.text)


@app.command("rm")
def remove(
    name: Name,
    quotations: Annotated[
        bool, typer.Option("--quotations", help="Also erase the tasks, guides and answers that quote it.")
    ] = False,
    as_json: terminal.Json = False,
) -> None:
    """Erase a document. Revisions that it superseded stay superseded."""
    document = terminal.client().documents.RemoveDocument(pb.DocumentRequest(name=name))
    quoting = still_quoting(document.sha256, quotations)
    if as_json:
        terminal.print_json({"removed": document, "quoted_by": list(quoting)})
        return
    terminal.say(f"Removed {document.name}.")
    if quoting:
        listed = ", ".join(f"{each.kind} {each.id}" for each in quoting)
        terminal.say(f"These still quote it: {listed}. `bundwall retention erase KIND ID` erases one.")
    if document.status == "in_force":
        terminal.say(
            "Older revisions stay superseded. `bundwall docs reinstate NAME` puts one back in force."
        )


@app.command()
def reinstate(name: Name, as_json: terminal.Json = False) -> None:
    """Put a revision back in force, once the newer one has been removed."""
    document = terminal.client().documents.ReinstateDocument(pb.DocumentRequest(name=name))
    if as_json:
        terminal.print_json(document)
    else:
        _show_list([document])


@app.command()
def correct(
    name: Name,
    number: Annotated[str | None, typer.Option(help="An empty one makes it uncontrolled.")] = None,
    revision: Annotated[str | None, typer.Option(help="Such as 4, 2.1 or B.")] = None,
    effective: Annotated[str | None, typer.Option(help="YYYY-MM-DD.")] = None,
    as_json: terminal.Json = False,
) -> None:
    """Put right a document's number, revision or effective date."""
    request = pb.CorrectDocumentRequest(name=name, number=number, revision=revision, effective=effective)
    document = terminal.client().documents.CorrectDocument(request)
    if as_json:
        terminal.print_json(document)
        return
    _show_list([document])
    terminal.say(f"\n{CHECK_RULES}")


@app.command()
def diff(
    name: Annotated[str, typer.Argument(help="Alone, it is compared with the revision before it.")],
    newer: Annotated[str, typer.Argument(help="The document to compare it with.")] = "",
    as_json: terminal.Json = False,
) -> None:
    """Show what changed between two revisions, clause by clause."""
    request = pb.CompareDocumentsRequest(older=name if newer else "", newer=newer or name)
    comparison = terminal.client().documents.CompareDocuments(request)
    if as_json:
        terminal.print_json(comparison)
        return
    _show_list([comparison.older, comparison.newer])
    for change in comparison.changes:
        clause = change.older if change.kind == "removed" else change.newer
        was = f" (was {change.older.number})" if change.older.number not in ("", clause.number) else ""
        terminal.say(f"\n{clause.number or f'Page {clause.page}'}{was}: {change.kind}", "bold")
        marked = (MARKS[stretch.kind].format(stretch.text) for stretch in change.stretches)
        terminal.say(clause.heading if change.kind == "renumbered" else "".join(marked))
    terminal.say(
        "\n[-Removed-] and {+added+} words are marked." if comparison.changes else "\nNo clause differs."
    )


def _listed(collection: str) -> list[pb.StoredDocument]:
    request = pb.ListDocumentsRequest(collection=collection)
    return list(terminal.all_pages(terminal.client().documents.ListDocuments, request, "documents"))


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
