"""From a file to a verified packet, through the real command and the real services."""

import json
import re
import shutil
import zipfile

import docx
import httpx
import pytest

from bench.reports.scoring import score
from bundwall.home import models_folder
from bundwall.sample import FOLDER
from tests.driver import Appliance

TRUTHS = sorted((FOLDER / "reports").glob("*.json"))
SIGNER = "senior-inspection-engineer"


def note_text(path):
    document = docx.Document(path)
    parts = [document.element, *(section.header._element for section in document.sections)]
    return " ".join(node.text or "" for part in parts for node in part.iter("{*}t"))


def slow_if_scan(truth_file):
    """tests/understanding reads every sample, and the booted system and the tour each assess a scan."""
    is_scan = re.search("scan|tiff", json.loads(truth_file.read_bytes())["kind"])
    return pytest.param(truth_file, id=truth_file.stem, marks=[pytest.mark.soak] if is_scan else [])


@pytest.mark.parametrize("truth_file", [slow_if_scan(path) for path in TRUTHS])
def test_each_sample_is_wholly_right(draft, truth_file, tmp_path):
    truth = json.loads(truth_file.read_text())
    result = draft(truth_file.with_name(truth["file"]), "--out", tmp_path)
    assert score(truth, result).wrong == ()
    assert (result["review"], result["state"]) == ([], "approval")
    assert {path.name for path in tmp_path.iterdir()} == {"note.docx", "calculation.xlsx"}


@pytest.mark.soak
def test_the_demo_ends_in_a_packet_that_verifies(appliance, tmp_path, monkeypatch):
    # As after `pip install`, where nobody has run `bundwall setup`.
    shutil.copytree(models_folder(), tmp_path / "models", ignore=shutil.ignore_patterns("sandbox"))
    monkeypatch.setenv("BUNDWALL_MODELS", str(tmp_path / "models"))
    made = appliance.json("demo", "--out", tmp_path)
    try:
        assert "Faults: 0" in Appliance(made["state"]).run("doctor").stdout
        assert "It works once" in httpx.get(made["link"], trust_env=False, timeout=60).text
    finally:
        Appliance(made["state"]).run("down")
    assert "AIR_GAPPED" in appliance.run("verify", made["packet"], "--key", made["key"]).stdout
    text = note_text(made["note"])
    assert "SAMPLE" in text
    assert "DRAFT" not in text
    with zipfile.ZipFile(made["packet"]) as packet:
        models = json.loads(packet.read("models.json"))
        assert packet.read("report/r11.pdf") == (FOLDER / "reports" / "r11.pdf").read_bytes()
    assert models["reading"]
    assert models["summary"]["hashes"]


def test_only_the_right_person_approves_and_only_once(appliance, draft, csv_report, tmp_path):
    task = draft(csv_report())["task"]
    assert "only an approved one" in appliance.refusal("export", task, "--out", tmp_path / "p.zip")
    assert "lacks the permission" in appliance.refusal("approve", task)
    assert "Senior Inspection Engineer" in appliance.refusal("approve", task, account="refinery-manager")
    assert appliance.json("approve", task, account=SIGNER)["state"] == "complete"
    assert "cannot change" in appliance.refusal("approve", task, account=SIGNER)
    change = ("--set", "points[P01].current_mm=8.0", "--why", "late")
    assert "cannot change" in appliance.refusal("review", task, *change, account="engineer")
    assert "cannot change" in appliance.refusal("tasks", "cancel", task, account="engineer")
    appliance.run("export", task, "--out", tmp_path / "p.zip", account="auditor")
    (key := tmp_path / "key.pem").write_text(appliance.run("key").stdout)
    assert SIGNER in appliance.run("verify", tmp_path / "p.zip", "--key", key).stdout


def test_whoever_prepared_or_corrected_a_note_cannot_approve_it(appliance, draft, csv_report):
    own = draft(csv_report(), account=SIGNER)["task"]
    assert "prepared or corrected" in appliance.refusal("approve", own, account=SIGNER)
    shared = draft(csv_report(), "--collection", "plant")["task"]
    appliance.run("review", shared, "--set", "points[P01].current_mm=8.0", "--why", "retest", account=SIGNER)
    assert "prepared or corrected" in appliance.refusal("approve", shared, account=SIGNER)


def test_a_draft_that_changed_after_it_was_read_is_not_signed(appliance, draft, csv_report, tmp_path):
    task = draft(csv_report())["task"]
    appliance.run("tasks", "show", task, "--out", tmp_path / "first", account=SIGNER)
    appliance.run(
        "review", task, "--set", "points[P01].current_mm=8.0", "--why", "retest", account="engineer"
    )
    assert "changed since you read it" in appliance.refusal("approve", task, account=SIGNER)
    appliance.run("tasks", "show", task, "--out", tmp_path / "second", account=SIGNER)
    assert "latest" in appliance.refusal(
        "approve", task, "--note", tmp_path / "first/note.docx", account=SIGNER
    )
    assert appliance.json("approve", task, account=SIGNER)["decided_by"] == SIGNER


