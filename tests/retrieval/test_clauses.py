import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.v1.intake_pb2 import Block, Cell, Document, Line, Page, Row, Table
from bundwall_services.retrieval.clauses import split_clauses
from bundwall_services.retrieval.title_block import read_title_block
from tests.rulebook.procedures import REPAIRS, REV4, VESSELS, parsed


def block(content):
    if isinstance(content, str):
        return Block(line=Line(cells=[Cell(text=content)]))
    if isinstance(content, Line):
        return Block(line=content)
    return Block(table=Table(rows=[Row(cells=[Cell(text=text) for text in row]) for row in content]))


def document(*pages):
    return Document(
        format="pdf", pages=[Page(number=n, blocks=map(block, page)) for n, page in enumerate(pages, 1)]
    )


def outline(*pages):
    return [(c.number, c.heading, c.text) for c in split_clauses(document(*pages))[1:]]


@pytest.mark.parametrize(("path", "count"), [(REV4, 55), (VESSELS, 36), (REPAIRS, 22)])
def test_finds_every_clause_of_the_sample(path, count):
    clauses = parsed(path.read_bytes()).clauses[1:]
    assert len(clauses) == count and all(clause.heading for clause in clauses)
    assert not any("Uncontrolled" in clause.text for clause in clauses)


def test_a_clause_and_its_table_run_over_page_breaks():
    header = Line(cells=[Cell(text="AB-1 Rev 2")], margin=True)
    heading = ["Class", "Years"]
    assert outline(
        ["1 Limits", "1.1 Caps. The interval shall not"],
        [header, "exceed these.", [heading, ["1", "4"]]],
        [header, [heading, ["2", "8"]]],
        [header, [["3", "10"]], "1.2 It ends."],
    )[1:] == [
        ("1.1", "Caps", "The interval shall not exceed these.\n\nClass | Years\n1 | 4\n2 | 8\n3 | 10"),
        ("1.2", "", "It ends."),
    ]


def test_a_running_header_in_a_box_is_left_out():
    first, second = ([["AB-1", "Rev 2", f"Page {n} of 2"]] for n in (1, 2))
    assert outline([first, "1 Scope", "1.1 It is"], [second, "wide."])[1] == ("1.1", "", "It is wide.")


def test_figures_references_and_lists_start_no_clause():
    lines = ["1 Scope", "1.1 It is set by clause", "1.2. One inch is", "25.4 mm. Do this:", "1. Clean it."]
    lines += ["2. Measure it.", "3. Record it.", "2 Records", "2.1 Keep them."]
    assert [number for number, _, _ in outline(lines)] == ["1", "1.1", "2", "2.1"]


def test_a_table_of_contents_is_not_the_clauses():
    found = outline(
        ["Contents", "1 Scope 2", "2 Limits 3"], ["1 Scope", "It is wide.", "2 Limits", "They are low."]
    )
    assert found == [("1", "Scope", "It is wide."), ("2", "Limits", "They are low.")]


def test_clauses_laid_out_in_a_table_and_in_annexes():
    found = outline([[["1.1", "It is wide."], ["1.2", "It is low."]], "Annex A Limits", "A.1 They are few."])
    assert [number for number, _, _ in found] == ["1.1", "1.2", "A", "A.1"]


def test_hidden_and_struck_words_are_left_out():
    cells = [Cell(text="1.1 It is"), Cell(text="5", doubt=Cell.STRUCK_THROUGH), Cell(text="4 years.")]
    hidden = Line(cells=[Cell(text="It is 50 years.", doubt=Cell.HIDDEN)])
    assert outline(["1 Scope", Line(cells=cells), hidden])[1] == ("1.1", "", "It is 4 years.")


WORDS = st.sampled_from(
    ["1", "1.1", "2.", "A.", "Annex", "Rev", "Scope", "is", "marker", "low.", "(a)", "Date:", "9/9/99"]
)
LINES = st.lists(WORDS, min_size=1, max_size=5).map(" ".join)
TABLES = st.lists(st.lists(LINES, min_size=2, max_size=2), min_size=1, max_size=3)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(LINES | TABLES, max_size=12))
def test_no_word_is_lost_or_doubled(blocks):
    read = document(blocks)
    clauses = split_clauses(read)
    assert sum(f"{c.heading} {c.text}".count("marker") for c in clauses) == str(blocks).count("marker")
    assert read_title_block(read, clauses[0]).number == ""


def test_a_sheet_does_not_go_on_with_the_table_of_the_sheet_before():
    workbook = document([[["Item", "Stock"], ["Seal kit", "0"]]], [[["Tag", "Trip"], ["PT-1087", "137"]]])
    workbook.pages[0].title, workbook.pages[1].title = "Spares", "Trips"
    assert "0\n\nTag | Trip\nPT-1087" in "\n\n".join(clause.text for clause in split_clauses(workbook))
