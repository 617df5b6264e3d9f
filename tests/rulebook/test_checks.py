from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.errors import InvalidInput
from bundwall.v1.documents_pb2 import Procedure
from bundwall_services.workflow.rulebook.checks import fault_in
from bundwall_services.workflow.rulebook.completeness import contradictions, missing_rules
from bundwall_services.workflow.rulebook.model import parse_rulebook
from bundwall_services.workflow.rulebook.quantities import quantities, with_shared_units
from tests.rulebook.procedures import REV4, SAMPLE, parsed

SHIPPED = (SAMPLE / "rulebook.toml").read_bytes()
ROWS = "Service class | Maximum interval\n"


@pytest.fixture(scope="module")
def procedure():
    return Procedure(text=parsed(REV4.read_bytes()))


@pytest.mark.parametrize(
    ("name", "change", "fault"),
    [
        ("cap_y.1", {"value": 5}, "is not in the quote"),
        ("cap_y.1", {"value": 1}, "is not in the quote"),
        ("cap_y.1", {"value": 5, "quote": f"{ROWS}Class 1 | 5 years"}, "does not stand"),
        ("cap_y.1", {"value": 8, "quote": f"{ROWS}Class 2 | 8 years"}, "does not name class 1"),
        ("cap_y.1", {"value": 8, "quote": "8 years"}, "does not stand"),
        ("cap_y.1", {"value": 8, "quote": f"{ROWS}Class 1 | 4 years\nClass 2 | 8 years"}, "does not stand"),
        ("cap_y.1", {"revision": "3"}, "revision 3 is not in force"),
        ("cap_y.1", {"revision": "04"}, ""),
        ("cap_y.1", {"clause": "7.3"}, "does not stand"),
        ("cap_y.1", {"clause": "77"}, "has no clause 77"),
        ("growth_tolerance_mm", {"value": 10, "quote": "10 mm above"}, "does not stand"),
        ("repair_below_y", {"quote": "remaining  life is\nless than 2 years"}, ""),
        ("governing_rate", {"value": "mean"}, "mean rate"),
        ("life_fraction", {"value": 0.75}, "is not in the quote"),
        ("approver.continue", {"value": "Inspection Engineer"}, "is not in the quote"),
        (
            "approver.repair",
            {"value": "Head of Inspection", "quote": "Disposition | Approver\nMonitor | Head of Inspection"},
            "another disposition",
        ),
        ("action.missing_reading", {"deadline": "within 900 days"}, "is not in the quote"),
    ],
)
def test_a_rule_must_be_borne_out_by_its_clause(procedure, name, change, fault):
    rule = dict(parse_rulebook(SHIPPED).piping.entries())[name]
    assert fault_in(f"piping.{name}", rule, procedure) == ""
    found = fault_in(f"piping.{name}", rule.model_copy(update=change), procedure)
    assert fault in found and bool(found) == bool(fault)


def test_a_checked_rule_knows_its_page(procedure):
    rule = parse_rulebook(SHIPPED).piping.injection_cap_y
    fault_in("piping.injection_cap_y", rule, procedure)
    assert (rule.source.number, rule.source.clause, rule.source.page) == ("TBR-INS-101", "7.3", 3)


def test_gaps_and_contradictions_are_named():
    rulebook = parse_rulebook(SHIPPED)
    del rulebook.piping.approver["monitor"], rulebook.piping.cap_y["2"]
    rulebook.vessel.short_life_cap_y = None
    rulebook.vessel.monitor_below_y.value = 2
    gaps = [gap.partition(":")[0] for gap in missing_rules(rulebook)]
    assert gaps == ["piping.approver.monitor", "piping.cap_y.2", "vessel.short_life_cap_y"]
    assert [fault.partition(":")[0] for fault in contradictions(rulebook)] == ["vessel.monitor_below_y"]
    assert missing_rules(parse_rulebook(b""))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[piping", "not TOML"),
        (b"\xff\xfe", "not TOML"),
        (SHIPPED.replace(b"repair_below_y", b"repair_under"), "piping.repair_under"),
        (SHIPPED.replace(b"value = 4.0", b"value = nan"), "piping.cap_y.1.value"),
        (SHIPPED.replace(b"value = 4.0", b"value = true"), "piping.cap_y.1.value"),
    ],
    ids=range(5),
)
def test_a_bad_file_names_its_fault(content, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse_rulebook(content)


def test_a_file_saved_on_windows_reads_the_same():
    saved = b"\xef\xbb\xbf" + SHIPPED.replace(b"\n", b"\r\n").replace(b'revision = "4"', b"revision = 4")
    assert parse_rulebook(saved) == parse_rulebook(SHIPPED)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("five (5) years", [5]),
        ("forty-eight months", [4]),
        ("one hundred and twenty months", [10]),
        ("two and a half years, or 2½ years", [2.5, 2.5]),
        ("between two and five years", [2, 5]),
        ("5, 8 or 10 years", [5, 8, 10]),
        ("Class 1, 4 years", [4]),
        ("a 3-year cycle, then annually", [3, 1]),
        ("half a year", [0.5]),
        ("one-half, two thirds, ¼, 40 per cent, RL/2", [0.5, 2 / 3, 0.25, 0.4, 0.5]),
        ("0,3 mm, 0.010 in. or 10 mils", [0.3, 0.254, 0.254]),
        ("0.125 mm per year", []),
        ("clause 7.2 in full, by a third party", []),
    ],
)
def test_quantities(text, values):
    assert [quantity.value for quantity in quantities(with_shared_units(text))] == pytest.approx(values)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            [
                "0",
                "1/0",
                "1/2",
                "12",
                ".",
                ",",
                " ",
                "half",
                "a",
                "one",
                "hundred",
                "-",
                "years",
                "in",
                "%",
                "(",
                ")",
                "and",
                "½",
            ]
        )
    )
)
def test_any_text_gives_ordered_quantities_that_do_not_overlap(parts):
    found = quantities(" ".join(parts))
    assert all(a.end <= b.start for a, b in pairwise(found))
