import io
import random
import re
from datetime import date, datetime, timedelta

import openpyxl
import pytest

from bundwall.signature_block import pack, unpack
from bundwall_services.artifact.document import render_document
from bundwall_services.artifact.workbook import render_workbook
from bundwall_services.workflow.inspection.deliverables import check_deliverables, note_spec, workbook_spec
from bundwall_services.workflow.inspection.deliverables.location_sheet import HEADING_ROWS, POSITIONS
from bundwall_services.workflow.inspection.deliverables.wording import DISPOSITIONS
from bundwall_services.workflow.inspection.report import Point, Report
from tests.deliverables.cases import RULES, all_cases, case_of, length, rendered, report, value
from tests.deliverables.office import convert, needs_office

INSPECTED = date(2026, 4, 1)


def random_case(seed):
    """Coarse figures and whole leap cycles, so that readings and lives land exactly on the thresholds."""
    pick = random.Random(seed).choice
    rules, unit = RULES.model_copy(deep=True), pick(["mm", "mm", "in", "mil"])
    for section in rules.sections().values():
        section.governing_rate.value = pick(["higher", "mean", "long_term", "short_term"])
        for limit in (section.growth_tolerance_mm, section.repair_below_y, section.unmeasured_fraction):
            limit.inclusive = pick([True, False])

    def often(content):
        return pick([content] * 15 + [None])

    def thick(mm):
        return often(length(round(mm / {"mm": 1, "in": 25.4, "mil": 0.0254}[unit], 3), unit))

    def before(*cycles):
        return often(value(INSPECTED - timedelta(days=1461 * pick(cycles))))

    points = []
    for number in range(pick([1, 2, 4])):
        now = pick([3.0, 3.2, 3.4, 4.0, 4.0, 6.63, 6.63, 9.0])
        points.append(
            Point(
                id=f"{number:02}",
                initial_mm=thick(now + pick([-0.2, 0, 0.8, 1.6, 3.2])),
                initial_date=before(0, 2, 4, 4),
                previous_mm=thick(now + pick([-0.3, -0.1, 0, 0.4, 0.8])),
                previous_date=before(-1, 1, 1, 1, 3),
                current_mm=thick(now),
                current_date=pick([None, None, None, value(INSPECTED - timedelta(days=3))]),
                required_mm=thick(3.0),
                replaced=pick([None, None, None, value("renewed")]),
            )
        )
    made = Report(
        equipment_type=pick(["piping", "vessel"]),
        piping_class=often(value(pick([1, 2, 3]))),
        injection_point=value(pick([True, False])),
        inspection_date=value(INSPECTED),
        points=points,
    )
    return case_of(made, often(rules), {"01": pick(["long_term", "short_term"])})


def edited(name, change):
    book = openpyxl.load_workbook(io.BytesIO(rendered(name)[1]))
    change(book)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def location_cell(book, row, column):
    return book["Locations"].cell(HEADING_ROWS + 1 + row, POSITIONS[column] + 1)


def named(book, name):
    ((sheet, address),) = book.defined_names[name].destinations
    return book[sheet][address.replace("$", "")]


def thinner_reading(book):
    location_cell(book, 0, "current_printed").value = 0.25


def thinner_clock_reading(book):
    book["Locations"].cell(HEADING_ROWS + 4, len(POSITIONS) + 3).value = 13.2


def tighter_cap(book):
    named(book, "IntervalCap").value = 1


def without_results(workbook):
    """Leaves LibreOffice nothing to copy: whatever it shows, it has calculated."""
    parts = unpack(workbook)
    return pack({name: re.sub(rb"</f><v>.*?</v>", b"</f>", part, flags=re.S) for name, part in parts.items()})


def values(workbook):
    return openpyxl.load_workbook(io.BytesIO(workbook), data_only=True)


CASES = all_cases() | {f"random{seed}": random_case(seed) for seed in range(40)}


@pytest.fixture(scope="module")
def stored():
    return {name: render_workbook(workbook_spec(case)) for name, case in CASES.items()}


@pytest.fixture(scope="module")
def recalculated(stored, tmp_path_factory):
    changed = {
        "thinner": edited("r17", thinner_reading),
        "clock": edited("corrected", thinner_clock_reading),
        "cap": edited("r21", tighter_cap),
    }
    bare = {name: without_results(workbook) for name, workbook in (stored | changed).items()}
    assert named(values(bare["r01"]), "RemainingLife").value is None
    return convert(bare, "xlsx", "xlsx", tmp_path_factory.mktemp("workbooks"))


