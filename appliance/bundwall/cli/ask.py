"""bundwall ask, and bundwall conversations"""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from bundwall.citations import source_name
from bundwall.cli import terminal
from bundwall.cli.typed_input import read_text
from bundwall.errors import InvalidInput, OverLimit
from bundwall.v1 import answers_pb2 as pb

conversations = terminal.group(no_args_is_help=True, help="Your own questions, with their evidence.")
_SECONDS = 300


def ask(
    question: Annotated[list[str] | None, typer.Argument(metavar="QUESTION", show_default=False)] = None,
    follow_up: Annotated[
        bool, typer.Option("--follow-up", "-f", help="Go on with your newest conversation.")
    ] = False,
    conversation: Annotated[str, typer.Option(metavar="ID", help="Go on with this conversation.")] = "",
    collection: Annotated[str, typer.Option(help="Use only this collection.")] = "",
    document: Annotated[list[str] | None, typer.Option(help="Use only this document. Repeatable.")] = None,
    batch: Annotated[
        Path | None, typer.Option(metavar="FILE", help="One question a line. No conversation is kept.")
    ] = None,
    as_json: terminal.Json = False,
) -> None:
    """Answer a question from the documents, each sentence with its source."""
    if bool(question) == bool(batch) or (batch and (follow_up or conversation)):
        raise InvalidInput("NO_QUESTION", "Give either a question, or --batch FILE with no conversation.")
    about = pb.GetAnswerRequest(question=" ".join(question or []), collection=collection, documents=document)
    if batch:
        _ask_each(batch, about, as_json)
        return
    request = pb.AskRequest(about=about, conversation=conversation or (_newest() if follow_up else ""))
    started = time.perf_counter()
    with terminal.working("Searching") as tell:
        for event in terminal.client().answers.Ask(request, timeout=_SECONDS):
            if event.note:
                tell(event.note)
    if as_json:
        terminal.print_json(_as_json(event.answer, started))
        return
    _show(event.answer)
    terminal.say(f"\nFollow up with: bundwall ask --conversation {event.answer.conversation} QUESTION", "dim")


def _ask_each(file: Path, about: pb.GetAnswerRequest, as_json: bool) -> None:
    """A line that is refused gives an error in its place, so that answers stay beside their questions."""
    refused = False
    for line in filter(str.strip, read_text(file).splitlines()):
        about.question, started = line.strip(), time.perf_counter()
        try:
            answer = terminal.client().answers.GetAnswer(about, timeout=_SECONDS)
        except (InvalidInput, OverLimit) as error:
            answer, refused = pb.Answer(question=about.question, cautions=[str(error)]), True
        if as_json:
            terminal.print_json(_as_json(answer, started))
        else:
            terminal.say(f"\n{answer.question}", "bold")
            _show(answer)
    if refused:
        raise InvalidInput("BAD_QUESTIONS", f"Some questions in {file} were refused. Each says why.")


def _newest() -> str:
    listed = terminal.client().answers.ListConversations(pb.ListConversationsRequest(page_size=1))
    if not listed.conversations:
        raise InvalidInput(
            "NO_CONVERSATION", "You have no conversation to follow up.", "Ask a question first."
        )
    return str(listed.conversations[0].id)


def _as_json(answer: pb.Answer, started: float | None = None) -> dict[str, Any]:
    return {
        "question": answer.question,
        "understood_as": answer.understood_as or None,
        "answer": " ".join(sentence.text for sentence in answer.sentences) or None,
        "citations": list(map(_citation, answer.sentences)),
        "sources_differ": answer.sources_differ,
        "nearest": list(map(_citation, answer.nearest)),
        "cautions": list(answer.cautions),
        "conversation": answer.conversation or None,
    } | ({"ms": round(1000 * (time.perf_counter() - started), 1)} if started else {})


def _citation(cited: pb.CitedText) -> dict[str, Any]:
    at = cited.evidence
    return {
        "document": at.document,
        "page": at.page,
        "section": at.clause,
        "quote": at.quote,
        "number": at.number or None,
        "revision": at.revision or None,
        "sentence": cited.text,
        "worded_by": cited.worded_by or None,
    }


def _show(answer: pb.Answer) -> None:
    if answer.understood_as:
        terminal.say(f"Understood as: {answer.understood_as}", "dim")
    for caution in answer.cautions:
        terminal.say(caution, "yellow")
    if not answer.sentences:
        terminal.say("No confirmed answer." + " The nearest clauses:" * bool(answer.nearest), "bold")
    for cited in answer.sentences or answer.nearest:
        terminal.say(cited.text)
        worded = f", worded by {cited.worded_by} from: {cited.evidence.quote}" * bool(cited.worded_by)
        terminal.say(f"    {source_name(cited.evidence)}{worded}", "cyan")


@conversations.command("list")
def list_conversations(as_json: terminal.Json = False) -> None:
    """List your conversations, newest first."""
    call, request = terminal.client().answers.ListConversations, pb.ListConversationsRequest()
    found = [
        {"id": each.id, "started_at": each.started_at, "title": each.title}
        for each in terminal.all_pages(call, request, "conversations")
    ]
    if as_json:
        terminal.print_json({"conversations": found})
    elif found:
        terminal.table(["Id", "Started", "First question"], (list(each.values()) for each in found))
    else:
        terminal.say("You have none. Start one with `bundwall ask QUESTION`.")


@conversations.command()
def show(conversation: str, as_json: terminal.Json = False) -> None:
    """Show a conversation, with as much of its evidence as you may still read."""
    found = terminal.client().answers.GetConversation(pb.ConversationRequest(conversation=conversation))
    if as_json:
        terminal.print_json({"id": found.id, "answers": list(map(_as_json, found.answers))})
        return
    for answer in found.answers:
        terminal.say(f"\n{answer.question}", "bold")
        _show(answer)


@conversations.command()
def rm(conversation: str, as_json: terminal.Json = False) -> None:
    """Erase a conversation."""
    found = terminal.client().answers.RemoveConversation(pb.ConversationRequest(conversation=conversation))
    if as_json:
        terminal.print_json({"removed": found.id})
    else:
        terminal.say(f"Removed {found.id}.")
