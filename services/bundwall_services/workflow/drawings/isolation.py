"""The block valves around a tag. Direction plays no part: fluid can come from any side."""

from collections.abc import Callable, Iterable, Iterator

from bundwall.v1.drawings_pb2 import DrawingDoubt, IsolationDraft
from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.drawings import answers
from bundwall_services.workflow.drawings.answers import doubt, item
from bundwall_services.workflow.drawings.beyond import Beyond, may_block
from bundwall_services.workflow.drawings.connectors import Place
from bundwall_services.workflow.drawings.near_misses import near_misses
from bundwall_services.workflow.drawings.plant import Plant, Region, Subject
from bundwall_services.workflow.drawings.sheet_graph import far_end

_ROUND_BY_RELIEF = "a relief valve joins its two sides, so it does not isolate alone"


def isolate(plant: Plant, subject: Subject) -> IsolationDraft:
    first = subject.places[0]
    home, itself = first.sheet.drawing, None if subject.is_line else first

    def is_inside(place: Place) -> bool:
        return place == itself or not may_block(place)

    def is_before_relief(place: Place) -> bool:
        return place == itself or (is_inside(place) and place.sheet.graph.shape(place.id) != "relief")

    region = _reach(plant, subject, is_inside)
    places, taken = dict.fromkeys(region.graph), region.steps
    boundary = _bounding(region, itself)
    # A pump's discharge valve is needed, though a relief line back to its tank puts both sides inside.
    closed = boundary | _bounding(_reach(plant, subject, is_before_relief), itself)
    beyond = Beyond(plant, list(boundary), places)
    valves = (item(p, home, beyond.purpose(p) if p in boundary else _ROUND_BY_RELIEF) for p in closed)
    equipment = [place for place in places if place.sheet.graph.is_equipment(place.id)]
    draft = IsolationDraft(
        subject=subject.name,
        nodes=[item(place, home) for place in places],
        edges=[answers.link(step, home) for step in taken],
        valves=sorted(valves, key=lambda valve: valve.note not in ("", _ROUND_BY_RELIEF)),
        not_isolating=[
            item(place, home, _why_useless(place))
            for place in places
            if place.node.kind == "valve" and place != itself and place not in closed
        ],
        bypasses=[item(place, home, note) for place, note in beyond.bypasses().items()],
        equipment=[item(place, home) for place in equipment if place != itself],
        open_ends=[item(place, home, why) for place, why in region.open_ends.items()],
        doubts=[
            *near_misses(places, taken),
            *answers.reading_doubts(places, taken),
            *(each for valve in closed for each in _valve_doubts(valve)),
            *(each for place in equipment for each in _drawn_elsewhere(plant, place)),
            *_side_doubts(places),
            *[doubt(first.sheet, f"No process line was read at {subject.name}.", first.id)] * (not taken),
            *answers.sheet_doubts(plant, places),
        ],
    )
    draft.complete = not (draft.open_ends or draft.doubts)
    draft.summary = _summary(draft)
    return draft


def _reach(plant: Plant, subject: Subject, goes_on: Callable[[Place], bool]) -> Region:
    seeds = subject.places
    region = plant.explore(seeds, goes_on)
    if subject.is_line:  # Between two of its valves, nothing has set out from either end.
        for step in (step for seed in seeds for step in plant.steps(seed) if step.end in seeds):
            region.add(step)
    return region


def _bounding(region: Region, itself: Place | None) -> dict[Place, None]:
    """Its block valves that were reached from one side, but not from all."""
    return dict.fromkeys(
        place
        for place in region.graph
        if may_block(place) and place != itself
        if region.graph.degree(place) < max(2, len(place.sheet.graph.pipes(place.id)))
    )


def _why_useless(valve: Place) -> str:
    if may_block(valve):
        return "both of its sides are inside"
    return f"a {valve.sheet.graph.noun(valve.id)} does not isolate"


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


def _side_doubts(places: Iterable[Place]) -> Iterator[DrawingDoubt]:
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
