"""One deliverable as a report, a workbook and a briefing, in the built-in look and in a site's."""

import io

import openpyxl
import pptx
import pytest

from bundwall.errors import BundwallError, InvalidInput, OverLimit
from bundwall.signature_block import pack, sign_note, unpack
from bundwall_services.artifact.template_check import checked_template
from bundwall_services.workflow.deliverables import Chart, Claim, Column, Deliverable, Section, Table
from bundwall_services.workflow.deliverables.reopening import check_rendered
from bundwall_services.workflow.deliverables.wording import shown
from tests.deliverables.general import FORMATS, example, rendered, site_template

each_format = pytest.mark.parametrize("file_format", FORMATS)
RELATIONSHIPS = "_rels/.rels"


def changed(content, old, new, only=""):
    parts = unpack(content)
    assert any(old in part for name, part in parts.items() if only in name)
    return pack({name: part.replace(old, new) if only in name else part for name, part in parts.items()})


@each_format
def test_it_has_native_charts_and_the_same_bytes_each_time(file_format):
    content = rendered(example(), file_format)
    check_rendered(Deliverable.model_validate_json(example().model_dump_json()), file_format, content)
    assert content == rendered(example(), file_format)
    charts = [part for name, part in sorted(unpack(content).items()) if "/charts/chart" in name]
    kinds = [(b"<c:barChart" in part, b"<c:lineChart" in part) for part in charts]
    assert kinds == [(True, True), (False, True), (True, False)]
    assert charts[0].index(b"Bridge") < charts[0].index(b"Void") and b">0.9<" in charts[0]


@each_format
@pytest.mark.parametrize("text", ["=Summary!A1", '<r>&"{1}\x07\n良率 _x000D_</a:t>', "http://plant.invalid/"])
def test_users_text_stays_text(file_format, text):
    content = rendered(example(text), file_format)
    check_rendered(example(text), file_format, content)
    parts = unpack(content)
    for name in [name for name in parts if name.endswith(".xlsx")]:
        parts |= {f"{name}/{inner}": part for inner, part in unpack(parts[name]).items()}
    for part in parts.values():
        assert b"f>Summary!" not in part and b'"External"' not in part


@each_format
@pytest.mark.parametrize(
    ("old", "new"), [(b">189<", b">198<"), (b"week 3", b"week 4"), (b"aoi.pdf", b"a.pdf")]
)
def test_reopening_finds_a_changed_figure_claim_or_source(file_format, old, new):
    with pytest.raises(BundwallError, match="Opened again"):
        check_rendered(example(), file_format, changed(rendered(example(), file_format), old, new))


def test_formulas_point_at_their_row_and_column():
    book = openpyxl.load_workbook(io.BytesIO(rendered(example(), "xlsx")))
    pareto, table = book.worksheets[1], book.worksheets[-1]
    assert (table["D5"].value, table["B7"].value) == ("=C5/B5", "=SUM($B$4:$B$6)")
    assert pareto["C5"].value == "=SUM($B$4:B5)/SUM($B$4:$B$6)"


@each_format
def test_long_wide_and_empty_content_is_kept_or_said_to_be_cut(file_format):
    columns = [Column(name=f"C{number}") for number in range(10)]
    tables = [
        Table(title="Wide", columns=columns, rows=[[*range(10)]]),
        Table(title="None", columns=columns, rows=[]),
    ]
    deliverable = example(rows=45)
    deliverable.sections.append(
        Section(
            heading="More", claims=[Claim(text="A long story. " * 300, kind="model_written")], tables=tables
        )
    )
    content = rendered(deliverable, file_format)
    check_rendered(deliverable, file_format, content)
    if file_format == "pptx":
        deck = pptx.Presentation(io.BytesIO(content))
        shapes = [shape for slide in deck.slides for shape in slide.shapes]
        assert all(shape.top + shape.height <= deck.slide_height for shape in shapes)
        assert any("first 40 of 45 rows" in shape.text for shape in shapes if shape.has_text_frame)


def test_figures_are_rounded_as_a_spreadsheet_does():
    assert shown(2.675, Column(name="", decimals=2)) == "2.68"
    assert shown(0.125, Column(name="", decimals=0, percent=True)) == "13%"


def test_what_cannot_be_shown_is_refused():
    with pytest.raises(InvalidInput, match="must say where"):
        Claim(text="So it says.", kind="read")
    with pytest.raises(InvalidInput, match="one value for each"):
        Table(title="", columns=[Column(name="A")], rows=[[1, 2]])
    with pytest.raises(InvalidInput, match="not all zero"):
        Chart(kind="pareto", title="", categories=["A"], series={"n": [0]})


@each_format
def test_a_template_gives_its_look_and_not_its_content(file_format):
    as_template = site_template(file_format)
    for kind in (b"document", b"sheet", b"presentation"):
        as_template = pack(
            {n: p.replace(b"ml.%s.main" % kind, b"ml.template.main") for n, p in unpack(as_template).items()}
        )
    found, template = checked_template("house style", as_template)
    content = rendered(example(), file_format, template)
    check_rendered(example(), file_format, content)
    whole = b"".join(unpack(content).values())
    assert (found, b"ACME" in whole, b"OLD words" in whole) == (file_format, True, False)


def test_signing_marks_each_of_a_templates_headers():
    draft = rendered(example(), "docx", site_template("docx"))
    parts = unpack(sign_note(draft, approver="hana", post="Head", time="noon", hashes={}))
    headers = [part for name, part in parts.items() if name.startswith("word/header")]
    assert [(b"> SIGNED <" in part, b"NOT SIGNED" in part) for part in headers] == [(True, False)] * 2


def test_an_earlier_report_can_be_the_template():
    plain = Deliverable(title="Earlier", sections=[])
    assert checked_template("earlier.docx", rendered(plain, "docx"))[0] == "docx"


@each_format
@pytest.mark.parametrize(
    ("part", "end", "added", "cause"),
    [
        (
            "[Content",
            b"</Types>",
            b'<Default Extension="x" ContentType="a/vnd.ms-office.vbaProject"/>',
            "macros",
        ),
        (
            RELATIONSHIPS,
            b"</Relationships>",
            b'<Relationship Type="a/image" TargetMode="External"/>',
            "external link",
        ),
        (RELATIONSHIPS, b"</Relationships>", b'<Relationship Type="a/oleObject"/>', "embedded"),
        (RELATIONSHIPS, b"</Relationships>", b"<", "damaged"),
    ],
)
def test_an_unsafe_template_is_refused(file_format, part, end, added, cause):
    with pytest.raises(InvalidInput, match=cause):
        checked_template("ours", changed(site_template(file_format), end, added + end, only=part))


def test_a_linking_field_other_files_and_huge_ones_are_refused():
    field = b"<w:instrText>INCLUDE</w:instrText><w:instrText>TEXT a.docx</w:instrText>"
    with pytest.raises(InvalidInput, match="INCLUDETEXT"):
        checked_template("ours", changed(site_template("docx"), b"<w:t>ACME</w:t>", field))
    for content in (b"", b"%PDF", pack({"a.txt": b""})):
        with pytest.raises(InvalidInput, match="not a Word"):
            checked_template("ours", content)
    with pytest.raises(OverLimit):
        checked_template("ours", pack({"a.xml": bytes(11_000_000)}))
