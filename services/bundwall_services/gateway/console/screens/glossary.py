"""The glossary: what people say, and what documents write for it."""

import re

from fastapi import APIRouter, Response

from bundwall.v1.glossary_pb2 import GlossaryEntry, ListGlossaryRequest
from bundwall.v1.glossary_pb2_grpc import GlossaryStub
from bundwall_services.gateway.console.visit import PAGE_SIZE, Field, Visitor, done

router = APIRouter(prefix="/glossary")


@router.get("")
def glossary(visit: Visitor, find: str = "", after: str = "") -> Response:
    request = ListGlossaryRequest(page_size=PAGE_SIZE, page_token=after, containing=find.strip())
    return visit.page("glossary.html", listed=visit.api(GlossaryStub).ListGlossary(request), find=find)


@router.post("")
def set_entry(visit: Visitor, phrase: Field, terms: Field = "") -> Response:
    entry = GlossaryEntry(phrase=phrase, terms=re.split("[,;，；]", terms))
    return done(f"Saved {visit.api(GlossaryStub).SetGlossaryEntry(entry).phrase}.")


@router.post("/remove")
def remove(visit: Visitor, phrase: Field) -> Response:
    return done(
        f"Removed {visit.api(GlossaryStub).RemoveGlossaryEntry(GlossaryEntry(phrase=phrase)).phrase}."
    )
