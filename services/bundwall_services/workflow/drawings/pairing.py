"""Which symbol of one revision is which of the next: by tag, then by neighbours, and only then by place."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable

from bundwall.pages import letters
from bundwall_services.workflow.drawings.connectors import Place
from bundwall_services.workflow.drawings.kept import Kept
from bundwall_services.workflow.drawings.sheet_graph import far_end

Key = Callable[[Place], Hashable]
_CELLS = 40  # Along each side of a sheet.


def symbols(drawing: Kept) -> list[Place]:
    return [
        Place(sheet, node.id)
        for sheet in drawing.sheets
        for node in sheet.sheet.nodes
        if node.kind != "junction" and node.id not in sheet.graph.named_valves
    ]


def joined(start: Place, *, pipes: bool, among: Container[Place] | None = None) -> dict[Place, set[int]]:
    """The nearest symbols along pipes, or along the other links, each with the flows that lead to it as
    they leave `start`. A symbol that is not `among` those given is passed through."""
    graph, found = start.sheet.graph, defaultdict(set)
    waiting: list[tuple[str, int]] = [(start.id, 0)]
    seen = set(waiting)
    for node, flow in waiting:
        for edge in graph.links[node]:
            end, way = (
                far_end(edge, node),
                graph.flow(edge, node) if node == start.id and edge.id in graph.runs else flow,
            )
            if (edge.id in graph.runs) == pipes and end != start.id and (end, way) not in seen:
                seen.add((end, way))
                place = Place(start.sheet, end)
                is_symbol = place.node.kind != "junction" and end not in graph.named_valves
                if is_symbol and (among is None or place in among):
                    found[place].add(way)
                else:
                    waiting.append((end, way))
    return dict(found)


def pair(older: Kept, newer: Kept) -> dict[Place, Place]:
    """Each older symbol that is still there, with what it has become."""
    sides = symbols(older), symbols(newer)
    numbers: dict[Place, int] = {}  # The two of a pair share one.
    pairs: dict[Place, Place] = {}
    near = {each: {*joined(each, pipes=True), *joined(each, pipes=False)} for side in sides for each in side}

    def company(place: Place) -> frozenset[int]:
        return frozenset(numbers[each] for each in near[place] if each in numbers)

    def surroundings(place: Place) -> frozenset[int]:
        """Looks past what has come or gone beside it."""
        return frozenset(numbers[each] for each in joined(place, pipes=True, among=numbers))

    def match(key: Key, *, alike: bool) -> bool:
        groups: dict[Hashable, tuple[list[Place], list[Place]]] = defaultdict(lambda: ([], []))
        for side, places in enumerate(sides):
            for place in places:
                if place not in numbers and (name := key(place)):
                    groups[name][side].append(place)
        before = len(pairs)
        for old, new in groups.values():
            if alike or len(old) == len(new) == 1:
                for was, now in zip(sorted(old, key=_cell), sorted(new, key=_cell), strict=False):
                    pairs[was] = now
                    numbers[was] = numbers[now] = len(pairs)
        return len(pairs) > before

    keys: list[tuple[Key, bool]] = [
        (lambda p: _tag(p) and not p.sheet.graph.is_nozzle(p.id) and _tag(p), False),
        (lambda p: p.node.leads_to and (letters(p.node.leads_to), p.sheet.graph.line_of(p.id)), False),
        (lambda p: company(p) and (_look(p), company(p)), False),
        (lambda p: company(p) and (_look(p), company(p), p.sheet.graph.line_of(p.id)), False),
        (lambda p: (_look(p), _cell(p)), False),
        (lambda p: company(p) and (_look(p), company(p)), True),
        (lambda p: (ends := surroundings(p)) and (_look(p), ends), True),
        (lambda p: (line := p.sheet.graph.line_of(p.id)) and not surroundings(p) and (_look(p), line), True),
        (lambda p: company(p) and len(near[p]) == len(company(p)) and (p.node.kind, company(p)), False),
    ]
    while any(match(key, alike=alike) for key, alike in keys):  # After each success, the surest comes first.
        pass
    return pairs


def _tag(place: Place) -> str:
    return letters(place.sheet.graph.tag(place.id))


def _look(place: Place) -> tuple[str, str, str]:
    return place.node.kind, place.sheet.graph.shape(place.id), _tag(place)


def _cell(place: Place) -> tuple[int, int, int]:
    sheet, (x0, y0, x1, y1) = place.sheet.sheet, place.node.box or (0, 0, 0, 0)
    return sheet.page, int(_CELLS * (x0 + x1) / 2 / sheet.width), int(_CELLS * (y0 + y1) / 2 / sheet.height)
