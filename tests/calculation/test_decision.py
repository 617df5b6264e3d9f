from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall_services.workflow.inspection.calculation import assess
from bundwall_services.workflow.inspection.report import Report, ReviewItem
from tests.calculation.reports import point, sample_rulebook, statement, value

RULES = sample_rulebook()
INSPECTED = date(2026, 3, 9)
FOUR_YEARS_AGO, EIGHT_YEARS_AGO = INSPECTED - timedelta(1461), INSPECTED - timedelta(2922)


def thinning(id="A", life=20.0, **changes):
    """At 0.1 mm a year, in both the long and the short term."""
    figures = {
        "initial_mm": 10.8,
        "initial_date": EIGHT_YEARS_AGO,
        "previous_mm": 10.4,
        "previous_date": FOUR_YEARS_AGO,
        "current_mm": 10.0,
        "required_mm": round(10 - life / 10, 6),
    }
    return point(id, **figures | changes)


def report(*points, equipment="piping", **changes):
    heading = {"piping_class": 2 if equipment == "piping" else None, "inspection_date": INSPECTED} | changes
    return Report(equipment_type=equipment, points=points, **{name: value(v) for name, v in heading.items()})


def flags(result):
    return [finding.flag for finding in result.findings]


@pytest.mark.parametrize(
    ("equipment", "life", "disposition", "interval", "post"),
    [
        ("piping", 0, "remove_from_service", None, "Refinery Manager"),
        ("piping", 1.999, "repair", 0.9995, "Technical Services Manager"),
        ("piping", 2, "monitor", 1, "Head of Inspection"),
        ("piping", 5, "continue", 2.5, "Senior Inspection Engineer"),
        ("piping", 30, "continue", 8, "Senior Inspection Engineer"),
        ("vessel", 1.5, "repair", 1.5, "Technical Services Manager"),
        ("vessel", 3, "monitor", 2, "Head of Inspection"),
        ("vessel", 4.2, "monitor", 2.1, "Head of Inspection"),
        ("vessel", 8, "continue", 4, "Head of Inspection"),
    ],
)
def test_at_and_around_each_threshold(equipment, life, disposition, interval, post):
    result = assess(report(thinning(life=life), equipment=equipment), RULES)
    assert (result.disposition.value, result.approver.value) == (disposition, post)
    assert result.next_inspection_years == pytest.approx(interval)


def test_an_inclusive_threshold_takes_the_figure_itself():
    rules = sample_rulebook()
    rules.piping.repair_below_y.inclusive = True
    assert assess(report(thinning(life=2)), rules).disposition.value == "repair"


@pytest.mark.parametrize("previous", [hundredths / 100 for hundredths in range(600, 700, 7)])
def test_a_rise_of_exactly_the_tolerance_is_scatter(previous):
    at, over = (
        thinning(previous_mm=previous, current_mm=round(previous + r, 2), life=70) for r in (0.1, 0.11)
    )
    assert assess(report(at), RULES).points[0].short_term_rate_mm_y == 0
    assert assess(report(over), RULES).points[0].flags == ["thickness_growth"]


def test_a_reading_equal_to_the_required_in_other_units_is_flagged_with_no_rulebook():
    thin = report(thinning(current_mm=0.14 * 25.4, required_mm=3.556), inspection_date=None)
    thin.statements = [statement("satisfactory")]
    result = assess(thin, None)
    assert flags(result) == ["below_minimum", "summary_contradicts_data"] and result.remaining_life_y == 0


@pytest.mark.parametrize(("rules", "equipment"), [(None, "piping"), (RULES, None)])
def test_without_rules_there_are_rates_and_life_only(rules, equipment):
    result = assess(report(thinning(previous_mm=10.8), equipment=equipment), rules)
    assert result.remaining_life_y == pytest.approx(10)
    assert not (result.disposition or result.approver or result.next_inspection_years or result.citations)


def test_the_due_date_runs_from_the_inspection_and_is_rounded_down():
    assert assess(report(thinning(life=5)), RULES).next_inspection_date == INSPECTED + timedelta(913)
    assert assess(report(thinning(life=16)), RULES).next_inspection_date == date(2034, 3, 9)


def test_an_injection_point_takes_its_own_cap():
    result = assess(report(thinning(), injection_point=True), RULES)
    assert result.next_inspection_years == 3 and "7.3" in [source.clause for source in result.citations]


def test_no_corrosion_gives_the_cap_and_no_life():
    result = assess(report(thinning(initial_mm=9.9, previous_mm=10.0)), RULES)
    assert result.not_limited and result.remaining_life_y is None and result.governing_point is None
    assert (result.disposition.value, result.next_inspection_years) == ("continue", 8)


def test_the_first_of_equal_lives_governs():
    same_life = thinning("B", initial_mm=7.1, previous_mm=6.7, current_mm=6.3, required_mm=4.3)
    for points in ([thinning("A"), same_life], [same_life, thinning("A")]):
        assert assess(report(*points), RULES).governing_point == points[0].id


@pytest.mark.parametrize(
    ("measured", "disposition"), [(3, "monitor"), (2, "insufficient_data"), (0, "insufficient_data")]
)
def test_a_quarter_may_be_unmeasured(measured, disposition):
    points = [thinning(str(n)) for n in range(measured)]
    assert assess(report(*points, thinning("X", current_mm=None)), RULES).disposition.value == disposition


