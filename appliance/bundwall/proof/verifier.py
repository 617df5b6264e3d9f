"""The offline check of a packet. docs/packet.md gives the same list in full, for other implementations."""

from dataclasses import dataclass
from typing import Any

from bundwall.errors import NotReady
from bundwall.keys import fingerprint
from bundwall.proof.approval import Approval, check_approval
from bundwall.proof.checkpoint import Checkpoint, check_not_retired
from bundwall.proof.key_line import KeyLine
from bundwall.proof.kinds import KINDS, RECEIPT
from bundwall.proof.manifest import MANIFEST
from bundwall.proof.packet import LATER_RELEASE, open_packet, reading
from bundwall.proof.receipt import check_receipt, receipt_warnings

_SAMPLE_WARNING = (
    "SAMPLE: the note was made under the sample plant's rulebook, and is not for real equipment."
)


@dataclass(frozen=True)
class Verified:
    warnings: list[str]  # A genuine packet can still bring bad news.
    kind: str
    task: str
    key: str  # The fingerprint of the key that was given. The checkpoint has that of the one that signed.
    retired: str | None  # When the key that signed was retired, if the key file knows that it was.
    approval: Approval
    receipt: dict[str, Any]
    checkpoint: Checkpoint
    entries: int


def verify_packet(content: bytes, key_pem: bytes) -> Verified:
    """Raises a BundwallError that names the member and the cause, unless all of these hold:

    1. The zip holds plain files, each once, and nothing else.
    2. This release knows the format.
    3. The key, or one joined to it by handovers, signed the checkpoint.
    4. Each ledger entry is in the tree that the checkpoint signs.
    5. They are all of one task's entries, from its first.
    6. The last is the artifact service's seal over the manifest.
    7. The members are exactly those of the manifest.
    8. The policy service recorded the approval, for this kind of packet.
    9. It is for this task, and for the files that are here.
    10. The gateway signed that this person approved exactly these hashes.
    11. The approver is one whom this kind of packet, and this task, call for.
    12. Each signed document is its draft with only the signature block added.
    13. The sovereignty service recorded the receipt.
    14. It covers the task from its first entry to the approval.
    15. If a retired key signed, the packet claims nothing from after its retirement.
    """
    line = KeyLine.from_pem(key_pem)
    packet = open_packet(content, line)
    if packet.kind not in KINDS:
        raise NotReady("NEWER_FORMAT", f"{MANIFEST} gives an unknown kind, {packet.kind!r}.", LATER_RELEASE)
    approval = check_approval(packet)
    receipt = check_receipt(packet, finished=approval.time)
    check_not_retired(line, packet.checkpoint, approval.time)
    retirement = line.retired().get(packet.checkpoint.key)
    with reading(RECEIPT):
        warnings = receipt_warnings(receipt)
    return Verified(
        warnings=[*warnings, _SAMPLE_WARNING] if approval.sample_rules else warnings,
        kind=packet.kind,
        task=packet.task,
        key=fingerprint(line.current),
        retired=retirement.until if retirement else None,
        approval=approval,
        receipt=receipt,
        checkpoint=packet.checkpoint,
        entries=len(packet.entries),
    )
