"""Carries a line over its gaps: at a crossing, behind lettering, or where it is worn."""

import math
from dataclasses import dataclass
from itertools import pairwise

import networkx as nx
import numpy as np
import shapely

from bundwall_services.intake.pid.lines.drawing import Drawing, under
from bundwall_services.intake.pid.lines.strokes import (
    Point,
    ahead,
    aside,
    course,
    cross,
    dot,
    heading,
    length,
)
from bundwall_services.intake.pid.lines.web import Finder, Run, Web, is_free, loose_runs, mean

# In units.
BESIDE_CROSSING = 0.8
WORN = 0.5
FURTHEST = 8

BROKEN = "The line is broken here, and was taken to carry on."
LETTERED = "The line was taken to carry on behind lettering."
SHORT = "The line stops short, and was taken to join."


@dataclass(frozen=True)
class End:
    run: Run
    way: Point
    width: float
    dashed: bool

    @property
    def point(self) -> Point:
        return self.run[0]


def _ends(web: Web, drawing: Drawing) -> list[End]:
    ends = []
    for run in loose_runs(web):
        size = length(run) / drawing.unit
        if size > 1 or (size > 0.1 and drawing.lettered(run) < 0.9):
            x, y = course(run, 0.14 * drawing.unit)
            ends.append(End(run, (-x, -y), mean(web, run, "width"), web.edges[run[0], run[1]]["dashed"]))
    return ends


def _crossers(finder: Finder, start: Point, end: Point) -> list[tuple[float, tuple[Point, Point]]]:
    """The pieces that lie across a gap, nearest first, each with its distance."""
    way, found = heading(start, end), []
    for a, b in finder.near(start, end, 0.1):
        slant = cross(way, heading(a, b))
        if abs(slant) > 0.4 and not {a, b} & {start, end}:
            found.append((aside(start, heading(a, b), a) / -slant, (a, b)))
    return sorted(found)


def _passes_under(finder: Finder, start: Point, end: Point, unit: float) -> bool:
    """Whether a gap is one left for other lines to cross."""
    crossers = _crossers(finder, start, end)
    stops = [0, *(distance for distance, _ in crossers), math.dist(start, end)]
    real = any(math.dist(*piece) > 0.4 * unit for _, piece in crossers)
    return real and max(b - a for a, b in pairwise(stops)) < BESIDE_CROSSING * unit


def join_facing_ends(web: Web, drawing: Drawing) -> None:
    """A piece that is added where a line passes under another is marked "under"."""
    unit, ends, finder = drawing.unit, _ends(web, drawing), Finder(web)
    if not ends:
        return
    rays = shapely.linestrings([(end.point, ahead(end.point, end.way, FURTHEST * unit)) for end in ends])
    sighted = shapely.STRtree(shapely.points([end.point for end in ends])).query(rays, "dwithin", 0.2 * unit)
    facing = [(ends[a], ends[b]) for a, b in sighted.T.tolist() if _face(ends[a], ends[b], unit)]
    for a, b in sorted(facing, key=lambda pair: math.dist(pair[0].point, pair[1].point)):
        gap = a.point, b.point
        if not (is_free(web, a.point) and is_free(web, b.point)) or under(drawing.bodies, *gap).any():
            continue
        size, shorter = math.dist(*gap), min(length(a.run), length(b.run))
        facts = {"width": a.width, "dashed": a.dashed and b.dashed}
        if size < 2 + min(a.width, b.width) or ((a.dashed or b.dashed) and size < WORN * unit):
            web.add_edge(*gap, **facts)
        elif _passes_under(finder, *gap, unit):
            web.add_edge(*gap, **facts, under=True)
        elif size < WORN * unit and shorter > 0.12 * unit:
            web.add_edge(*gap, **facts, doubt=BROKEN)
        elif size * (1 - drawing.lettered(gap)) < min(unit, size / 2) and shorter > 0.4 * unit:
            web.add_edge(*gap, **facts, doubt=LETTERED)


def _face(a: End, b: End, unit: float) -> bool:
    slack = 0.06 * unit + 0.02 * math.dist(a.point, b.point)
    onward = dot(a.way, heading(a.point, b.point)) > 0.5 and dot(a.way, b.way) < -0.93
    return onward and abs(aside(a.point, a.way, b.point)) < slack


def join_short_ends(web: Web, drawing: Drawing) -> None:
    """Takes each remaining end on to a symbol, a corner or a line that it all but touches."""
    finder = Finder(web)
    for end in _ends(web, drawing):
        if is_free(web, end.point) and not _reach_symbol(web, end, finder, drawing):
            _reach_line(web, end, finder, drawing.unit)


def _reach_symbol(web: Web, end: End, finder: Finder, drawing: Drawing) -> bool:
    unit = drawing.unit
    reach = math.ceil(2 * BESIDE_CROSSING * unit)
    bodies = under(drawing.bodies, end.point, ahead(end.point, end.way, reach))
    if not bodies[1:].any():
        return False
    step = int(np.argmax(bodies[1:] > 0)) + 1
    gap = step * reach / (len(bodies) - 1)
    port, symbol = ahead(end.point, end.way, gap), int(bodies[step]) - 1
    crossed = _passes_under(finder, end.point, port, unit)
    if web.nodes[end.run[-1]].get("symbol") == symbol or (gap > WORN * unit and not crossed):
        return False
    sure = crossed or end.dashed or gap < 0.08 * unit + end.width / 2
    web.add_node(port, symbol=symbol)
    web.add_edge(end.point, port, width=end.width, dashed=end.dashed, doubt="" if sure else SHORT)
    return True


def _reach_line(web: Web, end: End, finder: Finder, unit: float) -> None:
    reach = WORN * unit if end.dashed else 0.14 * unit + end.width
    tip = ahead(end.point, end.way, reach)
    facts = {"width": end.width, "dashed": end.dashed}
    corners = [
        point
        for piece in finder.near(end.point, tip, reach)
        for point in piece
        if point not in end.run
        and is_free(web, point)
        and math.dist(point, end.point) < 1.5 * reach
        and (end.dashed or not web.edges[point, next(iter(web[point]))]["dashed"])
    ]
    if corners:
        corner = min(corners, key=lambda point: math.dist(point, end.point))
        web.add_edge(end.point, corner, **facts, doubt="" if end.dashed else BROKEN)
        return
    for distance, (a, b) in _crossers(finder, end.point, tip):
        if not {a, b} <= set(end.run):
            foot = ahead(end.point, end.way, distance)
            met = _insert(web, foot, a, b)
            sure = end.dashed or distance < 1.5 + (end.width + met) / 2
            if foot != end.point:
                web.add_edge(end.point, foot, **facts, doubt="" if sure else SHORT)
            return


def _insert(web: Web, foot: Point, a: Point, b: Point) -> float:
    """Puts a point on the piece from a to b, which earlier points may have split, and gives its width."""
    piece = min(pairwise(nx.shortest_path(web, a, b)), key=lambda p: length([p[0], foot, p[1]]) - length(p))
    facts = web.edges[piece]
    if foot not in piece:
        web.add_edges_from([(piece[0], foot), (foot, piece[1])], **facts)
        web.remove_edge(*piece)
    return float(facts["width"])
