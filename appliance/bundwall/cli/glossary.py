"""bundwall glossary"""

from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.v1.glossary_pb2 import GlossaryEntry, ListGlossaryRequest

app = terminal.group(no_args_is_help=True, help="What people say, and what documents write for it.")


@app.command("list")
def list_entries(
    containing: Annotated[str, typer.Argument(help="Search the shipped entries too, for this text.")] = "",
    as_json: terminal.Json = False,
) -> None:
    """List the site's own entries, or all that contain a text."""
    request = ListGlossaryRequest(containing=containing, site_only=not containing, page_size=1000)
    _show(list(terminal.all_pages(terminal.client().glossary.ListGlossary, request, "entries")), as_json)


@app.command("set")
def set_entry(
    phrase: str,
    terms: Annotated[list[str] | None, typer.Argument(help="With none, the phrase is not expanded.")] = None,
    as_json: terminal.Json = False,
) -> None:
    """Say what a phrase stands for, in place of any shipped entry. Every account can read it."""
    _show([terminal.client().glossary.SetGlossaryEntry(GlossaryEntry(phrase=phrase, terms=terms))], as_json)


@app.command()
def rm(phrase: str, as_json: terminal.Json = False) -> None:
    """Remove one of the site's entries."""
    removed = terminal.client().glossary.RemoveGlossaryEntry(GlossaryEntry(phrase=phrase))
    if as_json:
        _show([removed], as_json)
    else:
        terminal.say(f"Removed {removed.phrase}.")


def _show(entries: list[GlossaryEntry], as_json: bool) -> None:
    if as_json:
        terminal.print_json({"entries": entries})
    elif entries:
        rows = ([entry.phrase, ", ".join(entry.terms) or None, entry.subject] for entry in entries)
        terminal.table(["Phrase", "Stands for", "From"], rows)
    else:
        terminal.say("There is no such entry. Add one with `bundwall glossary set PHRASE TERM...`.")
