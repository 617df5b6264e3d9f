"""The nodes and edges that a Proteus file states. Paths are in the drawing's units."""

from collections import Counter
from itertools import pairwise

from lxml.etree import _Element as Element

from bundwall.v1.sheets_pb2 import SheetEdge, SheetNode
from bundwall_services.intake.pid.dexpi.figures import coordinates, point
from bundwall_services.intake.pid.dexpi.items import is_item, node_of
from bundwall_services.intake.pid.dexpi.model import associated, attributes, first_of, placed, printed

Point = tuple[float, float]
SEGMENT = "PipingNetworkSegment"
SIGNALS = ("InformationFlow", "SignalLine")
# How an element that is no node leads to one: a sensor to where it sits, an actuator's function to its valve.
LEADS = ("refers to", "is located in", "is fulfilled by")


class Network:
    def __init__(self, root: Element) -> None:
        self._elements = list(placed(root))
        self._named = {name: e for e in self._elements if (name := e.get("TagName"))}
        self._named |= {name: e for e in self._elements if (name := e.get("ID"))}
        self.nodes: dict[str, SheetNode] = {}
        self.edges: list[SheetEdge] = []
        # The node that an element is, or is drawn as a part of.
        self.owners: dict[Element, SheetNode] = {}
        # Where each loose end lies, if the file says.
        self.ends: dict[str, Point] = {}
        self._joints: dict[tuple[Element, str], SheetNode] = {}
        for element in filter(is_item, self._elements):
            self.owners[element] = self._add(node_of(element), element.get("ID", ""))
        self._ports = {
            point(port): node
            for element, node in self.owners.items()
            for port in element.findall("ConnectionPoints/Node/Position/Location")
        }
        for system in self._all("ActuatingSystem"):
            self._fit_actuator(system)
        for segment in self._all(SEGMENT):
            self._lay_pipe(segment)
        self._join_nozzles()
        for signal in self._all(*SIGNALS):
            self._lay_signal(signal)
        self._name_joints()

    def _all(self, *tags: str) -> list[Element]:
        return [element for element in self._elements if element.tag in tags]

    def _add(self, node: SheetNode, name: str = "") -> SheetNode:
        node.id = name if name and name not in self.nodes else f"{node.kind}:{len(self.nodes) + 1}"
        self.nodes[node.id] = node
        return node

    def _link(self, source: SheetNode, target: SheetNode, kind: str, directed: bool) -> SheetEdge:
        name = f"e{len(self.edges) + 1}"
        self.edges.append(
            SheetEdge(id=name, source=source.id, target=target.id, kind=kind, directed=directed)
        )
        return self.edges[-1]

    def _resolve(self, name: str, hops: int = 4) -> SheetNode | None:
        element = self._named.get(name)
        if element is None or not hops:
            return None
        if element in self.owners:
            return self.owners[element]
        if leads := [other for relation in LEADS for other in associated(element, relation)]:
            return self._resolve(leads[0], hops - 1)
        if element.tag in ("Node", "Equipment", "ActuatingSystemComponent"):
            return next((self.owners[up] for up in element.iterancestors() if up in self.owners), None)
        return None

    def _fit_actuator(self, system: Element) -> None:
        """An actuator and its valve are one control valve, as they are on a printed sheet."""
        parts = system.findall("ActuatingSystemComponent")
        valves = (self._resolve(name) for part in parts for name in associated(part, "refers to"))
        valve = next(filter(None, valves), None)
        if valve is None:
            valve = self._add(SheetNode(kind="other", shape="actuator", confidence=1), system.get("ID", ""))
        elif valve.shape == "block":
            valve.shape = "control"
        tag = attributes(system).get("ActuatingSystemNumber") or "".join(printed(system)[:1]) or valve.tag
        lettering = [valve.tag, valve.label, *(text for part in parts for text in printed(part))]
        valve.tag, valve.label = tag, " ".join(text for text in lettering if text and text != tag)
        self.owners |= dict.fromkeys((system, *parts), valve)

    def _lay_pipe(self, segment: Element) -> None:
        """A segment lists its parts and lines in the order of flow, between its Connection's ends."""
        start, end = self._end(segment, "From"), self._end(segment, "To")
        chain, paths = [start], [list[Point]()]
        for part in segment:
            if part.tag == "CenterLine":
                paths[-1] += [(x, y) for x, y in coordinates(part).tolist()]
            elif (node := self.owners.get(part)) is not None and node is not start and node is not end:
                chain.append(node)
                paths.append([])
        values = attributes(segment)
        either_way = values.get("DualFlow") == "true" or "Dual" in values.get("FlowDirection", "")
        line = _line_number(segment)
        for (source, target), path in zip(pairwise([*chain, end]), paths, strict=True):
            if source is not target:
                edge = self._link(source, target, "process", not either_way)
                edge.line_number = line
                edge.path.extend(value for corner in path for value in corner)

    def _end(self, segment: Element, side: str, hops: int = 8) -> SheetNode:
        if (segment, side) in self._joints:
            return self._joints[segment, side]
        name = _connected(segment, side)
        other = self._named.get(name)
        node = self._resolve(name)
        if node is None and other is not None and other.tag == SEGMENT and hops:
            node = self._end(other, "To" if side == "From" else "From", hops - 1)
        parts = [part for part in segment if part.tag == "CenterLine" or part in self.owners]
        outer = parts[0 if side == "From" else -1] if parts else None
        if node is None and outer is not None and (other is not None or not name):
            node = self.owners.get(outer)
        if node is None:
            node = self._loose_end(outer, side)
            if name and other is None:
                node.doubt = "The file connects this line to an item that it does not hold."
        return self._joints.setdefault((segment, side), node)

    def _loose_end(self, line: Element | None, side: str) -> SheetNode:
        """A line that names nothing at its end still meets whatever has a connection point just there."""
        corners = [] if line is None else coordinates(line).tolist()
        place = tuple(corners[0 if side == "From" else -1]) if corners else None
        if place in self._ports:
            return self._ports[place]
        node = self._add(SheetNode(kind="junction", shape="open_end", confidence=1))
        if place:
            self.ends[node.id], self._ports[place] = place, node
        return node

    def _join_nozzles(self) -> None:
        fed = {edge.target for edge in self.edges if edge.directed}
        drained = {edge.source for edge in self.edges if edge.directed}
        for element, part in list(self.owners.items()):
            whole = next((self.owners[e] for e in element.iterancestors() if e in self.owners), None)
            if whole is not None and element.tag in ("Nozzle", "Equipment"):
                ends = (part, whole) if part.id in fed else (whole, part)
                self._link(*ends, "process", (part.id in fed) != (part.id in drained))

    def _lay_signal(self, signal: Element) -> None:
        lines = signal.findall("CenterLine")
        ends = []
        for side, relation, line in (("From", "start", lines[:1]), ("To", "end", lines[-1:])):
            names = [_connected(signal, side), *associated(signal, f"has logical {relation}")]
            node = next(filter(None, map(self._resolve, names)), None)
            ends.append(node or self._loose_end(next(iter(line), None), side))
        if ends[0] is not ends[1]:
            measuring = signal.get("ComponentClass") == "MeasuringLineFunction"
            edge = self._link(ends[0], ends[1], "leader" if measuring else "signal", not measuring)
            edge.path.extend(value for line in lines for value in coordinates(line).ravel().tolist())

    def _name_joints(self) -> None:
        """An end that several lines share is not open."""
        lines = Counter(end for edge in self.edges for end in (edge.source, edge.target))
        for node in self.nodes.values():
            if node.shape == "open_end" and lines[node.id] > 1:
                node.shape = "branch"


def _connected(line: Element, side: str) -> str:
    return next(filter(None, (link.get(f"{side}ID") for link in line.findall("Connection"))), "")


def _line_number(segment: Element) -> str:
    """As the sheet prints it, or else as the file records it."""
    holders = [segment, *segment.iterancestors("PipingNetworkSystem")]
    recorded = first_of(attributes(holders[-1]), "LineNumber", "TagName")
    shown = [text for holder in holders for text in printed(holder)]
    return next((text for text in shown if recorded in text), recorded)
