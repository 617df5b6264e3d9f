"""Lines on small drawings, whose symbols are given, so that no model takes part."""

import math
from itertools import pairwise

import cv2
import numpy as np
import pytest

from bench._pid_score import Graph, link_tally, links, symbol_tallies
from bundwall_services.intake.pid.lines import connect
from bundwall_services.intake.pid.lines.strokes import Stroke
from bundwall_services.intake.pid.marks import ARROW, Symbol

WEST, EAST, NORTH, SOUTH = (100, 250), (600, 250), (350, 80), (350, 420)


class Sketch:
    """Bubbles are 40 pixels wide. A valve is named by a letter, and a line to it ends at its middle."""

    def __init__(self):
        self.strokes, self.blots, self.words, self.symbols = [], [], [], {}
        for number in range(3):
            self.bubble(f"spare{number}", 80 + 60 * number, 60)

    def line(self, *points, width=2):
        self.strokes += [Stroke(a, b, width) for a, b in pairwise(points)]

    def box(self, x0, y0, x1, y1, width=1):
        self.line((x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0), width=width)

    def arc(self, x, y, radius, start=0, end=360, width=1):
        turns = np.radians(np.linspace(start, end, 25))
        self.line(*((x + radius * math.cos(t), y + radius * math.sin(t)) for t in turns), width=width)

    def bubble(self, name, x, y):
        self.arc(x, y, 20)
        self.symbols[name] = Symbol("instrument", "", (x - 20, y - 20, x + 20, y + 20), 1)

    def bowtie(self, x, y):
        self.line(
            (x - 12, y - 8), (x + 12, y + 8), (x + 12, y - 8), (x - 12, y + 8), (x - 12, y - 8), width=1
        )

    def valves(self, **places):
        for name, (x, y) in places.items():
            self.bowtie(x, y)
            self.symbols[name] = Symbol("valve", "block", (x - 13, y - 9, x + 13, y + 9), 1)

    def arrow(self, x, y, way):
        self.blots.append([(x + 8 * way, y), (x - 8 * way, y - 5), (x - 8 * way, y + 5)])
        self.symbols[f"arrow{x}"] = Symbol(ARROW, "", (x - 8, y - 5, x + 8, y + 5), 1)

    def picture(self):
        fine = np.full((1500, 2100), 255, np.uint8)
        for stroke in self.strokes:
            ends = (np.array([stroke.start, stroke.end]) * 3 + 1).round().astype(int)
            cv2.line(fine, *ends, 0, 3 * stroke.width - 1)
        for blot in self.blots:
            cv2.fillPoly(fine, [np.array(blot) * 3 + 1], 0)
        grey = cv2.resize(fine, (700, 500), interpolation=cv2.INTER_AREA)
        boxes = []
        for text, x, y in self.words:
            cv2.putText(grey, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 0, 1, cv2.LINE_AA)
            width, height = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)[0]
            boxes.append((x - 1, y - height - 1, x + width + 1, y + 2))
        return grey, boxes


class Reading:
    def __init__(self, sketch, form):
        grey, boxes = sketch.picture()
        if form == "scan":
            grain = np.random.default_rng(9).normal(0, 7, grey.shape)
            grey = (cv2.GaussianBlur(grey, (0, 0), 0.5) * 0.85 + 20 + grain).clip(0, 255).astype(np.uint8)
        strokes = sketch.strokes if form == "vector" else None
        nodes, self.edges = connect(grey, list(sketch.symbols.values()), boxes, strokes)
        given = [name for name, symbol in sketch.symbols.items() if symbol.kind != ARROW]
        self.added = [node for node in nodes[len(given) :] if node.kind != "junction"]
        self.open_ends = [node for node in nodes if node.shape == "open_end"]
        self.names = {node.id: name for node, name in zip(nodes, given, strict=False)}
        self.names |= {node.id: "?" for node in self.added}
        pairs = links(
            Graph({n.id: (n.kind, n.box) for n in nodes}, [(e.source, e.target) for e in self.edges])
        )
        self.pairs = {"".join(sorted(self.names[end] for end in pair)) for pair in pairs}
        self.doubted = any(item.doubt for item in (*nodes, *self.edges))
        self.kinds = sorted(edge.kind for edge in self.edges)
        self.flows = {
            self.names.get(e.source, "+") + self.names.get(e.target, "+") for e in self.edges if e.directed
        }


@pytest.fixture(params=["clean", "scan", "vector"])
def read(request):
    return lambda sketch: Reading(sketch, request.param)


