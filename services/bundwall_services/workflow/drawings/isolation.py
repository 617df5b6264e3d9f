"""The block valves around a tag. Direction plays no part: fluid can come from any side."""

from collections.abc import Iterator, Sequence

from bundwall.v1.drawings_pb2 import DrawingDoubt, IsolationDraft
from bundwall_services.workflow.drawings import answers
from bundwall_services.workflow.drawings.answers import counted, doubt, item
from bundwall_services.workflow.drawings.beyond import Beyond, may_block
from bundwall_services.workflow.drawings.connectors import Place
from bundwall_services.workflow.drawings.plant import Plant, Subject
from bundwall_services.workflow.drawings.sheet_graph import far_end


def isolate(plant: Plant, subject: Subject) -> IsolationDraft:
    seeds, home = subject.places, subject.places[0].sheet.drawing

    def is_inside(place: Place) -> bool:
        return not may_block(place) or (place == seeds[0] and not subject.is_line)

    region = plant.explore(seeds, is_inside)
    steps = {(step.start.sheet, step.edge.id): step for step in region.steps if step.edge}
    if subject.is_line:  # Between two of its valves, nothing has set out from either end.
        between = (step for seed in seeds for step in plant.steps(seed) if step.end in seeds)
        steps |= {(step.start.sheet, step.edge.id): step for step in between if step.edge}
    taken = [*steps.values(), *(step for step in region.steps if not step.edge)]
    places = list(region.graph)
    draft = IsolationDraft(
        subject=subject.name,
        nodes=[item(place, home) for place in places],
        edges=[answers.link(step, home) for step in taken],
        open_ends=[item(place, home, why) for place, why in region.open_ends.items()],
        doubts=answers.reading_doubts(dict.fromkeys(places), taken),
    )
    closed = []
    for place in places:
        graph = place.sheet.graph
        outward = [edge for edge in graph.pipes(place.id) if (place.sheet, edge.id) not in steps]
        if not is_inside(place) and (outward or len(graph.pipes(place.id)) < 2):
            closed.append(place)
            draft.doubts.extend(_valve_doubts(place))
        elif not is_inside(place):
            draft.not_isolating.append(item(place, home, "both of its sides are inside"))
        elif place.node.kind == "valve" and (subject.is_line or place != seeds[0]):
            draft.not_isolating.append(item(place, home, f"a {graph.noun(place.id)} does not isolate"))
        elif graph.is_equipment(place.id):
            draft.equipment.extend([item(place, home)] * (subject.is_line or place != seeds[0]))
            draft.doubts.extend(_drawn_elsewhere(plant, place))
    beyond = Beyond(plant, closed, set(places))
    valves = (item(place, home, beyond.purpose(place)) for place in closed)
    draft.valves.extend(sorted(valves, key=lambda valve: bool(valve.note)))
    draft.bypasses.extend(item(place, home, note) for place, note in beyond.bypasses().items())
    draft.doubts.extend(_side_doubts(places))
    if not taken:
        draft.doubts.append(
            doubt(seeds[0].sheet, f"No process line was read at {subject.name}.", seeds[0].id)
        )
    for sheet in dict.fromkeys(place.sheet for place in places):
        draft.doubts.extend(answers.sheet_doubts(plant, sheet))
    draft.complete = not (draft.open_ends or draft.doubts)
    draft.summary = _summary(draft)
    return draft


def _valve_doubts(valve: Place) -> Iterator[DrawingDoubt]:
    if not valve.node.shape:
        text = f"{valve.name}: its type was not read. It isolates only if it is a block valve."
        yield doubt(valve.sheet, text, valve.id)
    if (ports := len(valve.sheet.graph.pipes(valve.id))) > 2:
        yield doubt(
            valve.sheet, f"{valve.name}: {ports} lines meet at it, and it may not shut them all.", valve.id
        )


def _drawn_elsewhere(plant: Plant, place: Place) -> Iterator[DrawingDoubt]:
    if others := [each for each in plant.places(place.node.tag) if each != place]:
        where = ", ".join(dict.fromkeys(each.sheet.name for each in others))
        text = f"{place.name} is drawn again on {where}. Its lines there were not followed."
        yield doubt(place.sheet, text, place.id)


def _side_doubts(places: Sequence[Place]) -> Iterator[DrawingDoubt]:
    """A doubtful signal line or leader may really be a pipe."""
    aside = {
        (place.sheet, edge.id): (place, edge)
        for place in places
        for edge in place.sheet.graph.links[place.id]
        if edge.doubt and edge.id not in place.sheet.graph.runs
    }
    for place, edge in aside.values():
        ends = f"{place.name} and {place.sheet.graph.name(far_end(edge, place.id))}"
        yield doubt(place.sheet, f"{edge.kind} link {edge.id} between {ends}: {edge.doubt}", link=edge.id)


def _summary(draft: IsolationDraft) -> str:
    text = f"Draft isolation of {draft.subject}: {counted(len(draft.valves), 'block valve')} to close."
    if draft.complete:
        return (
            f"{text} No open end or doubt remains on the drawings. A person must still check it on the plant."
        )
    return f"{text} NOT COMPLETE: a person must settle {answers.unsettled(draft.open_ends, draft.doubts)}."
