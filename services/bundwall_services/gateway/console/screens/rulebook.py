"""The rulebook in force, and drafting, editing and confirming its replacement."""

from contextlib import suppress

from fastapi import APIRouter, Response

from bundwall.errors import NotFound
from bundwall.v1.rules_pb2 import ConfirmRulesRequest, DraftRulesRequest, GetRulesRequest
from bundwall.v1.rules_pb2_grpc import RulesStub
from bundwall_services.gateway.console.visit import LONG_SECONDS, Field, Visitor, done

router = APIRouter()


@router.get("/rulebook")
def rulebook(visit: Visitor) -> Response:
    book = None
    with suppress(NotFound):
        book = visit.api(RulesStub).GetRules(GetRulesRequest())
    return visit.page("rulebook.html", book=book)


@router.post("/rulebook/draft")
def draft(visit: Visitor) -> Response:
    book = visit.api(RulesStub).DraftRules(DraftRulesRequest(), timeout=LONG_SECONDS)
    return visit.part("parts/rules.html", book=book, me=visit.me)


@router.post("/rulebook/confirm")
def confirm(visit: Visitor, toml: Field) -> Response:
    """The text is always sent, so that what is confirmed is what was on the screen."""
    request = ConfirmRulesRequest(toml=toml.replace("\r\n", "\n").encode())
    return done(f"{len(visit.api(RulesStub).ConfirmRules(request).rules)} rules are in force.")
