"""The shapes that tables of readings take."""

import pytest

from bundwall.errors import InvalidInput
from bundwall_services.workflow.inspection.understanding import understand
from tests.understanding.forms import (
    COLUMNS,
    FIELDS,
    TAG,
    USUAL,
    asked,
    assert_right,
    document,
    read,
    table,
    values,
)

C = COLUMNS
FIRST, REST = slice(3), slice(3, None)


def rows(*lines):
    return "".join("| " + " | ".join(map(str, line)) + "\n" for line in lines)


@pytest.mark.parametrize(
    "heading",
    [
        "| CML | Part | Measured wall (mm)<4> | | |\n| | | Nominal | Previous | Current | T-min",
        "| CML | Part | Wall thickness | | |\n| | | As built | 5 Jun 2020 | 8 Sep 2025 | Limit",
        "| CML | Part | Nominal | Previous | Current | Required\n| | | mm | mm | mm | mm",
        "| Test | Type of | Nominal | Last | This | Minimum\n| point | part | wall | survey | survey | "
        "allowed",
        "| CML | Part | Nominal | Survey | Survey | T-min\n| Date | | 03.04.2008 | 05.06.2020 | 08.09.2025 |",
    ],
)
def test_headings_of_several_rows(heading):
    assert_right(read(FIELDS, heading + "\n" + table(headed=False)))


def test_fields_directly_above_the_headings_in_one_grid():
    assert_right(read(FIELDS + table()))


@pytest.mark.parametrize("headed", [True, False])
def test_a_table_over_two_pages(headed):
    assert_right(read(FIELDS, table(rows=FIRST), "Page 1", "---", TAG, table(rows=REST, headed=headed)))


def test_tables_with_different_headings():
    other = "id=Point; required=Limit; current=Now; previous=Then; nominal=New"
    assert_right(read(FIELDS, "Main run", table(rows=FIRST), "Branches", table(other, rows=REST)))


def test_a_second_table_about_the_same_locations():
    design, survey = "id=CML; nominal=Nominal; required=T-min", "id=CML; previous=Previous; current=Current"
    assert_right(read(FIELDS, "Design data", table(design), "Readings", table(survey)))


def test_sub_headings_totals_and_empty_rows_are_not_locations():
    text = table(rows=FIRST) + "| Small bore<6>\n| |\n" + table(rows=REST, headed=False)
    assert_right(read(FIELDS, text + "| Minimum | | | 4.88 | 4.59 |\n| | Average | | 5.85 | 5.48 |"))


def test_the_gauge_check_is_not_a_location():
    check = "Calibration\n| Step | Nominal | Measured\n| 1 | 5.00 | 5.01\n| 2 | 10.00 | 9.99\n"
    assert_right(read(FIELDS, check, table()))


@pytest.mark.parametrize("id_heading", ["CML", ""])
def test_transposed(id_heading):
    names = {
        "id": id_heading,
        "part": "Part",
        "nominal": "As built",
        "previous": "5 Jun 2020",
        "current": "8 Sep 2025",
    }
    assert_right(
        read(FIELDS, rows(*([name, *C[key]] for key, name in (names | {"required": "Limit"}).items())))
    )


def test_two_halves_side_by_side():
    left, right = table(rows=FIRST).splitlines(), table(rows=REST).splitlines()
    assert_right(read(FIELDS, "\n".join(f"{a} {b}" for a, b in zip(left, right, strict=True))))


def test_one_row_for_each_survey():
    surveys = [("08.09.2025", "current"), ("03.04.2008", "baseline"), ("05.06.2020", "previous")]
    body = ([TAG, 2, C["id"][i], day, C[key][i], C["required"][i]] for day, key in surveys for i in range(6))
    report = read(rows(["Circuit", "Class", "Point", "Date", "Thickness", "Limit"], *body))
    assert_right(report, initial="baseline")


def test_one_row_for_each_named_survey():
    surveys = {"nominal": "Nominal", "previous": "Previous", "current": "Current", "required": "Required"}
    body = ([C["id"][i], name, C[key][i]] for i in range(6) for key, name in surveys.items())
    assert_right(read(FIELDS, rows(["Point", "Kind", "Wall"], *body)))


@pytest.mark.parametrize("repeat", [True, False])
def test_one_row_for_each_clock_position(repeat):
    body = []
    for i in range(6):
        for clock, key in ((12, "r1"), (4, "r2"), (8, "r3")):
            shared = [
                C[name][i] if repeat or clock == 12 else ""
                for name in ("id", "nominal", "previous", "required")
            ]
            body.append([*shared, clock, C[key][i]])
    assert_right(read(FIELDS, rows(["CML", "Nominal", "Previous", "T-min", "Clock", "Reading"], *body)))


def test_several_readings_in_one_cell():
    assert_right(read(FIELDS, table().replace("5.74", "5.91 / 5.74").replace("6.11", "6.11; 6.30")))


@pytest.mark.parametrize(("first", "others"), [("2.80", '"'), ("2.80", "-do-"), ("2.80^4", "")])
def test_dittos_and_vertical_merges(first, others):
    assert_right(read(FIELDS, table().replace("2.80", others).replace(f"6.11 | {others}", f"6.11 | {first}")))


