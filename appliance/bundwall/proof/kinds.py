"""The kinds of packet, who may sign each, and how an approved file is named in one."""

from typing import Literal, NamedTuple

from bundwall.errors import InvalidInput
from bundwall.proof.manifest import MANIFEST, PROOF

Signer = Literal["post", "any_post", "requester", "nobody"]

INSPECTION = "inspection"
APPROVAL = "approval.json"
RECEIPT = "receipt.json"
ABOUT = "task.json"
DRAFT_SUFFIX = ".draft.docx"


class Kind(NamedTuple):
    title: str
    signers: tuple[Signer, ...]


KINDS = {
    INSPECTION: Kind("Inspection note", ("post",)),
    "request": Kind("Result of a request", ("post", "any_post")),
    "data": Kind("Result from plant data", ("post", "any_post")),
    "code": Kind("Code change", ("post", "any_post", "requester")),
    "handover": Kind("Shift handover", ("post", "any_post", "requester")),
}


def packed_name(name: str) -> str:
    """A DOCX outside any folder is a deliverable: it gives up its name to its signed copy."""
    return name.removesuffix(".docx") + DRAFT_SUFFIX if name.endswith(".docx") and "/" not in name else name


def signed_name(name: str) -> str | None:
    """The name of a member's signed copy, if it gets one."""
    is_draft = name.endswith(DRAFT_SUFFIX) and "/" not in name
    return name.removesuffix(DRAFT_SUFFIX) + ".docx" if is_draft else None


def check_member_name(name: str, *also_taken: str) -> None:
    """Refuses a name that is the packet's own, or that would unpack outside its folder."""
    unsafe = "\\" in name or {"", ".", ".."} & set(name.split("/")) or not name.isprintable()
    if unsafe or name in (MANIFEST, PROOF, *also_taken):
        raise InvalidInput("BAD_SEAL", f"{name!r} cannot be the name of a packet's member.")
