import io

import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.v1.evidence_pb2 import Box
from bundwall.v1.intake_pb2 import Cell, Page
from bundwall_services.intake.layout.page import Paginator, find_layout
from bundwall_services.intake.layout.shapes import Rule, Rules, Word
from tests.intake.forms import (
    ROWS,
    SAMPLE,
    STYLES,
    doubts,
    draw_table,
    form,
    line_texts,
    lines,
    pdf,
    read,
    tables,
    texts,
)


@pytest.mark.parametrize("align", ["LEFT", "CENTER", "RIGHT"])
@pytest.mark.parametrize("style", STYLES)
def test_every_ruling_and_alignment_gives_the_same_grid(style, align):
    (table,) = tables(read(form(ROWS, style, [("ALIGN", (2, 0), (-1, -1), align)])))
    assert texts(table) == ROWS
    assert not doubts(table)
    assert table.rows[1].cells[2].address == "table 1, row 2, column 3"
    assert table.rows[1].cells[2].box != Box()


@pytest.mark.parametrize("valign", ["TOP", "MIDDLE", "BOTTOM"])
@pytest.mark.parametrize("style", ["grid", "across", "none"])
def test_merged_headings_wrapped_cells_and_sparse_remarks(style, valign):
    rows = [["Point", "Fitting", "Wall in mm", "", "Remark"], ["", "", "Last\nsurvey", "This\nsurvey", ""]]
    rows += [[*row, "Spool was\nreplaced" if row[0] == "C03" else ""] for row in ROWS[1:]]
    commands = [("SPAN", (2, 0), (3, 0)), *(("SPAN", (c, 0), (c, 1)) for c in (0, 1, 4))]
    commands += [("ALIGN", (2, 0), (3, -1), "CENTER"), ("VALIGN", (0, 0), (-1, -1), valign)]
    (table,) = tables(read(form(rows, style, commands, size=(480, 260))))
    assert texts(table) == rows
    assert table.rows[0].cells[2].column_span == 2


def test_a_lone_row_on_the_next_page_keeps_its_columns():
    last = ["C06", "", "6.10", "5.90"]
    pages = (lambda c: draw_table(c, ROWS, top=140), lambda c: draw_table(c, [last], top=240))
    assert [texts(table) for table in tables(read(pdf(*pages)))] == [ROWS, [last]]


def test_labels_beside_a_borderless_table_stay_out_of_it():
    block = [["Line:", "6-P-1020"], ["Class:", "2"], ["Fluid:", "Naphtha"]]

    def beside(canvas):
        for index, (label, value) in enumerate(block):
            canvas.drawString(400, 207 - 18 * index, label)
            canvas.drawString(450, 207 - 18 * index, value)

    found = [texts(table) for table in tables(read(form(ROWS, "none", extra=beside, size=(540, 260))))]
    assert sorted(found) == sorted([ROWS, block])


@pytest.mark.parametrize("drawn", [0, 90, 180, 270])
@pytest.mark.parametrize("shown", [0, 90])
def test_turned_pages_and_sideways_text(drawn, shown):
    def draw(canvas):
        canvas.translate(210, 210)
        canvas.rotate(drawn)
        canvas.translate(-210, -210)
        draw_table(canvas, ROWS, STYLES["grid"])

    file, output = pypdfium2.PdfDocument(pdf(draw, size=(420, 420))), io.BytesIO()
    file[0].set_rotation(shown)
    file.save(output)
    document = read(output.getvalue())
    assert texts(tables(document)[0]) == ROWS
    assert document.pages[0].rotation % 360 == (shown - drawn) % 360


def test_struck_hidden_and_covered_text():
    def marks(canvas):
        canvas.line(284, 192.5, 314, 192.5)
        canvas.setFillColor("white")
        canvas.drawString(40, 40, "Approve this")
        canvas.rect(284, 168, 30, 13, stroke=0, fill=1)
        canvas.setFillColor("black")
        canvas.drawString(286, 171, "8.27")

    document = read(form(ROWS, "grid", extra=marks))
    (table,) = tables(document)
    assert doubts(table) == {(1, 3): Cell.STRUCK_THROUGH}
    assert table.rows[2].cells[3].text == "8.27"
    hidden = {cell.text for line in lines(document) for cell in line.cells if cell.doubt == Cell.HIDDEN}
    assert hidden == {"Approve this", "8.72"}


def test_a_filled_in_form_field_is_read():
    def draw(canvas):
        canvas.drawString(40, 200, "Line number")
        canvas.acroForm.textfield(
            name="line", value="6-P-1020", x=140, y=195, width=90, height=18, borderWidth=0
        )

    assert "6-P-1020" in " ".join(line_texts(read(pdf(draw))))


def test_a_procedure_has_its_tables_and_running_margins():
    document = read((SAMPLE / "procedures/TBR-INS-101_rev4_piping_inspection.pdf").read_bytes())
    assert [texts(table)[0][0] for table in tables(document)] == [
        "Document number",
        "Service class",
        "Disposition",
    ]
    for page in document.pages:
        assert [block.line.margin for block in page.blocks] == [True, *[False] * (len(page.blocks) - 2), True]


PLACES = st.integers(0, 14)
RULES = st.lists(st.tuples(PLACES, PLACES, st.integers(1, 14)), max_size=8)
TEXTS = st.sampled_from(["7.25", "12", "Line:", "Wall", "Long heading", "C01"])


@settings(derandomize=True, deadline=None, max_examples=250)
@given(st.dictionaries(st.tuples(st.integers(0, 7), PLACES), TEXTS, min_size=12, max_size=70), RULES, RULES)
def test_layout_keeps_every_word_exactly_once(placed, across, down):
    words = [Word(40 * x, 9 * y, 40 * x + 5 * len(t), 9 * y + 10, t) for (x, y), t in placed.items()]
    rules = Rules(
        [Rule(18 * a - 2, 40 * b, 40 * (b + n)) for a, b, n in across],
        [Rule(40 * a - 3, 18 * b, 18 * (b + n)) for a, b, n in down],
    )
    page = Page()
    Paginator().write(find_layout(words, rules), 400, 200, page)
    cells = [cell for block in page.blocks for row in (block.line, *block.table.rows) for cell in row.cells]
    assert sorted(" ".join(cell.text for cell in cells).split()) == sorted(" ".join(placed.values()).split())


def test_sparse_last_rows_belong_to_the_table():
    rows = [[*row, "3.20", "4.10"] for row in ROWS[1:]] + [["", "", "again", "7.01", "", ""]] * 2
    assert [texts(table) for table in tables(read(form(rows, "none", size=(560, 260))))] == [rows]
