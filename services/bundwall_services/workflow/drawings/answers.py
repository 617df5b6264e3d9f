"""What traces and isolations share: nodes, links and doubts as messages."""

from collections.abc import Collection, Iterable, Iterator, Sequence, Sized

from bundwall.v1.drawings_pb2 import DrawingDoubt, DrawnItem, DrawnLink
from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.drawings.connectors import Place
from bundwall_services.workflow.drawings.kept import Kept, KeptSheet
from bundwall_services.workflow.drawings.plant import Plant, Step

_MOST_NAMED = 8
_UNCHECKED = (
    "It was read from a picture, so a line may have been missed. "
    "Compare the overlay with the sheet, then confirm the sheet."
)


def item(place: Place, home: Kept, note: str = "") -> DrawnItem:
    graph, sheet = place.sheet.graph, place.sheet
    return DrawnItem(
        id=_id(place, home),
        kind=place.node.kind,
        shape=graph.shape(place.id),
        tag=graph.tag(place.id),
        box=place.node.box,
        drawing=sheet.drawing.id,
        page=sheet.page,
        node=place.id,
        sheet=sheet.name,
        name=place.name,
        note=note,
        noun=graph.noun(place.id),
    )


def link(step: Step, home: Kept) -> DrawnLink:
    source, target = (step.start, step.end) if step.flow >= 0 else (step.end, step.start)
    drawn = DrawnLink(source=_id(source, home), target=_id(target, home), directed=bool(step.flow))
    if step.edge:
        drawn.line_number, drawn.link = step.edge.line_number, step.edge.id
        drawn.drawing, drawn.page = source.sheet.drawing.id, source.sheet.page
    return drawn


def doubt(sheet: KeptSheet, text: str, node: str = "", link: str = "") -> DrawingDoubt:
    return DrawingDoubt(
        text=f"{sheet.name}: {text}", drawing=sheet.drawing.id, page=sheet.page, node=node, link=link
    )


def reading_doubts(places: Collection[Place], steps: Iterable[Step]) -> Iterator[DrawingDoubt]:
    for place in places:
        for node in {
            each.id: each for each in (place.node, place.sheet.graph.bubbles.get(place.id)) if each
        }.values():
            if node.doubt and (node.id == place.id or Place(place.sheet, node.id) not in places):
                yield doubt(place.sheet, f"{place.name}: {node.doubt}", node=node.id)
    for step in steps:
        sheet, ends = step.start.sheet, f"{step.start.name} and {step.end.name}"
        if step.doubt and step.edge:
            yield doubt(sheet, f"link {step.edge.id} between {ends}: {step.doubt}", link=step.edge.id)
        elif step.doubt:
            text = f"{ends} on {step.end.sheet.name} were taken as one line. {step.doubt}"
            yield doubt(sheet, text, node=step.start.id)


def sheet_doubts(plant: Plant, places: Iterable[Place]) -> Iterator[DrawingDoubt]:
    for sheet in dict.fromkeys(place.sheet for place in places):
        unchecked = [] if sheet.checked else [*sheet.sheet.warnings, *[_UNCHECKED] * (not sheet.exact)]
        yield from (doubt(sheet, text) for text in (*plant.shelf.status_cautions(sheet), *unchecked))


def unsettled(open_ends: Sized, doubts: Sized) -> str:
    parts = (open_ends, "open end"), (doubts, "doubt")
    return listed([counted(len(part), noun) for part, noun in parts if len(part)])


def listed(names: Sequence[str]) -> str:
    shown = [*names[:_MOST_NAMED], *[f"{len(names) - _MOST_NAMED} more"] * (len(names) > _MOST_NAMED)]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def _id(place: Place, home: Kept) -> str:
    drawing = place.sheet.drawing
    return place.id if drawing.id == home.id else f"{drawing.id}:{place.id}"
