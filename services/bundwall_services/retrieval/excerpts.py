"""The evidence of conversations. It lies beside its documents, so removing one erases its excerpts too."""

from bundwall.runtime.access import Access
from bundwall.runtime.store import Store
from bundwall.v1 import answers_pb2_grpc
from bundwall.v1.answers_pb2 import ConversationRequest, ExcerptList
from bundwall_services.retrieval.catalogue import Catalogue, readable

TABLES = """
    CREATE TABLE excerpts (
        id INTEGER PRIMARY KEY, conversation TEXT NOT NULL,
        document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE, excerpt BLOB NOT NULL
    );
    CREATE INDEX excerpts_by_conversation ON excerpts (conversation);
    CREATE INDEX excerpts_by_document ON excerpts (document)
"""


class ExcerptsServicer(answers_pb2_grpc.ExcerptsServicer):
    def __init__(self, store: Store, access: Access) -> None:
        self._store = store
        self._catalogue = Catalogue(store)
        self._access = access

    def KeepExcerpts(self, request: ExcerptList, context: object) -> ExcerptList:
        with self._store.transaction() as db:
            db.executemany(
                "INSERT INTO excerpts SELECT NULL, ?, position, ? FROM documents WHERE id = ?",
                [
                    (request.conversation, excerpt.SerializeToString(), excerpt.cited.document_id)
                    for excerpt in request.excerpts
                ],
            )
        return ExcerptList()

    def GetExcerpts(self, request: ConversationRequest, context: object) -> ExcerptList:
        cited = self._catalogue.where(
            "position IN (SELECT document FROM excerpts WHERE conversation = ?)", request.conversation
        )
        statuses = {
            row["position"]: self._catalogue.describe(row).status for row in readable(self._access, cited)
        }
        found = ExcerptList(conversation=request.conversation)
        for row in self._store.rows(
            "SELECT * FROM excerpts WHERE conversation = ? ORDER BY id", request.conversation
        ):
            if row["document"] in statuses:
                found.excerpts.append(ExcerptList.Excerpt.FromString(row["excerpt"]))
                found.excerpts[-1].cited.status = statuses[row["document"]]
        return found

    def RemoveExcerpts(self, request: ConversationRequest, context: object) -> ExcerptList:
        with self._store.transaction() as db:
            db.execute("DELETE FROM excerpts WHERE conversation = ?", [request.conversation])
        self._store.empty_log()  # No rewrite: their text stays in the documents anyway.
        return ExcerptList()
