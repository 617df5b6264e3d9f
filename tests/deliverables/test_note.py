import io
import math
import re
from datetime import date, timedelta
from fractions import Fraction

import docx
import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.errors import Corrupt
from bundwall.signature_block import pack, printable, sign_note, unpack
from bundwall.v1.evidence_pb2 import Evidence
from bundwall_services.artifact.document import render_document
from bundwall_services.artifact.workbook import render_workbook
from bundwall_services.workflow.inspection.deliverables import check_deliverables, note_spec, workbook_spec
from bundwall_services.workflow.inspection.deliverables.wording import clause, years
from bundwall_services.workflow.inspection.deliverables.worked_sum import worked_sum
from tests.deliverables.cases import CRACK, PLANTED, all_cases, case_of, length, rendered, report, value
from tests.deliverables.office import convert, needs_office

HASHES = dict.fromkeys(("report", "rules", "note", "workbook"), "0123456789abcdef" * 4)


def text_of(name):
    body = docx.Document(io.BytesIO(rendered(name)[0])).element.body
    return "\n".join(paragraph.text for paragraph in body.xpath(".//w:p"))


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """Each note's pages as LibreOffice lays them out: signed, which takes the most room, and two drafts."""
    signing = {"approver": "a.signer", "post": "Head of Inspection", "time": "2026-03-02T10:00:00Z"}
    notes = {name: sign_note(rendered(name)[0], **signing, hashes=HASHES) for name in all_cases()}
    notes |= {f"{name}_draft": rendered(name)[0] for name in ("r15", "no_rules")}
    return {
        name: [
            " ".join(page.get_textpage().get_text_bounded().split()) for page in pypdfium2.PdfDocument(pdf)
        ]
        for name, pdf in convert(notes, "docx", "pdf", tmp_path_factory.mktemp("notes")).items()
    }


@needs_office
@pytest.mark.parametrize("name", all_cases())
def test_page_one_holds_the_decision_and_the_whole_signature(name, pages):
    first = pages[name][0]
    assert "Disposition:" in first and "Open issues" in first and "Note approved by a.signer" in first
    assert first.count(HASHES["note"]) == 4
    assert all("SIGNED" in page and "DRAFT" not in page for page in pages[name])


@needs_office
def test_every_page_of_a_draft_is_marked(pages):
    assert len(pages["r15_draft"]) > 2
    assert all("DRAFT" in page and "SAMPLE" in page for page in pages["r15_draft"])
    assert all("SAMPLE" in page for page in pages["r15"])
    assert all("DRAFT" in page and "SAMPLE" not in page for page in pages["no_rules_draft"])


@needs_office
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("r21", ["8-SW-5230-A2A", "Class 2", "27 Jan 2026", "Monitor", "CML 8", "8.98 years", "25 Jul 2030"]),
        ("r21", ["(6.51 − 5.37) mm ÷ (1807 days ÷ 365.25)", "Apparent growth", "within 30 days"]),
        ("r17", ["7.62 mm", "0.300 in"]),
        ("r19", ["Remove from service", "BELOW MINIMUM", "satisfactory condition", "Refinery Manager"]),
        ("r23", ["Insufficient data", "does not approve continued service", PLANTED]),
        ("in_review", ["(provisional)", "BELOW MINIMUM", "1 review item must be settled"]),
        ("no_rules", ["Not decided", "rates and life only", "8.98 years", "Cannot be approved"]),
        ("no_rules_thin", ["Not decided", "BELOW MINIMUM"]),
        ("not_limited", ["Not limited by corrosion", "The cap of"]),
        ("corrected", ["14.40 mm†", "rests on thickness alone", "crack-like", "engineer: “Ground out"]),
    ],
)
def test_page_one_says(name, words, pages):
    assert [each for each in words if each not in pages[name][0]] == []


@pytest.mark.parametrize("name", all_cases())
def test_every_rule_finding_action_and_reading_is_there(name):
    case, text = all_cases()[name], text_of(name)
    assessment = case.assessment
    for rule in (*assessment.citations, *assessment.not_applied):
        assert clause(rule) in text and rule.quote in text
    assert all(printable(finding.text) in text for finding in assessment.findings)
    assert all(" ".join(printable(action.text).split()) in text for action in assessment.actions)
    assert all(f"table 2, row {row}, column" in text for row in range(2, 2 + len(case.report.points)))


def test_corrections_damage_and_the_model_are_on_record():
    text = text_of("corrected")
    for words in ("143\n14.40†\nengineer", "Checked on the field sheet.", CRACK, "Ground out", "MT-88"):
        assert words in text
    assert re.search(r"Written by a language model \(SmolLM2-1.7B\).*\nThe vessel is thinning", text)


def test_a_procedure_without_a_revision_is_cited_without_one():
    assert clause(Evidence(number="P-1", clause="7.2")) == "P-1, clause 7.2"


def test_a_doubtful_value_has_its_crop():
    images = [part for name, part in unpack(rendered("in_review")[0]).items() if name.endswith(".png")]
    assert set(all_cases()["in_review"].crops.values()) < set(images)


