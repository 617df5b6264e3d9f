"""Backups and restores in the ledger, and how a restore is told from a history that was cut or rewritten.

A checkpoint that is carried off the box names the tree's root at each recent backup and restore. So it shows
whether it had the same history as this ledger, up to the backup that was restored.
"""

import json
import re
import secrets
import time
from datetime import datetime
from typing import Any

from prometheus_client import Gauge

from bundwall.backup.notice import Restored
from bundwall.errors import InvalidInput, NotFound
from bundwall.proof.damage import Damage, open_earlier
from bundwall.proof.merkle import Frontier
from bundwall.records import timestamp
from bundwall.runtime.calls import current_call
from bundwall.runtime.paging import page_position, page_size, page_token
from bundwall.runtime.store import Store
from bundwall.v1 import backups_pb2 as pb
from bundwall.v1 import backups_pb2_grpc
from bundwall.v1.ledger_pb2 import LedgerVerdict
from bundwall_services.ledger.log import Log, own_event
from bundwall_services.ledger.rows import END

AGE = Gauge("bundwall_backup_age_seconds", "Since the last whole backup or, with none, the first start.")
LAST = Gauge("bundwall_last_backup_timestamp_seconds", "When the last whole backup was made, or 0.")
STARTED, FINISHED, RESTORED = "backup.started", "backup.finished", "backup.restored"
MOST_LANDMARKS = 100
# An entry's id begins with its kind, so the index of ids finds them.
_NEWEST = """
SELECT position, body FROM entries WHERE position IN (
    SELECT position FROM entries WHERE source = 'ledger' AND id >= ?1 AND id < ?1 || '~' AND position < ?2
    ORDER BY position DESC LIMIT ?3
) ORDER BY position DESC
"""
Entry = dict[str, Any]


