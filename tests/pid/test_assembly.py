"""Sheets assembled from small drawings, with the symbols and the lettering given as they may be misread."""

import numpy as np
import pytest

from bench._pid_score import Graph, links
from bundwall_services.intake.pid.assembly import assemble
from bundwall_services.intake.pid.lettering.text import Text, Word
from bundwall_services.intake.pid.marks import Symbol
from bundwall_services.intake.pid.view import View
from tests.pid.test_lines import Sketch


def assembled(sketch, **boxes):
    texts = [Text((Word(text.replace("_", "-"), box),)) for text, box in boxes.items()]
    return assemble(View(sketch.picture()[0], 10, np.eye(3)), list(sketch.symbols.values()), {}, texts, None)


def joined(sheet):
    kinds = {node.id: node.kind for node in sheet.nodes}
    graph = Graph({n.id: (n.kind, n.box) for n in sheet.nodes}, [(e.source, e.target) for e in sheet.edges])
    return sorted("-".join(sorted(kinds[end] for end in link)) for link in links(graph))


@pytest.fixture
def sketch():
    """A valve, and a line from it to x = 290."""
    sketch = Sketch()
    sketch.valves(a=(250, 250))
    sketch.line((262, 250), (290, 250))
    return sketch


def test_a_valve_and_its_stub_are_no_word(sketch):
    sketch.box(290, 200, 350, 300)
    sketch.symbols["v"] = Symbol("vessel", "", (290, 200, 350, 300), 1)
    sheet = assembled(sketch, XII=(236, 240, 290, 260))
    assert (joined(sheet), list(sheet.texts)) == (["valve-vessel"], [])


def test_the_rim_of_a_pump_is_no_flange_and_its_pipe_is_kept(sketch):
    for x in (290, 294):
        sketch.line((x, 242), (x, 258), width=1)
    sketch.line((294, 250), (299, 250), width=1)
    sketch.box(299, 220, 370, 280)
    sketch.symbols["p"] = Symbol("pump", "", (299, 220, 370, 280), 1)
    sketch.symbols["f"] = Symbol("other", "flange", (288, 241, 296, 259), 1)
    assert joined(assembled(sketch)) == ["pump-valve"]


def test_a_row_of_bubbles_is_no_machine(sketch):
    sketch.symbols["m"] = Symbol("other", "machine", (60, 40, 220, 80), 0.7)
    assert "other" not in {node.kind for node in assembled(sketch).nodes}


def test_a_large_tag_prefers_a_vessel_to_an_unknown_mark(sketch):
    for name, kind, box in (("v", "vessel", (290, 200, 350, 300)), ("mark", "other", (410, 290, 505, 340))):
        sketch.box(*box)
        sketch.symbols[name] = Symbol(kind, "", box, 1)
    sheet = assembled(sketch, D_101=(260, 325, 410, 347))
    assert [node.kind for node in sheet.nodes if node.tag == "D-101"] == ["vessel"]


@pytest.mark.parametrize("valved", [False, True])
def test_a_bank_of_fans_is_found_by_its_tag_but_a_loop_with_a_valve_is_not(sketch, valved):
    sketch.box(290, 100, 610, 420)
    if valved:
        sketch.valves(b=(450, 100))
    else:
        for x, y in ((290, 100), (450, 100), (290, 260), (450, 260)):
            sketch.box(x, y, x + 160, y + 160)
            sketch.arc(x + 80, y + 80, 64)
            sketch.line((x + 20, y + 10), (660, y + 10))
            sketch.arrow(x + 100 + y // 100, y + 10, 1)
    sheet = assembled(sketch, AC_150=(400, 435, 520, 457), HV_1=(235, 264, 265, 274))
    found = [list(node.box) for node in sheet.nodes if node.tag == "AC-150" and node.doubt]
    assert found == ([] if valved else [pytest.approx([290, 100, 610, 420], abs=3)])
    assert joined(sheet) == ["valve-valve" if valved else "other-valve"]
