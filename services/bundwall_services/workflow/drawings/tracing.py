"""What is upstream and downstream. A line whose direction is unknown leads to neither."""

from collections.abc import Iterable, Sequence

from bundwall.v1.drawings_pb2 import FlowTrace
from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.drawings import answers
from bundwall_services.workflow.drawings.answers import item
from bundwall_services.workflow.drawings.connectors import Place
from bundwall_services.workflow.drawings.near_misses import near_misses
from bundwall_services.workflow.drawings.plant import Plant, Step, Subject

_MAY_BE = {(True, True): "either way", (True, False): "may be upstream", (False, True): "may be downstream"}
_TWO_SIDES = "its two sides are not told apart, so some of what lies beyond it may be another stream."


def trace(plant: Plant, subject: Subject) -> FlowTrace:
    seeds, home = subject.places, subject.places[0].sheet.drawing
    region = plant.explore(seeds, lambda place: True)
    steps = [
        step for step in region.steps if not any(_is_aside(end, seeds) for end in (step.start, step.end))
    ]
    (upstream, fed), (downstream, feeding) = (_follow(steps, seeds, way, known=True) for way in (-1, 1))
    (above, maybe_fed), (below, maybe_feeding) = (_follow(steps, seeds, way, known=False) for way in (-1, 1))
    reached = dict.fromkeys([*seeds, *upstream, *downstream, *above, *below])
    known = {*seeds, *upstream, *downstream}
    taken = [steps[at] for at in sorted(fed | feeding | maybe_fed | maybe_feeding)]

    def symbols(places: Iterable[Place]) -> list[Place]:
        # The equipment at a line's ends is beyond the line; what stands in it is not.
        return [
            place
            for place in places
            if place.node.kind != "junction"
            and not place.sheet.graph.is_nozzle(place.id)
            and (place not in seeds or (subject.is_line and place.sheet.graph.is_equipment(place.id)))
        ]

    found = FlowTrace(
        subject=subject.name,
        nodes=[item(place, home) for place in reached],
        edges=[answers.link(step, home) for step in taken],
        upstream=[item(place, home) for place in symbols(upstream)],
        downstream=[item(place, home) for place in symbols(downstream)],
        unknown_direction=[
            item(place, home, _MAY_BE[place in above, place in below])
            for place in symbols(reached)
            if place not in known
        ],
        open_ends=[item(place, home, why) for place, why in region.open_ends.items() if place in reached],
        doubts=answers.reading_doubts(reached, taken),
    )
    found.doubts.extend(
        answers.doubt(place.sheet, f"{place.name}: {_TWO_SIDES}", place.id)
        for place in reached
        if place.sheet.graph.has_two_sides(place.id) and place not in seeds
    )
    found.doubts.extend([*near_misses(reached, taken), *answers.sheet_doubts(plant, reached)])
    found.summary = _summary(found)
    return found


def _is_aside(place: Place, seeds: Sequence[Place]) -> bool:
    return place.sheet.graph.is_tapping(place.id) and place not in seeds


def _follow(
    steps: Sequence[Step], seeds: Sequence[Place], way: int, *, known: bool
) -> tuple[dict[Place, None], set[int]]:
    """Where the flow leads (`way` 1) or comes from (-1), nearest first, and which of the steps it takes."""
    import networkx as nx  # Slow to load.

    flows: nx.MultiDiGraph[Place] = nx.MultiDiGraph()
    flows.add_nodes_from(seeds)
    for at, step in enumerate(steps):
        for start, end, flow in ((step.start, step.end, step.flow), (step.end, step.start, -step.flow)):
            if flow == way or not (flow or known):
                flows.add_edge(start, end, at=at)
    moves = [
        move for layer in nx.bfs_layers(flows, list(seeds)) for move in flows.out_edges(layer, data=True)
    ]
    return dict.fromkeys(end for _, end, _ in moves), {data["at"] for _, _, data in moves}


def _summary(found: FlowTrace) -> str:
    if not found.edges:
        return f"No process line was read at {found.subject}."
    sheets = len({(each.drawing, each.page) for each in found.nodes})
    text = (
        f"{found.subject} has {counted(len(found.upstream), 'symbol')} upstream and "
        f"{len(found.downstream):,} downstream, on {counted(sheets, 'sheet')}."
    )
    if found.unknown_direction:
        text += f" For {len(found.unknown_direction):,} more, the direction of flow is not known."
    if found.open_ends or found.doubts:
        text += f" It meets {answers.unsettled(found.open_ends, found.doubts)}."
    return text
