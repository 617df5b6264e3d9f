import pytest

from bundwall.v1.documents_pb2 import Clause, DocumentText, Procedure, StoredDocument
from bundwall_services.workflow.rulebook.checks import fault_in
from bundwall_services.workflow.rulebook.completeness import contradictions, forms_for_missing, missing_rules
from bundwall_services.workflow.rulebook.drafting import propose
from bundwall_services.workflow.rulebook.model import parse_rulebook, write_rulebook
from tests.rulebook.procedures import (
    FORMATS,
    PLANTS,
    REPAIRS,
    REV3,
    REV4,
    SAMPLE,
    VESSELS,
    expected_values,
    parsed,
    revised,
    values_of,
)

SHIPPED = parse_rulebook((SAMPLE / "rulebook.toml").read_bytes())


def draft(*contents):
    """Whatever is drafted must survive the file, and the checks that confirmation makes."""
    texts = [parsed(content) for content in contents]
    rulebook, doubts = propose(texts)
    rulebook = parse_rulebook(write_rulebook(rulebook).encode())
    procedures = {text.document.number: Procedure(text=text) for text in texts}
    faults = {name: fault_in(name, rule, procedures[rule.document]) for name, rule in rulebook.entries()}
    assert not {name: fault for name, fault in faults.items() if fault}
    return rulebook, doubts


def differences(rulebook):
    shipped = values_of(SHIPPED)
    return {name: value for name, value in values_of(rulebook).items() if shipped[name] != value}


def test_the_sample_procedures_give_the_shipped_rulebook_unmarked():
    rulebook, doubts = draft(*(path.read_bytes() for path in (REV4, VESSELS, REPAIRS)))
    assert rulebook.model_dump() == SHIPPED.model_dump() | {"sample": False}
    assert not doubts and SHIPPED.sample
    assert [rule.clause for rule in rulebook.vessel.not_applied] == ["2.4", "5.4"]


def test_revision_3_gives_its_own_limits():
    rulebook, _ = draft(REV3.read_bytes())
    assert differences(rulebook) == {
        "piping.governing_rate": "mean",
        "piping.growth_tolerance_mm": 0.3,
        "piping.cap_y.1": 5,
        "piping.cap_y.2": 10,
        "piping.repair_below_y": 1,
        "piping.monitor_below_y": 3,
        "piping.approver.monitor": "Senior Inspection Engineer",
        "piping.approver.repair": "Head of Inspection",
        "piping.approver.remove_from_service": "Technical Services Manager",
    }
    assert rulebook.vessel is None and not missing_rules(rulebook)


@pytest.mark.parametrize("render", FORMATS.values(), ids=FORMATS)
def test_a_new_revision_gives_its_changed_limits(render):
    text = revised(
        REV4,
        ("| Revision | 4 |", "| Revision | 5 |"),
        ("Class 1 | 4 years", "Class 1 | 30 months"),
        ("lesser of half the", "lesser of one third of the"),
        ("less than 2 years", "three (3) years or less"),
        ("0.10 mm", "0.008 inch"),
        ("one quarter", "10 percent"),
        ("Repair | Technical Services Manager", "Repair | Chief Engineer"),
    )
    rulebook, _ = draft(render(text))
    assert differences(rulebook) == {
        "piping.cap_y.1": 2.5,
        "piping.life_fraction": 0.3333,
        "piping.repair_below_y": 3,
        "piping.growth_tolerance_mm": 0.2032,
        "piping.unmeasured_fraction": 0.1,
        "piping.approver.repair": "Chief Engineer",
    }
    assert rulebook.piping.repair_below_y.inclusive and not rulebook.piping.monitor_below_y.inclusive
    assert {rule.revision for _, rule in rulebook.entries()} == {"5"} and not missing_rules(rulebook)


