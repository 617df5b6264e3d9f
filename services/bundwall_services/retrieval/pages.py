"""The DocumentPages RPCs."""

import sqlite3

from bundwall.errors import InvalidInput, NotFound
from bundwall.pages import draw_page, page_number, view_page
from bundwall.runtime.node import Node
from bundwall.runtime.store import Store
from bundwall.v1 import pages_pb2_grpc
from bundwall.v1.artifact_pb2 import GetFileRequest
from bundwall.v1.artifact_pb2_grpc import FilesStub
from bundwall.v1.intake_pb2 import Page
from bundwall.v1.intake_pb2_grpc import IntakeStub
from bundwall.v1.pages_pb2 import PagePicture, PageRequest, PageView
from bundwall_services.retrieval.catalogue import readable, resource

_LONGEST_CLAUSE_PAGES = 4  # A citation gives the page on which its clause starts.
_LOCKED = "The file is locked and its password was not kept, so only its text can be shown."


class DocumentPagesServicer(pages_pb2_grpc.DocumentPagesServicer):
    def __init__(self, node: Node, store: Store) -> None:
        self._store = store
        self._access = node.access
        self._intake = IntakeStub(node.channel("intake"))
        self._files = FilesStub(node.channel("artifact"))

    def GetDocumentPage(self, request: PageRequest, context: object) -> PageView:
        row, pages = self._find(request, _LONGEST_CLAUSE_PAGES if request.at.quote else 1)
        views = [view_page(row["name"], row["pages"], page, request.at) for page in pages]
        view = next((view for view in views if view.marked_cells), views[0])
        if row["locked"]:
            view.has_picture = False
            view.page.warnings.append(_LOCKED)
        return view

    def DrawDocumentPage(self, request: PageRequest, context: object) -> PagePicture:
        row, (page,) = self._find(request, 1)
        if row["locked"]:
            raise InvalidInput("NO_PICTURE", _LOCKED, "Add a copy without the password to see its pages.")
        stored = self._files.Get(GetFileRequest(holder=resource(row).name, sha256=row["sha256"]))
        return draw_page(self._intake, stored.content, page)

    def _find(self, request: PageRequest, count: int) -> tuple[sqlite3.Row, list[Page]]:
        rows = self._store.rows("SELECT * FROM documents WHERE id = ?1 OR sha256 = ?1", request.name)
        row = next(iter(readable(self._access, rows)), None)
        if row is None:
            raise NotFound("NO_SUCH_DOCUMENT", "That document is not among those that you may read.")
        pages = self._store.rows(
            "SELECT parsed FROM pages WHERE document = ? AND number >= ? ORDER BY number LIMIT ?",
            row["position"],
            page_number(request.at, row["name"], row["pages"]),
            count,
        )
        return row, [Page.FromString(page["parsed"]) for page in pages]
