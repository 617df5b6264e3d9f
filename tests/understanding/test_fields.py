"""What stands outside the table: tag, class, dates, and thicknesses given once."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.errors import InvalidInput
from bundwall_services.workflow.inspection.understanding.dates import dates_in
from tests.understanding.forms import FIELDS, TAG, asked, assert_right, read, table, values

LABELS = [
    ("Asset", "Fluid category", "Walk-down", "Former survey", "On stream since", "Printed"),
    ("ISO no.", "Risk class", "Gauged on", "Last outage", "Start-up", "Calibration due"),
    ("System", "Criticality", "Field work", "Prior UT", "Erected", "Next due"),
    ("Corrosion loop", "Cl.", "Readings taken", "Earlier readings", "First use", "Date of issue"),
    ("Item", "API 570 category", "Date", "Most recent survey before this", "Date built", "Report date"),
    ("Object", "Classification", "This examination", "Preceding examination", "Service entry", "Signed"),
    ("Pipe ref", "Consequence class", "Site visit", "Date of old readings", "Operating since", "Approved on"),
    (
        "Functional location",
        "Inspection class",
        "Measurement date",
        "Last measured",
        "First in service",
        "Released",
    ),
    ("Wug", "Line class", "Blorp", "Frell", "Zzyx", "Issued"),
]
VALUES = (TAG, "2", "8 Sep 2025", "5 Jun 2020", "3 Apr 2008", "19 Sep 2025")
STYLES = {
    "beside": lambda pairs: "\n".join(f"| {label} | {value}" for label, value in pairs),
    "two beside": lambda pairs: "\n".join(
        "| " + " | ".join(a + b) for a, b in zip(pairs[::2], pairs[1::2], strict=True)
    ),
    "above": lambda pairs: "\n".join("| " + " | ".join(side) for side in zip(*pairs, strict=True)),
    "one cell": lambda pairs: "| " + " | ".join(f"{label}\\n{value}" for label, value in pairs),
    "lines": lambda pairs: "\n".join(f"{label}: {value}" for label, value in pairs),
    "one line": lambda pairs: " ".join(f"{label}: {value}" for label, value in pairs),
    "semicolons": lambda pairs: "; ".join(f"{label} = {value}" for label, value in pairs),
}
WITHOUT_REQUIRED = "id=CML; part=Part; size=NPS; nominal=Nominal; previous=Previous; current=Current"
VESSEL = """Thickness record
| Item | {tag} | Inspected | 8 Sep 2025 | Built | 3 Apr 2008