@pytest.mark.parametrize("render", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize("plant", sorted(PLANTS.iterdir()), ids=lambda plant: plant.name)
def test_another_plants_procedures(plant, render):
    rulebook, doubts = draft(*(render(path.read_text()) for path in sorted(plant.glob("*.md"))))
    assert values_of(rulebook) == expected_values(plant)
    assert not [*doubts, *missing_rules(rulebook), *contradictions(rulebook)]


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("less than 2 years", "less than the period to the next turnaround", "piping.repair_below_y"),
        ("| Class 2 | 8 years |", "| Class 2 | See the circuit register |", "piping.cap_y.2"),
        (
            "the higher of the long-term and short-term rates",
            "chosen by the engineer",
            "piping.governing_rate",
        ),
        (
            "Repair | Technical Services Manager",
            "Repair | Unit Manager and Site Director",
            "piping.approver.repair",
        ),
        (
            "8.6 Continue.",
            "8.6 Repair. A life of less than 3 years calls for repair.\n\n8.7 Continue.",
            "piping.repair_below_y",
        ),
    ],
)
def test_what_is_unstated_or_stated_two_ways_is_left_out_and_named(old, new, lost):
    rulebook, _ = draft(revised(REV4, (old, new)).encode())
    assert not differences(rulebook)
    assert [gap.partition(":")[0] for gap in missing_rules(rulebook)] == [lost]


def test_a_rule_that_was_not_found_gets_a_form_to_fill_in():
    rulebook, _ = draft(REV4.read_bytes())
    rulebook.sample, lost = True, rulebook.piping.approver.pop("repair")
    form = forms_for_missing(rulebook)
    assert parse_rulebook(write_rulebook(rulebook, form).encode()).model_dump() == rulebook.model_dump()
    filled = "\n".join(line.removeprefix("# ") for line in form.splitlines()[1:])
    for field, text in lost.model_dump().items():
        filled = filled.replace(f'{field} = ""', f'{field} = """{text}"""')
    mended = parse_rulebook(write_rulebook(rulebook, f"{filled}\n").encode())
    assert mended.sample
    assert mended.piping.approver["repair"].model_dump() == lost.model_dump() and not missing_rules(mended)


def test_a_life_is_not_taken_for_a_deadline():
    sentence = "Piping that will reach its minimum wall within 5 years is monitored."
    old = "If the remaining life is less than 5 years, or there is"
    rulebook, _ = draft(revised(REV4, (old, f"{sentence} If there is")).encode())
    assert rulebook.piping.monitor_below_y.quote == sentence
    assert sentence not in [duty.quote for duty in rulebook.piping.action]


def test_where_two_procedures_disagree_neither_is_preferred():
    rulebook, doubts = draft(REV4.read_bytes(), (PLANTS / "marlin" / "piping.md").read_bytes())
    assert "MI 4410 and TBR-INS-101 each lay down piping rules" in doubts[0]
    assert list(rulebook.piping.cap_y) == ["III"] and rulebook.piping.life_fraction.value == 0.5
    assert list(rulebook.piping.approver) == ["monitor", "insufficient_data"]


@pytest.mark.parametrize(
    "rule",
    [
        "If the remaining life is less than 6 months, the circuit shall be removed from service.",
        "A Class 1 circuit with a remaining life of less than 4 years shall be repaired.",
        "Circuits in wet sour service shall be surveyed at least every 2 years.",
        "Where the corrosion rate has doubled, the interval shall not exceed 18 months.",
        "Dead legs shall be radiographed every 2 years.",
    ],
)
def test_a_rule_that_the_engine_cannot_express_is_listed(rule):
    rulebook, _ = draft(
        revised(REV4, ("7.5 Deferral.", f"7.5 Special case. {rule}\n\n7.6 Deferral.")).encode()
    )
    assert rule in [listed.quote for listed in rulebook.piping.not_applied]
    assert not differences(rulebook) and not missing_rules(rulebook)


@pytest.mark.parametrize(
    "row",
    [
        "Effective | 1 March 2025 | Owner | Integrity Lead",
        "Owner | Integrity Lead | Approver | Site Director",
    ],
)
def test_the_owner_is_read_from_a_row_with_several_labels(row):
    rules = "The higher of the two rates governs. A remaining life under 1 year calls for repair."
    text = DocumentText(
        document=StoredDocument(number="X-1", revision="1", title="Piping"),
        clauses=[Clause(text=f"Number | X-1 | Revision | 1\n{row}"), Clause(number="1", text=rules)],
    )
    owner = propose([text])[0].piping.procedure_owner
    assert owner.value == "Integrity Lead"
    assert not fault_in("piping.procedure_owner", owner, Procedure(text=text))
