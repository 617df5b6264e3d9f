"""A rulebook's life on a real appliance."""

import pytest

from bundwall.client import Client
from bundwall.sample.loading import ensure_rules
from tests.rulebook.procedures import PLANTS, REPAIRS, REV3, REV4, SAMPLE, VESSELS, revised

PIPING_REPORT, VESSEL_REPORT = SAMPLE / "reports" / "r01.pdf", SAMPLE / "reports" / "r03.docx"


def inspect(appliance, report, tmp_path, account="admin"):
    return appliance.json("inspect", report, "--no-summary", "--out", tmp_path / "out", account=account)


def asked(result):
    return [item["field"] for item in result["review"]]


def test_from_no_rulebook_through_a_new_revision(fresh_appliance, tmp_path):
    appliance = fresh_appliance
    assert "No procedure is in force" in appliance.refusal("rules", "draft")
    assert "no draft" in appliance.refusal("rules", "confirm")
    appliance.run("docs", "add", REV4, VESSELS, REPAIRS, REV3)
    assert not appliance.json("rules", "draft")["missing"]
    result = inspect(appliance, PIPING_REPORT, tmp_path)
    assert asked(result) == ["rules"] and result["remaining_life_y"] and not result["disposition"]

    confirmed = appliance.json("rules", "confirm")
    assert confirmed["confirmed_by"] == "admin" and not confirmed["sample"]
    assert appliance.json("rules", "confirm")["confirmed_at"] == confirmed["confirmed_at"]
    assert inspect(appliance, PIPING_REPORT, tmp_path)["next_inspection_years"] == 4

    rev5 = tmp_path / "new.md"
    changes = [("| Revision | 4 |", "| Revision | 5 |"), ("Class 1 | 4 years", "Class 1 | 3 years")]
    rev5.write_text(revised(REV4, *changes))
    appliance.run("docs", "add", rev5)
    result = inspect(appliance, PIPING_REPORT, tmp_path)
    assert asked(result) == ["rules"] and result["next_inspection_years"] is None
    assert inspect(appliance, VESSEL_REPORT, tmp_path)["review"] == []
    shown = appliance.json("rules", "show")
    assert "revision 5" in shown["stale"][0]
    assert not any(rule["value"] for rule in shown["rules"] if rule["source"]["number"] == "TBR-INS-101")
    assert "revision 4 is not in force" in appliance.refusal("rules", "confirm")

    file = tmp_path / "rules.toml"
    draft = appliance.json("rules", "draft", "--out", file)
    assert draft["changes"] == [{"name": "piping.cap_y.1", "old": "4 years", "new": "3 years"}]
    edited = tmp_path / "edited.toml"
    edited.write_text(file.read_text().replace('3 years"""\nvalue = 3.0', '3 years"""\nvalue = 6.0'))
    assert "piping.cap_y.1: the value 6" in appliance.refusal("rules", "confirm", edited)
    appliance.run("rules", "confirm", file)
    result = inspect(appliance, PIPING_REPORT, tmp_path)
    assert result["review"] == [] and result["next_inspection_years"] == 3

    # Only actions come from the repair procedure, so the limits stand while its removal is reviewed.
    appliance.run("docs", "rm", "TBR-MNT-201")
    result = inspect(appliance, PIPING_REPORT, tmp_path)
    assert asked(result) == ["rules"] and result["next_inspection_years"] == 3


@pytest.mark.soak
def test_a_revision_that_the_user_cannot_read_still_makes_rules_stale(fresh_appliance, tmp_path):
    appliance = fresh_appliance
    appliance.run("users", "add", "other", "--role", "engineer")
    appliance.run("docs", "add", SAMPLE / "procedures")
    appliance.run("rules", "confirm", SAMPLE / "rulebook.toml")
    rev5 = tmp_path / "secret-name.md"
    rev5.write_text(
        revised(REV4, ("| Revision | 4 |", "| Revision | 5 |"), ("half the", "a ninetieth of the"))
    )
    appliance.run("docs", "add", rev5, "--collection", "closed")

    result = inspect(appliance, PIPING_REPORT, tmp_path, account="other")
    assert asked(result) == ["rules"] and not result["disposition"]
    views = [appliance.json("rules", command, account="other") for command in ("show", "draft")]
    assert views[0]["stale"] and "TBR-INS-101 has been superseded." in views[1]["cautions"]
    assert not any(secret in str([result, views]) for secret in ("ninetieth", "secret-name", "closed"))

    appliance.run("docs", "rm", rev5.name)
    assert appliance.json("rules", "show")["stale"]
    appliance.run("docs", "reinstate", REV4.name)
    assert not appliance.json("rules", "show")["stale"]


@pytest.mark.soak
def test_another_plant_decides_by_its_own_rules(fresh_appliance, tmp_path):
    fresh_appliance.run("docs", "add", PLANTS / "kestrel" / "standard.md")
    assert "36" in fresh_appliance.run("rules", "draft").stdout
    fresh_appliance.run("rules", "confirm")
    assert not ensure_rules(Client(fresh_appliance.channel())).sample
    result = inspect(fresh_appliance, PIPING_REPORT, tmp_path)
    assert (result["disposition"], result["next_inspection_years"]) == ("continue", 3)
    assert "KPC/ENG/STD/0042 3.1" in result["clauses"]


def test_only_engineers_draft_and_confirm_and_only_whole_rulebooks(appliance, tmp_path):
    assert appliance.json("rules", "show", account="viewer")["sample"]
    assert appliance.json("rules", "draft")["sample"]
    assert "rules.draft" in appliance.refusal("rules", "draft", account="viewer")
    assert "rules.confirm" in appliance.refusal(
        "rules", "confirm", SAMPLE / "rulebook.toml", account="viewer"
    )
    partial = tmp_path / "partial.toml"
    partial.write_text((SAMPLE / "rulebook.toml").read_text().partition("[piping.repair_below_y]")[0])
    assert "piping.repair_below_y" in appliance.refusal("rules", "confirm", partial)
