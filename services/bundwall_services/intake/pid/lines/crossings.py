"""Tells lines that cross from lines that join, where four meet.

A dot or an arrow's point joins them, and a hop does not. A plain cross means whatever the sheet does not
show in another way: a junction if its crossings have gaps or hops, and otherwise a crossing.
"""

import math
from dataclasses import dataclass

import networkx as nx

from bundwall_services.intake.pid.lines.bodies import window
from bundwall_services.intake.pid.lines.drawing import Drawing, at
from bundwall_services.intake.pid.lines.strokes import (
    Point,
    ahead,
    along,
    aside,
    course,
    dot,
    heading,
    length,
    oblique,
)
from bundwall_services.intake.pid.lines.web import Run, Web, follow, is_port, mean, pieces, runs

TAKEN_TO_JOIN = "Lines meet in a plain cross. They were taken to join, as this sheet marks its crossings."
TAKEN_TO_CROSS = "Lines meet in a plain cross. They were taken to cross without joining."


@dataclass(frozen=True)
class Cross:
    """Two lines that have been parted, each with a point of its own at the place."""

    points: tuple[Point, Point]
    marked: bool  # As a crossing, by a hop or by gaps.
    square: bool


def merge_close_forks(web: Web, drawing: Drawing) -> None:
    """Thinning draws a cross as two forks with a piece between them, the longer the sharper its angle."""
    for run in runs(web):
        a, b = run[0], run[-1]
        if a == b or length(run) > 0.6 * drawing.unit or not all(point in web for point in run):
            continue
        if any(len(web[end]) != 3 or is_port(web, end) for end in (a, b)):
            continue
        arms = [follow(web, end, first) for end in (a, b) for first in web[end] if first not in run]
        widest = max(piece["width"] for end in (a, b) for piece in web[end].values())
        if len(arms) == 4 and (length(run) < 1.5 + widest or _run_straight_through(arms, drawing.unit)):
            middle = ((a[0] + b[0]) / 2, (a[1] + b[1]) / 2)
            barbs = [barb for point in run for barb in web.nodes[point].get("barbs", [])]
            firsts = [(middle, arm[1], web.edges[arm[0], arm[1]]) for arm in arms]
            web.remove_nodes_from(run)
            web.add_node(middle, barbs=barbs)
            web.add_edges_from(firsts)


def _run_straight_through(arms: list[Run], unit: float) -> bool:
    """Whether the first two arms carry on as the last two, unlike two branches that are only close."""

    def in_line(one: Run, other: Run) -> bool:
        start, end = along(one, 0.7 * unit), along(other, 0.7 * unit)
        near = along(one, 0.2 * unit), along(other, 0.2 * unit)
        return all(abs(aside(start, heading(start, end), point)) < 0.7 + 0.02 * unit for point in near)

    a, b, c, d = arms
    return (in_line(a, c) and in_line(b, d)) or (in_line(a, d) and in_line(b, c))


def part_crosses(web: Web, drawing: Drawing) -> list[Cross]:
    """Parts them all for now, so that each line can be judged by itself."""
    crosses, unit = [], drawing.unit
    for point in [point for point, ways in web.adjacency() if len(ways) == 4 and not is_port(web, point)]:
        arms = [follow(web, point, first) for first in web[point]]
        arms.sort(key=lambda arm: math.atan2(*heading(point, along(arm, 0.15 * unit))))
        lines = (arms[0], arms[2]), (arms[1], arms[3])
        ways = [heading(*(along(arm, 0.3 * unit) for arm in line)) for line in lines]
        hop = any(_hops(line, unit) for line in lines)
        if sum(_is_straight(line, unit) for line in lines) + hop < 2:
            continue
        twin = (point[0] + 1e-3, point[1] + 1e-3)
        for arm in lines[1]:
            web.add_edge(twin, arm[1], **web.edges[point, arm[1]])
            web.remove_edge(point, arm[1])
        marked = hop or any(_fades(line, drawing) for line in lines)
        crosses.append(Cross((point, twin), marked, abs(dot(*ways)) < 0.3))
    return crosses


