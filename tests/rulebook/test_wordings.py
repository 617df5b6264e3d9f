"""One sentence at a time, in a procedure that says little else."""

from pathlib import Path

import pytest

from bundwall.v1.documents_pb2 import Clause, DocumentText, Procedure, StoredDocument
from bundwall_services.workflow.rulebook.checks import fault_in
from bundwall_services.workflow.rulebook.drafting import propose
from tests.rulebook.procedures import values_of

LINES = [line for line in Path(__file__).with_name("wordings.txt").read_text().splitlines() if line[0] != "#"]
SCOPES = {"p.": ["piping"], "v.": ["vessel"]}
# A procedure must lay down two main rules to be drafted from. Each case is given those it does not test.
OTHER_RULES = {
    "governing_rate": "The higher of the two rates governs.",
    "life_fraction": "The interval is half the remaining life.",
    "repair_below_y": "A remaining life under 1 year calls for repair.",
}


@pytest.mark.parametrize("line", LINES, ids=[line[:70] for line in LINES])
def test_wording(line):
    heading, _, rest = line.partition(" | ")
    sentence, _, outcome = rest.partition(" =>")
    expected = {
        f"{equipment}.{name[2:] if name[:2] in SCOPES else name}": value.replace("_", " ")
        if "approver" in name
        else value
        for name, _, value in (rule.partition("=") for rule in outcome.split())
        for equipment in SCOPES.get(name[:2], ["piping", "vessel"])
    }
    given = [
        name for name in OTHER_RULES if name not in outcome and (heading, name) != ("Rates", "governing_rate")
    ]
    clauses = [Clause(number=str(n), text=OTHER_RULES[name]) for n, name in enumerate(given)]
    text = DocumentText(
        document=StoredDocument(number="X-1", revision="1", title="Piping and vessels"),
        clauses=[*clauses, Clause(number="9", heading=heading, text=sentence)],
    )
    rulebook, _ = propose([text])

    cited = {name: rule for name, rule in rulebook.entries() if rule.clause == "9"}
    found = {name: "-" for name in cited if ".disposition." in name}
    found |= {
        name: v if isinstance(v, str) else f"{v:g}"
        for name, v in values_of(rulebook).items()
        if name in cited
    }
    assert found == expected
    assert not any(fault_in(name, rule, Procedure(text=text)) for name, rule in cited.items())
