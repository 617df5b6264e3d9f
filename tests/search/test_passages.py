import io

import openpyxl
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.pdfgen.canvas import Canvas

from bundwall.pages import letters
from bundwall.sample import FOLDER
from bundwall.v1.documents_pb2 import Clause
from bundwall.v1.intake_pb2 import Document, Page
from bundwall_services.retrieval.search.passages import LONGEST, cut_passages
from tests.search.rig import passages_of


def test_a_clause_is_a_passage_under_its_headings():
    name = "TBR-MNT-201_rev1_repairs_and_approvals.md"
    by_clause = {p.clause: p for p in passages_of(name, (FOLDER / "procedures" / name).read_bytes())}
    assert by_clause["4.3"].headings[1:] == ("Temporary repairs", "Time limit")
    assert by_clause["4.3"].headings[0].startswith("Repairs, Temporary Repairs")
    assert "18 months" in by_clause["4.3"].text and "14 days" not in by_clause["4.3"].text


def test_each_part_of_a_long_clause_has_its_own_page():
    file = io.BytesIO()
    canvas = Canvas(file)
    canvas.drawString(72, 740, "1 Scope")
    canvas.drawString(72, 720, "This covers the boiler.")
    canvas.drawString(72, 700, "2 Lighting")
    for colour in ("amber", "cobalt", "maroon"):
        for line in range(20):
            canvas.drawString(
                72, 670 - 14 * line, f"The {colour} valve is checked and then opened by {line} turns."
            )
        canvas.showPage()
    canvas.save()
    passages = [p for p in passages_of("boiler.pdf", file.getvalue()) if p.clause == "2"]
    for page, colour in enumerate(("amber", "cobalt", "maroon"), 1):
        assert {p.page for p in passages if colour in p.text} == {page}


def test_a_row_keeps_its_headings_its_sheet_and_its_zero_and_false_cells():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Nothing", "here"])
    sheet = book.create_sheet("Spares")
    for row in [["Item", "Stock", "Approved"], *([f"Gasket G-{n}", n, True] for n in range(100, 160))]:
        sheet.append(row)
    sheet.append(["Seal kit", 0, False])
    book.save(file)
    (passage,) = [p for p in passages_of("spares.xlsx", file.getvalue()) if "Seal kit" in p.text]
    assert passage.text.upper() == "ITEM | STOCK | APPROVED\nSEAL KIT | 0 | FALSE"
    assert (passage.page, "Spares" in passage.headings) == (2, True)


def test_code_is_cut_at_its_definitions():
    source = (
        "import math\n\n\nclass Pipe:\n    # In years.\n    @property\n    def remaining_life(self):\n"
        "        return self.margin / self.rate\n\n    def retire(self):\n        pass\n\n\nLIMIT = 4\n"
    )
    by_path = {p.headings[1:]: p.text for p in passages_of("pipe.py", source)}
    assert by_path["Pipe", "remaining_life"].split("\n") == source.split("\n")[4:8]
    assert by_path[()] == "LIMIT = 4"


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(
        st.sampled_from(["Word ", "stop. Go ", "\n", "\n\n", "x" * 700, "阀门。", "a | b\n", "12 "]),
        max_size=150,
    )
)
def test_no_text_is_lost_and_no_passage_is_long(pieces):
    text = "".join(pieces).strip()
    passages = cut_passages(Document(pages=[Page(number=1)]), [Clause(page=1, text=text)], "")
    assert all(len(p.text) <= 2.2 * LONGEST for p in passages)
    kept = iter(letters("".join(p.text for p in passages)))
    assert all(letter in kept for letter in letters(text))
