from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.v1.sheets_pb2 import SheetEdge, SheetNode
from bundwall_services.intake.pid.lettering.rows import cut_rows
from bundwall_services.intake.pid.lettering.spelling import spelt
from bundwall_services.intake.pid.lettering.text import Text, Word
from bundwall_services.intake.pid.tags.doubts import CONTESTED, UNREAD
from bundwall_services.intake.pid.tags.grammar import drawing_in, line_number_in, tags_in
from bundwall_services.intake.pid.tags.instruments import name_instruments
from bundwall_services.intake.pid.tags.line_numbers import number_lines
from bundwall_services.intake.pid.tags.orphans import missed_bubbles, missed_symbols
from bundwall_services.intake.pid.tags.symbols import name_symbols
from bundwall_services.intake.pid.tags.title_block import read_title_block
from bundwall_services.intake.scan.models import Character
from bundwall_services.intake.scan.pixels import Rect

SIZE = 10


def text(line, x=0, y=0, certainty=0.99):
    """In letters 10 high and 7 wide."""
    words = []
    for word in line.split():
        words.append(Word(word, (x, y, x + 7 * len(word), y + SIZE), certainty))
        x += 7 * len(word) + 7
    return Text(tuple(words))


def paper():
    return np.full((600, 800), 255, np.uint8)


def valve(x, y):
    return SheetNode(id=f"{x},{y}", kind="valve", box=(x - 10, y - 6, x + 10, y + 6))


@pytest.mark.parametrize(
    ("line", "tags", "number"),
    [
        ("P-4410A", ["P-4410A"], None),
        ("SV 104.01", ["SV 104.01"], None),
        ("GV-1 GV-2", ["GV-1", "GV-2"], None),
        ("CVCS-PU-117/", ["CVCS-PU-117"], None),
        ("ACC-PU-152ACC-PU-153", ["ACC-PU-152", "ACC-PU-153"], None),
        ("P-101A/B", ["P-101A/B"], None),
        ("DN80", [], None),
        ("DRAIN BEFORE OPENING P-101", [], None),
        ('6"-P-2001-A1A-', [], '6"-P-2001-A1A'),
        ("SIZE-TBS-102-SPEC", [], "SIZE-TBS-102-SPEC"),
        ("KWa 10230 16AB3 80N1", [], "KWa 10230 16AB3 80"),
    ],
)
def test_tags_are_told_from_line_numbers_and_notes(line, tags, number):
    assert [tag.text for tag in tags_in(text(line))] == tags
    assert getattr(line_number_in(text(line)), "text", None) == number


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text('AVPN019-"./ ', min_size=1).filter(str.strip))
def test_a_tag_is_never_made_up(line):
    printed = text(line)
    assert all(found.text in printed.text for found in (*tags_in(printed), line_number_in(printed)) if found)


@pytest.mark.parametrize(
    ("rows", "drawing"),
    [
        (["FROM D-4108", "TBR-PID-4100"], "TBR-PID-4100"),
        (["ACCPID150-1(C-12)"], "PID 150-1 (C-12)"),
        (["VENT"], ""),
    ],
)
def test_the_drawing_that_a_connector_names(rows, drawing):
    assert drawing_in(rows) == drawing


@pytest.mark.parametrize(("seen", "meant"), [("P-1O1", "P-101"), ("FO101", "FO101"), ("4IN", "4IN")])
def test_lookalikes_are_settled_by_their_neighbours(seen, meant):
    assert spelt([Character(letter, 0, 1, "") for letter in seen])[0] == meant


def test_a_faint_or_contested_tag_carries_its_doubt():
    clear, faint, one, other = valve(100, 100), valve(300, 100), valve(500, 100), valve(500, 140)
    tags = [text("GV-1", 86, 110), text("GV-2", 286, 110, certainty=0.6), text("GV-3", 486, 114)]
    name_symbols([clear, faint, one, other], tags, SIZE)
    named = [(node.tag, node.doubt) for node in (clear, faint, one, other)]
    assert named == [("GV-1", ""), ("GV-2", UNREAD), ("GV-3", CONTESTED), ("", "")]


