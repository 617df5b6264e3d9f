"""What one sheet's nodes and links mean: names, kinds of valve, ends of lines, and direction of flow."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from bundwall.pages import letters
from bundwall.v1.sheets_pb2 import Sheet, SheetEdge, SheetNode

KINDS = ("valve", "instrument", "pump", "vessel", "off_page", "other", "junction")
LINK_KINDS = ("process", "signal", "leader")
VALVE_SHAPES = ("block", "control", "check", "relief")
_NOUNS = {"off_page": "off-page connector", "other": "fitting"}
_CLOSED_ENDS = ("blind", "blindflange", "cap", "plug")
_TWO_SIDED = re.compile("exchanger|cooler|condenser|reboiler|heater|furnace")
_EQUIPMENT = re.compile(f"{_TWO_SIDED.pattern}|equipment|machine|filter")
_FUNCTION = re.compile(r"([A-Z]+)[^A-Z\d]*(?:\d|X+$)")  # The FCV of 10-FCV-1621, CND-FCV-7 and FCV-XXX.
_SHAPES_BY_LETTERS = {
    "relief": re.compile(r"[PTV]S[VE]|[PT]?RV|SRV|P?VRV|PVSV"),
    "control": re.compile(r"[AFLPT]D?[CK]?V|HCV|CV"),
    "check": re.compile(r"NRV|CKV|CHV"),
}


class Leg(NamedTuple):
    edge: SheetEdge
    start: str
    end: str


@dataclass(frozen=True, eq=False)
class Run:
    """Process line with no branch in it, so that one arrow or one line number holds for all of it."""

    legs: list[Leg]

    @property
    def ends(self) -> tuple[str, str]:
        return self.legs[0].start, self.legs[-1].end

    @cached_property
    def has_arrow(self) -> bool:
        return any(leg.edge.directed for leg in self.legs)

    @cached_property
    def line_numbers(self) -> set[str]:
        return {leg.edge.line_number for leg in self.legs} - {""}

    @cached_property
    def direction(self) -> int:
        """1 along its legs, -1 against them, and 0 if it has no arrow or its arrows disagree."""
        arrows = {1 if leg.edge.source == leg.start else -1 for leg in self.legs if leg.edge.directed}
        return arrows.pop() if len(arrows) == 1 else 0


class SheetGraph:
    def __init__(self, sheet: Sheet, stated_shapes: Collection[str] = ()) -> None:
        """`stated_shapes` are the nodes whose shape a person has given."""
        self.nodes = {node.id: node for node in sheet.nodes}
        self._stated_shapes = stated_shapes
        self._uses = Counter(node.tag for node in sheet.nodes)
        self.links: dict[str, list[SheetEdge]] = defaultdict(list)
        for edge in sheet.edges:
            if edge.source != edge.target:
                self.links[edge.source].append(edge)
                self.links[edge.target].append(edge)
        self.named_valves = {node.id: valve for node in sheet.nodes if (valve := self._valve_named_by(node))}
        self.bubbles = {valve: self.nodes[bubble] for bubble, valve in self.named_valves.items()}
        self._pipes = {node: self._process_links(node) for node in self.nodes}
        self.runs: dict[str, tuple[Run, Leg]] = {}
        for node in self.nodes:
            for edge in self.pipes(node):
                if edge.id not in self.runs:
                    run = self._run_through(edge)
                    self.runs |= {leg.edge.id: (run, leg) for leg in run.legs}

    def pipes(self, node: str) -> list[SheetEdge]:
        """The links that can hold process fluid."""
        return self._pipes[node]

    def flow(self, pipe: SheetEdge, start: str) -> int:
        """1 if it flows away from `start`, -1 if towards it, and 0 if this sheet does not say."""
        if pipe.directed:
            return 1 if pipe.source == start else -1
        run, leg = self.runs[pipe.id]
        return run.direction if leg.start == start else -run.direction

    def tag(self, node: str) -> str:
        return str(self.nodes[node].tag or (self.bubbles[node].tag if node in self.bubbles else ""))

    def shape(self, node: str) -> str:
        """A valve whose tag says PSV or FCV does not isolate, whatever its symbol was taken for."""
        drawn = self.nodes[node]
        if drawn.kind == "valve" and drawn.shape in ("", "block") and node not in self._stated_shapes:
            functions = [function_of(each.tag) for each in (drawn, self.bubbles.get(node, drawn))]
            for shape, pattern in _SHAPES_BY_LETTERS.items():
                if any(map(pattern.fullmatch, functions)):
                    return shape
        return str(drawn.shape)

    def noun(self, node: str) -> str:
        kind, shape = self.nodes[node].kind, self.shape(node).replace("_", " ")
        if kind == "junction":
            return "junction" if len(self.links[node]) > 1 else "line end"
        if kind == "valve":
            return f"{shape} valve".strip()
        return (shape if kind in ("other", "vessel", "pump") else "") or _NOUNS.get(kind, kind)

    def name(self, node: str) -> str:
        drawn = self.nodes[node]
        if drawn.kind == "off_page":
            is_unsaid = letters(drawn.leads_to) not in letters(drawn.label)
            words = [self.tag(node), drawn.label, f"({drawn.leads_to})" * is_unsaid]
            return " ".join(f"connector {' '.join(words).strip() or node}".split())
        if self.is_nozzle(node) and drawn.tag:
            owners = (far_end(edge, node) for edge in self.pipes(node))
            owner = next((f" of {self.name(each)}" for each in owners if self.is_equipment(each)), "")
            return f"nozzle {drawn.tag}{owner}"
        if tag := self.tag(node):  # Some plants letter each valve with its type alone.
            return tag + f" ({node})" * (self._uses[drawn.tag] > 1 and bool(drawn.tag))
        line = self.line_of(node)
        return f"{self.noun(node)} {node}" + f" on {line}" * bool(line)

    def line_of(self, node: str) -> str:
        """The line that it stands in, if that is one line."""
        own = {edge.line_number for edge in self.pipes(node)} - {""}
        runs = {self.runs[edge.id][0] for edge in self.pipes(node)}
        numbers = own or {number for run in runs for number in run.line_numbers}
        return str(numbers.pop()) if len(numbers) == 1 else ""

    def is_equipment(self, node: str) -> bool:
        drawn = self.nodes[node]
        if drawn.kind == "other":
            return bool(_EQUIPMENT.search(drawn.shape) or (drawn.tag and not drawn.shape))
        return drawn.kind in ("vessel", "pump")

    def is_nozzle(self, node: str) -> bool:
        return bool(self.nodes[node].shape == "nozzle")

    def is_blank(self, node: str) -> bool:
        return letters(self.nodes[node].shape) in _CLOSED_ENDS

    def has_two_sides(self, node: str) -> bool:
        return len(self.pipes(node)) > 2 and bool(_TWO_SIDED.search(self.nodes[node].shape))

    def is_tapping(self, node: str) -> bool:
        """An instrument at the end of its own line, through which nothing flows."""
        return self.nodes[node].kind == "instrument" and len(self.pipes(node)) <= 1

    def is_open(self, node: str) -> bool:
        """Whether a line stops here with nothing to hold it. Connectors are the plant's concern."""
        drawn = self.nodes[node]
        if len(self.pipes(node)) != 1 or drawn.kind in ("instrument", "off_page", "vessel"):
            return False
        return not self.is_blank(node)

    def led_to(self, node: str) -> set[str]:
        """The far ends of its leaders."""
        return {far_end(edge, node) for edge in self.links[node] if edge.kind == "leader"}

    def attached(self, instrument: str) -> list[str]:
        """What an instrument that is in no line measures: the nearest nodes along its leaders."""
        seen, front = {instrument}, [instrument]
        while front:
            front = sorted({end for node in front for end in self.led_to(node)} - seen)
            seen.update(front)
            if found := [node for node in front if self.pipes(node)]:
                return found
        return []

    def _process_links(self, node: str) -> list[SheetEdge]:
        return [
            edge
            for edge in self.links[node]
            if edge.kind == "process"
            and edge.source not in self.named_valves
            and edge.target not in self.named_valves
        ]

    def _valve_named_by(self, bubble: SheetNode) -> str:
        """A bubble such as FCV-1621 names the one valve that it is tied to, perhaps by its actuator."""
        if bubble.kind != "instrument" or not function_of(bubble.tag).endswith("V"):
            return ""
        if sum(edge.kind == "process" for edge in self.links[bubble.id]) > 1:
            return ""  # It stands in a line itself.
        near = {far_end(edge, bubble.id) for edge in self.links[bubble.id]}
        between = (
            node
            for node in near
            if self.nodes[node].kind in ("junction", "other") and len(self.links[node]) == 2
        )
        further = {far_end(edge, node) for node in between for edge in self.links[node]}
        for among in (near, further):
            if valves := [node for node in among if self.nodes[node].kind == "valve"]:
                return valves[0] if len(valves) == 1 else ""
        return ""

    def _run_through(self, edge: SheetEdge) -> Run:
        ahead = list(self._onward(edge, edge.target, {edge.id}))
        behind = self._onward(edge, edge.source, {edge.id, *(leg.edge.id for leg in ahead)})
        turned = [Leg(leg.edge, leg.end, leg.start) for leg in behind][::-1]
        return Run([*turned, Leg(edge, edge.source, edge.target), *ahead])

    def _onward(self, edge: SheetEdge, node: str, taken: set[str]) -> Iterator[Leg]:
        # A vessel may have two inlets and no outlet that was read, so direction is not carried through it.
        while self.nodes[node].kind not in ("vessel", "off_page"):
            ways = [each for each in self.pipes(node) if not self.is_tapping(far_end(each, node))]
            others = [each for each in ways if each.id != edge.id]
            if len(ways) != 2 or len(others) != 1 or others[0].id in taken:
                return
            edge = others[0]
            taken.add(edge.id)
            yield Leg(edge, node, node := far_end(edge, node))


def far_end(edge: SheetEdge, node: str) -> str:
    return str(edge.target if edge.source == node else edge.source)


def function_of(tag: str) -> str:
    found = _FUNCTION.search(tag.upper())
    return found[1] if found else tag.upper() if tag.isalpha() else ""


def nodes_tagged(graph: SheetGraph, tag: str) -> list[str]:
    """A bubble that names a valve stands for that valve."""
    key = letters(tag)
    found = (node.id for node in graph.nodes.values() if key and letters(node.tag) == key)
    return list(dict.fromkeys(graph.named_valves.get(node, node) for node in found))
