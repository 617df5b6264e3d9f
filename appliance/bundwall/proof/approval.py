"""What is particular to the packet of an approved note."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bundwall.assertions import verify_assertion
from bundwall.errors import InvalidInput, Unauthenticated
from bundwall.keys import load_public_key
from bundwall.posts import post_key
from bundwall.proof.archive import fault
from bundwall.proof.packet import Packet, reading
from bundwall.records import canonical_json, sha256
from bundwall.signature_block import same_document, sign_note

KIND = "approval"
APPROVAL = "approval.json"
DRAFT = "note.draft.docx"
NOTE = "note.docx"
RESULT = "result.json"
_REPORT_FOLDER = "report/"
_APPROVED = {"rules": "rules.toml", "note": DRAFT, "workbook": "calculation.xlsx"}


@dataclass(frozen=True)
class Approval:
    approver: str
    post: str
    time: str
    preparers: list[str]
    hashes: dict[str, str]
    report: str  # The file's name.
    equipment_tag: str | None
    disposition: str | None
    sample_rules: bool
    credential: dict[str, str]  # What the approver signed in with: method, issued_by and issued.


def final_note(members: Mapping[str, bytes]) -> bytes:
    with reading(APPROVAL):
        record = json.loads(members[APPROVAL])
        return sign_note(
            members[DRAFT], **{name: record[name] for name in ("approver", "post", "time", "hashes")}
        )


def check_approval(packet: Packet) -> Approval:
    """Checks 8 to 12 of `verify_packet`."""
    # 8. The policy service recorded the approval.
    content = packet.recorded_by("policy", "approval.granted", "approval", APPROVAL)
    report = _report_name(packet)
    packet.member("models.json")
    with reading(RESULT):
        result = json.loads(packet.member(RESULT))
        required_post = post_key(result["approver_post"])
        decided = (result["equipment_tag"], result["disposition"], result["sample_rules"])

    with reading(APPROVAL):
        record = json.loads(content)
        approver, post, time, hashes = record["approver"], record["post"], record["time"], record["hashes"]

        # 9. It is for this task, and for the report, rules, draft and workbook that are here.
        approved = {"report": report, **_APPROVED}
        if record["task"] != packet.task or hashes.keys() != approved.keys():
            raise fault("NOT_APPROVED", APPROVAL, "is for another task or other files")
        for role, name in approved.items():
            if sha256(packet.member(name)) != hashes[role]:
                raise fault("NOT_APPROVED", name, "is not the file that was approved")

        # 10. The gateway signed that this person approved exactly these hashes.
        claims = {"user": approver, "task": packet.task, "hashes": hashes, "time": time}
        signed = _signed_claims(record["gateway_key"], record["assertion"])
        credential = dict(signed.pop("credential", {}))
        if signed != claims:
            raise fault("NOT_SIGNED", APPROVAL, "lacks the gateway's signature over this approver and hashes")

        # 11. The approver prepared nothing, and signed in the post that the result calls for.
        if approver in record["preparers"]:
            raise fault("PREPARER_APPROVED", APPROVAL, "names an approver who also prepared the note")
        if not required_post or post_key(post) != required_post:
            raise fault("WRONG_POST", APPROVAL, f"was signed in another post than {RESULT} calls for")

    # 12. The final note is the draft with only the signature block added.
    if not same_document(final_note(packet.members), packet.member(NOTE)):
        raise fault("NOTE_DIFFERS", NOTE, "differs from the approved draft by more than the signature block")

    return Approval(
        approver,
        post,
        time,
        record["preparers"],
        hashes,
        report.removeprefix(_REPORT_FOLDER),
        *decided,
        credential,
    )


def _report_name(packet: Packet) -> str:
    reports = [name for name in packet.members if name.startswith(_REPORT_FOLDER)]
    if len(reports) != 1:
        raise fault("MISSING_MEMBER", _REPORT_FOLDER, "must hold exactly one report")
    return reports[0]


def _signed_claims(key_pem: str, assertion: object) -> dict[str, Any]:
    try:
        return verify_assertion(load_public_key(key_pem.encode()), canonical_json(assertion))
    except (Unauthenticated, InvalidInput):
        return {}
