from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.v1.documents_pb2 import Clause
from bundwall_services.intake.reading import read_document
from bundwall_services.retrieval.clauses import split_clauses
from bundwall_services.retrieval.differences import compare_clauses
from bundwall_services.retrieval.title_block import read_title_block


def clauses(*rows):
    return [Clause(number=number, heading=heading, text=text) for number, heading, text in rows]


def test_a_clause_is_followed_through_renumbering():
    older = clauses(("1", "Scope", "All piping."), ("2", "Interval", "Every 5 years."), ("3", "Forms", "F1."))
    newer = clauses(
        ("1", "Terms", "None."), ("2", "Scope", "All piping."), ("3", "Interval", "Every 4 years.")
    )
    changes = compare_clauses(older, newer)
    assert [(c.kind, c.older.number, c.newer.number) for c in changes] == [
        ("added", "", "1"),
        ("renumbered", "1", "2"),
        ("changed", "2", "3"),
        ("removed", "3", ""),
    ]
    assert [(s.kind, s.text) for s in changes[2].stretches][1:3] == [("removed", "5"), ("added", "4")]


CLAUSES = st.lists(
    st.builds(Clause, number=st.sampled_from("123"), text=st.text("ab .\n", max_size=20)), max_size=5
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(CLAUSES, CLAUSES)
def test_the_stretches_spell_both_wordings(older, newer):
    assert not compare_clauses(older, older)
    for change in compare_clauses(older, newer):
        for clause, other in ((change.older, "added"), (change.newer, "removed")):
            assert "".join(s.text for s in change.stretches if s.kind != other) == clause.text


def test_marked_headings_cut_clauses_and_leave_the_title_block_whole():
    page = """<h1>Acme</h1><h2>Flushing</h2><p>Document No: OPS-12<p>Revision: 3<h2>Before you start</h2>
    <ol><li>Open the vent.<li>Close the drain.</ol><h2>afterwards, for 30 minutes</h2><p>Watch it."""
    document = read_document("page", page.encode())
    front, *rest = split_clauses(document)
    assert [clause.heading for clause in rest] == ["Before you start", "afterwards, for 30 minutes"]
    assert read_title_block(document, front).number == "OPS-12"


def test_an_email_about_a_procedure_is_not_that_procedure():
    document = read_document(
        "mail", b"From: a@plant.example\nSubject: New\n\nDocument No: OPS-12\nRevision: 9\n"
    )
    block = read_title_block(document, split_clauses(document)[0])
    assert (block.title, block.number) == ("New", "")
