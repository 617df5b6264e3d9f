"""Each format's text, tables and headings, and what it can hide. No file's name says what it is."""

import io
import json
import re
import struct
from email.message import EmailMessage

import pptx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pptx.util import Pt

from bundwall.errors import BundwallError
from bundwall.settings import Settings
from bundwall.v1.intake_pb2 import Cell, Document
from bundwall_services.intake.formats import binary_workbook, mail
from bundwall_services.intake.reading import read_document
from bundwall_services.intake.source import Source
from tests.intake.containers import compound_file, opendocument, saved_by_libreoffice
from tests.intake.forms import ROWS, doubts, form, line_texts, lines, pdf, read, tables, texts

MERGED = [["Head", ""], ["A", "0"]]
RTF = rb"""{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}{\f2\fcharset134 SimSun;}}
{\colortbl;\red255\green255\blue255;}{\*\generator Writer}{\header\pard Rev 3\par}
\pard\outlinelevel0 Pump rules\par\pard Seen {\f1\'a3} 5 \u181?m {\f2\'d1\'b9}{\v SECRET}{\cf1  WHITE}\par
\trowd\cellx200\pard\intbl Head\cell\row\trowd\cellx100\cellx200\pard\intbl A\cell 0\cell\row\pard\par}"""
HTML = """<!DOCTYPE html><style>p .x {display: none}</style><script>let a</script><h1>Pump rules</h1>
<p>Seen &le; 5 µm <!-- note -->压<b class=x>SECRET</b> <font color=white>WHITE</font>
<table><tr><th colspan=2>Head<tr><td>A<td>0</table>""".encode()
ODT = opendocument(
    "text",
    """<text:h text:outline-level="1">Pump rules</text:h><text:p>Seen ≤<text:s/>5 µm 压<text:span
    text:style-name="off">SECRET</text:span> <text:span text:style-name="white">WHITE</text:span></text:p>
    <table:table><table:table-row><table:table-cell table:number-columns-spanned="2"><text:p>Head</text:p>
    </table:table-cell><table:covered-table-cell/></table:table-row><table:table-row><table:table-cell>
    <text:p>A</text:p></table:table-cell><table:table-cell><text:p>0</text:p></table:table-cell>
    </table:table-row></table:table>""",
    """<style:style style:name="off"><style:text-properties text:display="none"/></style:style>
    <style:style style:name="white"><style:text-properties fo:color="#ffffff"/></style:style>""",
)


def shown(document, doubt=Cell.DOUBT_UNSPECIFIED):
    return [c.text for line in lines(document) if not line.margin for c in line.cells if c.doubt == doubt]


def headings(document):
    return [line.cells[0].text for line in lines(document) if line.heading]


@pytest.mark.parametrize(("kind", "content"), [("rtf", RTF), ("html", HTML), ("odt", ODT)])
def test_one_page_in_three_formats(kind, content):
    document = read(content)
    assert (document.format, headings(document)) == (kind, ["Pump rules"])
    assert shown(document) == ["Pump rules", "Seen ≤ 5 µm 压"]
    assert shown(document, Cell.HIDDEN) == ["SECRET WHITE"]
    assert list(map(texts, tables(document))) == [MERGED]


@pytest.mark.parametrize(
    "style",
    [
        *("visibility:hidden", "opacity:0", "font-size:0", "font-size:1px", "color:#FEFEFE"),
        *("color:transparent", "position:absolute;left:-9999px", "max-height:0;overflow:hidden"),
        "color:navy;background:navy",
    ],
)
def test_html_hides_text_in_many_ways(style):
    page = f'<p style="color:white;background:navy">Seen</p></html><div style="{style}"><p>Planted</div>'
    document = read(page.encode())
    assert (shown(document), shown(document, Cell.HIDDEN)) == (["Seen"], ["Planted"])


def test_old_word_and_powerpoint():
    word, deck = (read(saved_by_libreoffice(name)) for name in ("rules.doc", "briefing.ppt"))
    assert (word.format, headings(word), texts(tables(word)[0])) == ("doc", ["Pump rules"], MERGED)
    assert "Seen text ±0,5 µm 压力" in shown(word) and "SECRET" not in " ".join(shown(word))
    assert (shown(word, Cell.HIDDEN), shown(word, Cell.STRUCK_THROUGH)) == (["WHITEB"], ["struck"])
    assert (deck.format, len(deck.pages)) == ("ppt", 2)
    assert shown(deck) == ["Isolation", "Close XV-201", "Speaker notes", "Stress the lock"]
    assert shown(deck, Cell.HIDDEN) == ["Backup slide"]


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_other_workbooks_read_as_xlsx_does(kind):
    document = read(saved_by_libreoffice(f"stock.{kind}"))
    (table,) = tables(document)
    assert (document.format, table.rows[1].cells[1].address) == (kind, "Stock!B2")
    assert texts(table) == [
        ["Spares", "", "", "", ""],
        ["Seal kit", "0", "FALSE", "2026-03-04", "8.10"],
        ["Old kit", "8.145", "12.5%", "1250", "7"],
    ]
    assert doubts(table) == {(2, column): Cell.HIDDEN for column in range(5)}
    assert table.rows[0].cells[0].column_span == 2


def test_the_reader_of_binary_workbooks():
    """Nothing here writes XLSB, but its library gives the same values for any workbook."""
    document = Document()
    binary_workbook.read(Source("stock", saved_by_libreoffice("stock.xls"), Settings()), document)
    assert texts(tables(document)[0])[1] == ["Seal kit", "0", "FALSE", "2026-03-04", "8.1"]


