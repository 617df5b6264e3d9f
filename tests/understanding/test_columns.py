"""Which column is which, from words and from figures."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.errors import InvalidInput
from bundwall_services.workflow.inspection.understanding import understand
from tests.understanding.forms import (
    COLUMNS,
    FIELDS,
    USUAL,
    asked,
    assert_right,
    document,
    read,
    table,
    values,
)

HEADINGS = [
    ("Gauge point", "Furnished wall", "Prior", "As found", "Retire at"),
    ("Station", "As-new", "Last outage", "This outage", "Discard limit"),
    ("Spot", "Design WT", "Former WT", "Observed WT", "MAWT"),
    ("Ref", "t0", "t1", "t2", "t lim"),
    ("No.", "As built", "Earlier", "Now", "Floor"),
    ("Mark", "New", "Old", "Latest", "Min"),
    ("ID", "Sched. wall", "Old reading", "New reading", "Renewal thk"),
    ("Test site", "Starting wall", "Prior reading", "Last reading", "Lowest permitted"),
    ("Pos.", "Spec. thk", "Preceding survey", "Minimum found", "Minimum needed"),
    ("Item", "Wall when new", "Wall last time", "Wall today", "Wall limit"),
    ("LOC_ID", "T_NOM_MM", "T_PREV_MM", "T_MEAS_MM", "T_MIN_MM"),
    ("PointId", "OrigThk", "PrevThk", "CurrThk", "RetireThk"),
    ("Testpoint", "Asbuiltwall", "Previousreading", "Measuredwall", "Minrequired"),
    ("CML", "Norninal", "Prev1ous", "Measurcd", "Requlred"),
    ("Messpunkt", "Nennwanddicke", "Vorher", "Istwanddicke", "Mindestwanddicke"),
    ("Tag", "Mill wall", "Previous min.", "Remaining wall", "Min. wall (pressure)"),
    ("Site", "Drawing thk", "Historic", "Residual", "Calculated min (excl. CA)"),
    ("Node", "Installed thickness", "Last T/A", "Present", "Replacement thickness"),
    ("Qq", "Zzyx", "Blorp", "Frell", "Wug limit"),
]


@pytest.mark.parametrize("headings", HEADINGS, ids=lambda headings: headings[1])
@settings(max_examples=6, derandomize=True, deadline=None)
@given(order=st.permutations(range(5)))
def test_any_wording_in_any_order(headings, order):
    named = list(zip(("id", "nominal", "previous", "current", "required"), headings, strict=True))
    assert_right(read(FIELDS, table("; ".join("=".join(named[i]) for i in order))))


@pytest.mark.parametrize(
    "extra",
    [
        "alert=Alarm level",
        "alert=Warning limit",
        "alert=Min. alert thk",
        "alert=Action thk",
        "allowance=Corr. allow.",
        "loss=Metal loss",
        "loss=Xyzzy",
        "loss=CR (mm/y)",
        "life=Years to retirement",
        "size=Nominal size",
        "blank=Remarks",
        "earlier=Older",
    ],
)
def test_columns_that_do_not_count_are_left_out(extra):
    assert_right(read(FIELDS, table(f"{USUAL}; {extra}")))


@pytest.mark.parametrize("pair", [("Catalogue", "First survey"), ("As-built", "Initial"), ("Zzyx", "Datum")])
def test_a_measured_baseline_beats_the_nominal(pair):
    spec = f"id=CML; baseline={pair[1]}; nominal={pair[0]}; previous=Prior; current=Now; required=Limit"
    assert_right(read(FIELDS, table(spec)), initial="baseline")


@pytest.mark.parametrize(
    "surveys",
    [
        "previous=05/06/2020; current=08/09/2025",
        "previous=05-JUN-2020; current=08-SEP-2025",
        "current=Sep 2025; previous=Jun 2020",
        "earlier=2014-02-11; previous=2020; current=2025",
        "current=Wall 2025; previous=Wall 2020; earlier=Wall 11 Feb 2014",
        "before=Date; previous=Wall; inspected=Date; current=Wall",
        "current=Reading; inspected=Taken; previous=Old reading; before=Taken",
    ],
)
def test_dates_say_which_survey_is_which(surveys):
    assert_right(read(FIELDS, table(f"id=CML; nominal=Nominal; {surveys}; required=T-min")))


def test_the_oldest_dated_survey_is_the_baseline_when_there_is_no_nominal():
    spec = "id=CML; current=8 Sep 2025; previous=5 Jun 2020; baseline=3 Apr 2008; required=T-min"
    assert_right(read("Thickness survey of line 6-P-2210-A1A, Class 2", table(spec)), initial="baseline")


@pytest.mark.parametrize(
    "readings",
    [
        "r1=12; r2=4; r3=8",
        "r1=0°; r2=120°; r3=240°; current=Min",
        "r1=A; r2=B; r3=C; current=Governing",
        "r1=Top; r2=Side; r3=Bottom",
        "r1=1st reading; r2=2nd reading; r3=3rd reading",
        "current=Least; r1=R1; r2=R2; r3=R3",
        "r1=12 o'clock; r2=3 o'clock; r3=6 o'clock",
        "r1=Fore; r2=Mid; r3=Aft",
    ],
)
def test_the_lowest_of_several_readings_counts(readings):
    report = read(
        FIELDS, table(f"id=CML; nominal=Nominal; previous=Prior; {readings}; required=Min. allowed")
    )
    assert_right(report)
    assert len(report.points[0].readings) == 3


def test_a_printed_minimum_that_disagrees_is_asked():
    text = table("id=CML; nominal=Nom; previous=Prev; r1=A; r2=B; r3=C; current=Min; required=MAT")
    report = read(FIELDS, text.replace("5.21 | 5.21", "5.21 | 5.33"))
    assert asked(report) == ["points[K4].current_mm"]
    assert values(report, "current_mm") == COLUMNS["current"]


@pytest.mark.parametrize(
    ("note", "show"),
    [
        ("All dimensions in inches", lambda mm: f"{mm / 25.4:.4f}"),
        ("", lambda mm: f"{mm / 25.4:.4f}".lstrip("0")),
        ("", lambda mm: f'{mm / 25.4:.4f}"'),
        ("Readings in mils", lambda mm: f"{mm / 0.0254:.1f}"),
        ("", lambda mm: f"{mm:.2f} mm".replace(".", ",")),
        ("", lambda mm: f"{mm:.2f} ({mm / 25.4:.3f})"),
    ],
)
def test_units(note, show):
    assert_right(read(FIELDS, note, table(show=show)))


def test_whole_numbers_in_the_hundreds_are_mils():
    report = read(FIELDS, table(show=lambda mm: f"{mm / 0.0254:.0f}"))
    assert (asked(report), report.points[0].initial_mm.value) == ([], 7.112)


def test_a_stated_unit_that_cannot_be_right_is_asked():
    assert asked(read(FIELDS, "Thickness in mm", table(show=lambda mm: f"{mm / 25.4:.3f}"))) == ["unit"]


@pytest.mark.parametrize("other", ["allowance=Corrosion allowance", "alert=Alert thickness", "loss=Wastage"])
def test_no_required_thickness_is_not_a_question(other):
    spec = f"id=CML; nominal=Nominal; previous=Previous; current=Current; {other}"
    assert_right(read(FIELDS, table(spec)), required=None)


@pytest.mark.parametrize(
    "columns",
    [
        "allowance=Wug",
        "required=Wug",
        "alert=Wug; required=Blorp",
        "alert=Pressure t-min; required=Structural t-min",
    ],
)
def test_a_doubtful_required_thickness_is_asked(columns):
    report = read(FIELDS, table(f"id=CML; nominal=Nominal; previous=Previous; current=Current; {columns}"))
    assert any("required_mm" in [item.field, *item.also_affects] for item in report.review)


def test_headings_that_contradict_the_figures_are_asked():
    report = read(
        FIELDS, table("id=CML; nominal=Nominal; previous=Current; current=Previous; required=T-min")
    )
    assert {"current_mm", "previous_mm"} <= {
        f for item in report.review for f in [item.field, *item.also_affects]
    }


def test_a_history_under_one_heading_keeps_its_baseline():
    rows = table("id=; current=; previous=; earlier=; baseline=; required=", headed=False)
    heading = "| CML | Thickness history<4> | | | | Discard\n"
    heading += "| | 8 Sep 2025 | 5 Jun 2020 | 1 May 2014 | 3 Apr 2008 |\n"
    assert_right(read(FIELDS.partition("| Inspection")[0], heading + rows), initial="baseline")


def test_numbered_surveys_with_their_own_dates_are_not_readings_of_one():
    rows = table(
        "id=; inspected=; current=; before=; previous=; started=; baseline=; required=", headed=False
    )
    heading = (
        "| CML | Survey 3<2> | | Survey 2<2> | | Survey 1<2> | | Limit\n| | On | mm | On | mm | On | mm |\n"
    )
    assert_right(read(FIELDS.partition("| Inspection")[0], heading + rows), initial="baseline")


@pytest.mark.parametrize("heading", ["Reading no.", "Code", "Sketch ref."])
def test_numbers_beside_descriptions_are_the_ids(heading):
    text = table(f"id={heading}; part=Spot; previous=Before; current=Spot thickness").replace("| K", "| ")
    assert [point.id for point in read(FIELDS, text).points] == list("123456")


def test_a_footnote_mark_before_a_figure():
    assert_right(read(FIELDS, table().replace("5.74", "*5.74")))


def test_scattered_figures_beside_a_baseline_may_be_the_previous_survey():
    fields = FIELDS.replace("| Previous inspection | 5 Jun 2020", "")
    text = table("id=CML; baseline=Baseline; previous=Listed; current=Current; required=T-min")
    assert any("previous_mm" in (item.field, *item.also_affects) for item in read(fields, text).review)


def test_a_legend_explains_the_headings():
    legend = "A = nominal wall. B = previous survey. C = this survey. D = retirement thickness."
    assert_right(read(FIELDS, table("id=Spot; nominal=A; previous=B; current=C; required=D"), legend))


def test_two_things_in_one_column():
    text = table("id=CML; size=OD; nominal=wall; previous=Previous; current=current; required=Limit")
    text = text.replace("OD | wall", "OD x wall").replace('" | ', '" x ')
    text = re.sub(r"(Previous|\d\.\d\d) \| (current|\d\.\d\d)(?= \| \S+$)", r"\1 / \2", text, flags=re.M)
    assert "6.42 / 6.11" in text
    assert_right(read(FIELDS, text))


def test_history_in_one_table_and_readings_in_another():
    history = table("id=Spot; nominal=As built; previous=Last survey; required=Limit")
    assert_right(read(FIELDS, history, "Results", table("id=Spot; r1=A; r2=B; r3=C")))


def test_a_scanned_letter_read_as_a_digit_in_an_id():
    text = table().replace("| K", "| I-").replace("I-4", "1-4")
    assert understand(document(FIELDS, text, scanned=True)).points[3].id == "I-4"


def test_a_mostly_empty_unheaded_column_is_not_silently_the_current_one():
    text = table("id=CML; nominal=Nominal; earlier=Baseline; previous=Previous; blank=; required=Limit")
    report = read(FIELDS, text.replace("6.18 | ", "6.18 | 5.74").replace("5.97 | ", "5.97 | 5.21"))
    assert "columns[5]" in asked(report)


def test_a_table_of_weights_is_no_thickness_report():
    weights = table("id=Unit; previous=Last (kg); current=Present (kg); required=Minimum (kg)")
    with pytest.raises(InvalidInput, match="not a thickness report"):
        read("Northern Ultrasonics", weights)


def test_a_cell_that_a_stamp_has_joined_to_its_neighbour_is_asked():
    rows = table().splitlines()
    *kept, _, required = rows[3].split(" | ")
    rows[3] = " | ".join([*kept, f"{{?}}{required}<2>", ""])
    assert {"points[K3].current_mm", "points[K3].required_mm"} <= set(asked(read(FIELDS, "\n".join(rows))))
