"""Questions to the documents, in conversations."""

import json
from collections.abc import Iterator
from itertools import chain

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from bundwall.errors import BundwallError
from bundwall.v1 import answers_pb2 as pb
from bundwall.v1.answers_pb2_grpc import AnswersStub
from bundwall_services.gateway.console.templating import render
from bundwall_services.gateway.console.visit import Field, Visitor, done

router = APIRouter(prefix="/ask")
_LISTED = 20
_SECONDS = 300


@router.get("")
def start(visit: Visitor, after: str = "") -> Response:
    request = pb.ListConversationsRequest(page_size=_LISTED, page_token=after)
    listed = visit.api(AnswersStub).ListConversations(request)
    return visit.page("ask.html", conversation=pb.Conversation(), listed=listed)


@router.get("/{conversation}")
def reopen(visit: Visitor, conversation: str) -> Response:
    found = visit.api(AnswersStub).GetConversation(pb.ConversationRequest(conversation=conversation))
    return visit.page("ask.html", conversation=found, listed=None)


@router.post("")
def ask(visit: Visitor, question: Field = "", conversation: Field = "") -> Response:
    """A line of JSON for each event. Its `html` takes the place of the answer so far."""
    request = pb.AskRequest(about=pb.GetAnswerRequest(question=question), conversation=conversation)
    events = visit.api(AnswersStub).Ask(request, timeout=_SECONDS)
    first = next(events)  # A refusal must come as a status, before the stream begins.
    return StreamingResponse(_lines(question, chain([first], events)), media_type="application/x-ndjson")


@router.post("/{conversation}/remove")
def remove(visit: Visitor, conversation: str) -> Response:
    visit.api(AnswersStub).RemoveConversation(pb.ConversationRequest(conversation=conversation))
    return done("The conversation was erased.", go="/ask")


def _lines(question: str, events: Iterator[pb.AskEvent]) -> Iterator[str]:
    answer = pb.Answer(question=question)
    try:
        for event in events:
            if event.HasField("sentence"):
                answer.sentences.append(event.sentence)
            if event.HasField("answer"):
                answer = event.answer
            values = {"answer": answer, "note": event.note}
            html = render("parts/answer.html", values)
            yield json.dumps({"html": html, "conversation": answer.conversation}) + "\n"
    except BundwallError as error:
        yield json.dumps({"html": render("parts/failure.html", {"error": error})}) + "\n"
