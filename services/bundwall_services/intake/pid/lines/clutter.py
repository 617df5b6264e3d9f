"""Takes out what only looks like a line: whiskers, outlines, underlines and the leaders of notes."""

import math
from collections.abc import Iterable
from itertools import pairwise

import networkx as nx
import numpy as np

from bundwall_services.intake.pid.lines.bodies import window
from bundwall_services.intake.pid.lines.drawing import Drawing
from bundwall_services.intake.pid.lines.strokes import Point, ahead, heading, length, oblique
from bundwall_services.intake.pid.lines.web import (
    Run,
    Web,
    cut,
    flows,
    follow,
    is_free,
    is_port,
    loose_runs,
    mean,
    pieces,
)

LONGEST_WHISKER = 0.42  # In units, as are the other lengths.
SHORTEST_NOZZLE, GASKET = 0.2, 0.15
UNKNOWN_SHAPE = "The line passes through a shape that was not recognised, which may be a valve."
UNKNOWN_OUTLINE = "The line ends on an outline that was not recognised."


def trim_whiskers(web: Web, drawing: Drawing) -> None:
    """The point that one grew from keeps its heading among its "barbs"."""
    for _ in range(3):
        for run in loose_runs(web):
            size = length(run) / drawing.unit
            short = size < LONGEST_WHISKER and not (size > SHORTEST_NOZZLE and _is_nozzle(web, run, drawing))
            if short or (size < 1.5 and drawing.lettered(run) > 0.9):
                if run[-1] in web and size > 0.07 and drawing.lettered(run) < 0.5:
                    web.nodes[run[-1]].setdefault("barbs", []).append(heading(run[-1], run[0]))
                cut(web, run)


def _is_nozzle(web: Web, run: Run, drawing: Drawing) -> bool:
    """Whether it leads from one symbol to within a gasket's thickness of another."""
    if run[-1] not in web or not is_port(web, run[-1]):
        return False
    faced = drawing.symbol_at(ahead(run[0], heading(run[-1], run[0]), GASKET * drawing.unit))
    return faced not in (None, web.nodes[run[-1]]["symbol"])


def _extent(points: Iterable[Point]) -> float:
    return float(max(max(values) - min(values) for values in zip(*points, strict=True)))


def _loops(web: Web, longest_piece: float = math.inf) -> list[set[Point]]:
    """The groups of points that close on themselves without passing a symbol."""
    bare = nx.Graph(
        (a, b)
        for a, b in web.edges
        if math.dist(a, b) < longest_piece and not is_port(web, a) and not is_port(web, b)
    )
    return [loop for loop in nx.biconnected_components(bare) if len(loop) > 2]


def open_small_loops(web: Web, drawing: Drawing) -> None:
    """Leaves the heaviest way through each thermowell, hollow arrow, letter, or missed small symbol."""
    for loop in _loops(web, 0.9 * drawing.unit):
        size = _extent(loop) / drawing.unit
        if size > 1.25:
            continue
        inner = web.subgraph(loop).copy()
        gates = {point for point in loop if len(web[point]) > len(inner[point])}
        kept = nx.maximum_spanning_tree(inner, weight="width")
        while twigs := [point for point in kept if len(kept[point]) < 2 and point not in gates]:
            kept.remove_nodes_from(twigs)
        explained = size < 0.25 or _is_arrow(loop, drawing)
        for a, b in inner.edges:
            if not kept.has_edge(a, b):
                cut(web, [a, b])
            elif not explained:
                web.edges[a, b]["doubt"] = UNKNOWN_SHAPE


def _is_arrow(loop: set[Point], drawing: Drawing) -> bool:
    slack = 0.1 * drawing.unit
    return any(
        all(x0 - slack < x < x1 + slack and y0 - slack < y < y1 + slack for x, y in loop)
        for x0, y0, x1, y1 in drawing.arrows
    )


def remove_outlines(web: Web, drawing: Drawing) -> None:
    """Pipes seldom close a loop with no symbol or arrow on it. Borders, tables and missed vessels do.

    A line that met the outline is left as an open end.
    """
    for loop in _loops(web):
        sides = list(web.subgraph(loop).edges(data=True))
        widths = [side["width"] for a, b, side in sides if math.dist(a, b) > 0.5 * drawing.unit] or [1]
        one_pen = max(widths) < 1.9 * min(widths) and not any("arrows" in side for _, _, side in sides)
        spans = np.ptp(list(loop), axis=0)[::-1]
        if one_pen or (spans > 0.75 * np.array(drawing.ink.shape)).all():
            web.add_nodes_from(loop, doubt=UNKNOWN_OUTLINE)
            for a, b, _ in sides:
                cut(web, [a, b])


def remove_trimmings(web: Web, drawing: Drawing) -> None:
    """Underlines that touch nothing, and the legs and brackets that stay within a vessel's box."""
    for run in loose_runs(web):
        if run[0] not in web:
            continue
        symbol = web.nodes[run[-1]].get("symbol")
        x0, y0, x1, y1 = (0, 0, 0, 0) if symbol is None else drawing.symbols[symbol].box
        large = min(x1 - x0, y1 - y0) > 0.8 * drawing.unit
        within = large and all(x0 - 1 <= x <= x1 + 1 and y0 - 1 <= y <= y1 + 1 for x, y in run)
        if within or (is_free(web, run[-1]) and _is_underline(run, drawing)):
            cut(web, run)


def _is_underline(run: Run, drawing: Drawing) -> bool:
    """A level stroke with lettering above it from end to end."""
    way = heading(run[0], run[-1])
    level = abs(way[0]) > 0.99 and length(run) < 1.1 * math.dist(run[0], run[-1])
    return level and drawing.lettered([(x, y - 0.25 * drawing.unit) for x, y in run]) > 0.85


def remove_note_leaders(web: Web, drawing: Drawing) -> None:
    """They start at lettering and slant. A square one may be a labelled branch, so it stays."""
    for run in loose_runs(web):
        labelled = window(run[0] + run[0], 0.5 * drawing.unit).of(drawing.lettering).any()
        if run[0] not in web or not labelled or False in flows(web, run):
            continue
        slanting = sum(math.dist(a, b) for a, b in pairwise(run) if oblique(heading(a, b)))
        if slanting > max(0.4 * length(run), 0.5 * drawing.unit):
            cut(web, run)
        elif not is_free(web, run[-1]) and _is_hairline(web, run):
            for piece in pieces(web, run):
                piece["leader"] = True


def _is_hairline(web: Web, run: Run) -> bool:
    """Whether it is far lighter than the line that it ends on."""
    met = max(mean(web, follow(web, run[-1], first), "width") for first in web[run[-1]])
    return bool(web.edges[max(pairwise(run), key=length)]["width"] < 0.4 * met)


def remove_strays(web: Web) -> None:
    """Whatever reaches no symbol: the border, the title block, tables and unread lettering."""
    for part in list(nx.connected_components(web)):
        if len(part) == 1 or not any(is_port(web, point) for point in part):
            web.remove_nodes_from(part)