| Point | Part | Nominal | Now
| 1 | Shell course 1 | 16.0 | 14.1
| 2 | {part} | 18.0 | 16.3
| 3 | Nozzle N1 | 11.0 | 9.6
"""


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("labels", LABELS, ids=lambda labels: labels[0])
def test_any_label_in_any_place(labels, style):
    assert_right(
        read("UT thickness survey", STYLES[style](list(zip(labels, VALUES, strict=True))), "", table())
    )


def test_fields_in_sentences():
    prose = (
        f"Line {TAG} (Class II, ASME Class 300 flanges) entered service on 3rd April 2008 and was last "
        f"gauged on "
        "June 5, 2020. The present readings were taken on 08.09.25. This report was issued on 19.09.25."
    )
    assert_right(read(prose, table()))


@pytest.mark.parametrize(
    "other", ["Flange class: 1", "Rating: Class 150", "Pipe spec class: 3", "Class: A2A", ""]
)
def test_an_unknown_class_is_asked(other):
    report = read(FIELDS.replace("| Class | 2", ""), other, table())
    assert (report.piping_class, asked(report)) == (None, ["piping_class"])


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Injection point circuit", True),
        ("| Injection point | Yes", True),
        ("| Injection point? | No", False),
        ("This circuit is not an injection point.", False),
        ("Injection points: none", False),
    ],
)
def test_injection_point(words, expected):
    report = read(FIELDS, words, "", table())
    assert (report.injection_point.value, asked(report)) == (expected, [])


@pytest.mark.parametrize(
    ("note", "previous", "expected"),
    [
        ("", "05/06/2020", date(2025, 9, 8)),
        ("Dates are month/day/year", "05/06/2020", date(2025, 8, 9)),
        ("Dates in US format.", "05/06/2020", date(2025, 8, 9)),
        ("", "05/26/2020", date(2025, 8, 9)),
    ],
)
def test_day_first_unless_stated_or_forced(note, previous, expected):
    report = read(FIELDS.replace("8 Sep 2025", "08/09/2025").replace("5 Jun 2020", previous), note, table())
    assert (report.inspection_date.value, asked(report)) == (expected, [])


@pytest.mark.parametrize(
    ("printed", "instead", "key"),
    [
        ("8 Sep 2025", "8 Sep 2095", "inspection_date"),
        ("8 Sep 2025", "31 Sep 2025", "inspection_date"),
        ("Inspection date", "Date of issue", "inspection_date"),
        ("5 Jun 2020", "", "points[*].previous_date"),
        ("5 Jun 2020", "5 Jun 2026", "points[*].previous_date"),
        ("3 Apr 2008", "2008", "points[*].initial_date"),
        ("3 Apr 2008", "3 Apr 2021", "points[*].initial_date"),
    ],
)
def test_a_doubtful_date_is_asked_once(printed, instead, key):
    assert key in asked(read(FIELDS.replace(printed, instead), table()))


@settings(derandomize=True)
@given(
    day=st.dates(date(1970, 1, 1), date(2040, 1, 1)),
    spelling=st.sampled_from(
        [
            "%Y-%m-%d",
            "%d/%m/%Y",
            "%d.%m.%y",
            "%d-%b-%y",
            "%B %d, %Y",
            "%d %B %Y",
            "%d%b%Y",
            "%Y/%m/%d",
            "%Y%m%d",
            "%b. %d %Y",
        ]
    ),
)
def test_every_spelling_of_a_date(day, spelling):
    assert [found.under("day_first") for found in dates_in(f"Tested {day:{spelling}}.")] == [day]


@pytest.mark.parametrize(
    "words",
    [
        'Retirement thickness is 2.8 mm for 6" pipe and 1.8 mm for 2" pipe.',
        "T-min: NPS 6 2.80 mm, NPS 2 1.80 mm",
        "Minimum allowable wall 2.8 mm, except 1.8 mm at K5 and K6.",
        "Discard at 2.8 mm (K1 to K4) or 1.8 mm (K5-K6).",
        "Required thickness 2.8 mm (drain and vent: 1.8 mm)",
        '| Limit, 6" | 2.80 | Limit, 2" | 1.80',
        "| Size | Min. required\n| 6 | 2.80\n| 2 | 1.80",
    ],
)
def test_required_thickness_by_size_or_location(words):
    assert_right(read(FIELDS, table(WITHOUT_REQUIRED), words))


@pytest.mark.parametrize(
    "words",
    [
        "| Renewal thickness (mm) | 2.8",
        "Min. wall: 2,8 mm    Corrosion allowance: 3,0 mm",
        "Alert thickness 3.9 mm; retirement thickness 2.8 mm.",
        "Note: 2.8 mm is the minimum allowable thickness at all points.",
        "The wall shall not fall below 2.8 mm. Lowest reading 4.59 mm.",
        "| Retire at | 2.8 mm (0.110 in)",
    ],
)
def test_required_thickness_given_once(words):
    report = read(FIELDS, words, "", table(WITHOUT_REQUIRED))
    assert (values(report, "required_mm"), asked(report)) == ([2.8] * 6, [])


def test_an_unknown_label_on_a_thin_figure_is_asked():
    assert asked(read(FIELDS, "Wug: 2.8 mm", table(WITHOUT_REQUIRED))) == ["points[*].required_mm"]


def test_a_vessel_with_required_thickness_by_component():
    report = read(
        VESSEL.format(tag="V-310", part="Top head"), "t-min: shell 12.1 mm, heads 11.4 mm, nozzles 6.0 mm"
    )
    assert (report.equipment_type, report.equipment_tag.value, asked(report)) == ("vessel", "V-310", [])
    assert values(report, "required_mm") == [12.1, 11.4, 6.0]


@pytest.mark.parametrize(
    ("tag", "part", "words"),
    [
        ("TK-310", "Shell course 2", ""),
        ("T-310", "Roof", ""),
        ("310A", "Shell", "Code: API 653"),
        ("T-31", "Shell", "Storage tank"),
    ],
)
def test_a_tank_is_refused(tag, part, words):
    with pytest.raises(InvalidInput, match=r"report\.pdf") as refusal:
        read(words, VESSEL.format(tag=tag, part=part))
    assert refusal.value.reason == "TANK_NOT_SUPPORTED"


def test_a_line_to_a_tank_is_not_a_tank():
    assert_right(read(FIELDS, "Service: diesel to storage tank TK-104, tank farm", table()))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Minutes of the wall thickness meeting",
        "Invoice for ultrasonic thickness survey\n| Item | Qty | Rate | Amount\n| UT | 2 | 40.50 | "
        "81.00\n| Van | 1 | 9.50 | 9.50",
        "Pump vibration\n| Point | Previous | Current\n| P1 | 2.1 | 2.4\n| P2 | 3.3 | 3.1\n| P3 | 1.2 | 1.9",
    ],
)
def test_other_files_are_refused(text):
    with pytest.raises(InvalidInput, match=r"report\.pdf") as refusal:
        read(text)
    assert refusal.value.reason == "NOT_A_THICKNESS_REPORT"


def test_required_thickness_inside_a_column_heading():
    report = read(FIELDS, table(WITHOUT_REQUIRED.replace("=Current", "=Current (t-min 2.8 mm)")))
    assert (values(report, "required_mm"), asked(report)) == ([2.8] * 6, [])


def test_required_thickness_in_sub_headings():
    head, *body = table(WITHOUT_REQUIRED).splitlines()
    lines = [head, "| Main run, retire at 2.8 mm", *body[:4], "| Small bore, retire at 1.8 mm", *body[4:]]
    assert_right(read(FIELDS, "\n".join(lines)))


@pytest.mark.parametrize(
    "label", ["Probe checked", "Last calibration", "Checked on", "Last updated", "Next survey"]
)
def test_other_dates_are_not_surveys(label):
    assert_right(read(f"{FIELDS}| {label} | 19 Sep 2025", table()))


@pytest.mark.parametrize("label", ["Report completed", "Delivered", "Checked by QA on"])
def test_a_later_date_is_about_the_paperwork(label):
    assert_right(read(FIELDS.replace("In service since", "Laid") + f"| {label} | 15 Sep 2025", table()))


def test_labels_with_dotted_leaders():
    fields = FIELDS.replace("| Class | 2", "") + "Category of service ............ 2"
    assert_right(read(fields, table()))


def test_a_month_that_ocr_misspelt():
    assert read(FIELDS.replace("8 Sep", "8 Qct"), table()).inspection_date.value == date(2025, 10, 8)


def test_a_date_before_the_previous_survey_is_not_the_inspection():
    fields = FIELDS.replace("Inspection date", "When").replace("In service since", "Site work")
    assert_right(read(fields, table()))


def test_a_later_check_is_not_silently_the_inspection():
    fields = FIELDS.replace("Inspection date", "When") + "| Checked on | 15 Sep 2025"
    assert asked(read(fields, table())) == ["inspection_date"]


def test_a_second_thin_figure_beside_a_stated_minimum_is_asked():
    text = table("id=CML; nominal=Nominal; previous=Previous; current=Current")
    report = read(FIELDS, text, "Required thickness: 2.80 mm", "The two stubs go by 1.80 mm.")
    assert asked(report) == ["points[*].required_mm"]


@pytest.mark.parametrize("choice", ["☐ 1 ☒ 2 ☐ 3", "[ ] 1 [X] 2 [ ] 3", "I ☐ II ☒ III ☐", "A1A / 2"])
def test_a_ticked_class(choice):
    assert_right(read(FIELDS.replace("Class | 2", f"Class | {choice}"), table()))


def test_a_choice_of_classes_with_no_tick_is_asked():
    assert asked(read(FIELDS.replace("Class | 2", "Class | 1 2 3"), table())) == ["piping_class"]
