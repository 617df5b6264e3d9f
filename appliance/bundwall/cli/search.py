"""`bundwall search` and `bundwall quarantine`."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from bundwall.cli import terminal
from bundwall.cli.typed_input import read_text
from bundwall.errors import InvalidInput, OverLimit
from bundwall.v1 import search_pb2 as pb

quarantine = terminal.group(no_args_is_help=True)


def search(
    query: Annotated[list[str] | None, typer.Argument(help="Words, a question or a tag.")] = None,
    top: Annotated[int, typer.Option(min=1, help="How many hits.")] = 10,
    collection: Annotated[str, typer.Option(help="Only this collection.")] = "",
    document: Annotated[str, typer.Option(help="Only this number, id, or file name or part of one.")] = "",
    tag: Annotated[str, typer.Option(help="Only passages with this tag.")] = "",
    revision: Annotated[str, typer.Option(help="This revision, and not the one in force.")] = "",
    batch: Annotated[Path | None, typer.Option(help="A file with one query a line.")] = None,
    as_json: terminal.Json = False,
) -> None:
    """Find passages in the revisions in force."""
    if batch and query:
        raise InvalidInput("QUERY_AND_BATCH", "There is both a query and --batch.", "Give one of them.")
    stub, failed = terminal.client().search, False
    for text in filter(str.strip, read_text(batch).splitlines()) if batch else [" ".join(query or [])]:
        request = pb.SearchRequest(
            query=text, top=top, collection=collection, document=document, tag=tag, revision=revision
        )
        started = time.perf_counter()
        try:
            found = stub.SearchPassages(request)
        except (InvalidInput, OverLimit) as error:
            if not batch:
                raise
            failed = True
            terminal.say(f"Not searched: {error}", "red", stderr=True)
            found = pb.SearchResponse(cautions=[str(error)])
        milliseconds = round((time.perf_counter() - started) * 1000, 2)
        if as_json:
            terminal.print_json({"query": text, **_as_json(found), "ms": milliseconds})
        else:
            _show(found, text if batch else "")
    if failed:
        raise typer.Exit(1)


@quarantine.command("list")
def list_quarantine(
    released: Annotated[bool, typer.Option("--all", help="Also those that were released.")] = False,
    as_json: terminal.Json = False,
) -> None:
    """Show the passages that searches withhold."""
    request = pb.ListQuarantineRequest(released=released)
    held = list(terminal.all_pages(terminal.client().quarantine.ListQuarantine, request, "passages"))
    if as_json:
        terminal.print_json({"passages": list(map(_hit_as_json, held))})
        return
    for hit in held:
        state = f"released by {hit.released_by}" if hit.released_by else hit.suspicion.replace("_", " ")
        terminal.say(f"{hit.passage_id}  {_place(hit)}: {state}", "bold")
        terminal.say(f"{hit.evidence.quote}\n")
    terminal.say("`bundwall quarantine release ID` lets one out." if held else "Nothing is in quarantine.")


@quarantine.command()
def release(passage: str, as_json: terminal.Json = False) -> None:
    """Let searches and answers use a passage. The ledger records who did."""
    hit = terminal.client().quarantine.ReleasePassage(pb.ReleasePassageRequest(passage_id=passage))
    if as_json:
        terminal.print_json(_hit_as_json(hit))
    else:
        terminal.say(f"Released: {_place(hit)}.")


def _as_json(found: pb.SearchResponse) -> dict[str, Any]:
    return {
        "hits": list(map(_hit_as_json, found.hits)),
        "withheld": list(map(_hit_as_json, found.withheld)),
        "expansions": list(map(terminal.plain, found.expansions)),
        "cautions": list(found.cautions),
    }


def _hit_as_json(hit: pb.Hit) -> dict[str, Any]:
    at = hit.evidence
    return {
        "document": at.document,
        "page": at.page,
        "section": at.clause or "".join(hit.headings[-1:]),
        "text": at.quote,
        "score": round(hit.score, 4),
        "headings": list(hit.headings),
        "number": at.number,
        "revision": at.revision,
        **{
            name: getattr(hit, name)
            for name in (
                "status",
                "collection",
                "document_id",
                "passage_id",
                "doubtful",
                "suspicion",
                "released_by",
            )
        },
    }


def _place(hit: pb.Hit) -> str:
    at = hit.evidence
    parts = [at.document, at.revision and f"revision {at.revision}", at.clause and f"clause {at.clause}"]
    return ", ".join(filter(None, [*parts, f"page {at.page}"]))


def _show(found: pb.SearchResponse, query: str) -> None:
    if query:
        terminal.say(f"? {query}", "bold cyan")
    for number, hit in enumerate(found.hits, 1):
        terminal.say(f"{number}. {_place(hit)}{' (a doubtful scan)' if hit.doubtful else ''}", "bold")
        if hit.headings:
            terminal.say(" > ".join(hit.headings), "dim")
        terminal.say(f"{hit.evidence.quote}\n")
    if not found.hits:
        terminal.say("Nothing was found.")
    if found.expansions:
        also = "; ".join(f"{each.words}: {', '.join(each.terms)}" for each in found.expansions)
        terminal.say(f"Also looked for {also}.", "dim")
    for hit in found.withheld:
        reason = hit.suspicion.replace("_", " ")
        terminal.say(f"Withheld ({reason}): {_place(hit)}. See `bundwall quarantine list`.", "yellow")
    for caution in found.cautions:
        terminal.say(caution, "yellow")