def _is_straight(line: tuple[Run, Run], unit: float) -> bool:
    return dot(*(course(arm, 0.25 * unit) for arm in line)) < -0.97


def _fades(line: tuple[Run, Run], drawing: Drawing) -> bool:
    """Whether a line pales on both sides of the meeting, where a scan has blurred narrow gaps shut."""
    darkness = drawing.darkness
    shades = [
        [window(point + point, 1.5).of(darkness).max(initial=0) for point in points]
        for points in ([along(arm, step) for step in range(round(0.6 * drawing.unit))] for arm in line)
    ]
    return all(min(arm[: len(arm) // 2]) < 0.8 * min(arm[len(arm) // 2 :]) for arm in shades)


def _hops(line: tuple[Run, Run], unit: float) -> bool:
    """Whether a line rises to the meeting, and comes back to its course on either side."""
    near, far = ([along(arm, distance * unit) for arm in line] for distance in (0.6, 0.9))
    way = heading(far[0], far[1])
    on_course = all(abs(aside(far[0], way, point)) < 0.04 * unit for point in near)
    return on_course and not oblique(way) and abs(aside(far[0], way, line[0][0])) > 0.08 * unit


def settle_crosses(web: Web, crosses: list[Cross], drawing: Drawing) -> None:
    standing = [c for c in crosses if all(point in web and len(web[point]) == 2 for point in c.points)]
    marks_crossings = any(c.marked for c in standing) or bool(nx.get_edge_attributes(web, "under"))
    plain = [c for c in standing if c.square and not c.marked and _alike(web, c)]
    dotted = [c for c in plain if _has_dot(web, c, drawing)]
    for cross in plain:
        if cross in dotted or _is_pointed_at(web, cross, drawing.unit):
            _join(web, cross)
        elif not dotted:
            for point in cross.points:
                for piece in web[point].values():
                    piece["doubt"] = TAKEN_TO_JOIN if marks_crossings else TAKEN_TO_CROSS
            if marks_crossings:
                _join(web, cross)


def _arms(web: Web, point: Point) -> list[Run]:
    return [follow(web, point, first) for first in web[point]]


def _alike(web: Web, cross: Cross) -> bool:
    """Neither a signal nor a note's leader joins a pipe in a cross."""
    arms = [_arms(web, point) for point in cross.points]
    dashed = {any(mean(web, arm, "dashed") > 0.5 for arm in line) for line in arms}
    return len(dashed) == 1 and not any(mean(web, arm, "leader") for line in arms for arm in line)


def _has_dot(web: Web, cross: Cross, drawing: Drawing) -> bool:
    """Whether all four angles between the lines are inked."""
    centre = cross.points[0]
    arms = [_arms(web, point) for point in cross.points]
    ways = [heading(centre, along(line[0], 0.3 * drawing.unit)) for line in arms]
    clear = [max(mean(web, arm, "width") for arm in line) / 2 + 0.4 + 0.02 * drawing.unit for line in arms]
    return all(
        at(drawing.darkness, ahead(ahead(centre, ways[0], a * clear[1]), ways[1], b * clear[0])) > 180
        for a in (-1, 1)
        for b in (-1, 1)
    )


def _is_pointed_at(web: Web, cross: Cross, unit: float) -> bool:
    return any(
        math.dist(arrow, point) < 0.35 * unit and dot(way, heading(arrow, point)) > 0.8
        for point in cross.points
        for arm in _arms(web, point)
        for piece in pieces(web, arm)
        for arrow, way in piece.get("arrows", [])
    )


def _join(web: Web, cross: Cross) -> None:
    point, twin = cross.points
    web.add_edges_from([(point, far, facts) for far, facts in web[twin].items()])
    web.remove_node(twin)