@pytest.mark.parametrize("piping_class", [None, 4])
def test_an_unknown_class_gives_no_interval_and_is_asked_once(piping_class):
    unclassed = report(thinning(), piping_class=piping_class)
    result = assess(unclassed, RULES)
    assert result.next_inspection_years is None and [item.field for item in result.review] == ["piping_class"]
    unclassed.review = [ReviewItem(key="piping_class", field="piping_class", question="?")]
    assert not assess(unclassed, RULES).review


def test_with_no_date_nothing_is_decided():
    result = assess(report(thinning(), inspection_date=None), RULES)
    assert result.disposition is None and result.remaining_life_y is None


@pytest.mark.parametrize("days", [0, 1])
def test_a_previous_date_that_is_not_earlier_gives_no_rate_and_is_asked(days):
    result = assess(report(thinning(previous_date=INSPECTED + timedelta(days))), RULES)
    assert result.points[0].short_term_rate_mm_y is None
    assert [item.key for item in result.review] == ["points[A].previous_date"]


def test_a_row_with_its_own_date_uses_it():
    result = assess(report(thinning(current_date=FOUR_YEARS_AGO + timedelta(487))), RULES)
    assert result.points[0].short_term_rate_mm_y == pytest.approx(0.3)


def test_a_new_part_surveyed_twice_has_a_short_term_rate():
    result = assess(report(thinning(replaced="renewed 2018")), RULES)
    assert result.points[0].short_term_rate_mm_y == pytest.approx(0.1) and flags(result) == [
        "component_replaced"
    ]


def test_an_engineer_may_choose_another_rate_at_one_point():
    faster = report(thinning("A", previous_mm=10.8), thinning("B", previous_mm=10.8, life=30))
    result = assess(faster, RULES, {"A": "long_term"})
    assert [p.governing_rate_mm_y for p in result.points] == pytest.approx([0.1, 0.2])
    assert [p.chosen_rate for p in result.points] == ["long_term", None] and result.governing_point == "B"


def test_a_choice_of_a_rate_that_does_not_exist_is_not_reported_as_made():
    (result,) = assess(report(thinning(previous_mm=None)), RULES, {"A": "short_term"}).points
    assert result.chosen_rate is None and result.governing_rate_mm_y == pytest.approx(0.1)


def test_actions_have_owners_and_deadlines():
    result = assess(report(thinning(life=1), thinning("G", previous_mm=9.0)), RULES)
    owner = "Head of Inspection (procedure owner)"
    assert [(action.owner, action.deadline, action.due) for action in result.actions] == [
        (owner, "before half of the remaining life has passed", INSPECTED + timedelta(182)),
        ("Maintenance", "within 21 days", None),
        (owner, "within 30 days", INSPECTED + timedelta(30)),
        (owner, "every 5 years", None),
    ]


def test_a_case_that_the_rulebook_does_not_cover_goes_to_review():
    rules = sample_rulebook()
    del rules.piping.disposition["insufficient_data"]
    result = assess(report(thinning(required_mm=None)), rules)
    assert result.disposition is None and [item.field for item in result.review] == ["rules"]


THICKNESS = st.none() | st.integers(1, 3000).map(lambda hundredths: hundredths / 100)
DAY = st.none() | st.dates(date(1970, 1, 1), date(2030, 1, 1))
FIGURES = st.fixed_dictionaries(
    dict.fromkeys(["initial_mm", "previous_mm", "current_mm", "required_mm"], THICKNESS)
    | dict.fromkeys(["initial_date", "previous_date", "current_date"], DAY)
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(FIGURES, max_size=4), st.sampled_from(["piping", "vessel"]))
def test_whatever_the_figures(rows, equipment):
    points = [point(str(n), **row) for n, row in enumerate(rows)]
    result, reverse = (assess(report(*p, equipment=equipment), RULES) for p in (points, points[::-1]))
    lives = [p.remaining_life_y for p in result.points if p.remaining_life_y is not None]
    too_thin = any(r["current_mm"] and r["required_mm"] and r["current_mm"] <= r["required_mm"] for r in rows)

    assert (result.disposition.value == "remove_from_service") == too_thin
    assert all(life >= 0 for life in lives) and result.remaining_life_y in (None, min(lives, default=None))
    assert (reverse.disposition, reverse.next_inspection_date) == (
        result.disposition,
        result.next_inspection_date,
    )
    if result.next_inspection_years is not None:
        assert result.next_inspection_years <= min([*lives, result.limits.interval_cap_y.value])
        assert (result.next_inspection_date - INSPECTED).days <= result.next_inspection_years * 365.25 + 1e-6


@settings(derandomize=True, deadline=None)
@given(st.integers(500, 1000), st.integers(1, 300))
def test_a_thinner_wall_never_has_a_longer_life(hundredths, lost):
    thick, thin = (
        report(thinning(current_mm=h / 100, required_mm=4.0)) for h in (hundredths, hundredths - lost)
    )
    assert assess(thin, RULES).remaining_life_y <= assess(thick, RULES).remaining_life_y
