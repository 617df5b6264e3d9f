"""Builds packets as the services do, over a real ledger, so that a test can make one service misbehave."""

import io
import json
import uuid
import zipfile

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from bundwall import signature_block
from bundwall.assertions import sign_assertion
from bundwall.keys import public_pem
from bundwall.proof.approval import signed_documents
from bundwall.proof.archive import pack
from bundwall.proof.manifest import seal_facts, write_manifest
from bundwall.receipts import make_receipt
from bundwall.records import canonical_json, salted, sha256
from bundwall.runtime.store import Store
from bundwall_services.ledger.log import Log
from bundwall_services.ledger.rows import MIGRATIONS
from bundwall_services.ledger.signer import Signer

LEDGER_KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))
GATEWAY_KEY = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
KEY_PEM = Signer.first(LEDGER_KEY.private_bytes_raw(), b"seed").line.pem()
TASK, SALT = "t-1", "5a" * 16
REPORT = "report/Prüfbericht 7.pdf"
STARTED, APPROVED, ENDED = (f"2026-03-01T09:{minute}:00.000000Z" for minute in (10, 20, 30))
RESULT = {
    "equipment_tag": "6-P-1001",
    "disposition": "repair",
    "approver_post": "Head of Inspection",
    "sample_rules": False,
}
RECEIPT = make_receipt(
    TASK,
    STARTED,
    ENDED,
    {
        "state": "AIR_GAPPED",
        "unconfined": False,
        "unencrypted": False,
        "rulesets": [{"name": "inner", "sha256": "0" * 64}],
        "not_watched": ["the gateway"],
        **dict.fromkeys(["blocked_packets", "drill_packets", "unlisted_packets"], 0),
        **{name: [] for name in ("attempts", "incidents", "peers")},
    },
)


def draft(text):
    block = f'<w:p><w:pPr><w:pStyle w:val="{signature_block.SIGNATURE_BLOCK}"/></w:pPr></w:p>'
    mark = f'<w:r><w:rPr><w:rStyle w:val="{signature_block.STATUS_MARK}"/></w:rPr><w:t>DRAFT</w:t></w:r>'
    return signature_block.pack(
        {"word/document.xml": f"{text}{block}".encode(), "word/header1.xml": mark.encode()}
    )


def new_log(folder):
    """Its first key is KEY_PEM."""
    store = Store(folder / f"{uuid.uuid4().hex}.sqlite", MIGRATIONS)
    log = Log(store, LEDGER_KEY)
    with store.transaction() as db:
        log.rows.save_seed(db, b"seed")
    return log


def make_packet(
    folder,
    *,
    result=(),
    claims=(),
    approval=(),
    receipt=(),
    swapped=(),
    sources=(),
    kind="inspection",
    about=None,
    log=None,
):
    """Each argument overrides part of an honest packet. `swapped` members are put in after the approval.
    With `about`, it is the packet of a job other than the inspection."""
    log = log or new_log(folder)

    def record(source, event_kind, **facts):
        event = {"kind": event_kind, "actor": "", "time": STARTED, "facts": facts}
        events = [{**event, "id": uuid.uuid4().hex, "task": task} for task in ("another", "", TASK)]
        log.append(dict(sources).get(source, source), events)

    members = {
        REPORT: b"%PDF thickness readings",
        "rules.toml": b"cap = 5",
        "note.draft.docx": draft("Repair it."),
        "calculation.xlsx": b"a workbook",
        "models.json": b"[]",
        "result.json": canonical_json(RESULT | dict(result)),
        "receipt.json": canonical_json(RECEIPT | dict(receipt)),
    }
    roles = {
        "report": REPORT,
        "rules": "rules.toml",
        "note": "note.draft.docx",
        "workbook": "calculation.xlsx",
    }
    if about:
        roles = {"task.json": "task.json", "change.diff": "change.diff", "report.docx": "report.draft.docx"}
        contents = (canonical_json(about), b"+new", draft("Change it."))
        members = dict(
            zip(roles.values(), contents, strict=True), **{"receipt.json": members["receipt.json"]}
        )
        approval = {"kind": about["kind"], "signer": about["signer"], **dict(approval)}
    signed = {
        "task": TASK,
        "time": APPROVED,
        "hashes": {role: sha256(members[name]) for role, name in roles.items()},
    }
    members["approval.json"] = canonical_json(
        {
            **signed,
            "kind": "inspection",
            "signer": "post",
            "approver": "hana",
            "post": "head-of-inspection",
            "preparers": ["eli"],
            "assertion": json.loads(sign_assertion(GATEWAY_KEY, {"user": "hana", **signed, **dict(claims)})),
            "gateway_key": public_pem(GATEWAY_KEY.public_key()).decode(),
            **dict(approval),
        }
    )
    record("workflow", "task.started")
    record("workflow", "review.corrected")
    record("policy", "approval.granted", approval=salted(SALT, sha256(members["approval.json"])))
    record("sovereignty", "receipt.issued", receipt=salted(SALT, sha256(members["receipt.json"])))
    members = {**members, **signed_documents(members), **dict(swapped)}
    members = {name: content for name, content in members.items() if content is not None}
    manifest = write_manifest(kind, TASK, SALT, members)
    record("artifact", "packet.sealed", **seal_facts(SALT, manifest))
    return pack(
        {**members, "manifest.json": manifest, "proof.json": log.prove(TASK, {"kind": "packet.sealed"})}
    )


def unzip(packet):
    with zipfile.ZipFile(io.BytesIO(packet)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rezip(members, method=zipfile.ZIP_DEFLATED, target=None):
    """`members` are pairs of a name (or a ZipInfo) and its content."""
    target = target or io.BytesIO()
    with zipfile.ZipFile(target, "w", method) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return target.getvalue()
