"""Tracing, isolation and comparison on seeded random plants, judged by plain walks of the same graph."""

import itertools
import random

import networkx as nx
import pytest

from bundwall_services.workflow.drawings.comparison import compare
from bundwall_services.workflow.drawings.shelf import Shelf
from tests.drawings.graphs import ids, isolated, kept, sheet, traced

SEEDS = range(100)
IN_LINE = ("GV", "GV", "GV", "GV", "NRV", "FCV", "PSV")


def plant(seed, arrows=1.0):
    """Up to three sheets, and the whole as a graph. V-0 is the subject."""
    chance, count = random.Random(seed), itertools.count(100)
    pages = range(1, chance.randint(1, 3) + 1)
    hubs = {"V-0": 1} | {
        f"{chance.choice(['V', 'P', 'tee'])}-{each}": chance.choice(pages)
        for each in range(1, chance.randint(2, 9))
    }
    runs, whole = {page: [] for page in pages}, nx.MultiDiGraph()
    for number in range(chance.randint(2, 14)):
        start, end = chance.sample(sorted(hubs), 2) if number else ("V-0", list(hubs)[1])
        here, there = hubs[start], hubs[end]
        if chance.random() < 0.15:
            end, there = f"{chance.choice(['end', 'blind'])}-{next(count)}", here
        parts = [[start, *(f"{chance.choice(IN_LINE)}-{next(count)}" for _ in range(chance.randint(0, 3)))]]
        if here != there:
            parts = [[*parts[0], f"to-{there}-{number}"], [f"to-{here}-{number}"]]
        parts[-1].append(end)
        mark = "~" * (chance.random() > arrows)
        for page, names in zip((here, there), parts, strict=False):
            runs[page].append(f"{mark}L{number}:{' '.join(names)}")
        nx.add_path(whole, itertools.chain(*parts))
    return [sheet(*runs[page], number=f"PID-{page}") for page in pages if runs[page]], whole


def reach(whole, closed):
    """From V-0, in any direction. A closed valve is reached, and not passed."""
    pipes = nx.Graph(whole)
    inside = nx.node_connected_component(pipes.subgraph(set(pipes) - closed), "V-0")
    return inside, set(nx.node_boundary(pipes, inside))


@pytest.mark.parametrize("arrows", [1.0, 0.5])
def test_closing_the_listed_valves_cuts_the_subject_off_and_none_is_spare(arrows):
    complete = 0
    for seed in SEEDS:
        sheets, whole = plant(seed, arrows)
        draft = isolated("V-0", *sheets)
        relieved = ids(each for each in draft.valves if "relief" in each.note)
        closed = ids(draft.valves) - relieved
        inside, boundary = reach(whole, closed)
        assert all(name.startswith("GV") for name in closed), seed
        assert boundary == closed and inside | closed == ids(draft.nodes), seed
        smallest = reach(whole, {name for name in whole if name.startswith("GV")})[0]
        assert inside - smallest == relieved | {n for n in ids(draft.not_isolating) if "GV" in n}, seed
        assert all(set(nx.all_neighbors(whole, valve)) - inside for valve in closed), seed
        assert {n for n in inside if n.startswith(("NRV", "FCV", "PSV"))} <= ids(draft.not_isolating), seed
        assert {n for n in inside if n.startswith(("V-", "P-"))} == {"V-0", *ids(draft.equipment)}, seed
        loose = {n for n in inside if whole.degree(n) == 1 and not n.startswith(("V-", "blind"))}
        assert ids(draft.open_ends) == loose and draft.complete == (not loose), seed
        complete += draft.complete
    assert 20 < complete < len(SEEDS) - 20


def test_a_doubtful_link_or_a_missing_sheet_at_the_boundary_is_always_shown():
    for seed in SEEDS:
        sheets, whole = plant(seed)
        valves = isolated("V-0", *sheets).valves
        inside = reach(whole, ids(each for each in valves if "relief" not in each.note))[0]
        alone = isolated("V-0", sheets[0])
        assert {name for name in ids(alone.nodes) if name.startswith("to-")} <= ids(alone.open_ends), seed
        edge = random.Random(seed).choice([edge for each in sheets for edge in each.edges])
        edge.doubt = "A gap was bridged."
        draft = isolated("V-0", *sheets)
        touches = bool({edge.source, edge.target} & inside)
        assert [each.link for each in draft.doubts] == [edge.id] * touches, seed
        assert not (touches and (draft.complete or "NOT COMPLETE" not in draft.summary)), seed


def test_a_trace_is_the_graphs_ancestors_and_descendants():
    for seed in SEEDS:
        sheets, whole = plant(seed)
        found = traced("V-0", *sheets)
        for items, walk in ((found.upstream, nx.ancestors), (found.downstream, nx.descendants)):
            assert ids(items) == {n for n in walk(whole, "V-0") if not n.startswith(("tee", "end"))}, seed
        assert not found.unknown_direction, seed


def test_without_arrows_nothing_that_feeds_the_subject_is_lost():
    for seed in SEEDS:
        sheets, whole = plant(seed, arrows=0.5)
        # At a bend or a pump, one line's arrow is taken to hold for the next: these random ones may clash.
        if all(whole.in_degree(n) == 1 for n in whole if whole.degree(n) == 2 and not n.startswith("V-")):
            found = traced("V-0", *sheets)
            truly = {name for name in nx.ancestors(whole, "V-0") if not name.startswith("tee")}
            assert (
                ids(found.upstream)
                <= truly
                <= ids([*found.upstream, *found.unknown_direction, *found.downstream])
            ), seed


def redrawn(drawn, chance):
    """The next revision, with every id, place and order changed."""
    new = type(drawn)()
    new.CopyFrom(drawn)
    new.title_block.revision = "2"
    for node in new.nodes:
        x, y = chance.uniform(0, 1900), chance.uniform(0, 900)
        node.id, node.box[:] = f"x{node.id}", [x, y, x + 9, y + 9]
    for edge in new.edges:
        edge.source, edge.target = f"x{edge.source}", f"x{edge.target}"
    new.nodes.reverse()
    new.edges.reverse()
    return new


def test_a_redrawn_sheet_shows_only_the_valve_that_was_added():
    for seed in (*SEEDS, 417):  # That one has two like blinds on one vessel.
        chance, older = random.Random(seed), plant(seed)[0][0]
        newer = redrawn(older, chance)
        assert not compare(Shelf([]), kept(older), kept(newer)).changes, seed
        edge = chance.choice(newer.edges)
        newer.nodes.add(id="new", kind="valve", shape="block", tag="GV-9", box=[0, 0, 9, 9])
        newer.edges.append(edge)
        edge.target, newer.edges[-1].source, newer.edges[-1].id = "new", "new", "new-edge"
        changes = compare(Shelf([]), kept(older), kept(newer)).changes
        assert [(each.kind, each.at[0].tag) for each in changes] == [("added", "GV-9")], seed
