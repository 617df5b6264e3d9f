"""Puts each line number on the pipe that it stands along or points at, and carries it along that run."""

import math
from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np

from bundwall.v1.sheets_pb2 import SheetEdge, SheetNode
from bundwall_services.intake.pid.lettering.text import Text, middle
from bundwall_services.intake.pid.tags.callouts import pointed_at
from bundwall_services.intake.pid.tags.doubts import SURE
from bundwall_services.intake.pid.tags.grammar import line_number_in
from bundwall_services.intake.scan.pixels import Pixels

# In letter heights, from the middle of the lettering.
BESIDE, FARTHEST = 1.8, 3.5


def number_lines(
    nodes: Sequence[SheetNode], edges: Sequence[SheetEdge], texts: Sequence[Text], grey: Pixels, size: float
) -> list[Text]:
    """Gives the numbers that were used."""
    pipes = [edge for edge in edges if edge.kind == "process" and len(edge.path) >= 4]
    if not pipes:
        return []
    corners = [np.array(pipe.path).reshape(-1, 2) for pipe in pipes]
    legs = np.concatenate([np.hstack([path[:-1], path[1:]]) for path in corners])
    owners = [pipe for pipe, path in zip(pipes, corners, strict=True) for _ in path[1:]]
    claims = []
    for number in filter(None, map(line_number_in, texts)):
        distance, leg = _alongside(number, legs, size)
        if distance > BESIDE and (pointed := pointed_at(number, legs, grey, size)) is not None:
            distance, leg = BESIDE, pointed
        if distance >= FARTHEST:
            distance, leg = _at_either_end(number, legs, size)
        if distance < FARTHEST:
            claims.append((distance, leg, number))
    used = []
    for _, leg, number in sorted(claims, key=lambda claim: (claim[2].certainty < SURE, claim[0])):
        if not owners[leg].line_number:
            owners[leg].line_number = number.text
            used.append(number)
    _spread(nodes, pipes)
    return used


def _alongside(number: Text, legs: Pixels, size: float) -> tuple[float, int]:
    """The nearest leg that runs with the lettering, and how far off it is."""
    along, across = (1, 0) if number.vertical else (0, 1)
    ends, sides = legs[:, [along, along + 2]], legs[:, [across, across + 2]]
    start, end = number.box[along], number.box[along + 2]
    shared = (np.minimum(ends.max(axis=1), end) - np.maximum(ends.min(axis=1), start)) / (end - start)
    parallel = np.ptp(sides, axis=1) < 0.1 * np.ptp(ends, axis=1)
    off = (sides.mean(axis=1) - middle(number.box)[across]) / size
    # Between two lines, lettering stands on the one under it.
    cost = np.where(parallel & (shared > 0.1), np.abs(off) + 0.3 * (off < 0) + 0.5 * (1 - shared), np.inf)
    return float(cost.min()), int(cost.argmin())


def _at_either_end(number: Text, legs: Pixels, size: float) -> tuple[float, int]:
    """Level lettering may stand beside an upright pipe. That is the weakest claim."""
    x0, _, x1, _ = number.box
    y = middle(number.box)[1]
    passing = (np.abs(legs[:, 0] - legs[:, 2]) < size) & ((legs[:, 1] - y) * (legs[:, 3] - y) < 0)
    off = np.where(passing, np.maximum(x0 - legs[:, 0], legs[:, 0] - x1) / size, np.inf)
    off[off < 0] = np.inf
    return (FARTHEST + float(off.min())) / 2, int(off.argmin())


def _spread(nodes: Sequence[SheetNode], pipes: list[SheetEdge]) -> None:
    """Through valves and fittings, and straight on at a branch. Equipment ends a line."""
    passable = {n.id for n in nodes if n.kind in ("valve", "junction", "other") and n.shape != "relief"}
    passable -= {n.id for n in nodes if n.shape in ("nozzle", "exchanger", "reducer")}
    meeting: dict[str, list[SheetEdge]] = defaultdict(list)
    for pipe in pipes:
        meeting[pipe.source].append(pipe)
        meeting[pipe.target].append(pipe)
    waiting = deque(pipe for pipe in pipes if pipe.line_number)
    while waiting:
        pipe = waiting.popleft()
        for node in (node for node in (pipe.source, pipe.target) if node in passable):
            for other in meeting[node]:
                straight = math.cos(_heading(pipe, node) - _heading(other, node)) < -0.95
                if not other.line_number and (straight or len(meeting[node]) == 2):
                    other.line_number = pipe.line_number
                    waiting.append(other)


def _heading(pipe: SheetEdge, node: str) -> float:
    """The direction in which it leaves the node."""
    x0, y0, x1, y1 = pipe.path[:4] if pipe.source == node else [*pipe.path[-2:], *pipe.path[-4:-2]]
    return math.atan2(y1 - y0, x1 - x0)
