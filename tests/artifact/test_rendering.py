import io
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import docx
import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

import bundwall
from bundwall.errors import InvalidInput
from bundwall.signature_block import pack, printable, same_document, sign_note, unpack
from bundwall.v1.rendering_pb2 import DocumentSpec, WorkbookSpec
from bundwall_services.artifact.document import render_document
from bundwall_services.artifact.workbook import render_workbook

DAY = "2026-03-02"
SIGNING = {
    "approver": "ana",
    "post": "Head of Inspection",
    "time": DAY,
    "hashes": {"note": "ab", "report": "cd"},
}
IMITATION = (
    '<w:p><w:pPr><w:pStyle w:val="SignatureBlock"/></w:pPr>'
    '<w:r><w:rPr><w:rStyle w:val="StatusMark"/></w:rPr></w:r></w:p>'
)
CHART = {"height": 100, "series": [{"name": "$x^$", "points": [{"date": DAY, "y": 1, "label": "$x^$"}]}]}
quick = settings(derandomize=True, deadline=None, max_examples=40)


def paragraph(text):
    return {"runs": [{"text": text}]}


def document(text="Body", *blocks):
    table = {"title": text, "widths": [1], "rows": [{"cells": [{"paragraphs": [paragraph(text)]}]}]}
    blocks = [
        {"paragraph": paragraph(text)},
        {"table": table},
        *blocks,
        {"signature_block": paragraph("DRAFT")},
    ]
    spec = DocumentSpec(title=text, date=DAY, header=paragraph(text), status_mark="DRAFT", blocks=blocks)
    return render_document(spec)


def workbook(*cells):
    return render_workbook(WorkbookSpec(date=DAY, sheets=[{"name": "Sums", "rows": [{"cells": cells}]}]))


def test_a_document_does_not_name_whoever_last_saved_its_template():
    template, saved = docx.Document(), io.BytesIO()
    template.core_properties.last_modified_by = "someone else"
    template.save(saved)
    rendered = render_document(DocumentSpec(date=DAY, author="ana"), saved.getvalue())
    assert docx.Document(io.BytesIO(rendered)).core_properties.last_modified_by == "ana"


def test_the_same_spec_gives_the_same_bytes_at_another_time():
    first = document("Body", {"chart": CHART}), workbook({"number": 1})
    time.sleep(2.1)  # Zip files keep the time to two seconds.
    assert (document("Body", {"chart": CHART}), workbook({"number": 1})) == first


@quick
@given(st.text(min_size=1))
@example("=HYPERLINK(A1)")
@example("{=1+1}")
@example("https://example.invalid")
@example("<r><t>markup</r>")
@example("_x0041_")
@example("a\x00\x0b\u202e]]>&\r\nb")
def test_text_stays_text(text):
    assert docx.Document(io.BytesIO(document(text))).paragraphs[0].text == printable(text)
    content = workbook({"text": text})
    assert openpyxl.load_workbook(io.BytesIO(content)).active["A1"].data_type == "s"
    assert CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_index(
        0, load_merged_cells=False
    ).to_python() == [[printable(text)]]
    assert not any(b"TargetMode" in part for part in unpack(content).values())


def test_a_formula_keeps_its_result_and_a_cell_its_name():
    content = workbook(
        {"number": 2, "name": "Price"}, {"formula": 'IF(Price>1,"dear (very)",0)', "text": "dear"}
    )
    book = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    assert (book.active["B1"].value, book.defined_names["Price"].value) == ("dear", "Sums!$A$1")


@pytest.mark.parametrize(
    "formula", ['WEBSERVICE("a")', "[other.xlsx]Sheet1!A1", "prog|topic!A1", "XLOOKUP (1)"]
)
def test_a_formula_cannot_leave_the_workbook(formula):
    with pytest.raises(InvalidInput):
        workbook({"formula": formula})


@pytest.mark.parametrize(
    "block",
    [
        {"image": {"png": b"not a picture"}},
        {"table": {"widths": [1, 1], "rows": [{"cells": [{}]}]}},
        {"table": {"widths": [1]}},
    ],
)
def test_a_bad_spec_is_refused(block):
    with pytest.raises(InvalidInput):
        document("Body", block)


def test_signing_changes_only_the_two_marks():
    draft = document(IMITATION)
    signed = sign_note(draft, **SIGNING)
    before, after = (docx.Document(io.BytesIO(each)) for each in (draft, signed))
    assert [p.text for p in after.paragraphs[:-1]] == [p.text for p in before.paragraphs[:-1]]
    assert "ana, Head of Inspection" in after.paragraphs[-1].text
    assert after.sections[0].header.paragraphs[0].text.split()[-1] == "SIGNED"
    assert not any(b"DRAFT" in part for part in unpack(signed).values())
    changed = {name for name, part in unpack(signed).items() if part != unpack(draft)[name]}
    assert changed == {"word/document.xml", "word/header1.xml"}
    assert signed == sign_note(draft, **{**SIGNING, "hashes": {"report": "cd", "note": "ab"}})


@quick
@given(st.text())
@example(IMITATION + r"\1")
def test_any_name_can_sign(name):
    body = unpack(sign_note(document(), **{**SIGNING, "approver": name}))["word/document.xml"]
    assert printable(name).replace("\n", "") in "".join(ElementTree.fromstring(body).itertext())


def test_only_a_draft_can_be_signed():
    for content in (sign_note(document(), **SIGNING), workbook(), b"not a zip"):
        with pytest.raises(InvalidInput):
            sign_note(content, **SIGNING)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_documents_are_compared_by_their_parts():
    draft = document()
    stored = io.BytesIO()
    with zipfile.ZipFile(stored, "w") as archive:
        for name, part in reversed(unpack(draft).items()):
            archive.writestr(name, part)
    assert same_document(draft, stored.getvalue())
    with zipfile.ZipFile(stored, "a") as archive:
        archive.writestr("word/document.xml", unpack(draft)["word/document.xml"])
    extended = pack({**unpack(draft), "word/extra.xml": b""})
    for other in (stored.getvalue(), extended, document("Bodies"), draft[:-30], b""):
        assert not same_document(draft, other)


def test_signing_needs_only_the_standard_library():
    folder = Path(bundwall.__file__).parent.parent
    subprocess.run([sys.executable, "-S", "-c", "import bundwall.signature_block"], cwd=folder, check=True)
