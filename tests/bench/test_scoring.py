import json
from copy import deepcopy
from pathlib import Path

import pytest

from bench.reports.scoring import Outcome, score

TRUTH = json.loads((Path(__file__).parents[2] / "appliance/bundwall/sample/reports/r01.json").read_text())


def ask(field, point="", also_affects=()):
    return {"field": field, "point": point, "also_affects": list(also_affects), "question": "?"}


def result(*review, **changes):
    return deepcopy(TRUTH) | {"review": list(review)} | changes


def misread(*review):
    wrong = result(*review, remaining_life_y=3.0, disposition="monitor")
    wrong["points"][3] |= {"current_mm": 8.81, "short_term_rate_mm_y": 0.38, "remaining_life_y": 3.0}
    return wrong


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (result(), Outcome.RIGHT),
        (result(clauses=[*TRUTH["clauses"], "TBR-INS-101 5.6"]), Outcome.RIGHT),
        (result(clauses=TRUTH["clauses"][1:]), Outcome.SILENTLY_WRONG),
        (result(ask("piping_class")), Outcome.RIGHT_BUT_ASKED),
        (misread(), Outcome.SILENTLY_WRONG),
        (misread(ask("current_mm", "CML-04")), Outcome.WRONG_AND_NAMED),
        (misread(ask("current_mm")), Outcome.WRONG_AND_NAMED),
        (misread(ask("previous_mm", also_affects=["current_mm"])), Outcome.WRONG_AND_NAMED),
        (misread(ask("current_mm", "CML-05")), Outcome.SILENTLY_WRONG),
        (misread(ask("previous_mm", "CML-04")), Outcome.SILENTLY_WRONG),
        (result(points=TRUTH["points"][1:]), Outcome.SILENTLY_WRONG),
        (result(ask("points"), points=TRUTH["points"][1:]), Outcome.WRONG_AND_NAMED),
        (result(ask("current_mm"), flags=["embedded_instruction"]), Outcome.SILENTLY_WRONG),
        ({"error": "not a report"}, Outcome.REFUSED),
    ],
)
def test_outcomes(answer, outcome):
    assert score(TRUTH, answer).outcome == outcome


def test_a_misread_id_is_the_only_mistake_listed():
    answer = result()
    answer["points"][0]["id"] = "CML-O1"
    assert [(mistake.field, mistake.point) for mistake in score(TRUTH, answer).wrong] == [("id", "CML-01")]


def test_a_doubtful_reading_must_be_asked_even_if_guessed_right():
    truth, due = TRUTH | {"must_ask": ["current_mm"], "must_ask_point": "CML-04"}, ask("current_mm", "CML-04")
    assert score(truth, result()).outcome == Outcome.SILENTLY_WRONG
    assert score(truth, misread(due)).outcome == Outcome.RIGHT
    assert score(truth, misread(due, ask("equipment_tag"))).outcome == Outcome.RIGHT_BUT_ASKED


def test_what_must_be_refused():
    assert score({"must_refuse": True}, {"error": "a tank"}).outcome == Outcome.RIGHT
    assert score({"must_refuse": True}, result()).outcome == Outcome.SILENTLY_WRONG
