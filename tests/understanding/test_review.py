"""Doubts, answers and what approved work teaches."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.errors import InvalidInput
from bundwall_services.workflow.inspection.understanding import current_value, understand
from tests.understanding.forms import COLUMNS, FIELDS, asked, assert_right, document, read, table, values

UNCLEAR = table("id=CML; nominal=Nominal; previous=Previous; current=Current; alert=Wug; required=Blorp")


class Remembered:
    def __init__(self, report):
        self.report = report

    def layout(self, fingerprint):
        return self.report.layout.answers if fingerprint == self.report.layout.fingerprint else None

    def history(self, tag, before):
        is_earlier = tag == self.report.equipment_tag.value and self.report.inspection_date.value < before
        return self.report if is_earlier else None


@pytest.mark.parametrize(
    ("printed", "instead", "key"),
    [
        ("5.74", "574", "points[K2].current_mm"),
        ("5.74", "57.4", "points[K2].current_mm"),
        ("5.74", "0.574", "points[K2].current_mm"),
        ("6.18", "61.8", "points[K2].previous_mm"),
        ("6.11 | 2.80", "6.11 | 28.0", "points[K1].required_mm"),
        ("5.74", "5.7A", "points[K2].current_mm"),
        ("5.74", "approx 5.74", "points[K2].current_mm"),
        ("5.74", "<2.0", "points[K2].current_mm"),
        ("5.74", "-5.74", "points[K2].current_mm"),
        ("5.74", "{~}", "points[K2].current_mm"),
        ("5.74", "{?}5.74", "points[K2].current_mm"),
        ("6.18", "{&}6.18", "points[K2].previous_mm"),
        ("6.18", "{$}6.18", "points[K2].previous_mm"),
        ("5 Jun 2020", "{?}5 Jun 2020", "points[*].previous_date"),
        ("6-P", "{?}6-P", "equipment_tag"),
    ],
)
def test_a_doubtful_value_is_asked_and_its_answer_settles_it(printed, instead, key):
    text = f"{FIELDS}\n{table()}".replace(printed, instead)
    report = read(text)
    assert asked(report) == [key]
    assert current_value(report, key) == report.review[0].read
    assert asked(read(text, answers={key: report.review[0].read})) == []
    assert_right(read(text, answers={key: current_value(read(FIELDS, table()), key)}))


@pytest.mark.parametrize("reading", ["7.20", "6.25", "2.10"])
def test_growth_scatter_and_thin_walls_are_left_to_the_procedure(reading):
    assert asked(read(FIELDS, table().replace("5.74", reading))) == []


def test_a_doubt_about_an_unused_cell_is_not_asked():
    assert_right(read(FIELDS, table().replace("Elbow", "{?}Elbow")))


def test_a_page_warning_is_asked():
    parsed = document(FIELDS, table())
    parsed.pages[0].warnings.append("Part of the page is too dark to read.")
    assert asked(understand(parsed)) == ["pages[1]"]
    assert_right(understand(parsed, {"pages[1]": "checked"}))


def test_values_that_were_not_asked_can_be_corrected():
    answers = {
        "equipment_tag": "6-P-2211-A1A",
        "points[*].required_mm": "0.125 in",
        "points[K6].required_mm": "none",
        "points[K1].id": "K1A",
        "points[K1A].current_mm": "6,05",
        "points[K2]": "drop",
        "points[K7]": "add",
        "points[K7].current_mm": "5.5",
    }
    report = read(FIELDS, table(), answers=answers)
    assert [point.id for point in report.points] == ["K1A", "K3", "K4", "K5", "K6", "K7"]
    assert [point.required_mm and point.required_mm.value for point in report.points] == [3.175] * 4 + [
        None,
        3.175,
    ]
    assert (report.points[0].current_mm.value, report.points[0].current_mm.entered) == (6.05, True)
    assert (report.equipment_tag.value, asked(report)) == ("6-P-2211-A1A", [])


def test_checks_run_again_on_corrected_values():
    assert "points[*].previous_date" in asked(
        read(FIELDS, table(), answers={"inspection_date": "2019-01-30"})
    )


def test_a_replacement_can_be_recorded_in_review():
    answers = {"points[K2].replaced": "yes"}
    assert asked(read(FIELDS, table(), answers=answers)) == [
        "points[K2].initial_date",
        "points[K2].initial_mm",
    ]
    answers |= {"points[K2].initial_date": "2023-02-14", "points[K2].initial_mm": "7.3"}
    report = read(FIELDS, table(), answers=answers)
    assert (asked(report), report.points[1].previous_mm, report.points[1].initial_mm.value) == ([], None, 7.3)


@pytest.mark.parametrize(
    "answers",
    [
        {"points[K2].replaced": "no"},
        {"points[K2].replaced": "N"},
        {"points[*].replaced": "no"},
        {"points[K2].id": "K2A", "points[K2A].replaced": "no"},
    ],
)
def test_a_replacement_can_be_denied_in_review(answers):
    parts = FIELDS, table(), "K2 was replaced on 14 Feb 2023, new wall 7.30 mm."
    assert read(*parts).points[1].replaced
    point = read(*parts, answers=answers).points[1]
    assert (point.replaced, point.initial_mm.value, point.previous_mm.value) == (None, 7.11, 6.18)


@pytest.mark.parametrize(
    ("key", "typed"),
    [
        ("colour", "red"),
        ("points[K9].current_mm", "5"),
        ("points[K1].colour", "5"),
        ("points[K1].current_mm", "thin"),
        ("points[K1].current_mm", "0"),
        ("points[K1].id", "K2"),
        ("points[K1]", "maybe"),
        ("inspection_date", "03/04/2025"),
        ("inspection_date", "none"),
        ("piping_class", "150"),
        ("columns[3]", "shiny"),
        ("columns[5]", "ignore"),
        ("columns[4]", "current_date"),
        ("columns[30]", "current"),
        ("unit", "furlong"),
        ("damage[1]", "There is no such statement."),
    ],
)
def test_a_bad_answer_says_what_is_accepted(key, typed):
    with pytest.raises(InvalidInput) as refusal:
        read(FIELDS, table(), answers={key: typed})
    assert refusal.value.reason in ("BAD_ANSWER", "UNKNOWN_REVIEW_KEY")
    assert refusal.value.remedy


def test_layout_answers_read_the_table_again():
    report = read(FIELDS, UNCLEAR, answers={"columns[6]": "required"})
    assert_right(report)
    assert current_value(report, "columns[5]") == "ignore"
    numeric = FIELDS.replace("8 Sep 2025", "09/08/2025")
    assert_right(read(numeric, table(), answers={"date_order": "month first"}))
    assert values(read(FIELDS, table(), answers={"unit": "in"}), "current_mm")[0] == round(6.11 * 25.4, 2)


def test_an_approved_form_is_not_asked_about_twice():
    assert asked(read(FIELDS, UNCLEAR))
    approved = read(FIELDS, UNCLEAR, answers={"columns[5]": "ignore", "columns[6]": "required"})
    assert_right(read(FIELDS, UNCLEAR, memory=Remembered(approved)))


def test_values_that_contradict_approved_history_are_asked():
    earlier_fields = FIELDS.replace("| Previous inspection | 5 Jun 2020", "").replace(
        "8 Sep 2025", "5 Jun 2020"
    )
    memory = Remembered(
        read(earlier_fields, table("id=CML; nominal=Nominal; previous=Current; required=T-min"))
    )
    assert memory.report.inspection_date.value == date(2020, 6, 5)
    assert_right(read(FIELDS, table(), memory=memory))
    changed = table().replace("6.18", "6.48").replace("4.83 | 1.80", "4.83 | 1.30")
    report = read(FIELDS.replace("Class | 2", "Class | 3"), changed, memory=memory)
    assert asked(report) == ["piping_class", "points[K2].previous_mm", "points[K6].required_mm"]


NOISE = [
    "",
    "-",
    "N/A",
    "0",
    "1",
    "12",
    "574",
    "0.2",
    "6,1 / 6,3",
    '"',
    "2020",
    "1.1.20",
    "K1",
    "*",
    "Min",
    "replaced",
    "{~}",
    "x<9>",
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.dictionaries(st.integers(1, 55), st.sampled_from(NOISE), max_size=25))
def test_a_spoiled_report_is_refused_or_can_be_confirmed(spoiled):
    cells = f"{FIELDS}\n{table()}".split("|")
    text = "|".join(
        spoiled[i] + "\n" * cell.count("\n") if i in spoiled else cell for i, cell in enumerate(cells)
    )
    try:
        report = read(text)
    except InvalidInput as refusal:
        assert refusal.reason == "NOT_A_THICKNESS_REPORT"
        return
    answers = {item.key: item.read for item in report.review if item.read}
    assert not set(asked(read(text, answers=answers))) & set(answers)
    assert len(report.points) <= len(COLUMNS["id"]) + 4
