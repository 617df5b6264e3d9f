"""Erases the revisions that have been superseded for longer than the site keeps them."""

import sqlite3
from datetime import date

from bundwall.runtime.store import Store
from bundwall.v1 import retention_pb2_grpc
from bundwall.v1.retention_pb2 import ExpiredDocuments, ExpireDocumentsRequest
from bundwall_services.retrieval.catalogue import Catalogue
from bundwall_services.retrieval.library import Library


class ExpiryServicer(retention_pb2_grpc.DocumentExpiryServicer):
    def __init__(self, store: Store, library: Library) -> None:
        self._catalogue = Catalogue(store)
        self._library = library

    def ExpireDocuments(self, request: ExpireDocumentsRequest, context: object) -> ExpiredDocuments:
        numbered = self._catalogue.where("number_key IS NOT NULL AND added_at < ?", request.before)
        stored_by_then = {row["position"] for row in numbered}
        then = date.fromisoformat(request.before[:10])
        expired = [row for row in numbered if self._was_superseded(row, then, stored_by_then)]
        for row in expired if request.erase else []:
            self._library.erase(row, by="retention")
        return ExpiredDocuments(count=len(expired))

    def _was_superseded(self, row: sqlite3.Row, then: date, stored_by_then: set[int]) -> bool:
        """By a revision that is still stored. Without one, this may yet have to be reinstated."""
        editions, successors = self._catalogue.editions(row["number_key"])
        newer = [
            other
            for own in editions
            if own.id == row["position"]
            for other in editions
            if other.supersedes(own)
        ]
        return any(each.id in stored_by_then and each.has_begun(then) for each in [*newer, *successors]) and (
            self._catalogue.describe(row).status == "superseded"
        )
