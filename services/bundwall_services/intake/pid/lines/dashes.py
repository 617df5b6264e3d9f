"""Makes one dashed stroke of each row of short strokes."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import networkx as nx
import shapely

from bundwall_services.intake.pid.lines.drawing import Drawing
from bundwall_services.intake.pid.lines.strokes import Point, Stroke, aside, corners, dot, heading

LONGEST_DASH = 1.0  # In units, as are the other lengths.
WIDEST_GAP = 0.5
FEWEST_GAPS = 2


def join_dashes(strokes: Sequence[Stroke], drawing: Drawing) -> list[Stroke]:
    unit = drawing.unit
    short = [
        stroke
        for stroke in strokes
        if not stroke.dashed
        and 0.05 * unit < math.dist(stroke.start, stroke.end) < LONGEST_DASH * unit
        and None in (drawing.symbol_at(stroke.start), drawing.symbol_at(stroke.end))
    ]
    ends = [end for stroke in short for end in (stroke.start, stroke.end)]  # A stroke's are 2n and 2n + 1.
    rows = _rows(ends, unit)
    meeting = Counter(end for stroke in strokes for end in (stroke.start, stroke.end))
    used: set[Stroke] = set()
    joined = []
    for row in nx.connected_components(rows):
        tips = [end for end in row if rows.degree(end) == 1]
        if len(row) < 2 * FEWEST_GAPS + 2 or not tips:
            continue
        order = nx.shortest_path(rows, min(tips), max(tips))
        path = [ends[end] for end in order]
        gaps = [(a, b) for a, b in zip(path[1::2], path[2::2], strict=False) if 1 in (meeting[a], meeting[b])]
        dashes = [short[end // 2] for end in order[::2]]
        if _is_dashed(gaps, path, drawing):
            used.update(dashes)
            width = median(dash.width for dash in dashes)
            joined += [Stroke(a, b, width, dashed=True) for a, b in pairwise(corners(path, 0.08 * unit))]
    return [stroke for stroke in strokes if stroke not in used] + joined


def _is_dashed(gaps: list[tuple[Point, Point]], path: list[Point], drawing: Drawing) -> bool:
    """The gaps are alike, unlike those of a worn line, and the row is no line of lettering."""
    sizes = [math.dist(*gap) for gap in gaps]
    alike = [size for size in sizes if abs(size - median(sizes)) < 0.3 * size + 1]
    return len(alike) >= max(FEWEST_GAPS, 0.6 * len(sizes)) and drawing.lettered(path) < 0.5


def _rows(ends: list[Point], unit: float) -> "nx.Graph[int]":
    """Ties each end to its stroke's other end, and to the nearest end that carries straight on from it."""
    rows = nx.Graph((end, end + 1) for end in range(0, len(ends), 2))
    if not ends:
        return rows
    ways = [heading(ends[end ^ 1], ends[end]) for end in range(len(ends))]
    points = shapely.points(ends)
    near = shapely.STRtree(points).query(points, "dwithin", WIDEST_GAP * unit).T.tolist()
    facing = [(a, b) for a, b in near if a < b ^ 1 and a < b and dot(ways[a], ways[b]) < -0.9]
    for a, b in sorted(facing, key=lambda pair: math.dist(ends[pair[0]], ends[pair[1]])):
        way = heading(ends[a ^ 1], ends[b ^ 1])
        straight = all(abs(aside(ends[a ^ 1], way, ends[end])) < 0.5 + 0.02 * unit for end in (a, b))
        onward = dot(way, heading(ends[a], ends[b])) >= 0 and dot(way, ways[a]) > 0.9
        if straight and onward and rows.degree(a) == rows.degree(b) == 1:
            rows.add_edge(a, b)
    return rows