@pytest.mark.parametrize(
    "gap", ["N/A", "-", "", "0.00", "no access", "NR", "n.m.", "Not taken (see note 1)", "***"]
)
def test_a_missing_reading_is_not_a_question(gap):
    report = read(FIELDS, table().replace("6.37", gap))
    assert (asked(report), values(report, "current_mm")[2], len(report.points)) == ([], None, 6)


@pytest.mark.parametrize("row", ["| K7 | Riser | Scaffold was not ready<4>", "| K7 | Riser | - | - | - | -"])
def test_a_location_without_any_figure_is_kept(row):
    report = read(FIELDS, table() + row)
    assert (asked(report), report.points[-1].id, report.points[-1].current_mm) == ([], "K7", None)


def test_a_serial_number_is_not_the_id():
    numbered = [f"| {i or 'Sr. No.'} {line}" for i, line in enumerate(table().splitlines())]
    assert_right(read(FIELDS, "\n".join(numbered)))


def test_a_repeated_id_is_asked():
    report = read(FIELDS, table().replace("K3", "K2"))
    assert (asked(report), len(report.points)) == (["points[K2 (2)].id"], 6)


def test_a_row_outside_the_table_is_asked():
    assert asked(read(FIELDS, table(), "K7 Riser 7.11 6.02 3.10 2.80")) == ["rows[1]"]


def test_a_stated_count_that_differs_is_asked():
    assert asked(read(FIELDS, table(), "All 7 CMLs were measured.")) == ["point_count"]
    assert asked(read(FIELDS, table(), "All 6 CMLs were measured.")) == []


def test_several_circuits_are_refused():
    second = FIELDS.replace(TAG, "8-P-9000-A1A")
    by_column = [
        f"| {'Line' if not i else TAG if i < 4 else '8-P-9000-A1A'} {r}"
        for i, r in enumerate(table().splitlines())
    ]
    for parts in ([FIELDS, table(rows=FIRST), "---", second, table(rows=REST)], ["\n".join(by_column)]):
        with pytest.raises(InvalidInput, match="8-P-9000-A1A") as refusal:
            read(*parts)
        assert refusal.value.reason == "SEVERAL_CIRCUITS"


def test_five_thousand_rows():
    body = ([f"P{i}", "Elbow", 9.53, 8.5 + i % 89 / 100, 7.5 + i % 97 / 100, 4.2] for i in range(5000))
    report = read(FIELDS, table(USUAL, rows=slice(0)) + rows(*body))
    assert (asked(report), len(report.points), report.points[-1].id) == ([], 5000, "P4999")


def test_one_table_for_each_survey():
    spec = "id=CML; nominal=Nominal; {}=Wall; required=T-min"
    parts = [
        "Survey of 5 Jun 2020",
        table(spec.format("previous")),
        "Survey of 8 Sep 2025",
        table(spec.format("current")),
    ]
    assert_right(read(FIELDS, *parts))


def test_numbers_on_a_sketch_are_not_readings():
    text = table().replace("K", "1.0")
    report = read(FIELDS, "1.01    1.03    1.05", "1.02    1.04    1.06", "Readings", text)
    assert (asked(report), [point.id for point in report.points]) == ([], [f"1.0{n}" for n in range(1, 7)])


def test_ids_that_a_scan_garbled_follow_the_others():
    text = table().replace("K", "CML 0").replace("CML 02", "CML02").replace("CML 04", "CML O4")
    report = understand(document(FIELDS, text, scanned=True))
    assert [point.id for point in report.points] == [f"CML 0{n}" for n in range(1, 7)]


def test_components_that_repeat_are_not_merged_as_one_location():
    text = table("part=Part; nominal=Nominal; previous=Previous; current=Current; required=T-min")
    for part in ("Straight", "Tee", "Drain", "Vent"):
        text = text.replace(part, "Elbow")
    report = read(FIELDS, text)
    assert values(report, "current_mm") == C["current"]
    assert {item.field for item in report.review} == {"id"}


def test_a_required_thickness_on_only_a_few_rows_is_asked():
    text = table().replace("2.80", "").replace("6.11 |", "6.11 | 2.80").replace("4.83 | 1.80", "4.83 |")
    assert asked(read(FIELDS, text)) == [f"points[K{n}].required_mm" for n in (2, 3, 4, 6)]


def test_a_row_date_that_cannot_be_read_is_asked():
    text = table(f"{USUAL}; before=Previous date").replace("05.06.2020", "35.06.2020", 1)
    assert asked(read(FIELDS, text)) == ["points[K1].previous_date"]


@pytest.mark.parametrize("unit", ["", " [mm]"])
def test_numbered_readings_under_a_merged_heading_are_no_row(unit):
    heading = f"| CML | Nominal | Previous | Current<2> | | T-min\n| | | | 1{unit} | 2{unit} |"
    rows = table("id=a; nominal=a; previous=a; current=a; current=a; required=a", headed=False)
    assert_right(read(FIELDS, heading, rows))