def test_a_sheet_that_repeats_a_cell_without_end_is_refused():
    row = '<table:table-row table:number-rows-repeated="999999"><table:table-cell '
    row += 'table:number-columns-repeated="999"><text:p>x</text:p></table:table-cell></table:table-row>'
    with pytest.raises(BundwallError, match="cells"):
        read(opendocument("spreadsheet", f"<table:table>{row}</table:table>"))


def test_speaker_notes_are_text_and_hidden_slides_are_hidden():
    deck, output = pptx.Presentation(), io.BytesIO()
    first, second, _ = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(3))
    first.shapes.title.text, second.shapes.title.text = "Isolation", "Backup slide"
    first.shapes.add_textbox(Pt(-900), 0, Pt(90), Pt(20)).text_frame.text = "Off the slide"
    first.notes_slide.notes_text_frame.text = "Stress the lock"
    second.element.set("show", "0")
    deck.save(output)
    slides = """<draw:page><draw:frame presentation:class="title"><draw:text-box><text:p>Isolation</text:p>
    </draw:text-box></draw:frame><draw:frame draw:display="none"><text:p>Off the slide</text:p></draw:frame>
    <presentation:notes><text:p>Stress the lock</text:p></presentation:notes></draw:page>
    <draw:page draw:style-name="off"><text:p>Backup slide</text:p></draw:page><draw:page/>"""
    off = '<style:style style:name="off"><style:a presentation:visibility="hidden"/></style:style>'
    for content in (output.getvalue(), opendocument("presentation", slides, off)):
        document = read_document("deck", content, quick=True)
        assert shown(document) == [*headings(document), "Stress the lock"]
        assert headings(document) == ["Isolation", "Speaker notes"]
        assert shown(document, Cell.HIDDEN) == ["Off the slide", "Backup slide"]
        assert [bool(page.warnings) for page in document.pages] == [False, False, True]


def letter(*attachments):
    message = EmailMessage()
    message["From"], message["Subject"] = "shift@plant.example", "Survey ±"
    message.set_content("Only in the plain part")
    message.add_alternative("<p>See attached.</p>", subtype="html")
    for name, content in attachments:
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()


def test_attachments_are_read_and_bad_ones_are_named():
    document = read(letter(("survey.pdf", form(ROWS, "grid")), ("tool.exe", b"MZ\0\1\2")))
    assert line_texts(document)[:3] == ["Survey ±", "From: shift@plant.example", "See attached."]
    assert (document.pages[1].title, texts(tables(document)[0])) == ("survey.pdf", ROWS)
    assert "tool.exe" in document.pages[0].warnings[0]


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r", b" \n"])
def test_mail_however_its_lines_end(line_end):
    content = re.sub(rb"(?<=.)\n", line_end, letter(("note", b"Some words.")))
    assert (
        line_texts(read(content.replace(b"\r\n", b"\r\r") if line_end == b"\r" else content))[-1]
        == "Some words."
    )


def test_attachments_stop_at_their_limits(monkeypatch):
    nested = b"The innermost."
    for _ in range(mail.MAX_NESTING + 1):
        nested = letter(("inner", nested))
    document = read(nested)
    assert len(document.pages) == mail.MAX_NESTING + 1 and "limit" in document.pages[-1].warnings[0]
    monkeypatch.setattr(mail, "MAX_ATTACHMENTS", 2)
    document = read(letter(*[("note", b"Some words.")] * 9))
    assert len(document.pages) == 3 and "limit" in document.pages[0].warnings[0]


def test_an_outlook_message():
    values = {0x0037: "Trip of P-101", 0x1000: "It tripped at noon."}
    streams = {f"__substg1.0_{key:04X}001F": text.encode("utf-16-le") for key, text in values.items()}
    listed = b"".join(struct.pack("<HHIQ", 0x1F, key, 0, 0) for key in values)
    document = read(compound_file(streams | {"__properties_version1.0": bytes(32) + listed}))
    assert (document.format, line_texts(document)) == ("msg", list(values.values()))


def test_code_and_json_are_kept_line_for_line():
    code = "import math\n\ndef rate(a, b):\n    loss = a - b\n\n    return loss / 2\n"
    one_line = json.dumps([{"tag": f"PT-{n}", "range": [0, n]} for n in range(6000)])
    assert len(one_line) > 200_000
    for kind, text in (("code", code), ("json", one_line)):
        document = read(text.encode())
        assert (document.format, line_texts(document)) == (kind, text.splitlines())
    assert read(b"Limit = 5 mm\nInterval = 2 years\nCheck the pump (P-101)\n").format == "text"


def test_a_password_opens_a_pdf():
    locked = pdf(lambda canvas: canvas.drawString(40, 200, "Set at 12 bar"), encrypt="sesame")
    document = read_document("locked", locked, password="sesame")
    assert document.locked and line_texts(document) == ["Set at 12 bar"]
    assert not read_document("open", form(ROWS, "grid"), password="sesame").locked
    with pytest.raises(BundwallError, match="does not open locked") as refusal:
        read_document("locked", locked, password="barley")
    assert "barley" not in str(refusal.value)


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1))
def test_any_text_survives_rtf(text):
    units = struct.iter_unpack("<h", text.encode("utf-16-le"))
    escaped = "".join(rf"\u{unit}\'3f" for (unit,) in units)
    assert line_texts(read(rf"{{\rtf1 {escaped}}}".encode())) == [text]


@pytest.mark.parametrize("content", [RTF, ODT, saved_by_libreoffice("rules.doc")], ids=["rtf", "odt", "doc"])
def test_a_cut_file_is_refused(content):
    with pytest.raises(BundwallError, match="damaged"):
        read(content[: len(content) * 2 // 3])
