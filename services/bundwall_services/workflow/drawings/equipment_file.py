"""All that is known of one tag: where it is drawn, its approved inspections, and what documents say."""

from collections.abc import Callable, Collection, Iterator, Sequence

from bundwall.errors import InvalidInput
from bundwall.pages import letters
from bundwall.v1.drawings_pb2 import DrawnItem, EquipmentFile
from bundwall.v1.equipment_pb2 import EquipmentStanding
from bundwall.v1.search_pb2 import Hit, SearchRequest
from bundwall.v1.search_pb2_grpc import SearchStub
from bundwall_services.workflow.drawings.answers import item
from bundwall_services.workflow.drawings.connectors import Place
from bundwall_services.workflow.drawings.narrative import neighbours
from bundwall_services.workflow.drawings.plant import Plant

Inspections = Callable[[str], Sequence[EquipmentStanding]]
_PASSAGES, _LONGEST_TAG = 20, 200


def equipment_file(
    tag: str, plant: Plant, inspections: Inspections, search: SearchStub, cards: Collection[str]
) -> EquipmentFile:
    """`cards` are the documents that only repeat the drawings' tags."""
    if not letters(tag) or len(tag) > _LONGEST_TAG:
        raise InvalidInput("NO_TAG", "That is no tag.", "Give one, such as P-101A.")
    drawn = list(_drawn(plant, tag))
    spelt = next((each.tag for each in drawn), tag.strip())
    inspected = inspections(spelt)
    hits = search.SearchPassages(SearchRequest(tag=spelt, top=_PASSAGES + len(drawn))).hits
    return EquipmentFile(
        tag=inspected[0].tag if inspected else spelt,
        drawn=drawn,
        inspections=inspected,
        passages=_telling([hit for hit in hits if hit.document_id not in cards], spelt)[:_PASSAGES],
    )


def _telling(hits: Sequence[Hit], tag: str) -> list[Hit]:
    """A tag in a title is on every passage of that document. One of those will do."""
    naming = [hit for hit in hits if letters(tag) in letters(hit.evidence.quote)]
    best = {hit.document_id: hit for hit in reversed(hits)}
    return naming + [hit for name, hit in best.items() if all(name != each.document_id for each in naming)]


def _drawn(plant: Plant, tag: str) -> Iterator[DrawnItem]:
    for place in plant.places(tag):
        yield item(place, place.sheet.drawing, f"It {neighbours(place.sheet.graph, place.id)}.")
    for sheet, edge in dict(plant.line(tag)).items():
        line = item(Place(sheet, edge.source), sheet.drawing)
        line.tag, line.name, line.noun = edge.line_number, edge.line_number, "line"
        yield line
