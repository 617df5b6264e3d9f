"""The ledger calls nobody, so it is the gateway's route table that guards the Audit service."""

import json
from collections.abc import Iterator
from typing import Any

from bundwall.errors import InvalidInput
from bundwall.keys import fingerprint
from bundwall.proof.damage import Damage
from bundwall.proof.key_line import KeyLine
from bundwall.runtime.calls import current_call
from bundwall.runtime.paging import page_of_rows, page_position, page_size
from bundwall.v1 import ledger_pb2 as pb
from bundwall.v1 import ledger_pb2_grpc
from bundwall.v1.transfer_pb2 import Chunk
from bundwall_services.ledger.backups import Backups
from bundwall_services.ledger.log import Log
from bundwall_services.ledger.rows import END

_TEXT_FIELDS = ("id", "kind", "actor", "task", "trace", "time")


class LedgerServicer(ledger_pb2_grpc.LedgerServicer):
    def __init__(self, log: Log) -> None:
        self._log = log

    def Append(self, request: pb.AppendRequest, context: object) -> pb.AppendResponse:
        if not all(event.id and event.kind for event in request.events):
            raise InvalidInput("BAD_EVENT", "Every ledger event needs an id and a kind.")
        self._log.append(current_call().caller, [_fields(event) for event in request.events])
        return pb.AppendResponse()


class ProofsServicer(ledger_pb2_grpc.ProofsServicer):
    def __init__(self, log: Log) -> None:
        self._log = log

    def ProveTask(self, request: pb.ProveTaskRequest, context: object) -> pb.TaskProof:
        ending = {"source": current_call().caller, "kind": request.kind, "facts": dict(request.facts)}
        return pb.TaskProof(record=self._log.prove(request.task, ending), key=_key(self._log.keys()))


class AuditServicer(ledger_pb2_grpc.AuditServicer):
    def __init__(self, log: Log, backups: Backups) -> None:
        self._log = log
        self._backups = backups

    def GetKey(self, request: pb.GetKeyRequest, context: object) -> pb.LedgerKey:
        return _key(self._log.keys())

    def RotateKey(self, request: pb.RotateKeyRequest, context: object) -> pb.LedgerKey:
        return _key(self._log.rotate(request.fingerprint, current_call()))

    def ListEntries(self, request: pb.ListEntriesRequest, context: object) -> pb.ListEntriesResponse:
        size = page_size(request.page_size)
        rows = self._log.rows.newest(request.task, page_position(request.page_token, END), size + 1)
        page, token = page_of_rows(rows, size)
        return pb.ListEntriesResponse(entries=[_entry(*row) for row in page], next_page_token=token)

    def ExportEntries(self, request: pb.ExportEntriesRequest, context: object) -> Iterator[Chunk]:
        last = self._log.rows.head().last
        if request.start < 0:
            raise InvalidInput("BAD_START", "start cannot be negative.")
        rows = self._log.rows
        for page in rows.pages(last, request.start) if request.start else rows.pages(last):
            yield Chunk(name="ledger.jsonl", content=b"".join(body + b"\n" for _, body, _, _ in page))

    def GetCheckpoint(self, request: pb.GetCheckpointRequest, context: object) -> pb.SignedCheckpoint:
        return pb.SignedCheckpoint(record=self._log.checkpoint(self._backups.landmarks()))

    def VerifyLedger(self, request: pb.VerifyLedgerRequest, context: object) -> pb.LedgerVerdict:
        try:
            return self._backups.verdict(request.checkpoint)
        except Damage as damage:
            entry = damage.sound if damage.located else None
            return pb.LedgerVerdict(
                entries=damage.sound,
                damage=pb.LedgerVerdict.Damage(reason=damage.reason, entry=entry, message=damage.message),
            )


def _key(line: KeyLine) -> pb.LedgerKey:
    retired = [
        pb.LedgerKey.Retired(fingerprint=name, entries=handover.size, time=handover.until)
        for name, handover in line.retired().items()
    ]
    return pb.LedgerKey(pem=line.pem().decode(), fingerprint=fingerprint(line.current), retired=retired)


def _fields(event: pb.LedgerEvent) -> dict[str, Any]:
    return {**{name: getattr(event, name) for name in _TEXT_FIELDS}, "facts": dict(event.facts)}


def _entry(position: int, body: bytes) -> pb.LedgerEntry:
    try:
        fields = json.loads(body)
        event = pb.LedgerEvent(**{name: fields[name] for name in _TEXT_FIELDS}, facts=fields["facts"])
        return pb.LedgerEntry(
            index=position, source=fields["source"], recorded=fields["recorded"], event=event
        )
    except (ValueError, KeyError, TypeError):  # An auditor still needs to see the entries around it.
        return pb.LedgerEntry(index=position, event=pb.LedgerEvent(kind="(unreadable)"))
