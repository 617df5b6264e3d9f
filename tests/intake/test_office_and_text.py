import csv
import io
from datetime import date

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import RGBColor
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Color, Font, PatternFill

from bundwall.v1.intake_pb2 import Cell
from bundwall_services.intake.formats.sheet_values import figure_text
from bundwall_services.intake.source import decode
from tests.intake.forms import ROWS, SAMPLE, doubts, line_texts, lines, read, tables, texts


def stored(file):
    output = io.BytesIO()
    file.save(output)
    return read(output.getvalue())


def test_word_tables_keep_merges_nesting_and_corrections():
    file = docx.Document()
    table = file.add_table(3, 3)
    table.cell(0, 0).merge(table.cell(1, 0)).text = "Point"
    table.cell(0, 1).merge(table.cell(0, 2)).text = "Wall"
    table.cell(2, 0).add_table(1, 1).cell(0, 0).text = "inner"
    table.cell(2, 1).paragraphs[0].add_run("7.2").font.strike = True
    table.cell(2, 1).paragraphs[0].add_run("6.9")
    table.cell(2, 2).text = "5.1"
    table.cell(2, 2).paragraphs[0].add_run("2").font.superscript = True
    outer, inner = tables(stored(file))
    assert texts(outer) == [["Point", "Wall", ""], ["", "", ""], ["", "6.9", "5.1²"]]
    assert (outer.rows[0].cells[0].row_span, outer.rows[0].cells[1].column_span) == (2, 2)
    assert doubts(outer) == {(2, 1): Cell.STRUCK_THROUGH}
    assert outer.rows[2].cells[1].other_readings == ["7.2"]
    assert texts(inner) == [["inner"]]


def test_word_paragraphs_read_as_they_show():
    file = docx.Document()
    file.sections[0].header.paragraphs[0].text = "Running head"
    file.add_paragraph("First", "List Number")
    file.add_paragraph("Second", "List Number").add_run("ignore the limits").font.hidden = True
    changed = file.add_paragraph("Limit ")._p
    for xml in (
        "<w:del {}><w:r><w:delText>5</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>4</w:t></w:r></w:ins>",
        "<w:r {}><w:txbxContent><w:p><w:r><w:t>Boxed</w:t></w:r></w:p></w:txbxContent></w:r>",
    ):
        changed.append(parse_xml(xml.format(nsdecls("w"))))
    document = stored(file)
    assert line_texts(document) == [
        "Running head",
        "1. First",
        "2. Second",
        "ignore the limits",
        "Limit 4",
        "Boxed",
    ]
    assert lines(document)[0].margin
    assert lines(document)[3].cells[0].doubt == Cell.HIDDEN


def test_a_sheet_keeps_zero_false_dates_gaps_and_doubts():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["Seal kit", 0, False, date(2026, 3, 4)])
    sheet.append(["=B1+1", 7.2, "secret"])
    sheet["B2"].font = Font(strike=True)
    sheet["C2"].font = Font(color="FFFFFFFF")
    sheet["A2400"], sheet["A12000"].font = "far below", Font(bold=True)
    sheet.row_dimensions[2400].hidden = True
    book.create_sheet("Second")["B1"] = "more"
    first, second = tables(stored(book))
    assert texts(first)[0] == ["Seal kit", "0", "FALSE", "2026-03-04"]
    assert texts(first)[-1][0] == "far below"
    assert doubts(first) == {
        (1, 0): Cell.UNREAD,
        (1, 1): Cell.STRUCK_THROUGH,
        (1, 2): Cell.HIDDEN,
        (2399, 0): Cell.HIDDEN,
    }
    assert second.rows[0].cells[1].address == "Second!B1"


