"""The current sheets as one network of process lines, put together only as far as a question reaches."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from bundwall.errors import InvalidInput, NotFound
from bundwall.pages import letters
from bundwall.revisions import number_key
from bundwall.v1.sheets_pb2 import SheetEdge
from bundwall_services.workflow.drawings.connectors import Connectors, Place, inflow
from bundwall_services.workflow.drawings.kept import Kept, KeptSheet
from bundwall_services.workflow.drawings.sheet_graph import far_end, nodes_tagged
from bundwall_services.workflow.drawings.shelf import MOST_CHOICES, Shelf

if TYPE_CHECKING:
    import networkx as nx

MOST_SHEETS = 100  # In one answer.


class Step(NamedTuple):
    start: Place
    end: Place
    flow: int  # 1 from start to end, -1 the other way, 0 if unknown.
    edge: SheetEdge | None = None  # None from one sheet to another.
    doubt: str = ""


@dataclass
class Subject:
    """What a question is about: a node, or all the nodes of a line."""

    name: str
    places: list[Place]
    is_line: bool = False


@dataclass
class Region:
    graph: "nx.MultiGraph[Place]"  # Each edge has its `step`.
    open_ends: dict[Place, str] = field(default_factory=dict)

    def add(self, step: Step) -> None:
        self.graph.add_edge(step.start, step.end, step.edge.id if step.edge else "", step=step)

    @property
    def steps(self) -> list[Step]:
        return [data["step"] for _, _, data in self.graph.edges(data=True)]


class Plant:
    def __init__(self, shelf: Shelf, drawing: Kept | None = None) -> None:
        """A `drawing` that is named is used even if it is superseded, in place of its other editions."""
        self.shelf, self._named = shelf, drawing
        self.sheets = shelf.current()
        if drawing:
            rivals = {other for sheet in drawing.sheets for other in shelf.editions(sheet)}
            others = (s for s in self.sheets if s.drawing.about.sha256 != drawing.about.sha256)
            self.sheets = [*drawing.sheets, *(sheet for sheet in others if sheet not in rivals)]
        self._connectors = Connectors(self.sheets)

    def places(self, tag: str, sheets: Sequence[KeptSheet] = ()) -> list[Place]:
        key = letters(tag)
        holding = (sheet for sheet in sheets or self.sheets if key in sheet.tags)
        found = [Place(sheet, node) for sheet in holding for node in nodes_tagged(sheet.graph, tag)]
        # 1-23 is not 12-3, though 123 may be either.
        return [each for each in found if number_key(each.node.tag) == number_key(tag)] or found

    def line(self, number: str, sheets: Sequence[KeptSheet] = ()) -> list[tuple[KeptSheet, SheetEdge]]:
        key = letters(number)
        return [
            (sheet, edge)
            for sheet in sheets or self.sheets
            if key in sheet.lines
            for edge in sheet.sheet.edges
            if letters(edge.line_number) == key and edge.id in sheet.graph.runs
        ]

    def subject(self, tag: str) -> Subject:
        tag, named = tag.strip(), self._named.sheets if self._named else []
        if not letters(tag):
            raise InvalidInput("NO_TAG", "The question names no tag.", "Give one, such as P-101A.")
        by_id = [Place(s, s.graph.named_valves.get(tag, tag)) for s in named if tag in s.graph.nodes]
        found = by_id or self.places(tag, named)
        if len(found) > 1:
            listed = "; ".join(
                f"`{each.id} --drawing {each.sheet.drawing.id}` is the {each.sheet.graph.noun(each.id)} "
                f"on {each.sheet.name}"
                for each in found[:MOST_CHOICES]
            )
            message = f"{len(found)} symbols have the tag {tag}. Which one is meant?"
            raise InvalidInput("REPEATED_TAG", message, f"Ask about one by its id: {listed}.")
        if found:
            return _standing_for(found[0])
        if line := self.line(tag, named):
            ends = (Place(sheet, end) for sheet, edge in line for end in (edge.source, edge.target))
            return Subject(f"line {line[0][1].line_number}", list(dict.fromkeys(ends)), is_line=True)
        raise NotFound(
            "NO_SUCH_TAG",
            f"No current drawing that you may see has the tag {tag[:80]}.",
            "See `bundwall pid list`. If the tag was misread, put it right with `bundwall pid correct`.",
        )

    def explore(self, seeds: Sequence[Place], goes_on: Callable[[Place], bool]) -> Region:
        """All that process lines join to the seeds. A place where it does not go on is still in it."""
        import networkx as nx  # Slow to load.

        region, waiting, sheets = Region(nx.MultiGraph()), deque(seeds), {seed.sheet for seed in seeds}
        region.graph.add_nodes_from(seeds)
        while waiting:
            place = waiting.popleft()
            if not goes_on(place):
                continue
            if why := self._open(place):
                region.open_ends[place] = why
            for step in self.steps(place):
                if step.end.sheet not in sheets and len(sheets) >= MOST_SHEETS:
                    region.open_ends[place] = f"an answer follows at most {MOST_SHEETS} sheets"
                    continue
                sheets.add(step.end.sheet)
                if step.end not in region.graph:
                    waiting.append(step.end)
                region.add(step)
        return region

    def steps(self, place: Place) -> Iterator[Step]:
        for edge in place.sheet.graph.pipes(place.id):
            end = Place(place.sheet, far_end(edge, place.id))
            yield Step(place, end, self._flow(place, edge), edge, edge.doubt)
        if place.node.kind == "off_page":
            partner, doubt = self._connectors.match(place)
            if partner:
                yield Step(place, partner, inflow(place) or -inflow(partner), None, doubt)

    def _open(self, place: Place) -> str:
        if place.node.kind == "off_page":
            partner, why = self._connectors.match(place)
            return "" if partner else why
        return "nothing was read beyond it" * place.sheet.graph.is_open(place.id)

    def _flow(self, start: Place, edge: SheetEdge) -> int:
        run, leg = start.sheet.graph.runs[edge.id]
        if run.has_arrow:
            return start.sheet.graph.flow(edge, start.id)
        first, last = (self._arriving(Place(start.sheet, end)) for end in run.ends)  # From the next sheet.
        direction = 0 if first == last else first or -last
        return direction if leg.start == start.id else -direction

    def _arriving(self, place: Place) -> int:
        """1 if another sheet sends flow in through this node, and -1 if it takes flow out."""
        partner = self._connectors.match(place).partner if place.node.kind == "off_page" else None
        return inflow(partner) if partner else 0


def _standing_for(place: Place) -> Subject:
    graph = place.sheet.graph
    if place.node.kind == "instrument" and not graph.pipes(place.id):
        measured = [Place(place.sheet, node) for node in graph.attached(place.id)]
        if measured:
            names = " and ".join(each.name for each in measured)
            return Subject(f"{place.name} (at {names})", [place, *measured])
    return Subject(place.name, [place])
