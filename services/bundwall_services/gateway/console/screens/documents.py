"""The plant's documents: adding, reading, comparing, correcting, removing and reinstating them."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool

from bundwall.revisions import number_key, revision_key
from bundwall.v1.documents_pb2 import (
    AddDocumentRequest,
    CompareDocumentsRequest,
    CorrectDocumentRequest,
    DocumentRequest,
    ListDocumentsRequest,
)
from bundwall.v1.documents_pb2_grpc import DocumentsStub
from bundwall_services.gateway.console.templating import words
from bundwall_services.gateway.console.uploads import receive_file
from bundwall_services.gateway.console.visit import LONG_SECONDS, PAGE_SIZE, Field, Visitor, done

router = APIRouter()


@router.get("/documents")
def documents(visit: Visitor, find: str = "", after: str = "") -> Response:
    request = ListDocumentsRequest(page_size=PAGE_SIZE, page_token=after, containing=find.strip())
    listed = visit.api(DocumentsStub).ListDocuments(request)
    return visit.page("documents.html", documents=listed, find=find, limits=visit.site.settings)


@router.post("/documents")
async def add(visit: Visitor, name: str, collection: str = "") -> Response:
    chunks = await receive_file(visit, name, "document.add")
    requests = (AddDocumentRequest(collection=collection.strip(), chunk=chunk) for chunk in chunks)
    reply = await run_in_threadpool(visit.api(DocumentsStub).AddDocument, requests, timeout=LONG_SECONDS)
    return done(f"Added: {words(reply.document.status).lower()}." if reply.added else "It was there already.")


@router.get("/documents/{name}")
def document(visit: Visitor, name: str) -> Response:
    text = visit.api(DocumentsStub).GetDocument(DocumentRequest(name=name))
    own, others = text.document, []
    if key := number_key(own.number):
        request = ListDocumentsRequest(page_size=PAGE_SIZE, containing=own.number)
        listed = visit.api(DocumentsStub).ListDocuments(request).documents
        others = [other for other in listed if number_key(other.number) == key and other.sha256 != own.sha256]
    return visit.page("document.html", document=own, clauses=text.clauses, others=others)


@router.get("/documents/{name}/changes")
def changes(visit: Visitor, name: str, other: Annotated[str, Query(alias="with")] = "") -> Response:
    compare = visit.api(DocumentsStub).CompareDocuments
    comparison = compare(CompareDocumentsRequest(older=other, newer=name))
    if other and revision_key(comparison.older.revision) > revision_key(comparison.newer.revision):
        comparison = compare(CompareDocumentsRequest(older=name, newer=other))
    return visit.page("changes.html", comparison=comparison)


@router.post("/documents/{name}/correct")
def correct(
    visit: Visitor, name: str, number: Field = "", revision: Field = "", effective: Field = ""
) -> Response:
    request = CorrectDocumentRequest(name=name, number=number, revision=revision, effective=effective)
    if not number.strip():
        request.revision = request.effective = ""
    corrected = visit.api(DocumentsStub).CorrectDocument(request)
    return done(f"Corrected {corrected.name}: {words(corrected.status).lower()}.")


@router.post("/documents/{name}/remove")
def remove(visit: Visitor, name: str) -> Response:
    removed = visit.api(DocumentsStub).RemoveDocument(DocumentRequest(name=name))
    return done(f"Removed {removed.name}.", go="/documents")


@router.post("/documents/{name}/reinstate")
def reinstate(visit: Visitor, name: str) -> Response:
    kept = visit.api(DocumentsStub).ReinstateDocument(DocumentRequest(name=name))
    return done(f"{kept.name}: {words(kept.status).lower()}.")
