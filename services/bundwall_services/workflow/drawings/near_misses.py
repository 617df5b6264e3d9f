"""What is drawn close to a region but not joined to it. A missed line leaves no other sign."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence

from bundwall.v1.drawings_pb2 import DrawingDoubt
from bundwall_services.workflow.drawings.answers import doubt
from bundwall_services.workflow.drawings.connectors import Place
from bundwall_services.workflow.drawings.kept import KeptSheet
from bundwall_services.workflow.drawings.plant import Step
from bundwall_services.workflow.drawings.sheet_graph import far_end

# As shares of the sheet's longer side.
_FROM_EQUIPMENT, _FROM_PIPE = 0.03, 0.01
# A name, a box, and how far from it a loose end counts.
Target = tuple[str, Sequence[float], float]


def near_misses(places: Collection[Place], steps: Collection[Step]) -> Iterator[DrawingDoubt]:
    for sheet in dict.fromkeys(place.sheet for place in places):
        targets = list(_targets(sheet, places, steps))
        for loose in _loose(sheet, places):
            gaps = ((_gap(loose.node.box, box) / reach, name) for name, box, reach in targets)
            share, name = min(gaps, default=(1, ""))
            if share < 1:
                text = f"{loose.name} is drawn close to {name}, but no line between them was read."
                yield doubt(sheet, f"{text} Join them, or confirm {loose.id} as it is.", loose.id)


def _targets(sheet: KeptSheet, places: Iterable[Place], steps: Iterable[Step]) -> Iterator[Target]:
    side = max(sheet.sheet.width, sheet.sheet.height)
    for place in places:
        if place.sheet is sheet and place.node.box and sheet.graph.is_equipment(place.id):
            yield place.name, place.node.box, _FROM_EQUIPMENT * side
    for edge in (step.edge for step in steps if step.edge and step.start.sheet is sheet and not sheet.exact):
        for at in range(0, len(edge.path) - 2, 2):
            x0, y0, x1, y1 = edge.path[at : at + 4]
            yield f"link {edge.id}", (min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)), _FROM_PIPE * side


def _loose(sheet: KeptSheet, places: Collection[Place]) -> Iterator[Place]:
    """DEXPI data misses no line, but may leave a burner or a coil unjoined to what holds it."""
    graph = sheet.graph
    for node in sheet.sheet.nodes:
        ends = [node.id, *(far_end(pipe, node.id) for pipe in graph.pipes(node.id))]
        if graph.is_equipment(node.id):
            is_loose = len([end for end in ends[1:] if not graph.is_open(end)]) == 1
        else:
            is_loose = not sheet.exact and (graph.is_open(node.id) or (node.kind == "valve" and not ends[1:]))
        # What hangs on a closed valve alone, such as a drain's end, can bring nothing in.
        is_apart = not any(Place(sheet, end) in places for end in ends)
        if is_loose and is_apart and node.box and node.id not in sheet.confirmed:
            yield Place(sheet, node.id)


def _gap(a: Sequence[float], b: Sequence[float]) -> float:
    return math.hypot(max(a[0] - b[2], b[0] - a[2], 0), max(a[1] - b[3], b[1] - a[3], 0))
