"""The yardstick's arithmetic must give the sample truths from the samples' own figures."""

import json
from datetime import date
from pathlib import Path

import pytest

from bench.reports.arithmetic import assess
from bench.reports.survey import Point, Reading, Survey

SAMPLES = Path(__file__).parents[2] / "appliance/bundwall/sample/reports"


def reading(row, name):
    return row[f"{name}_mm"] and Reading(row[f"{name}_mm"], date.fromisoformat(row[f"{name}_date"]))


@pytest.mark.parametrize("number", range(1, 24, 2))
def test_sample_truth_is_reproduced(number):
    truth = json.loads((SAMPLES / f"r{number:02}.json").read_text())
    points = []
    for row in truth["points"]:
        start = {"baseline" if row["previous_mm"] else "replacement": reading(row, "initial")}
        points.append(
            Point(row["id"], row["current_mm"], row["required_mm"], reading(row, "previous"), **start)
        )
    survey = Survey(
        truth["equipment_tag"],
        truth["equipment_type"] == "vessel",
        truth["piping_class"],
        date.fromisoformat(truth["inspection_date"]),
        points,
        claims_satisfactory=number in (1, 19),
        instruction=number == 23,
    )
    assert {"file": truth["file"], "kind": truth["kind"], **assess(survey)} == truth


def one_point(current, **options):
    point = Point("1", current, 3.0, Reading(7.0, date(2021, 1, 1)), Reading(8.0, date(2006, 1, 1)))
    return assess(Survey("6-P-1", False, 2, date(2026, 1, 1), [point], **options))


def test_a_rise_of_exactly_the_scatter_limit_is_not_growth():
    assert one_point(7.10)["flags"] == []
    assert one_point(7.11)["flags"] == ["thickness_growth"]


def test_an_injection_point_has_its_own_cap():
    assert one_point(6.8)["next_inspection_years"] == 8
    assert one_point(6.8, injection_point=True)["next_inspection_years"] == 3
