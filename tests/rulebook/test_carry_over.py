"""Drafting again must not undo what an engineer mended by hand."""

from bundwall.records import sha256
from bundwall.v1.documents_pb2 import Procedure
from bundwall_services.workflow.rulebook.carry_over import carry_over
from bundwall_services.workflow.rulebook.drafting import propose
from bundwall_services.workflow.rulebook.model import Post
from tests.rulebook.procedures import REV4, parsed, revised

NUMBER = "TBR-INS-101"
UNUSUAL = "Repair notes go to the Asset Steward."
ROW = ("| Repair | Technical Services Manager |\n", "")
REWORDED = ("9.2 Independence.", f"9.2 Repairs. {UNUSUAL}\n\n9.4 Independence.")
NEXT = ("| Revision | 4 |", "| Revision | 5 |")


def redrafted(*changes):
    first = revised(REV4, ROW, REWORDED).encode()
    confirmed, _ = propose([parsed(first)])
    assert "repair" not in confirmed.piping.approver
    confirmed.piping.approver["repair"] = Post(
        document=NUMBER, revision="4", clause="9.2", quote=UNUSUAL, value="Asset Steward"
    )
    confirmed.piping.action[0].owner = ""
    confirmed.piping.action[0].deadline = ""
    content = revised(REV4, ROW, REWORDED, *changes).encode()
    procedure = Procedure(text=parsed(content), sha256=sha256(content))
    draft, doubts = propose([procedure.text])
    kept = carry_over(confirmed, {NUMBER: sha256(first)}, draft, {NUMBER: procedure}, doubts)
    return confirmed, draft, kept


def test_with_the_same_procedures_the_draft_is_the_confirmed_rulebook():
    confirmed, draft, kept = redrafted()
    assert draft.model_dump() == confirmed.model_dump() and len(kept) == 2


def test_a_new_revision_changes_its_limits_and_keeps_what_still_stands():
    _, draft, _ = redrafted(NEXT, ("Class 1 | 4 years", "Class 1 | 3 years"))
    repair = draft.piping.approver["repair"]
    assert (draft.piping.cap_y["1"].value, repair.value, repair.revision) == (3, "Asset Steward", "5")


def test_a_rule_whose_words_have_gone_is_not_kept():
    _, draft, _ = redrafted(NEXT, ("Asset Steward", "Site Steward"))
    assert "repair" not in draft.piping.approver
