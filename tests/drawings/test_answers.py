"""Cases that an engineer would try, on small sheets."""

import pytest

from bundwall.errors import InvalidInput, NotFound
from bundwall.settings import Settings
from bundwall.v1.drawings_pb2 import SheetCorrection
from bundwall_services.intake.reading import read_source
from bundwall_services.intake.source import Source
from bundwall_services.retrieval.clauses import split_clauses
from bundwall_services.retrieval.title_block import read_title_block
from bundwall_services.workflow.drawings.comparison import compare
from bundwall_services.workflow.drawings.corrections import apply_correction
from bundwall_services.workflow.drawings.isolation import isolate
from bundwall_services.workflow.drawings.kept import Kept
from bundwall_services.workflow.drawings.narrative import narrative
from bundwall_services.workflow.drawings.plant import Plant
from bundwall_services.workflow.drawings.search_cards import card_text
from bundwall_services.workflow.drawings.shelf import Shelf
from bundwall_services.workflow.drawings.wording import tags_named
from tests.drawings.graphs import ids, isolated, kept, sheet, traced

PUMP = "V-1 GV-1 P-1 tee-1 NRV-1 GV-2 V-2"


def corrected(drawn, *corrections):
    content = kept(drawn).content
    for each in corrections:
        apply_correction(content, SheetCorrection(**each))
    plant = Plant(Shelf([Kept(content)]))
    return isolate(plant, plant.subject("P-1"))


def changes(older, newer):
    shelf = Shelf([kept(sheet(*older)), kept(sheet(*newer, revision="2"))])
    return [each.text for each in compare(shelf, *shelf.drawings).changes]


def test_vents_drains_and_root_valves_are_told_apart():
    draft = isolated("p 1", sheet(PUMP, "tee-1 GV-3 end-1", "tee-1 GV-4 blind-1", "tee-1 GV-5 PI-1"))
    assert {each.node: each.note for each in draft.valves} == {
        "GV-1": "",
        "GV-2": "",
        "GV-3": "a vent or drain, unless its line goes on unread",
        "GV-4": "a blanked vent or drain",
        "GV-5": "the root valve of PI-1",
    }
    assert draft.complete and ids(draft.not_isolating) == {"NRV-1"}


def test_a_bypass_is_shown_round_a_control_valve_and_closed_for_the_vessel_beyond():
    station = sheet("V-1 tee-1 GV-1 FCV-1 GV-2 tee-2 V-2", "tee-1 GV-3 tee-2")
    valve, vessel = isolated("FCV-1", station), isolated("V-2", station)
    assert (ids(valve.valves), ids(valve.bypasses)) == ({"GV-1", "GV-2"}, {"GV-3"})
    assert (ids(vessel.valves), ids(vessel.bypasses)) == ({"GV-2", "GV-3"}, set())


def test_a_discharge_valve_is_closed_though_a_relief_line_leads_round_it():
    draft = isolated("P-1", sheet("V-1 GV-1 P-1 tee-1 GV-2 V-2 GV-3 V-3", "tee-1 PSV-1 V-2"))
    assert ids(draft.valves) == {"GV-1", "GV-2", "GV-3"} and ids(draft.not_isolating) == {"PSV-1"}
    assert [each.node for each in draft.valves if "relief" in each.note] == ["GV-2"]


def test_a_valve_whose_line_to_the_pump_was_missed_is_a_doubt_until_it_is_joined_or_confirmed():
    drawn = sheet(PUMP, "V-1 GV-7", "tee-1 GV-3 end-1", source="pixels")
    x0, y0, x1, y1 = drawn.nodes[2].box
    for node in (drawn.nodes[7], drawn.nodes[9]):
        node.box[:] = x0, y0 + 40, x1, y1 + 40
    checked = {"action": "confirm"}
    (doubt,) = corrected(drawn, checked).doubts
    assert doubt.node == "GV-7" and "close to P-1" in doubt.text
    joined = corrected(drawn, checked, {"action": "add_link", "source": "GV-7", "target": "P-1"})
    assert joined.complete and "GV-7" in ids(joined.valves)
    assert corrected(drawn, checked, {"action": "confirm", "node": "GV-7"}).complete


def test_a_burner_that_data_leaves_unjoined_to_its_heater_is_a_doubt():
    drawn = sheet("V-1 GV-1 V-2 GV-2 V-3", "V-4 GV-3 V-5")
    drawn.nodes[-1].box[:] = drawn.nodes[2].box
    assert [each.node for each in isolated("V-2", drawn).doubts] == ["V-5"]


def test_an_exchanger_that_was_read_from_a_picture_is_equipment():
    drawn = sheet("V-1 GV-1 P-1 E-1", "E-1 tee-1", "~tee-1 V-2", "~tee-1 V-3")
    drawn.nodes[3].kind, drawn.nodes[3].shape = "other", "exchanger"
    assert ids(isolated("P-1", drawn).equipment) == {"E-1", "V-2", "V-3"}
    told = "E-1 takes flow from P-1; it is joined, in a direction that is not shown, to V-2 and V-3."
    assert told in narrative(kept(drawn).sheets[0])


@pytest.mark.parametrize("tag", ["PSV-7", "10-FCV-7", "NRV 7", "TCV-XXX"])
def test_a_valve_that_looks_like_a_block_valve_is_judged_by_its_tag(tag):
    drawn = sheet(PUMP)
    drawn.nodes[1].tag = tag
    assert ids(isolated("P-1", drawn).equipment) == {"V-1"}


