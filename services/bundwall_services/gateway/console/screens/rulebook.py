"""The rulebook in force, and drafting, editing and confirming its replacement."""

from fastapi import APIRouter, Response

from bundwall.v1.rules_pb2 import ConfirmRulesRequest, DraftRulesRequest
from bundwall.v1.rules_pb2_grpc import RulesStub
from bundwall_services.gateway.console.added_rules import Added, with_added
from bundwall_services.gateway.console.visit import LONG_SECONDS, Field, Visitor, done

router = APIRouter()


@router.get("/rulebook")
def rulebook(visit: Visitor) -> Response:
    return visit.page("rulebook.html", book=visit.rulebook())


@router.post("/rulebook/draft")
def draft(visit: Visitor) -> Response:
    book = visit.api(RulesStub).DraftRules(DraftRulesRequest(), timeout=LONG_SECONDS)
    return visit.part("parts/rules.html", book=book, me=visit.me)


@router.post("/rulebook/confirm")
def confirm(visit: Visitor, toml: Field, added: Added) -> Response:
    """The text is always sent, so that what is confirmed is what was on the screen."""
    request = ConfirmRulesRequest(toml=with_added(toml.replace("\r\n", "\n"), added).encode())
    return done(f"{len(visit.api(RulesStub).ConfirmRules(request).rules)} rules are in force.")
