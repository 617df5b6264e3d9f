"""Finding a cited place on a parsed page, and laying that page out."""

from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.pages import view_page
from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.intake_pb2 import Block, Cell, Line, Page, Row, Table
from bundwall_services.gateway.console.pages import rows_of


def _page(lines, table=()):
    rows = [Row(cells=[each if isinstance(each, Cell) else Cell(text=each) for each in row]) for row in table]
    blocks = [Block(line=Line(cells=[Cell(text=text)])) for text in lines]
    return Page(number=1, blocks=[*blocks, *[Block(table=Table(rows=rows))] * bool(rows)])


def _lit(page, **at):
    marked = view_page("file", 1, page, Evidence(**at)).marked_cells
    return [cell.text for row in rows_of(page, marked) for cell, lit in row.cells if lit]


def test_a_quote_is_found_across_broken_lines():
    page = _page(["7.1 The inter-", "val is half the life.", "7.2 Another rule."])
    assert _lit(page, quote="The interval is half the life.") == ["7.1 The inter-", "val is half the life."]
    assert _lit(page, quote="Words that are not there.") == []


def test_a_tables_row_is_lit_with_its_heading():
    page = _page(["Class 2, 8 years, says the preface."], [["Class", "Cap"], ["1", "4 y"], ["2", "8 y"]])
    assert _lit(page, quote="Class | Cap\n2 | 8 y") == ["Class", "Cap", "2", "8 y"]


def test_an_address_wins_over_an_equal_figure_and_merged_cells_do_not_shift_it():
    merged = Cell(text="6.3", row_span=2, column_span=2)
    page = _page([], [[merged, "", "a"], ["", "", Cell(text="6.30", address="S!C2")]])
    assert _lit(page, cell="S!C2", quote="6.3") == ["6.30"]
    assert [len(row.cells) for row in rows_of(page)] == [2, 1]


@settings(derandomize=True)
@given(st.lists(st.text("ab .-ßİ", max_size=12), max_size=8), st.data())
def test_exactly_the_quoted_lines_are_lit(noise, data):
    lines = [f"L{number}x {text}" for number, text in enumerate([*noise, ""])]
    first = data.draw(st.integers(0, len(lines) - 1))
    quoted = lines[first : data.draw(st.integers(first + 1, len(lines)))]
    assert _lit(_page(lines), quote=" ".join(quoted)) == quoted
