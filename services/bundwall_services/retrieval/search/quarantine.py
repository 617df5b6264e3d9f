"""The Quarantine RPCs."""

import sqlite3

from prometheus_client import Gauge

from bundwall.errors import NotFound
from bundwall.runtime import outbox, paging
from bundwall.runtime.access import Access
from bundwall.runtime.calls import current_call
from bundwall.runtime.store import Store
from bundwall.v1 import search_pb2 as pb
from bundwall.v1 import search_pb2_grpc
from bundwall.v1.policy_pb2 import Resource
from bundwall_services.retrieval.search.finder import make_hit
from bundwall_services.retrieval.search.scope import Scopes
from bundwall_services.retrieval.search.tables import PASSAGES, shelf

HELD = Gauge("bundwall_passages_in_quarantine", "Passages that searches withhold.")
_SUSPECT = "suspicion != ''"


class QuarantineServicer(search_pb2_grpc.QuarantineServicer):
    def __init__(self, store: Store, access: Access, scopes: Scopes) -> None:
        self._store = store
        self._access = access
        self._scopes = scopes
        HELD.set_function(
            lambda: store.value(f"SELECT count(*) FROM passages WHERE {_SUSPECT} AND released_by = ''")
        )

    def ListQuarantine(self, request: pb.ListQuarantineRequest, context: object) -> pb.ListQuarantineResponse:
        # The token counts only what the user may read.
        rows = self._readable("(? OR released_by = '') ORDER BY passages.id", request.released)
        shown, more = paging.page_of(rows, request)
        return pb.ListQuarantineResponse(passages=map(self._hit, shown), next_page_token=more)

    def ReleasePassage(self, request: pb.ReleasePassageRequest, context: object) -> pb.Hit:
        wanted = ("documents.id || '-' || ordinal = ?", request.passage_id.strip())
        if not (rows := self._readable(*wanted)):
            raise NotFound(
                "NO_SUCH_PASSAGE", "No such passage is in quarantine.", "See `bundwall quarantine list`."
            )
        row = rows[0]
        holder = Resource(
            name=f"documents/{row['document_id']}", owner=row["added_by"], collection=row["collection"]
        )
        self._access.require("change", holder)
        user = row["released_by"] or current_call().user
        with self._store.transaction() as db:
            change = "UPDATE passages SET released_by = ? WHERE id = ? AND released_by = ''"
            if db.execute(change, (user, row["id"])).rowcount:
                facts = {"passage": str(row["ordinal"]), "suspicion": row["suspicion"]}
                outbox.record(db, "passage.released", document=holder.name, **facts)
        hit = self._hit(row)
        hit.released_by = user
        return hit

    def _readable(self, condition: str, *parameters: object) -> list[sqlite3.Row]:
        view = self._scopes.readable()
        rows = self._store.rows(f"{PASSAGES} WHERE {_SUSPECT} AND {condition}", *parameters)
        return [row for row in rows if shelf(row["collection"], row["added_by"]) in view.shelves]

    def _hit(self, row: sqlite3.Row) -> pb.Hit:
        return make_hit(row, self._scopes.status(row), with_text=True)