@pytest.fixture
def sketch():
    """Valves a and b, face to face."""
    sketch = Sketch()
    sketch.valves(a=WEST, b=EAST)
    return sketch


@pytest.fixture
def piped(sketch):
    sketch.line((112, 250), (588, 250))
    return sketch


@pytest.fixture
def crossed(piped):
    """Valves c and d too, with their line left to be drawn between y = 200 and 300."""
    piped.valves(c=(200, 140), d=(500, 360))
    piped.line((212, 140), (350, 140), (350, 200))
    piped.line((350, 300), (350, 360), (488, 360))
    return piped


EVERY_PAIR = {"ab", "ac", "ad", "bc", "bd", "cd"}


def test_a_tee_joins(piped, read):
    piped.valves(c=(500, 360))
    piped.line((350, 250), (350, 360), (488, 360))
    found = read(piped)
    assert (found.pairs, found.kinds, found.doubted) == ({"ab", "ac", "bc"}, ["process"] * 3, False)


def test_a_plain_cross_is_a_doubtful_crossing(crossed, read):
    crossed.line((350, 200), (350, 300))
    found = read(crossed)
    assert found.pairs == {"ab", "cd"}
    assert all(edge.doubt for edge in found.edges)


def test_a_dot_joins_a_cross(crossed, read):
    crossed.line((350, 200), (350, 300))
    crossed.blots.append(cv2.ellipse2Poly((350, 250), (6, 6), 0, 0, 360, 20))
    found = read(crossed)
    assert (found.pairs, found.doubted) == (EVERY_PAIR, False)


def test_a_gap_is_a_sure_crossing(crossed, read):
    crossed.line((350, 200), (350, 242))
    crossed.line((350, 258), (350, 300))
    found = read(crossed)
    assert (found.pairs, found.doubted) == ({"ab", "cd"}, False)


def test_a_hop_is_a_sure_crossing(crossed, read):
    crossed.line((350, 200), (350, 241))
    crossed.arc(350, 250, 9, -90, 90, width=2)
    crossed.line((350, 259), (350, 300))
    found = read(crossed)
    assert (found.pairs, found.doubted) == ({"ab", "cd"}, False)


def test_where_crossings_have_gaps_a_plain_cross_is_a_doubtful_junction(crossed, read):
    crossed.line((350, 200), (350, 300))
    crossed.valves(e=(560, 150), f=(640, 330))
    crossed.line((548, 150), (530, 150), (530, 242))
    crossed.line((530, 258), (530, 330), (628, 330))
    found = read(crossed)
    assert (found.pairs, found.doubted) == (EVERY_PAIR | {"ef"}, True)


def test_a_dashed_line_is_a_signal_and_does_not_join_the_pipe_that_it_crosses(piped, read):
    piped.bubble("x", *NORTH)
    piped.bubble("y", *SOUTH)
    for y in range(100, 400, 16):
        piped.line((350, y), (350, y + 10), width=1)
    found = read(piped)
    assert (found.pairs, found.kinds, found.doubted) == ({"ab", "xy"}, ["process", "signal"], False)


def test_a_bubble_hangs_on_a_leader(piped, read):
    piped.bubble("x", 350, 180)
    piped.line((350, 200), (350, 250), width=1)
    found = read(piped)
    assert (found.kinds, found.doubted) == (["leader", "process", "process"], False)


def test_a_slanting_leader_goes_and_a_square_one_is_doubted(sketch, read):
    sketch.line((112, 250), (588, 250), width=4)
    sketch.words += [("NOTE 1", 175, 175), ("NOTE 2", 395, 175)]
    sketch.line((205, 182), (260, 250), width=1)
    sketch.line((420, 182), (420, 250), width=1)
    found = read(sketch)
    assert found.kinds == ["leader", "process", "process"]
    assert [edge.kind for edge in found.edges if edge.doubt] == ["leader"]


def test_a_pipe_through_the_edge_of_a_box_does_not_join_its_symbol(piped, read):
    piped.valves(c=(350, 236))
    piped.symbols["c"] = Symbol("valve", "block", (335, 224, 365, 253), 1)
    assert read(piped).pairs == {"ab"}


