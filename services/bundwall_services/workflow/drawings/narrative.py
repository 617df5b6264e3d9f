"""A few sentences about a sheet. Code makes each from the graph, so none says more than was read."""

from collections import Counter, deque
from collections.abc import Iterator

from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.drawings.answers import listed
from bundwall_services.workflow.drawings.kept import KeptSheet
from bundwall_services.workflow.drawings.sheet_graph import SheetGraph, far_end

_SOURCES = {"pixels": "a picture", "vector": "a vector drawing", "dexpi": "DEXPI data"}
_COUNTED = ("vessel", "pump", "exchanger", "machine", "valve", "instrument", "off-page connector")
_WAYS = {-1: "takes flow from", 1: "sends flow to", 0: "is joined, in a direction that is not shown, to"}
_MOST_EQUIPMENT = 20


def narrative(kept: KeptSheet) -> Iterator[str]:
    sheet, graph = kept.sheet, kept.graph
    kinds = Counter(graph.noun(n.id) if n.kind in ("other", "off_page") else n.kind for n in sheet.nodes)
    counts = [counted(kinds[noun], noun) for noun in _COUNTED if kinds[noun]]
    counts += [counted(len(kept.lines), "numbered line")] * bool(kept.lines)
    title = f", “{kept.block.title}”," * bool(kept.block.title)
    source = _SOURCES.get(sheet.source, "its file")
    yield f"{kept.name}{title} was read from {source}. It shows {listed(counts) or 'no known symbol'}."
    equipment = sorted(
        filter(graph.is_equipment, graph.nodes), key=lambda n: (not graph.tag(n), graph.tag(n))
    )
    for node in equipment[:_MOST_EQUIPMENT]:
        yield f"{graph.name(node)} {neighbours(graph, node)}."
    if len(equipment) > _MOST_EQUIPMENT:
        yield f"The equipment list has {len(equipment) - _MOST_EQUIPMENT} more."
    valves = [node.id for node in sheet.nodes if node.kind == "valve"]
    for shape in ("control", "relief"):
        if names := sorted(graph.name(node) for node in valves if graph.shape(node) == shape):
            yield f"{shape.capitalize()} valve{'s' * (len(names) > 1)}: {listed(names)}."
    ends = sum(node.kind == "junction" and graph.is_open(node.id) for node in sheet.nodes)
    if unsettled := [counted(n, noun) for n, noun in ((kept.doubts, "doubt"), (ends, "loose line end")) if n]:
        yield f"A person should look at {listed(unsettled)}."


def neighbours(graph: SheetGraph, node: str) -> str:
    """The nearest equipment and connectors on this sheet, as the rest of a sentence."""
    found = {way: _nearest(graph, node, {way}) for way in (-1, 1)}
    found[0] = (_nearest(graph, node, {-1, 0}) | _nearest(graph, node, {1, 0})) - found[-1] - found[1]
    parts = [f"{_WAYS[way]} {listed(sorted(map(graph.name, ends)))}" for way, ends in found.items() if ends]
    return "; it ".join(parts) or "has no line that was followed to other equipment"


def _nearest(graph: SheetGraph, start: str, ways: set[int]) -> set[str]:
    seen, waiting, found = {start}, deque([start]), set()
    while waiting:
        node = waiting.popleft()
        for edge in graph.pipes(node):
            if graph.flow(edge, node) in ways and (end := far_end(edge, node)) not in seen:
                seen.add(end)
                if graph.is_equipment(end) or graph.nodes[end].kind == "off_page":
                    found.add(end)
                else:
                    waiting.append(end)
    return found