def test_a_picture_is_complete_only_once_its_doubts_and_the_sheet_are_confirmed():
    drawn = sheet(PUMP, source="pixels")
    drawn.edges[1].doubt, drawn.nodes[1].shape = "A gap was bridged.", ""
    settled = [
        {"action": "confirm", "link": "e1"},
        {"action": "set", "node": "GV-1", "shape": "Block"},
        {"action": "confirm"},
    ]
    assert [len(corrected(drawn, *settled[:count]).doubts) for count in range(4)] == [3, 2, 1, 0]
    assert corrected(drawn, *settled).complete


def test_corrections_change_the_boundary():
    assert ids(corrected(sheet(PUMP), {"action": "remove", "node": "GV-1"}).equipment) == {"V-1"}
    assert ids(
        corrected(sheet(PUMP), {"action": "add_link", "source": "P-1", "target": "V-2"}).equipment
    ) == {"V-2"}
    added = {"action": "add_node", "link": "e2", "kind": "valve", "shape": "block", "tag": "GV-9"}
    assert {each.tag for each in corrected(sheet(PUMP), added).valves} == {"GV-1", "GV-9"}
    assert not corrected(sheet(PUMP), {"action": "remove", "link": "e1"}).complete


@pytest.mark.parametrize(
    "correction",
    [
        {"action": "set", "node": "GV-1"},
        {"action": "set", "node": "GV-1", "shape": "round"},
        {"action": "set", "node": "GV-1", "tag": "a\0b"},
        {"action": "set", "node": "GV-1", "box": [0, 0, float("nan"), 5]},
        {"action": "set", "link": "e1", "flows_to": "V-2"},
        {"action": "add_link", "source": "P-1", "target": "p1"},
        {"action": "remove"},
    ],
)
def test_bad_corrections_are_refused(correction):
    with pytest.raises(InvalidInput):
        corrected(sheet(PUMP), correction)


def test_connectors_that_fit_equally_well_are_not_guessed():
    here, there = sheet("V-1 GV-1 P-1 to-2"), sheet("to-1-a GV-2 V-2", "to-1-b GV-3 V-3", number="PID-2")
    (end,) = isolated("P-1", here, there).open_ends
    assert end.note == "2 connectors on PID-2 Rev 1 fit it equally well"


def test_the_newest_revision_answers_and_a_repeated_tag_is_asked_about():
    newer = sheet(PUMP.replace("GV-2", "GV-8"), revision="10")
    assert ids(isolated("P-1", newer, sheet(PUMP, revision="9")).valves) == {"GV-1", "GV-8"}
    with pytest.raises(InvalidInput, match="2 symbols have the tag"):
        isolated("P-1", newer, sheet("P-1 V-7", number="PID-2"))
    with pytest.raises(NotFound):
        isolated("P-11", newer)


def test_data_goes_before_a_picture_of_the_same_revision_which_is_named():
    draft = isolated("P-1", sheet(PUMP.replace("GV-2", "GV-8"), source="pixels"), sheet(PUMP))
    assert ids(draft.valves) == {"GV-1", "GV-2"} and "is the same sheet" in draft.doubts[0].text


def test_a_line_without_arrows_is_neither_upstream_nor_downstream():
    found = traced("V-1", sheet("V-0 V-1", "~V-1 GV-1 V-2"))
    assert (ids(found.upstream), ids(found.downstream)) == ({"V-0"}, set())
    assert ids(found.unknown_direction) == {"GV-1", "V-2"}


def test_a_trace_through_an_exchanger_says_that_it_may_have_changed_sides():
    (doubt,) = traced("V-1", sheet("V-1 E-1 V-2", "V-3 E-1 V-4")).doubts
    assert doubt.node == "E-1" and "two sides" in doubt.text


def test_each_kind_of_change_is_told_once():
    assert changes([PUMP], [PUMP.replace("GV-2", "GV-8")]) == ["GV-8: its tag “GV-2” is now “GV-8”."]
    assert changes([PUMP], [PUMP.replace(" NRV-1", "")]) == [
        "Removed check valve NRV-1, next to GV-2 and P-1."
    ]
    assert changes([PUMP], [PUMP, "V-1 V-2"]) == ["V-1 is now joined by a pipe to V-2."]
    assert changes([PUMP, "V-2 V-3"], [PUMP, "V-3 V-2"]) == [
        "The flow is reversed: it now leaves V-3 towards V-2."
    ]
    assert changes([PUMP, "V-1 GV-3 V-2"], [PUMP]) == [
        "Removed block valve GV-3, next to V-1 and V-2, and the path through it."
    ]
    assert changes([f"6-P-1:{PUMP}"], [f"8-P-1:{PUMP}"]) == [
        "Added line number 8-P-1.",
        "Removed line number 6-P-1.",
    ]


def test_a_search_card_is_not_taken_for_a_controlled_document():
    drawing = kept(sheet(*(f"L-{n}:V-{n} GV-{n} PI-{n}" for n in range(8)), number="PID 160", revision="A"))
    card = read_source(Source("card", card_text(drawing, drawing.sheets).encode(), Settings()))
    front, tags = split_clauses(card)
    assert "GV-7" in tags.text and not read_title_block(card, front).number


def test_tags_are_found_in_a_sentence():
    plant = Plant(Shelf([kept(sheet(f'6"-P-1-A2:{PUMP}'))]))
    assert tags_named(plant, "What lies between p 1, (V-2) and 6-P-1-A2?") == ["p 1", "V-2", "6-P-1-A2"]
    assert tags_named(plant, "Isolate P-12, P-1A or P-1 A") == ["P-1"]
