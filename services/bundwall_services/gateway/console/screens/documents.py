"""The plant's documents: adding, reading, removing and reinstating them."""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from bundwall.v1.documents_pb2 import AddDocumentRequest, DocumentRequest, ListDocumentsRequest
from bundwall.v1.documents_pb2_grpc import DocumentsStub
from bundwall_services.gateway.console.templating import words
from bundwall_services.gateway.console.uploads import receive_file
from bundwall_services.gateway.console.visit import LONG_SECONDS, PAGE_SIZE, Visitor, done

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
    return visit.page("document.html", document=text.document, clauses=text.clauses)


@router.post("/documents/{name}/remove")
def remove(visit: Visitor, name: str) -> Response:
    removed = visit.api(DocumentsStub).RemoveDocument(DocumentRequest(name=name))
    return done(f"Removed {removed.name}.", go="/documents")


@router.post("/documents/{name}/reinstate")
def reinstate(visit: Visitor, name: str) -> Response:
    kept = visit.api(DocumentsStub).ReinstateDocument(DocumentRequest(name=name))
    return done(f"{kept.name}: {words(kept.status).lower()}.")
