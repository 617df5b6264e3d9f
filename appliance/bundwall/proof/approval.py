"""The checks of a packet's approval."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bundwall.assertions import verify_assertion
from bundwall.errors import InvalidInput, Unauthenticated
from bundwall.keys import load_public_key
from bundwall.posts import post_key
from bundwall.proof.archive import fault
from bundwall.proof.kinds import APPROVAL, KINDS, signed_name
from bundwall.proof.manifest import MANIFEST
from bundwall.proof.packet import Packet, reading
from bundwall.proof.subjects import Subject, subject_of
from bundwall.records import canonical_json, sha256
from bundwall.signature_block import same_document, sign_note


@dataclass(frozen=True)
class Approval:
    approver: str
    signer: str  # In what capacity: "post", "any_post" or "requester".
    post: str  # Empty for a requester's own confirmation.
    time: str
    preparers: list[str]
    hashes: dict[str, str]
    credential: dict[str, str]  # What the approver signed in with: method, issued_by and issued.
    # Of an inspection.
    report: str | None = None  # The file's name.
    equipment_tag: str | None = None
    disposition: str | None = None
    sample_rules: bool = False
    # Of any other kind.
    title: str | None = None
    headline: str | None = None


def signed_documents(members: Mapping[str, bytes]) -> dict[str, bytes]:
    """Each draft with its signature block, under its final name."""
    with reading(APPROVAL):
        record = json.loads(members[APPROVAL])
        signing = {name: record[name] for name in ("approver", "post", "time", "hashes")}
        return {
            final: sign_note(draft, **signing)
            for name, draft in members.items()
            if (final := signed_name(name))
        }


def check_approval(packet: Packet) -> Approval:
    """Checks 8 to 12 of `verify_packet`."""
    # 8. The policy service recorded the approval, for this kind of packet.
    content = packet.recorded_by("policy", "approval.granted", "approval", APPROVAL)
    with reading(APPROVAL):
        record = json.loads(content)
        approver, post, time, hashes = record["approver"], record["post"], record["time"], record["hashes"]
        if record["kind"] != packet.kind or (subject := subject_of(packet, hashes)).kind != packet.kind:
            raise fault("WRONG_KIND", MANIFEST, "gives another kind of packet than was approved")

        # 9. It is for this task, and for the files that are here.
        if record["task"] != packet.task or hashes.keys() != subject.approved.keys():
            raise fault("NOT_APPROVED", APPROVAL, "is for another task or other files")
        for key, name in subject.approved.items():
            if sha256(packet.member(name)) != hashes[key]:
                raise fault("NOT_APPROVED", name, "is not the file that was approved")

        # 10. The gateway signed that this person approved exactly these hashes.
        claims = {"user": approver, "task": packet.task, "hashes": hashes, "time": time}
        signed = _signed_claims(record["gateway_key"], record["assertion"])
        credential = dict(signed.pop("credential", {}))
        if signed != claims:
            raise fault("NOT_SIGNED", APPROVAL, "lacks the gateway's signature over this approver and hashes")

        # 11. The approver is one whom this kind of packet, and this task, call for.
        _check_signer(record, subject)

    # 12. Each signed document is its draft with only the signature block added.
    approved = {name: packet.members[name] for name in (APPROVAL, *subject.approved.values())}
    for name, expected in signed_documents(approved).items():
        if not same_document(expected, packet.member(name)):
            raise fault(
                "NOTE_DIFFERS", name, "differs from the approved draft by more than the signature block"
            )

    return Approval(
        approver, subject.signer, post, time, record["preparers"], hashes, credential, **subject.facts
    )


def _check_signer(record: Mapping[str, Any], subject: Subject) -> None:
    if record["signer"] != subject.signer or subject.signer not in KINDS[subject.kind].signers:
        raise fault("WRONG_SIGNER", APPROVAL, "was not signed in a capacity that this packet allows")
    if subject.signer == "requester":
        if record["approver"] != subject.requester:
            raise fault("WRONG_SIGNER", APPROVAL, "was confirmed by someone other than the requester")
        return
    if record["approver"] in record["preparers"]:
        raise fault("PREPARER_APPROVED", APPROVAL, "names an approver who also prepared the work")
    held = post_key(record["post"])
    if not held or (subject.signer == "post" and held != post_key(subject.post)):
        raise fault("WRONG_POST", APPROVAL, f"was signed in another post than {subject.member} calls for")


def _signed_claims(key_pem: str, assertion: object) -> dict[str, Any]:
    try:
        return verify_assertion(load_public_key(key_pem.encode()), canonical_json(assertion))
    except (Unauthenticated, InvalidInput):
        return {}
