"""The strokes outside the symbols, as a graph of points that the later steps mend and thin out.

A point with a "symbol" is a port: a line ends on that symbol there. A piece has a "width", and may be
"dashed" or a note's "leader", carry a "doubt", or bear "arrows", each a place and the way that it points.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
import shapely

from bundwall_services.intake.pid.lettering.text import middle
from bundwall_services.intake.pid.lines.drawing import Drawing, under
from bundwall_services.intake.pid.lines.strokes import Point, Stroke, ahead, aside, dot, heading, length
from bundwall_services.intake.pid.marks import Box

if TYPE_CHECKING:
    Web = nx.Graph[Point]
else:
    Web = nx.Graph
Run = list[Point]


def weave(strokes: Sequence[Stroke], drawing: Drawing) -> Web:
    web = Web()
    for stroke in strokes:
        for start, end in _outside(stroke, drawing):
            web.add_edge(start[0], end[0], width=stroke.width, dashed=stroke.dashed)
            for point, body in (start, end):
                if body:
                    web.nodes[point]["symbol"] = body - 1
    _absorb_overhangs(web, drawing)
    return web


def _outside(stroke: Stroke, drawing: Drawing) -> Iterator[tuple[tuple[Point, int], tuple[Point, int]]]:
    """The stretches of a stroke from an end or a body to the next, with the body at each end."""
    bodies = under(drawing.bodies, stroke.start, stroke.end)
    for body in set(bodies.tolist()) - {0, bodies[0], bodies[-1]}:
        if _passes_by(stroke, drawing.symbols[body - 1].box):
            bodies[bodies == body] = 0
    last = len(bodies) - 1
    way, step = heading(stroke.start, stroke.end), math.dist(stroke.start, stroke.end) / last
    changes = np.flatnonzero(bodies[1:] != bodies[:-1]).tolist()
    stops = sorted({0, last, *(n for change in changes for n in (change, change + 1) if bodies[n])})
    points = [stroke.start, *(ahead(stroke.start, way, n * step) for n in stops[1:-1]), stroke.end]
    for (a, start), (b, end) in pairwise(zip(stops, points, strict=True)):
        if start != end and (bodies[a] != bodies[b] or not bodies[(a + b) // 2]):
            yield (start, int(bodies[a])), (end, int(bodies[b]))


def _passes_by(stroke: Stroke, box: Box) -> bool:
    """A stroke ends at every fork, so one that clips the edge of a box touches nothing in it."""
    way = heading(stroke.start, stroke.end)
    breadth = abs(way[1]) * (box[2] - box[0]) + abs(way[0]) * (box[3] - box[1])
    return abs(aside(stroke.start, way, middle(box))) > 0.33 * breadth


def _absorb_overhangs(web: Web, drawing: Drawing) -> None:
    """Ink that leaves a symbol, keeps close and comes back is the symbol's own, outside too tight a box."""
    ports = defaultdict(set)
    for point, symbol in nx.get_node_attributes(web, "symbol").items():
        ports[symbol].add(point)
    for symbol, own in ports.items():
        x0, y0, x1, y1 = drawing.symbols[symbol].box
        margin = 0.1 * drawing.unit + 0.08 * min(x1 - x0, y1 - y0)
        close: nx.Graph[Any] = nx.Graph()
        waiting = list(own)
        while waiting:
            point = waiting.pop()
            for x, y in web[point]:
                foreign = is_port(web, (x, y)) and (x, y) not in own
                if x0 - margin < x < x1 + margin and y0 - margin < y < y1 + margin and not foreign:
                    if (x, y) not in close:
                        waiting.append((x, y))
                    close.add_edge(point, (x, y))
        close.add_edges_from(("body", port) for port in own)
        for loop in nx.biconnected_components(close):
            if "body" in loop and len(loop) > 2:
                loop.remove("body")
                web.remove_edges_from(list(web.subgraph(loop).edges))
                web.add_nodes_from(loop, symbol=symbol)


def is_port(web: Web, point: Point) -> bool:
    return "symbol" in web.nodes[point]


def is_free(web: Web, point: Point) -> bool:
    return len(web[point]) == 1 and not is_port(web, point)


def follow(web: Web, start: Point, first: Point) -> Run:
    """The points from `start` by `first` to the next port, fork or end."""
    run = [start, first]
    while run[-1] != start and len(ways := web[run[-1]]) == 2 and not is_port(web, run[-1]):
        a, b = ways
        run.append(b if a == run[-2] else a)
    return run


def runs(web: Web) -> list[Run]:
    found, walked = [], set()
    for start, ways in web.adjacency():
        if len(ways) != 2 or is_port(web, start):
            for first in ways:
                if (start, first) not in walked:
                    found.append(run := follow(web, start, first))
                    walked.add((run[-1], run[-2]))
    return found


def loose_runs(web: Web) -> list[Run]:
    """The run from each free end."""
    return [
        follow(web, point, next(iter(ways)))
        for point, ways in web.adjacency()
        if len(ways) == 1 and not is_port(web, point)
    ]


def pieces(web: Web, run: Run) -> list[dict[str, Any]]:
    return [web.edges[piece] for piece in pairwise(run)]


def mean(web: Web, run: Run, fact: str) -> float:
    """A fact of a run's pieces, weighted by their lengths."""
    total = sum(math.dist(a, b) * web.edges[a, b].get(fact, 0) for a, b in pairwise(run))
    return float(total / length(run))


def flows(web: Web, run: Run) -> set[bool]:
    """For each way that a run's arrows point, whether that is towards its end."""
    arrows = ((way, a, b) for a, b in pairwise(run) for _, way in web.edges[a, b].get("arrows", []))
    return {dot(way, heading(a, b)) > 0 for way, a, b in arrows}


def cut(web: Web, run: Run) -> None:
    web.remove_edges_from(pairwise(run))
    web.remove_nodes_from([point for point in set(run) if point in web and not web[point]])


class Finder:
    """Finds the pieces near a place, as they were when it was made."""

    def __init__(self, web: Web) -> None:
        self._pieces = list(web.edges)
        self._tree = shapely.STRtree(shapely.linestrings(np.reshape(self._pieces, (-1, 2, 2))))

    def near(self, start: Point, end: Point, distance: float) -> list[tuple[Point, Point]]:
        place = shapely.points(start) if start == end else shapely.linestrings([start, end])
        found = self._tree.query(place, "dwithin", distance)
        return [self._pieces[index] for index in sorted(found.tolist())]
