"""The Documents and Procedures RPCs."""

from collections.abc import Iterator
from itertools import chain

from bundwall.runtime import paging, transfer
from bundwall.runtime.node import Node
from bundwall.v1 import documents_pb2 as pb
from bundwall.v1 import documents_pb2_grpc
from bundwall.v1.intake_pb2 import Document
from bundwall.v1.transfer_pb2 import Chunk
from bundwall_services.retrieval.library import Library


class DocumentsServicer(documents_pb2_grpc.DocumentsServicer):
    def __init__(self, node: Node, library: Library) -> None:
        self._settings = node.settings
        self._library = library

    def AddDocument(
        self, requests: Iterator[pb.AddDocumentRequest], context: object
    ) -> pb.AddDocumentResponse:
        return self._library.add(*self._received(requests))

    def FindDocuments(self, request: pb.FindDocumentsRequest, context: object) -> pb.FindDocumentsResponse:
        return pb.FindDocumentsResponse(documents=self._library.stored(request.collection, request.sha256))

    def ListDocuments(self, request: pb.ListDocumentsRequest, context: object) -> pb.ListDocumentsResponse:
        after, size = paging.page_position(request.page_token), paging.page_size(request.page_size)
        documents, last = self._library.page(request.collection, request.containing, after, size)
        token = "" if last is None else paging.page_token(last)
        return pb.ListDocumentsResponse(documents=documents, next_page_token=token)

    def GetDocument(self, request: pb.DocumentRequest, context: object) -> pb.DocumentText:
        return self._library.show(request.name)

    def RemoveDocument(self, request: pb.DocumentRequest, context: object) -> pb.StoredDocument:
        return self._library.remove(request.name)

    def ReinstateDocument(self, request: pb.DocumentRequest, context: object) -> pb.StoredDocument:
        return self._library.reinstate(request.name)

    def CorrectDocument(self, request: pb.CorrectDocumentRequest, context: object) -> pb.StoredDocument:
        return self._library.correct(request)

    def CompareDocuments(self, request: pb.CompareDocumentsRequest, context: object) -> pb.DocumentComparison:
        return self._library.compare(request.older, request.newer)

    def ReadFile(self, chunks: Iterator[Chunk], context: object) -> Document:
        return self._library.read(
            *transfer.join(chunks, self._settings), pb.AddDocumentRequest(thorough=True)
        )

    def PreviewDocument(self, requests: Iterator[pb.AddDocumentRequest], context: object) -> Document:
        return self._library.read(*self._received(requests))

    def _received(
        self, requests: Iterator[pb.AddDocumentRequest]
    ) -> tuple[str, bytes, pb.AddDocumentRequest]:
        first = next(requests, pb.AddDocumentRequest())
        return *transfer.join((request.chunk for request in chain([first], requests)), self._settings), first


class ProceduresServicer(documents_pb2_grpc.ProceduresServicer):
    def __init__(self, library: Library) -> None:
        self._library = library

    def GetProcedures(self, request: pb.GetProceduresRequest, context: object) -> pb.GetProceduresResponse:
        return pb.GetProceduresResponse(procedures=self._library.procedures(request.numbers))