def test_review_blocks_approval_and_keeps_old_value_who_and_why(appliance, draft, csv_report, tmp_path):
    report = csv_report(("Service class;3", "Insulated;no"), ("Light surface rust", "A crack was found"))
    result = draft(report)
    task = result["task"]
    assert {item["field"] for item in result["review"]} == {"piping_class", "damage"}
    assert "review items" in appliance.refusal("approve", task, account=SIGNER)
    assert "--why" in appliance.refusal("review", task, "--set", "piping_class=2", account="engineer")
    appliance.refusal("review", task, "--set", "piping_class=many", "--why", "x", account="engineer")
    answers = (
        "--set",
        "piping_class=2",
        "--set",
        "points[P07].current_mm=6.90",
        "--why",
        "Register, sheet 4",
    )
    result = appliance.json("review", task, *answers, account="engineer")
    assert (result["state"], result["next_inspection_years"]) == ("review", 8)
    assessed = ("--set", "1=Paint only; MT showed no indication", "--why", "MT report 12", "--out", tmp_path)
    result = appliance.json("review", task, *assessed, account="engineer")
    assert result["state"] == "approval"
    kept = next(each for each in result["corrections"] if each["key"] == "points[P07].current_mm")
    assert (kept["new"], kept["by"], kept["why"]) == ("6.90", "engineer", "Register, sheet 4")
    assert kept["old"].startswith("6.93")
    assert "MT showed no indication" in note_text(tmp_path / "note.docx")


def test_a_reading_below_minimum_is_announced_while_review_is_open(appliance, csv_report):
    report = csv_report(("Service class;3", "Insulated;no"), ("4,49;1,80", "1,79;1,80"))
    done = appliance.run("inspect", report, "--json", account="engineer")
    assert json.loads(done.stdout)["state"] == "review"
    assert "BELOW MINIMUM" in done.stderr
    assert "P09" in done.stderr


def test_an_engineer_may_rule_that_the_other_rate_governs(appliance, draft, csv_report):
    before = draft(csv_report())
    ruling = ("--set", "points[P07].governing_rate=short-term", "--why", "Service changed in 2017")
    after = appliance.json("review", before["task"], *ruling, account="engineer")
    point = after["points"][6]
    assert point["remaining_life_y"] == pytest.approx((6.93 - 3.6) / point["short_term_rate_mm_y"], rel=1e-3)
    assert point["remaining_life_y"] != before["points"][6]["remaining_life_y"]


@pytest.mark.parametrize(
    ("ruled", "post"), [("repair", "Technical Services Manager"), ("remove from service", "Refinery Manager")]
)
def test_an_engineer_may_rule_a_graver_disposition(appliance, draft, csv_report, tmp_path, ruled, post):
    task = draft(csv_report(("Light surface rust", "A crack was found")))["task"]
    why = ("--why", "FFS level 1 fails", "--out", tmp_path)
    appliance.refusal("review", task, "--set", "disposition=continue", *why, account="engineer")
    answers = ("--set", "1=The crack runs along the weld toe", "--set", f"disposition={ruled}")
    result = appliance.json("review", task, *answers, *why, account="engineer")
    assert (result["disposition"], result["approver_post"]) == (ruled.replace(" ", "_"), post)
    text = note_text(tmp_path / "note.docx")
    assert "Ruled by engineer" in text
    assert "Thickness alone gives: continue" in text


def test_a_report_that_contradicts_approved_history_is_asked_about(appliance, draft, csv_report):
    appliance.run("approve", draft(csv_report())["task"], account=SIGNER)
    later = csv_report(
        ("Inspected on;16.06.2026", "Inspected on;16.12.2026"), ("Service class;3", "Service class;2")
    )
    assert "piping_class" in {item["field"] for item in draft(later)["review"]}


def test_history_in_a_closed_collection_stays_in_it(appliance, draft, csv_report):
    closed = ("--collection", "closed-history")
    task = draft(csv_report(), *closed, account="admin")["task"]
    appliance.run("users", "grant", SIGNER, "closed-history")
    appliance.run("approve", task, account=SIGNER)
    later = csv_report(("on;16.06.2026", "on;16.12.2026"), ("Service class;3", "Service class;2"))
    assert draft(later, *closed, account="admin")["review"]
    assert not draft(later, "--collection", "plant", account="admin")["review"]


def test_a_rejection_ends_the_task_with_its_reason(appliance, draft, csv_report):
    task = draft(csv_report())["task"]
    appliance.refusal("reject", task, "--why", "no", account="refinery-manager")
    appliance.run("reject", task, "--why", "Measure P07 again", account=SIGNER)
    assert "Measure P07 again" in appliance.run("tasks", "show", task, account="engineer").stdout
    assert "rejected" in appliance.refusal("approve", task, account=SIGNER)


def test_a_task_is_hidden_from_others_as_if_it_did_not_exist(appliance, draft, csv_report):
    task = draft(csv_report(), account="admin")["task"]
    for account in ("viewer", "engineer"):
        assert task not in appliance.run("tasks", "list", account=account).stdout
        missing = appliance.refusal("tasks", "show", "0" * 12, account=account)
        assert appliance.refusal("tasks", "show", task, account=account) == missing.replace("0" * 12, task)


def test_no_document_text_or_secret_reaches_the_logs_or_the_ledger(appliance, draft, csv_report):
    task = draft(csv_report(("Light surface rust", "Zebrawood"), tag="10-D-4242-Z9Z"))["task"]
    appliance.run(
        "review", task, "--set", "points[P01].current_mm=8.0", "--why", "Quokka", account="engineer"
    )
    appliance.run("approve", task, account=SIGNER)
    kept = [*appliance.home.root.glob("logs/*"), *appliance.home.service_state("ledger").iterdir()]
    everything = b"".join(path.read_bytes() for path in kept)
    assert task.encode() in everything
    for secret in (
        "Zebrawood",
        "Quokka",
        "4242-Z9Z",
        "report.csv",
        appliance.home.credential(SIGNER).read_text(),
    ):
        assert secret.encode() not in everything
