"""The ledger as a timeline, its own check, and what an auditor takes away."""

from itertools import chain

from fastapi import APIRouter, Response

from bundwall.backup.wording import restore_in_words
from bundwall.messages import plain
from bundwall.v1 import ledger_pb2 as pb
from bundwall.v1.ledger_pb2_grpc import AuditStub
from bundwall_services.gateway.console.visit import LONG_SECONDS, PAGE_SIZE, Field, Visitor, attachment, done

router = APIRouter()


@router.get("/audit")
def audit(visit: Visitor, task: str = "", after: str = "") -> Response:
    request = pb.ListEntriesRequest(task=task.strip(), page_size=PAGE_SIZE, page_token=after)
    return visit.page("audit.html", entries=visit.api(AuditStub).ListEntries(request), task=task)


@router.post("/audit/verify")
def verify(visit: Visitor, checkpoint: Field = "") -> Response:
    request = pb.VerifyLedgerRequest(checkpoint=checkpoint.strip().encode())
    verdict = visit.api(AuditStub).VerifyLedger(request, timeout=LONG_SECONDS)
    restores = [restore_in_words(plain(each)) for each in verdict.restores]
    return visit.part(
        "parts/verdict.html", verdict=verdict, restores=restores, compared=bool(request.checkpoint)
    )


@router.get("/audit/entries")
def export(visit: Visitor) -> Response:
    parts = (chunk.content for chunk in visit.api(AuditStub).ExportEntries(pb.ExportEntriesRequest()))
    return attachment("ledger.jsonl", chain([next(parts, b"")], parts))  # A refusal comes with the first.


@router.get("/audit/checkpoint")
def checkpoint(visit: Visitor) -> Response:
    signed = visit.api(AuditStub).GetCheckpoint(pb.GetCheckpointRequest(), timeout=LONG_SECONDS)
    return attachment("checkpoint.json", signed.record)


@router.get("/audit/key")
def key(visit: Visitor) -> Response:
    return attachment("key.pem", visit.api(AuditStub).GetKey(pb.GetKeyRequest()).pem.encode())


@router.get("/audit/keys")
def keys(visit: Visitor) -> Response:
    return visit.page("audit_keys.html", key=visit.api(AuditStub).GetKey(pb.GetKeyRequest()))


@router.post("/audit/keys/rotate")
def rotate(visit: Visitor, fingerprint: Field) -> Response:
    visit.api(AuditStub).RotateKey(pb.RotateKeyRequest(fingerprint=fingerprint), timeout=LONG_SECONDS)
    return done("The key is rotated. Make a backup, and give your auditors the new public key.")
