"""Erases tasks, guides and answers from plant data: their rows, their files, and their text on disk."""

import re
from collections.abc import Sequence
from itertools import compress

from prometheus_client import Counter

from bundwall.errors import Denied, InvalidInput, NotFound, NotReady
from bundwall.runtime import holders, outbox
from bundwall.runtime.access import Access
from bundwall.runtime.calls import current_call
from bundwall.runtime.store import Store
from bundwall.v1.policy_pb2 import Resource
from bundwall.v1.retention_pb2 import KeptRecord
from bundwall_services.workflow.retention.kinds import FINISHED, KINDS, SIGNED, TASK, Kind

ERASED = Counter("bundwall_records_erased", "Records erased, on request or by a retention rule.", ["kind"])
MANAGE = "retention.manage"
_MOST_LISTED = 1000
_BATCH = 200


class Eraser:
    def __init__(self, store: Store, access: Access, files: holders.Holders) -> None:
        self._store = store
        self._access = access
        self._files = files

    def on_request(self, kind_name: str, record: str, with_history: bool) -> None:
        if (kind := KINDS.get(kind_name)) is None:
            raise InvalidInput(
                "BAD_KIND", f"There is no kind {kind_name[:40]!r}.", f"Kinds: {', '.join(KINDS)}."
            )
        resource, manages = self._resource(kind, record), self._access.allows(MANAGE)
        if resource is None or not (manages or self._access.allows("read", resource)):
            raise NotFound(
                "NO_SUCH_RECORD", f"There is no {kind.name} {record[:40]} that {current_call().user} may see."
            )
        if not manages:
            self._access.require("change", resource)
        if kind is TASK:
            self._check_task(record, manages, with_history)
        self.erase(kind, [record], by="request")

    def quoting(self, sha256: str) -> list[KeptRecord]:
        if not re.fullmatch("[0-9a-f]{64}", sha256):
            raise InvalidInput("BAD_HASH", "A SHA-256 is 64 hexadecimal digits, in lower case.")
        found = [
            (KeptRecord(kind=kind.name, id=row[0]), resource)
            for kind in KINDS.values()
            for row in self._store.rows(kind.quoting, sha256)
            if (resource := self._resource(kind, row[0]))
        ]
        if found and not self._access.allows(MANAGE):
            found = list(compress(found, self._access.allowed("change", [resource for _, resource in found])))
        return [record for record, _ in found[:_MOST_LISTED]]

    def erase(self, kind: Kind, records: Sequence[str], by: str) -> None:
        """Asks nobody."""
        gone: list[str] = []
        for start in range(0, len(records), _BATCH):
            gone += self._delete(kind, records[start : start + _BATCH], by)
        if gone:
            self._store.erase_deleted()
            self._files.erase(*gone)

    def _delete(self, kind: Kind, records: Sequence[str], by: str) -> list[str]:
        """Gives the holders whose files are to follow."""
        gone = []
        with self._store.transaction() as db:
            for record in records:
                facts = {kind.name: record}
                if kind is TASK and self._feeds_history(record):
                    facts["history"] = "erased"
                for table in kind.parts:
                    db.execute(f"DELETE FROM {table} WHERE {kind.name} = ?", [record])
                if db.execute(f"DELETE FROM {kind.table} WHERE id = ?", [record]).rowcount:
                    gone.append(f"{kind.folder}/{record}")
                    holders.let_go(db, gone[-1])
                    outbox.record(db, f"{kind.name}.erased", by=by, **facts)
        ERASED.labels(kind.name).inc(len(gone))
        return gone

    def _check_task(self, task: str, manages: bool, with_history: bool) -> None:
        for state, signed in self._store.rows(f"SELECT state, {SIGNED} FROM tasks WHERE id = ?", task):
            if state not in FINISHED:
                raise NotReady(
                    "TASK_OPEN", f"Task {task} has not ended.", f"End it with `bundwall tasks cancel {task}`."
                )
            if signed and not manages:
                raise Denied(
                    "NOT_PERMITTED",
                    f"Task {task} is signed, and {current_call().user} lacks the permission {MANAGE}.",
                    "Ask an administrator.",
                )
        if self._feeds_history(task) and not with_history:
            raise NotReady(
                "HISTORY_WOULD_GO",
                f"Task {task} is an approved inspection. Its readings would leave the history that later "
                "reports are checked against, and its due date would leave `bundwall due`.",
                "Export its packet first. Then --with-history erases it all.",
            )

    def _feeds_history(self, task: str) -> bool:
        return bool(self._store.value("SELECT 1 FROM approved_reports WHERE task = ?", task))

    def _resource(self, kind: Kind, record: str) -> Resource | None:
        row = self._store.row(f"SELECT {kind.scope} FROM {kind.table} WHERE id = ?", record)
        return Resource(name=f"{kind.folder}/{record}", owner=row[0], collection=row[1]) if row else None
