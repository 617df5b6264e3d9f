"""Finding passages, and the quarantine that keeps some out of every search."""

from fastapi import APIRouter, Response

from bundwall.v1.search_pb2 import ListQuarantineRequest, ReleasePassageRequest, SearchRequest
from bundwall.v1.search_pb2_grpc import QuarantineStub, SearchStub
from bundwall_services.gateway.console.visit import PAGE_SIZE, Visitor, done

router = APIRouter()
_HITS = 20


@router.get("/search")
def search(
    visit: Visitor,
    query: str = "",
    collection: str = "",
    document: str = "",
    tag: str = "",
    revision: str = "",
) -> Response:
    request = SearchRequest(
        query=query,
        top=_HITS,
        collection=collection,
        document=document,
        tag=tag.strip(),
        revision=revision.strip(),
    )
    found = visit.api(SearchStub).SearchPassages(request) if query.strip() or request.tag else None
    return visit.page("search.html", asked=request, found=found)


@router.get("/search/quarantine")
def quarantine(visit: Visitor, after: str = "") -> Response:
    request = ListQuarantineRequest(page_size=PAGE_SIZE, page_token=after, released=True)
    return visit.page("quarantine.html", held=visit.api(QuarantineStub).ListQuarantine(request))


@router.post("/search/quarantine/{passage}/release")
def release(visit: Visitor, passage: str) -> Response:
    hit = visit.api(QuarantineStub).ReleasePassage(ReleasePassageRequest(passage_id=passage))
    return done(f"Released the passage of {hit.evidence.document}.")