@pytest.mark.parametrize(("way", "flows"), [(1, {"ab", "bc"}), (-1, {"cb", "ba"})])
@pytest.mark.parametrize("filled", [True, False])
def test_an_arrow_gives_the_flow_on_both_sides_of_a_valve(piped, read, way, flows, filled):
    piped.symbols["c"] = Symbol("vessel", "", (620, 330, 680, 420), 1)
    piped.box(620, 330, 680, 420)
    piped.line((612, 250), (650, 250), (650, 330))
    if filled:
        piped.arrow(300, 250, way)
    else:
        piped.line((300 - 10 * way, 243), (300, 250), (300 - 10 * way, 257), width=1)
    assert read(piped).flows == flows


def test_no_flow_is_given_without_an_arrow_or_against_one(piped, read):
    assert not read(piped).flows
    piped.arrow(250, 250, 1)
    piped.arrow(450, 250, -1)
    assert not read(piped).flows


def test_a_line_runs_through_lettering(piped, read):
    piped.words.append(("6-P-1042-A1", 280, 255))
    found = read(piped)
    assert (found.pairs, found.open_ends, found.added) == ({"ab"}, [], [])


@pytest.mark.parametrize(("end", "words"), [(292, []), (400, [("6-P-1042-A1", 286, 255)])])
def test_a_line_that_is_carried_over_a_gap_is_doubted(sketch, read, end, words):
    sketch.line((112, 250), (280, 250))
    sketch.line((end, 250), (588, 250))
    sketch.words += words
    found = read(sketch)
    assert (found.pairs, found.doubted) == ({"ab"}, True)


def test_a_wide_gap_leaves_two_open_ends(sketch, read):
    sketch.line((112, 250), (280, 250))
    sketch.line((400, 250), (588, 250))
    found = read(sketch)
    assert not found.pairs
    assert [bool(end.doubt) for end in found.open_ends] == [True, True]


def test_the_border_and_tables_are_no_lines(piped, read):
    piped.box(8, 8, 692, 492, width=2)
    piped.box(22, 22, 678, 478, width=2)
    piped.symbols["letter"] = Symbol("other", "flange", (676, 300, 694, 318), 1)
    for x, y in [(x, y) for x in (378, 478, 578) for y in (378, 428)] + [(60, 340), (160, 340)]:
        piped.box(x, y, x + 100, y + 50)
        piped.words.append(("REV 2", x + 20, y + 30))
    found = read(piped)
    assert (found.pairs, len(found.edges), found.added) == ({"ab"}, 1, [])


def test_a_line_to_the_border_is_an_open_end(piped, read):
    piped.box(22, 22, 678, 478, width=2)
    piped.line((612, 250), (678, 250))
    found = read(piped)
    assert (found.pairs, len(found.open_ends), len(found.edges)) == ({"ab"}, 1, 2)


def test_a_ring_main_is_no_border(read):
    ring = Sketch()
    ring.valves(a=(350, 25), b=(350, 470))
    for x, side in ((338, 30), (362, 670)):
        ring.line((x, 25), (side, 25), (side, 470), (x, 470))
    found = read(ring)
    assert (found.pairs, found.kinds, found.added) == ({"ab"}, ["process"] * 2, [])


def test_a_missed_valve_parts_the_line_and_is_doubted(sketch, read):
    sketch.line((112, 250), (338, 250))
    sketch.bowtie(350, 250)
    sketch.line((362, 250), (588, 250))
    found = read(sketch)
    assert found.pairs == {"?a", "?b"}
    assert [(node.kind, bool(node.doubt)) for node in found.added] == [("valve", True)]


@pytest.mark.parametrize("shell_found", [True, False])
def test_a_missed_vessel_or_its_missed_heads_are_no_pipes(sketch, read, shell_found):
    sketch.line((112, 250), (240, 250))
    sketch.arc(280, 250, 40, 90, 270)
    sketch.box(280, 210, 420, 290)
    sketch.arc(420, 250, 40, -90, 90)
    sketch.line((460, 250), (588, 250))
    if shell_found:
        sketch.symbols["v"] = Symbol("vessel", "", (280, 210, 420, 290), 1)
    found = read(sketch)
    assert (found.pairs, len(found.edges)) == ({"av", "bv"} if shell_found else {"?a", "?b"}, 2)
    assert [(node.kind, bool(node.doubt)) for node in found.added] == [("vessel", True)] * (not shell_found)


@pytest.mark.parametrize(("plate", "pairs"), [((292, 368), {"av"}), ((200, 460), set())])
def test_a_cover_belongs_to_its_vessel_but_a_passing_pipe_does_not(sketch, read, plate, pairs):
    sketch.symbols["v"] = Symbol("vessel", "", (300, 330, 360, 430), 1)
    sketch.box(300, 330, 360, 430)
    sketch.line((plate[0], 324), (plate[1], 324), width=1)
    sketch.line((112, 250), (330, 250), (330, 324))
    assert read(sketch).pairs == pairs