class Backups(backups_pb2_grpc.BackupsServicer):
    def __init__(self, store: Store, log: Log) -> None:
        self._store = store
        self._log = log
        AGE.set_function(self._age)
        LAST.set_function(self._last_made)

    def BeginBackup(self, request: pb.BeginBackupRequest, context: object) -> pb.Backup:
        backup = secrets.token_hex(6)
        self._enter(STARTED, backup, timestamp(), backup=backup)
        return self._described(backup)

    def FinishBackup(self, request: pb.FinishBackupRequest, context: object) -> pb.Backup:
        backup = self._described(request.id).id
        if request.bytes < 1 or not re.fullmatch("[0-9a-f]{64}", request.sha256):
            raise InvalidInput("BAD_BACKUP", "A finished backup needs its file's size and SHA-256.")
        self._enter(
            FINISHED, backup, timestamp(), backup=backup, bytes=str(request.bytes), file=request.sha256
        )
        return self._described(backup)

    def ListBackups(self, request: pb.ListBackupsRequest, context: object) -> pb.ListBackupsResponse:
        size = page_size(request.page_size)
        found = self._newest(STARTED, size + 1, page_position(request.page_token, END))
        return pb.ListBackupsResponse(
            backups=[self._described(entry["facts"]["backup"]) for entry in found[:size]],
            next_page_token=page_token(found[size - 1]["index"]) if len(found) > size else "",
        )

    def enter_restore(self, notice: Restored) -> None:
        """Before anything else is appended, so that the entry stands just where the backup ended."""
        name = f"{notice.backup}/{notice.id}"
        self._enter(RESTORED, name, notice.time, backup=notice.backup, taken=notice.taken, by=notice.by)

    def landmarks(self) -> tuple[str, ...]:
        return tuple(map(self._root_at, self._marks(MOST_LANDMARKS)))

    def verdict(self, record: bytes) -> LedgerVerdict:
        """Raises Damage, unless a restore accounts for all that the checkpoint has and the ledger lacks."""
        try:
            head, restores = self._log.verify(record), self._restores()
        except Damage as damage:
            if not (record and damage.reason in ("TRUNCATED", "REWRITTEN") and self._restores()):
                raise
            head, restores = self._log.verify(), self._restores()
            self._account_for(record, damage, restores)
        return LedgerVerdict(entries=head.size, root=head.root, restores=restores.values())

    def _account_for(self, record: bytes, damage: Damage, restores: dict[int, LedgerVerdict.Restore]) -> None:
        """Notes the loss in the restore that caused it, which follows the histories' last shared mark."""
        earlier, marks = open_earlier(self._log.keys(), record), self._marks()
        shared = (n for n in reversed(range(len(marks))) if self._root_at(marks[n]) in earlier.landmarks)
        last = next(shared, None)
        if last is None and earlier.size > min(restores):
            claimed = restores[max(entry for entry in restores if entry < earlier.size)]
            message = (
                f"{_told(claimed)} Nothing in the checkpoint of "
                f"{earlier.time} shows that it has the same history up to there. A packet cannot show that: "
                "if this is one, give what `bundwall audit checkpoint` saved."
            )
            raise Damage("UNCONFIRMED", message, 0, located=False)
        restore = restores.get(marks[last + 1]["index"]) if last is not None and marks[last + 1 :] else None
        if last is None or not restore or earlier.size <= restore.entry:
            raise damage
        if (marks[last]["kind"], marks[last]["facts"]["backup"]) != (STARTED, restore.backup):
            raise damage
        if earlier.time > restore.time:
            message = (
                f"{_told(restore)} The checkpoint of {earlier.time} is later still, and of another history: "
                "a second appliance has carried on from that backup, or a clock was wrong."
            )
            raise Damage("FORKED", message, restore.entry)
        restore.lost, restore.confirmed = earlier.size - restore.entry, marks[last]["index"] + 1

    def _enter(self, kind: str, name: str, moment: str, **facts: str) -> None:
        self._log.append("ledger", [own_event(kind, f"{kind}/{name}", current_call(), moment, **facts)])

    def _newest(self, id_begins: str, count: int = -1, before: int = END) -> list[Entry]:
        rows = self._store.rows(_NEWEST, id_begins, before, count)
        return [{**json.loads(body), "index": position} for position, body in rows]

    def _restores(self) -> dict[int, LedgerVerdict.Restore]:
        return {entry["index"]: _restore(entry) for entry in reversed(self._newest(RESTORED))}

    def _marks(self, count: int = END) -> list[Entry]:
        """The latest backups and restores, oldest first."""
        both = [*self._newest(STARTED, count), *self._newest(RESTORED, count)]
        return sorted(both, key=lambda entry: entry["index"])[-count:]

    def _root_at(self, entry: Entry) -> str:
        return Frontier.over(self._log.rows.subtree, 0, entry["index"] + 1).root().hex()

    def _described(self, backup: str) -> pb.Backup:
        started, finished, restored = (
            self._newest(f"{kind}/{backup}", 1) for kind in (STARTED, FINISHED, RESTORED)
        )
        if not started or started[0]["facts"]["backup"] != backup:
            raise NotFound("NO_SUCH_BACKUP", f"No backup {backup[:40]} was begun here.")
        described = pb.Backup(id=backup, account=started[0]["actor"], started=started[0]["time"])
        for entry in finished:
            described.finished, described.sha256 = entry["time"], entry["facts"]["file"]
            described.bytes = int(entry["facts"]["bytes"])
        described.restored = restored[0]["time"] if restored else ""
        return described

    def _last_made(self) -> float:
        whole = [entry["time"] for entry in self._newest(FINISHED, 1)]
        whole += [entry["facts"]["taken"] for entry in self._newest(RESTORED, 1)]
        return max(map(_seconds, whole), default=0)

    def _age(self) -> float:
        first = "SELECT json_extract(body, '$.recorded') FROM entries WHERE position = 0 AND json_valid(body)"
        return max(time.time() - (self._last_made() or _seconds(self._store.value(first) or timestamp())), 0)


def _seconds(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()


def _restore(entry: Entry) -> LedgerVerdict.Restore:
    facts = {name: entry["facts"][name] for name in ("backup", "taken", "by")}
    return LedgerVerdict.Restore(entry=entry["index"], time=entry["time"], **facts)


def _told(restore: LedgerVerdict.Restore) -> str:
    return f"The ledger says that {restore.by} restored it at entry {restore.entry}, on {restore.time}."
