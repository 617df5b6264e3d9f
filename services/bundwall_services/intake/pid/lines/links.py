"""Reads the finished web as links between symbols and junctions, each of a kind."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import combinations, pairwise

import networkx as nx

from bundwall_services.intake.pid.lettering.text import middle
from bundwall_services.intake.pid.lines.drawing import Drawing
from bundwall_services.intake.pid.lines.strokes import Point, cross, dot, heading, length, oblique
from bundwall_services.intake.pid.lines.web import Run, Web, cut, flows, mean, pieces, runs

Node = int | Point  # A symbol's index, or a junction's place.
MAY_BE_PIPE = "It was taken for a leader, but may be a pipe."
MAY_BE_WALL = "It closes a loop with no valve or arrow, so it may be a wall or a support, and no pipe."


@dataclass(eq=False)
class Link:
    source: Node
    target: Node
    path: Run
    kind: str
    doubt: str
    arrows: set[bool]  # For each way that its arrows point, whether that is towards the target.
    directed: bool = False

    def other(self, node: Node) -> Node:
        return self.target if node == self.source else self.source

    def add_doubt(self, reason: str) -> None:
        self.doubt = f"{self.doubt} {reason}".strip()

    def take_for_leader(self, sure: bool) -> None:
        self.kind = "leader"
        if not sure:
            self.add_doubt(MAY_BE_PIPE)

    def end_at(self, node: Node) -> Point:
        return self.path[0 if node == self.source else -1]


def links_at(links: list[Link]) -> dict[Node, list[Link]]:
    found = defaultdict(list)
    for link in links:
        found[link.source].append(link)
        found[link.target].append(link)
    return found


def _ends(web: Web, run: Run) -> tuple[Node, Node]:
    return web.nodes[run[0]].get("symbol", run[0]), web.nodes[run[-1]].get("symbol", run[-1])


def remove_repeats(web: Web, drawing: Drawing) -> None:
    """Drops a run that comes back to where it began, or doubles a short one, as a double wall does."""
    seen = set()
    for run in sorted(runs(web), key=length):
        ends = frozenset(_ends(web, run))
        if len(ends) == 1 or (ends in seen and length(run) < drawing.unit):
            cut(web, run)
        seen.add(ends)


def read_links(web: Web, drawing: Drawing) -> list[Link]:
    links = []
    for run in runs(web):
        source, target = _ends(web, run)
        facts = pieces(web, run)
        signal = mean(web, run, "dashed") > 0.4 or _is_slashed(web, run)
        doubt = " ".join(dict.fromkeys(piece["doubt"] for piece in facts if piece.get("doubt")))
        link = Link(source, target, run, "signal" if signal else "process", doubt, flows(web, run))
        if mean(web, run, "leader") > 0.5 and not signal:
            link.take_for_leader(sure=False)
        if source != target:
            links.append(link)
    joined = nx.Graph((link.source, link.target) for link in links)
    joined.add_edges_from(pairwise(range(drawing.recognised)))
    anchored = nx.node_connected_component(joined, 0) if 0 in joined else set()
    links = [link for link in links if link.source in anchored]  # Bare outlines alone are a table or a logo.
    _mark_leaders(links, drawing)
    _doubt_bare_loops(links, drawing)
    return links


def _is_slashed(web: Web, run: Run) -> bool:
    """Whether it bears the // of a pneumatic signal: barbs on both sides that all lean the same way."""
    leans: Counter[tuple[bool, bool]] = Counter()
    for before, point, after in zip(run, run[1:], run[2:], strict=False):
        way = (
            heading(before, point)
            if math.dist(before, point) > math.dist(point, after)
            else heading(point, after)
        )
        for barb in web.nodes[point].get("barbs", []):
            if 0.25 < abs(dot(way, barb)) < 0.92:
                leans[dot(way, barb) * cross(way, barb) > 0, cross(way, barb) > 0] += 1
    return any(
        min(sides := [leans[lean, True], leans[lean, False]]) >= 2 and sum(sides) > 0.75 * leans.total()
        for lean in (True, False)
    )


def _mark_leaders(links: list[Link], drawing: Drawing) -> None:
    """A solid line to a bubble is a leader, unless the bubble sits in the pipe, as a flow meter does."""
    bubbles = {index for index, symbol in enumerate(drawing.symbols) if symbol.kind == "instrument"}
    around = links_at([link for link in links if link.kind == "process"])
    for bubble in bubbles:
        centre = middle(drawing.symbols[bubble].box)
        piped = [link for link in around[bubble] if link.other(bubble) not in bubbles]
        ways = {link: heading(centre, link.end_at(bubble)) for link in piped}
        through = [
            link
            for pair in combinations(piped, 2)
            if dot(ways[pair[0]], ways[pair[1]]) < -0.9
            and not oblique(heading(*(p.end_at(bubble) for p in pair)))
            for link in pair
        ]
        for link in around[bubble]:
            if link not in through:
                link.take_for_leader(sure=link not in piped or (len(piped) == 1 and not link.arrows))


def _doubt_bare_loops(links: list[Link], drawing: Drawing) -> None:
    bare: nx.Graph[Link | Node] = nx.Graph()
    for link in links:
        if link.kind == "process" and not link.arrows:
            bare.add_edges_from([(link, link.source), (link, link.target)])
    bare.remove_nodes_from(
        n for n, s in enumerate(drawing.symbols) if s.kind in ("valve", "pump", "instrument")
    )
    for loop in nx.biconnected_components(bare):
        for part in loop:
            if len(loop) > 2 and isinstance(part, Link):
                part.add_doubt(MAY_BE_WALL)