@pytest.mark.parametrize("degrees", [210, 225, 302])
@pytest.mark.parametrize("flanged", [True, False])
def test_a_slanting_nozzle_has_its_flange_but_a_slashed_line_has_none(sketch, read, degrees, flanged):
    def place(out, aside=0):
        point = complex(out, aside) * np.exp(1j * math.radians(degrees))
        return 350 + point.real, 380 + point.imag

    sketch.symbols["v"] = Symbol("vessel", "", (290, 320, 410, 440), 1)
    sketch.arc(350, 380, 60)
    sketch.line(place(60), place(78 if flanged else 84), width=1)
    for out in (78, 84):
        sketch.line(place(out, -9), place(out, 9), width=1)
    sketch.line(place(84), place(120), (place(120)[0], 250), (112, 250))
    found = read(sketch)
    assert found.pairs == ({"?a", "?v"} if flanged else {"av"})
    assert [node.shape for node in found.added] == ["flange"] * flanged


def test_a_short_nozzle_joins_the_valve_that_is_bolted_to_it(sketch, read):
    sketch.symbols["v"] = Symbol("vessel", "", (130, 200, 190, 300), 1)
    sketch.box(130, 200, 190, 300)
    sketch.line((117, 250), (130, 250), width=1)
    sketch.line((117, 243), (117, 257), width=1)
    assert read(sketch).pairs == {"av"}


def test_a_loop_of_bare_pipe_is_no_equipment_and_is_never_lost_in_silence(piped, read):
    piped.line((280, 250), (280, 330), (420, 330), (420, 250))
    found = read(piped)
    assert not found.added
    assert found.pairs == {"ab"} or found.doubted


def test_a_pipe_under_its_number_is_no_underline(sketch, read):
    sketch.symbols["v"] = Symbol("vessel", "", (400, 330, 460, 420), 1)
    sketch.box(400, 330, 460, 420)
    sketch.line((300, 380), (400, 380))
    sketch.words.append(("6-P-1042-A1-HC", 296, 375))
    assert len(read(sketch).open_ends) == 1


def test_supports_between_vessels_are_doubted(sketch, read):
    for name, y in (("u", 120), ("v", 240)):
        sketch.symbols[name] = Symbol("vessel", "", (250, y, 450, y + 70), 1)
        sketch.box(250, y, 450, y + 70)
    for x in (310, 390):
        sketch.line((x, 190), (x, 240), width=1)
    assert [bool(edge.doubt) for edge in read(sketch).edges] == [True, True]


@pytest.mark.parametrize("seed", range(3))
def test_any_tangle_gives_a_sound_graph(read, seed):
    tangle, chance = Sketch(), np.random.default_rng(seed)
    for number in range(60):
        x, y = (chance.integers(2, (34, 24)) * 20).tolist()
        dx, dy = (chance.integers(-12, 12, 2) * chance.choice([1, 4, 20])).tolist()
        tangle.line((x, y), (x + dx, y), (x + dx * (number % 3), y + dy), width=1 + number % 2)
        match number % 10:
            case 0:
                tangle.valves(**{f"v{number}": (x, y)})
            case 1:
                tangle.bubble(f"b{number}", x, y)
            case 2:
                tangle.arrow(x, y, 1)
            case 3:
                tangle.words.append(("N1 80", x, y))
    found = read(tangle)
    assert found.edges
    assert all(edge.source != edge.target and len(edge.path) >= 4 for edge in found.edges)
    assert all(end.doubt for end in found.open_ends)


def test_a_blank_sheet_has_no_lines():
    assert connect(np.full((200, 300), 255, np.uint8), [], []) == ([], [])


def test_a_link_is_scored_only_between_symbols_with_none_between():
    places = {name: ("valve", (20 * n, 0, 20 * n + 10, 10)) for n, name in enumerate("abc")}
    truth = Graph(places | {"j": ("connector", (0, 0, 1, 1))}, list(pairwise("ajbc")))
    found = Graph({name: places[name] for name in "ac"}, [("a", "c")])
    assert links(truth) == {frozenset("ab"), frozenset("bc")}
    assert link_tally(truth, truth).f1 == 1
    assert link_tally(found, truth).f1 == 0
    assert symbol_tallies(found, truth)["valve"].f1 == 0.8