def assert_says(book, assessment):
    due, decided = assessment.next_inspection_date, assessment.disposition
    expected = {
        "Disposition": DISPOSITIONS[decided.value] if decided else "Not decided",
        "GoverningLocation": assessment.governing_point,
        "ShortestLife": "Not limited by corrosion" if assessment.not_limited else assessment.remaining_life_y,
        "SurveyInterval": assessment.next_inspection_years,
        "NextSurveyDue": due and datetime(due.year, due.month, due.day),
    }
    for name, answer in expected.items():
        wanted = pytest.approx(answer) if isinstance(answer, float) else answer or "–"
        assert named(book, name).value == wanted, name


@needs_office
@pytest.mark.parametrize("name", CASES)
def test_libreoffice_calculates_what_is_stored_and_assessed(name, stored, recalculated):
    ours, theirs = values(stored[name]), values(recalculated[name])
    if name not in ("long_texts", "crowded"):  # Their control characters are shown as U+FFFD.
        assert_says(theirs, CASES[name].assessment)
    formulas = [
        (sheet.title, cell.coordinate)
        for sheet in openpyxl.load_workbook(io.BytesIO(stored[name]))
        for row in sheet.iter_rows()
        for cell in row
        if cell.data_type == "f"
    ]
    assert len(formulas) > 14 * len(CASES[name].report.points)
    for sheet, address in formulas:
        kept = ours[sheet][address].value
        assert kept is not None
        wanted = pytest.approx(kept) if isinstance(kept, float) else kept
        assert theirs[sheet][address].value == wanted, (sheet, address)


def test_the_cases_reach_every_disposition():
    reached = {
        c.assessment.disposition.value for n, c in CASES.items() if c.assessment.disposition and "random" in n
    }
    assert reached == set(DISPOSITIONS)


@needs_office
def test_the_answer_follows_a_changed_reading(recalculated):
    made = report(17, "in")
    made.points[0].current_mm = length(0.25, "in")
    expected = case_of(made).assessment
    assert expected.governing_point != CASES["r17"].assessment.governing_point
    assert_says(values(recalculated["thinner"]), expected)


@needs_office
def test_the_lowest_of_several_readings_counts(recalculated):
    book = values(recalculated["clock"])
    assert named(book, "Disposition").value == "Remove from service"
    assert named(book, "GoverningLocation").value == CASES["corrected"].report.points[3].id


@needs_office
def test_the_due_date_follows_a_changed_limit(recalculated):
    assert named(values(recalculated["cap"]), "NextSurveyDue").value == datetime(2027, 1, 27)


@pytest.mark.parametrize("seed", range(40))
def test_the_check_accepts_whatever_the_calculation_decides(seed, stored):
    case = CASES[f"random{seed}"]
    check_deliverables(case, render_document(note_spec(case)), stored[f"random{seed}"])


def test_printed_values_stand_beside_converted_ones_with_their_source():
    book = values(rendered("r17")[1])
    printed, unit, mm, source = (
        location_cell(book, 2, f"current{part}") for part in ("_printed", "_unit", "", "_source")
    )
    assert (printed.value, printed.number_format, unit.value) == (0.3, "0.000", "in")
    assert (mm.value, source.value) == (pytest.approx(7.62), "page 1, table 2, row 4, column 5")


def test_a_decimal_comma_is_kept_beside_the_number():
    made = report(7)
    made.points[0].current_mm = value(6.5, "6,50", unit="mm")
    book = values(render_workbook(workbook_spec(case_of(made))))
    assert location_cell(book, 0, "current_printed").value == 6.5
    assert location_cell(book, 0, "current_source").value == "page 1 “6,50”"


def test_limits_have_their_clauses_and_corrections_their_history():
    cap = named(values(rendered("r21")[1]), "IntervalCap")
    assert (cap.value, cap.offset(column=1).value) == (8, "TBR-INS-101 Rev 4, clause 7.2")
    assert "8 years" in cap.offset(column=2).value
    _, first, *_ = values(rendered("corrected")[1])["Corrections"].values
    assert first[:4] == ("T1, current thickness", "143", "14.40", "engineer")
    assert first[5] == "Checked on the field sheet."
