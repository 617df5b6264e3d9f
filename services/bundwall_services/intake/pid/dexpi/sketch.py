"""Gives a place and a plain figure to the items that a DEXPI file does not draw."""

import math
from collections import defaultdict

import numpy as np

from bundwall.v1.sheets_pb2 import SheetNode
from bundwall_services.intake.pid.dexpi.figures import Curve, Figure, caption
from bundwall_services.intake.pid.dexpi.network import Network
from bundwall_services.intake.scan.pixels import Pixels

SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)], float)
ROUND = np.array([(math.cos(turn), math.sin(turn)) for turn in np.linspace(0, math.tau, 25)])
OUTLINES = {
    "valve": np.array([(-1, -0.6), (1, 0.6), (1, -0.6), (-1, 0.6), (-1, -0.6)]),
    "instrument": ROUND,
    "pump": 1.5 * ROUND,
    "vessel": 1.5 * SQUARE,
    "off_page": np.array([(-1.5, -0.6), (1, -0.6), (1.5, 0), (1, 0.6), (-1.5, 0.6), (-1.5, -0.6)]),
    "junction": 0.15 * ROUND,
}
# Between neighbours, in half-widths of a valve.
PITCH = 7
LEAST_COLUMNS = 12


def arrange(network: Network, unplaced: list[str], top_left: Pixels, unit: float) -> dict[str, Pixels]:
    """Rows that run to and fro, in which the items of one line follow each other."""
    neighbours: dict[str, list[str]] = defaultdict(list)
    for edge in network.edges:
        neighbours[edge.source].insert(0, edge.target)
        neighbours[edge.target].append(edge.source)
    columns = max(math.ceil(math.sqrt(1.5 * len(unplaced))), LEAST_COLUMNS)
    wanted, waiting = set(unplaced), unplaced[::-1]
    places: dict[str, Pixels] = {}
    while waiting:
        if (name := waiting.pop()) in wanted and name not in places:
            row, step = divmod(len(places), columns)
            column = columns - 1 - step if row % 2 else step
            places[name] = top_left + np.array([column + 0.5, -row - 1]) * PITCH * unit
            waiting += reversed(neighbours[name])
    return places


def stand_in(node: SheetNode, middle: Pixels, unit: float) -> list[Figure]:
    """Its outline, and then its tag."""
    outline = Curve(middle + unit * OUTLINES.get(node.kind, 0.5 * SQUARE))
    above = np.array([[1, 0, middle[0]], [0, 1, middle[1] + 2 * unit], [0, 0, 1]])
    return [outline, *([caption(node.tag, above, unit, "CenterBottom", (0, 0, 0))] if node.tag else [])]
