"""Packets that the ledger really signed, but in which one service did wrong."""

import pytest

from bundwall.errors import BundwallError
from bundwall.proof import verify_packet
from bundwall.signature_block import pack, unpack
from tests.proof.workshop import APPROVED, ENDED, KEY_PEM, REPORT, STARTED, TASK, draft, make_packet, unzip


def test_a_sound_packet_says_who_approved_what(packet):
    verified = verify_packet(packet, KEY_PEM)
    approval = verified.approval
    assert (verified.task, verified.entries, verified.warnings) == (TASK, 5, [])
    assert (approval.approver, approval.time, approval.disposition) == ("hana", APPROVED, "repair")
    assert approval.report == "Prüfbericht 7.pdf"


@pytest.mark.parametrize(
    ("wrong", "reason", "member"),
    [
        ({"sources": {"artifact": "workflow"}}, "NOT_SEALED", "proof.json"),
        ({"sources": {"policy": "workflow"}}, "NOT_RECORDED", "approval.json"),
        ({"sources": {"sovereignty": "workflow"}}, "NOT_RECORDED", "receipt.json"),
        ({"swapped": {"receipt.json": b"{}"}}, "NOT_RECORDED", "receipt.json"),
        ({"swapped": {"approval.json": b"{}"}}, "NOT_RECORDED", "approval.json"),
        ({"swapped": {REPORT: b"other"}}, "NOT_APPROVED", REPORT),
        ({"swapped": {"rules.toml": b"other"}}, "NOT_APPROVED", "rules.toml"),
        ({"swapped": {"calculation.xlsx": b"other"}}, "NOT_APPROVED", "calculation.xlsx"),
        ({"swapped": {"note.draft.docx": draft("Leave it.")}}, "NOT_APPROVED", "note.draft.docx"),
        ({"swapped": {"note.docx": draft("Repair it.")}}, "NOTE_DIFFERS", "note.docx"),
        ({"swapped": {"report/second.pdf": b""}}, "MISSING_MEMBER", "report/"),
        ({"swapped": {"models.json": None}}, "MISSING_MEMBER", "models.json"),
        ({"swapped": {"result.json": b"[]"}}, "MALFORMED_MEMBER", "result.json"),
        ({"approval": {"task": "another"}}, "NOT_APPROVED", "approval.json"),
        ({"approval": {"gateway_key": KEY_PEM.decode()}}, "NOT_SIGNED", "approval.json"),
        ({"approval": {"approver": "omar"}}, "NOT_SIGNED", "approval.json"),
        ({"claims": {"task": "another"}}, "NOT_SIGNED", "approval.json"),
        ({"claims": {"hashes": {}}}, "NOT_SIGNED", "approval.json"),
        ({"claims": {"time": ENDED}}, "NOT_SIGNED", "approval.json"),
        ({"approval": {"preparers": ["eli", "hana"]}}, "PREPARER_APPROVED", "approval.json"),
        ({"result": {"approver_post": "Refinery Manager"}}, "WRONG_POST", "approval.json"),
        ({"receipt": {"task": "another"}}, "RECEIPT_GAP", "receipt.json"),
        ({"receipt": {"from": APPROVED}}, "RECEIPT_GAP", "receipt.json"),
        ({"receipt": {"to": STARTED}}, "RECEIPT_GAP", "receipt.json"),
        ({"receipt": {"format": 2}}, "NEWER_FORMAT", "receipt.json"),
        ({"kind": "permit"}, "NEWER_FORMAT", "manifest.json"),
        ({"kind": "handover"}, "WRONG_KIND", "manifest.json"),
        ({"approval": {"kind": "code"}}, "WRONG_KIND", "manifest.json"),
        ({"approval": {"signer": "requester"}}, "WRONG_SIGNER", "approval.json"),
        ({"approval": {"signer": "any_post"}}, "WRONG_SIGNER", "approval.json"),
        ({"result": {"approver_post": None}}, "WRONG_POST", "approval.json"),
    ],
)
def test_each_check_fails_on_its_own(tmp_path, wrong, reason, member):
    with pytest.raises(BundwallError) as caught:
        verify_packet(make_packet(tmp_path, **wrong), KEY_PEM)
    assert caught.value.reason == reason
    assert caught.value.message.startswith(member)


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [
        ({"swapped": {"extra.txt": b"rides along"}}, "NOT_APPROVED"),
        ({"swapped": {"change.diff": b"+other"}}, "NOT_APPROVED"),
        ({"swapped": {"report.docx": draft("Other words.")}}, "NOTE_DIFFERS"),
        ({"kind": "inspection"}, "WRONG_KIND"),
        ({"kind": "handover", "approval": {"kind": "handover"}}, "WRONG_KIND"),
        ({"about": {"requester": "eli"}}, "WRONG_SIGNER"),
        ({"approval": {"signer": "any_post"}, "about": {}}, "WRONG_SIGNER"),
        ({"kind": "data", "about": {"kind": "data"}}, "WRONG_SIGNER"),
        ({"about": {"signer": "any_post"}, "approval": {"signer": "any_post", "post": ""}}, "WRONG_POST"),
    ],
)
def test_each_check_of_another_kind_fails_on_its_own(tmp_path, wrong, reason):
    honest = {
        "kind": "code",
        "signer": "requester",
        "post": "",
        "requester": "hana",
        "title": "",
        "headline": "",
    }
    assert verify_packet(make_packet(tmp_path, kind="code", about=honest), KEY_PEM).kind == "code"
    with pytest.raises(BundwallError) as caught:
        changes = {"kind": "code", **wrong, "about": honest | wrong.get("about", {})}
        verify_packet(make_packet(tmp_path, **changes), KEY_PEM)
    assert caught.value.reason == reason


def test_a_signed_note_with_other_words_fails(tmp_path, packet):
    parts = unpack(unzip(packet)["note.docx"])
    verify_packet(make_packet(tmp_path, swapped={"note.docx": pack(dict(reversed(parts.items())))}), KEY_PEM)
    parts["word/document.xml"] = parts["word/document.xml"].replace(b"Repair", b"Ignore")
    with pytest.raises(BundwallError, match="more than the signature block"):
        verify_packet(make_packet(tmp_path, swapped={"note.docx": pack(parts)}), KEY_PEM)
