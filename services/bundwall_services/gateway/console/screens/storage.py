"""Backups, and how long things are kept. A backup is made at the machine itself, since it holds the keys."""

from fastapi import APIRouter, Response

from bundwall.v1 import retention_pb2 as pb
from bundwall.v1.backups_pb2 import ListBackupsRequest
from bundwall.v1.backups_pb2_grpc import BackupsStub
from bundwall.v1.retention_pb2_grpc import RetentionStub
from bundwall_services.gateway.console.visit import LONG_SECONDS, Days, Field, Flag, Visitor, done

router = APIRouter()
_BACKUPS_SHOWN = 10


@router.get("/admin/storage")
def storage(visit: Visitor, after: str = "") -> Response:
    visit.require("retention.manage")
    listed = visit.api(BackupsStub).ListBackups(
        ListBackupsRequest(page_size=_BACKUPS_SHOWN, page_token=after)
    )
    rules = visit.api(RetentionStub).GetRetention(pb.GetRetentionRequest()).rules
    return visit.page("storage.html", listed=listed, rules=rules)


@router.post("/admin/storage")
def set_rule(visit: Visitor, kind: Field, days: Days = 0, confirmed: Flag = False) -> Response:
    request = pb.SetRetentionRequest(kind=kind, days=days, confirmed=confirmed)
    rule = visit.api(RetentionStub).SetRetention(request, timeout=LONG_SECONDS)
    return done(f"They are kept for {days} days. Erased now: {rule.erased}." if days else "They are kept.")


@router.post("/erase")
def erase(visit: Visitor, kind: Field, record: Field) -> Response:
    visit.api(RetentionStub).EraseRecord(pb.EraseRecordRequest(kind=kind, id=record), timeout=LONG_SECONDS)
    return done(f"The {kind} is erased.", go="/guides" if kind == "guide" else "/")
