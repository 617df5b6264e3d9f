"""Whether what was found on a page makes it a P&ID."""

import re
from collections import Counter
from collections.abc import Sequence

from bundwall.v1.sheets_pb2 import SheetEdge, SheetNode

CONFIDENT = 0.7
# ISA-5.1's letters: a variable, perhaps a modifier, and functions. A room's or a step's number has others.
ISA_TAG = re.compile(r"(\d+-?)?[A-Z][DFQ]?[ACEGIORSTVWYZ][ACEHILRSTVZ]{0,4}-?([A-Z]?\d|XX).*")
LEAST_SIGNS = 3


def is_pid(nodes: Sequence[SheetNode], edges: Sequence[SheetEdge]) -> bool:
    """Charts, flowcharts and plans have boxes, circles and lines too, but not these things on their lines."""
    lines = Counter(end for edge in edges for end in (edge.source, edge.target))
    joined = [node for node in nodes if lines[node.id]]
    valves = [node for node in joined if node.kind == "valve" and lines[node.id] <= 4]
    own = sum((lines[v.id] > 1 and v.confidence >= CONFIDENT) + bool(v.tag) for v in valves)
    bubbles = sum(node.kind == "instrument" and bool(ISA_TAG.fullmatch(node.tag)) for node in joined)
    # A report's tables and a block diagram have these too, so they never suffice.
    equipment = sum(node.kind in ("pump", "vessel") and bool(node.tag) for node in joined)
    numbers = len({edge.line_number for edge in edges} - {""})
    return own + 1.5 * bubbles + min(0.5 * equipment + numbers, 1.5) >= LEAST_SIGNS
