"""What each kind of packet says that its approval is about."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from bundwall.proof.archive import fault
from bundwall.proof.kinds import ABOUT, APPROVAL, INSPECTION, RECEIPT, packed_name, signed_name
from bundwall.proof.packet import Packet, reading

_RESULT = "result.json"
_REPORT_FOLDER = "report/"
_INSPECTED = {"rules": "rules.toml", "note": "note.draft.docx", "workbook": "calculation.xlsx"}


@dataclass(frozen=True)
class Subject:
    member: str  # The one that says all this.
    kind: str
    approved: dict[str, str]  # By its key in the approval's hashes, each member that must have been approved.
    signer: str
    post: str
    requester: str
    facts: dict[str, Any]  # For showing.


def subject_of(packet: Packet, hashed: Collection[str]) -> Subject:
    return _inspection(packet) if packet.kind == INSPECTION else _any_other(packet, hashed)


def _inspection(packet: Packet) -> Subject:
    reports = [name for name in packet.members if name.startswith(_REPORT_FOLDER)]
    if len(reports) != 1:
        raise fault("MISSING_MEMBER", _REPORT_FOLDER, "must hold exactly one report")
    packet.member("models.json")
    with reading(_RESULT):
        result = json.loads(packet.member(_RESULT))
        facts = {name: result[name] for name in ("equipment_tag", "disposition", "sample_rules")}
        facts["report"] = reports[0].removeprefix(_REPORT_FOLDER)
        approved = {"report": reports[0], **_INSPECTED}
        return Subject(_RESULT, INSPECTION, approved, "post", result["approver_post"] or "", "", facts)


def _any_other(packet: Packet, hashed: Collection[str]) -> Subject:
    """Every member is approved, so nothing can ride along under the approver's name."""
    approved = {name: packed_name(name) for name in (ABOUT, *hashed)}
    known = {APPROVAL, RECEIPT, *approved.values(), *map(signed_name, approved.values())}
    for name in sorted(packet.members.keys() - known):
        raise fault("NOT_APPROVED", name, "is not among the files that were approved")
    with reading(ABOUT):
        about = json.loads(packet.member(ABOUT))
        facts = {name: about[name] for name in ("title", "headline")}
        terms = (about["signer"], about["post"], about["requester"])
        return Subject(ABOUT, about["kind"], approved, *terms, facts)
