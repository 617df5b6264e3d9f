"""Walking a step graph, and what a fact may tick, in-process."""

import pytest

from bundwall.cli.guide_view import show
from bundwall.errors import InvalidInput, NotReady, Stale
from bundwall.v1.guides_pb2 import Guide
from bundwall_services.workflow.guide.progress import look_ahead, move, take_step
from bundwall_services.workflow.guide.ticks import proposed_ticks
from tests.guide.reading import steps_of

LOOP = (
    "1. Vent it.\n2. Wait 5 minutes.\n3. Is it clear? If yes, go to step 5.\n4. Return to step 1.\n5. Tag it."
)
VALVES = """
1. Close the suction valve XV-101.
2. Close the discharge valve XV-102.
3. Stop the pump and open the drain.
4. Do not open the vent.
5. Tell the control room.
6. Start the fan K-20.
"""


def _begun(text):
    guide = Guide(steps=steps_of(text))
    move(guide, 1)
    return guide


def _states(guide):
    return [step.state for step in guide.steps]


def test_a_loop_opens_its_steps_again_and_a_branch_passes_others():
    guide = _begun(LOOP)
    look_ahead(guide)
    assert (guide.next, guide.rule_out[0].text) == ([2, 3], "Is it clear?")
    for answer in ("", "done", "No", ""):
        take_step(guide, 0, answer, "")
    assert guide.current == 1 and set(_states(guide)) == {"open"}
    assert "for" not in guide.entries[0].departure and "Wait 5 minutes" in guide.entries[1].departure
    guide.current_since = "2020-01-01T00:00:00Z"
    for answer in ("skip", "", "y", ""):
        take_step(guide, 0, answer, "why")
    assert guide.state == "finished" and _states(guide) == ["skipped", "done", "done", "passed", "done"]
    with pytest.raises(NotReady):
        take_step(guide, 0, "", "")


def test_a_question_a_skip_and_a_second_tap_are_not_waved_through():
    guide = _begun(LOOP)
    take_step(guide, 1, "done", "")
    with pytest.raises(Stale):
        take_step(guide, 1, "done", "")
    with pytest.raises(InvalidInput, match="reason"):
        take_step(guide, 2, "skip", "")
    take_step(guide, 3, "jump", "It has waited")
    with pytest.raises(InvalidInput, match="yes or no"):
        take_step(guide, 0, "", "")
    assert guide.current == 3 and _states(guide)[:2] == ["done", "open"] and len(guide.entries) == 2


def test_a_warning_printed_under_a_step_is_seen_before_that_step_is_done(capsys):
    guide = _begun("1. Open the drain.\nWARNING: Oil sprays.\n2. Tag it.")
    guide.entries.add(kind="situation")
    guide.entries.add(kind="procedure")
    show(guide, json_only=False)
    assert "Oil sprays" in capsys.readouterr().out


def test_a_step_ticked_early_is_a_departure_and_is_not_asked_again():
    guide = _begun(VALVES)
    take_step(guide, 2, "done", "")
    take_step(guide, 1, "done", "")
    assert guide.current == 3 and [bool(entry.departure) for entry in guide.entries] == [True, False]


@pytest.mark.parametrize(
    ("fact", "expected"),
    [
        ("The suction valve is closed.", [1]),
        ("I've shut XV 102", [2]),
        ("xv-101 closed and XV-102 closed", [1, 2]),
        ("Closed XV-101 and opened XV-102", [1]),
        ("Pump stopped, drain is open", [3]),
        ("I told the control room. K-20 is not running.", [5]),
        ("K-20 is running", [6]),
        *[
            (fact, [])
            for fact in (
                *("The suction valve is not closed", "the suction valve isn't closed", "XV-101 is open"),
                *("XV-101 won't close", "I will close XV-101", "Is XV-101 closed?", "is XV-101 closed"),
                *(
                    "Close the suction valve",
                    "XV-101 is half closed",
                    "XV-101 must be closed",
                    "XV-103 closed",
                ),
                *(
                    "The valve is closed",
                    "The bypass valve is closed",
                    "The pump has stopped",
                    "Vent is open",
                ),
                *(
                    "XV-101 is closed. No, it is not.",
                    "I think XV-101 is closed",
                    "Open the drain, stop the pump",
                ),
                *("XV-101 was closed but is open now", "XV-101 is far from closed", "K-20 stopped running"),
                *("XV-101 is closed, I guess", "get XV-101 closed", "confirm XV-101 closed"),
                *("XV-101 closed. Negative.", "XV-101 is closed. Correction, XV-107", "so is XV-101 closed"),
                *("Bob, is XV-101 closed", "XV-101 is closed, right", "the control room told me"),
                *("Has XV-101 closed", "shut XV-101", "XV-101 closed, then opened again"),
            )
        ],
    ],
)
def test_only_a_plain_report_proposes_a_tick(fact, expected):
    assert proposed_ticks(fact, steps_of(VALVES)) == expected
