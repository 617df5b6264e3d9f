"""Whether what was found on a page makes it a P&ID."""

import re
from collections import Counter
from collections.abc import Sequence

from bundwall.v1.sheets_pb2 import SheetEdge, SheetNode

CONFIDENT = 0.6
ISA_TAG = re.compile(r"[A-Z]{2,5}-?[A-Z]?\d.*")
LEAST_SIGNS = 3


def is_pid(nodes: Sequence[SheetNode], edges: Sequence[SheetEdge]) -> bool:
    """Charts, flowcharts and plans have boxes, circles and lines too, but not these things on their lines."""
    lines = Counter(end for edge in edges for end in (edge.source, edge.target))
    signs = 0.0
    for node in (node for node in nodes if lines[node.id] and node.confidence >= CONFIDENT):
        if node.kind == "valve":
            signs += (lines[node.id] > 1) + bool(node.tag)
        elif node.kind == "instrument":
            signs += 1.5 * bool(ISA_TAG.fullmatch(node.tag))
        elif node.kind in ("pump", "vessel"):
            signs += 0.5 * bool(node.tag)
    return signs + len({edge.line_number for edge in edges} - {""}) >= LEAST_SIGNS