def test_a_vessel_takes_neither_its_nozzles_nor_its_valves_tag():
    vessel = SheetNode(kind="vessel", box=(100, 100, 200, 300))
    name_symbols([vessel], [text("N1", 105, 150), text("GV-1", 202, 200), text("D-7", 140, 330)], SIZE)
    assert vessel.tag == "D-7"


def test_a_mended_bubble_is_doubted():
    plain, mended = SheetNode(), SheetNode()
    name_instruments([(plain, [text("PIC"), text("101A")]), (mended, [text("UT"), text("102")])])
    assert [(node.tag, node.doubt) for node in (plain, mended)] == [("PIC-101A", ""), ("LIT-102", UNREAD)]


def test_a_letter_that_a_twin_has_is_put_back_with_a_doubt():
    rows = ("LT", "7A"), ("LIT", "7B"), ("PI", "8A"), ("PIT", "8B"), ("FT", "9"), ("FIT", "9")
    bubbles = [(SheetNode(), [text(letters), text(loop)]) for letters, loop in rows]
    name_instruments(bubbles)
    assert [node.tag for node, _ in bubbles] == ["LIT-7A", "LIT-7B", "PI-8A", "PIT-8B", "FT-9", "FIT-9"]
    assert [node.doubt for node, _ in bubbles] == [UNREAD, *[""] * 5]


def test_large_type_is_cut_out_whole_from_a_thin_box():
    grey = paper()
    cv2.putText(grey, "TBR 4400", (100, 100), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 0)
    ys, xs = np.nonzero(grey < 200)
    (strip,) = cut_rows(grey, [Rect(105, 88, 200, 95)], SIZE)
    assert strip.rect == (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)


def test_a_missed_valve_is_found_by_its_tag_and_bare_paper_gives_none():
    grey = paper()
    cv2.polylines(grey, [np.array([(90, 94), (110, 106), (110, 94), (90, 106)])], True, 0)
    tags = [text("PSV-101", 76, 112), text("GV-102", 400, 400)]
    (found,) = missed_symbols(grey, [], tags, tags, SIZE)
    assert (found.kind, found.shape) == ("valve", "relief")
    assert found.box == pytest.approx((90, 94, 110, 106), abs=3)


def test_a_missed_bubble_needs_its_round_outline():
    grey = paper()
    cv2.circle(grey, (100, 100), 20, 0)
    cv2.rectangle(grey, (280, 80), (320, 120), 0)
    rows = [text(row, x - 3.5 * len(row), y) for x in (100, 300) for row, y in (("PI", 88), ("101", 102))]
    (found,) = missed_bubbles(grey, [], rows)
    assert found.box == pytest.approx((80, 80, 120, 120), abs=2)


def test_a_line_number_passes_a_valve_but_not_a_pump():
    nodes = [SheetNode(id=kind, kind=kind) for kind in ("vessel", "valve", "pump", "off_page")]
    edges = [
        SheetEdge(source=a.id, target=b.id, kind="process", path=(200 * n, 100, 200 * n + 180, 100))
        for n, (a, b) in enumerate(pairwise(nodes))
    ]
    number_lines(nodes, edges, [text("8-P-4417-A2A", 40, 86)], paper(), SIZE)
    assert [edge.line_number for edge in edges] == ["8-P-4417-A2A", "8-P-4417-A2A", ""]


def test_an_empty_cell_takes_nothing_from_the_next_and_a_date_may_run_into_a_label():
    grey = paper()
    for left, top in ((500, 500), (640, 500), (500, 540)):
        cv2.rectangle(grey, (left, top), (left + 140, top + 40), 0)
    block = read_title_block(
        [text("DRAWING NO.", 505, 505), text("REV", 645, 505), text("2", 700, 522)], grey
    )
    assert (block.number, block.revision) == ("", "2")
    assert read_title_block([text("2016-04-01DRAWING NO 123/A93", 520, 560)], paper()).number == "123/A93"


def test_a_title_block_of_plain_rows():
    grey = paper()
    cv2.rectangle(grey, (500, 500), (790, 590), 0)
    rows = ["A REFINERY", "TITLE: CRUDE HEATER", "DRAWING NO: TBR-PID-4500 REV: 2"]
    block = read_title_block([text(row, 520, 515 + 22 * n) for n, row in enumerate(rows)], grey)
    assert (block.title, block.number, block.revision) == ("CRUDE HEATER", "TBR-PID-4500", "2")