def test_the_chart_projects_from_the_last_reading_to_the_required_line():
    (chart,) = (block.chart for block in note_spec(all_cases()["r21"]).blocks if block.HasField("chart"))
    readings, projection, required = ([(p.date, p.y) for p in series.points] for series in chart.series)
    assert readings == [("2008-07-21", 8.18), ("2021-02-15", 6.51), ("2026-01-27", 5.37)]
    assert projection == [readings[-1], ("2035-01-21", pytest.approx(3.3, abs=0.001))]
    assert {y for _, y in required} == {3.3}
    assert [event.date for event in chart.events] == ["2030-07-25"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(1, 900), st.integers(1, 300), st.integers(100, 6000))
def test_a_reader_who_redoes_the_sum_gets_the_same_figures(margin, loss, days):
    made = report(1)
    point = made.points[0]
    made.points, inspected = [point], made.inspection_date.value
    point.required_mm, point.current_mm, point.initial_mm = length(3), length(3 + margin / 100), None
    point.previous_mm, point.previous_date = (
        length(3 + (margin + loss) / 100),
        value(inspected - timedelta(days)),
    )
    steps = {}
    for row in worked_sum(case_of(made))[-1].table.rows:
        name, working, answer = (cell.paragraphs[0].runs[0].text for cell in row.cells[:3])
        steps[name] = [Fraction(figure) for figure in re.findall(r"\d+(?:\.\d+)?", f"{working} {answer}")]

    before, now, span, year, rate = steps["Short-term rate"]
    assert abs((before - now) / (span / year) - rate) <= Fraction(1, 20000)
    now, required, rate, life = steps["Life"]
    assert math.floor((now - required) / rate * 100 + Fraction(1, 10**6)) == life * 100
    whole_days, interval, year = steps["Due date"][2:5]
    assert math.floor(interval * year + Fraction(1, 10**6)) == whole_days


@pytest.mark.parametrize(("life", "shown"), [(4.999, "4.99"), (4.9999999999999, "5.00"), (0.29, "0.29")])
def test_life_is_rounded_down(life, shown):
    assert years(life) == shown


@pytest.mark.parametrize("name", all_cases())
def test_the_files_agree_with_the_assessment(name):
    check_deliverables(all_cases()[name], *rendered(name))


@pytest.mark.parametrize("name", ["#N/A", "Not stated", "1e3", "A†", "a: b", "管-1"])
def test_an_odd_name_is_no_disagreement(name):
    made = report(1)
    made.points = made.points[:1]
    made.points[0].id, made.equipment_tag = name, value(name, entered=True)
    case = case_of(made)
    check_deliverables(case, render_document(note_spec(case)), render_workbook(workbook_spec(case)))


def altered(content, old, new):
    parts = {name: part.replace(old.encode(), new.encode()) for name, part in unpack(content).items()}
    assert parts != unpack(content)
    return pack(parts)


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        (0, "8-SW-5230", "8-SW-5280", "note differs.*equipment tag"),
        (0, ">8.98 years", ">8.99 years", "note differs.*remaining life"),
        (0, ">4.49 years", ">4.50 years", "note differs.*interval"),
        (0, ">25 Jul 2030", ">26 Jul 2030", "note differs.*next survey"),
        (0, ">Monitor<", ">Repair<", "note differs.*disposition"),
        (0, ">CML 8<", ">CML 9<", "note differs.*governing location"),
        (0, ">CML 10<", ">CML 11<", "note differs.*list of locations"),
        (0, ">4.46<", ">4.64<", "note differs.*current thickness"),
        (1, "<v>8.98</v>", "<v>8.99</v>", "workbook differs.*remaining life"),
        (1, "<v>CML 8</v>", "<v>CML 9</v>", "workbook differs.*governing location"),
        (1, "<v>Monitor</v>", "<v>Repair</v>", "workbook differs.*disposition"),
        (1, f"<v>{(date(2030, 7, 25) - date(1899, 12, 30)).days}</v>", "<v>47000</v>", "next survey"),
        (1, "<v>41.44</v>", "<v>44.41</v>", "workbook differs.*location's life"),
    ],
)
def test_one_wrong_digit_is_caught(file, old, new, named):
    files = list(rendered("r21"))
    files[file] = altered(files[file], old, new)
    with pytest.raises(Corrupt, match=named):
        check_deliverables(all_cases()["r21"], *files)


@pytest.mark.parametrize("file", [0, 1])
def test_a_truncated_file_is_caught(file):
    files = list(rendered("r21"))
    files[file] = files[file][:-200]
    with pytest.raises(Corrupt, match="could not be read back"):
        check_deliverables(all_cases()["r21"], *files)


def test_a_note_that_calls_for_work_never_says_that_there_is_none():
    case = case_of(report(21))
    case.assessment.actions = []
    assert case.assessment.disposition.value == "monitor"
    spec = str(note_spec(case))
    assert "Carry out the disposition above" in spec and "None before the next survey" not in spec