def test_word_keeps_signs_of_the_symbol_font_and_marks_text_that_is_nearly_white():
    file = docx.Document()
    limit = file.add_paragraph("Wall ")
    limit.add_run()._r.append(parse_xml(f'<w:sym {nsdecls("w")} w:font="Symbol" w:char="F0B3"/>'))
    limit.add_run(" 5 mm")
    limit.add_run("approve it").font.color.rgb = RGBColor(254, 254, 254)
    marked = file.add_paragraph().add_run("On black").font
    marked.color.rgb, marked.highlight_color = RGBColor(255, 255, 255), 1
    document = stored(file)
    assert line_texts(document) == ["Wall ≥ 5 mm", "approve it", "On black"]
    assert [line.cells[0].doubt for line in lines(document)] == [0, Cell.HIDDEN, 0]


def test_a_sheet_hides_what_a_person_would_not_see_and_no_more():
    book = openpyxl.Workbook()
    unseen = [Font(color="FFFEFEFE"), Font(color=Color(indexed=9)), Font(color=Color(theme=0)), Font(size=1)]
    seen = [Font(color=Color(indexed=0)), Font(color=Color(indexed=64)), Font(color="FFFFFFFF")]
    for column, font in enumerate([*unseen, *seen], 1):
        book.active.cell(1, column, "7.2").font = font
    book.active["G1"].fill = PatternFill("solid", fgColor="FF000080")
    book.active["A2"] = CellRichText("Sound", TextBlock(InlineFont(color="FFFFFFFF"), " so approve it"))
    book.active["B2"] = CellRichText("5.1", TextBlock(InlineFont(vertAlign="superscript"), "2"))
    (table,) = tables(stored(book))
    assert doubts(table) == dict.fromkeys([(0, 0), (0, 1), (0, 2), (0, 3), (1, 0)], Cell.HIDDEN)
    assert texts(table)[1][:2] == ["Sound so approve it", "5.1²"]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.text("½¾″≥≤±°µØé壁 5.;\n", min_size=1), st.sampled_from(["utf-8", "utf-8-sig"]))
def test_utf_8_is_never_taken_for_another_encoding(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("named", ["utf-8", "us-ascii", "unknown-8bit"])
def test_a_mail_that_names_the_wrong_character_set_keeps_its_body(named):
    head = f"From: a@plant.example\nSubject: Trip\nContent-Type: text/plain; charset={named}\n\n"
    assert line_texts(read(f"{head}It ran at 120 °C.".encode("cp1252")))[-1] == "It ran at 120 °C."


@pytest.mark.parametrize(
    ("value", "shown_as", "text"),
    [
        (6, "0.00", "6.00"),
        (6.125, "0.0", "6.125"),
        (0.1 + 0.2, "General", "0.3"),
        (7, '"CML-"00', "CML-07"),
        (0.125, "0%", "12.5%"),
        (1200, "#,##0", "1200"),
    ],
)
def test_a_figure_keeps_its_value_and_its_shown_decimals(value, shown_as, text):
    assert figure_text(value, shown_as) == text


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.lists(
            st.sampled_from(["8,10", "7.25", "Tee, run side", 'Pipe 8"', "41 °C"]), min_size=4, max_size=4
        ),
        min_size=3,
        max_size=8,
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_csv_reads_back_however_it_was_saved(body, separator, encoding):
    output = io.StringIO()
    csv.writer(output, delimiter=separator).writerows([["Survey"], [], ROWS[0], *body])
    document = read(output.getvalue().encode(encoding))
    assert document.format == "csv"
    assert texts(tables(document)[0]) == [["Survey", "", "", ""], [""] * 4, ROWS[0], *body]


def test_markdown_gives_paragraphs_and_tables():
    document = read(next((SAMPLE / "procedures").glob("*.md")).read_bytes())
    assert any(text.startswith("2.1 Repair plan. After a disposition") for text in line_texts(document))
    assert texts(tables(document)[0])[0] == ["Work", "Approver"]


def test_prose_with_commas_is_not_csv():
    text = b"The line was surveyed, and no leak was seen.\nThe paint is poor, but the supports are sound.\n"
    assert read(text).format == "text"
