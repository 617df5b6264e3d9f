"""Draws a small P&ID in DEXPI's Proteus XML. Positions are millimetres on an A3 sheet, with y upwards."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

Point = tuple[float, float]


class Symbol(NamedTuple):
    element: str
    component: str
    reach: Point  # From its middle to where a line meets it: along it, and across it.
    strokes: list[list[Point]]
    lettered_at: float  # Above its middle.


def _arc(radius: float, start: int = 0, end: int = 360, y: float = 0, squash: float = 1) -> list[Point]:
    angles = map(math.radians, range(start, end + 1, 10))
    return [(radius * math.cos(each), y + squash * radius * math.sin(each)) for each in angles]


def _box(x: float, y: float) -> list[Point]:
    return [(-x, -y), (x, -y), (x, y), (-x, y), (-x, -y)]


_BOW: list[Point] = [(-3.5, -2), (3.5, 2), (3.5, -2), (-3.5, 2), (-3.5, -2)]
_DRUM = [*_arc(16, 0, 180, 24, 0.5), *_arc(16, 180, 360, -24, 0.5), (16, 24)]
_IN_LINE = "PipingComponent"
SYMBOLS = {
    "gate": Symbol(_IN_LINE, "GateValve", (3.5, 0), [_BOW], 5),
    "check": Symbol(_IN_LINE, "CheckValve", (3.5, 0), [[(-3.5, -2), (-3.5, 2), (3.5, -2), (3.5, 2)]], 5),
    "control": Symbol(
        _IN_LINE, "ControlValve", (3.5, 0), [_BOW, [(0, 0), (0, 5), *_arc(3, 0, 180, 5), (0, 5)]], -5
    ),
    "relief": Symbol(
        _IN_LINE, "SafetyValve", (3.5, 0), [_BOW, [(0, 0), (0, 3), (1.5, 4), (-1.5, 5), (0, 6)]], 9
    ),
    "blind": Symbol(_IN_LINE, "BlindFlange", (0.5, 0), [_box(0.5, 2.5)], 0),
    "tee": Symbol(_IN_LINE, "PipeTee", (0, 0), [_arc(0.3)], 0),
    "pump": Symbol("Equipment", "CentrifugalPump", (8, 8), [_arc(8), [(0, 8), (8, 0), (0, -8)]], -12),
    "drum": Symbol("Equipment", "PressureVessel", (16, 32), [_DRUM], 0),
    "heater": Symbol(
        "Equipment", "Furnace", (22, 28), [_box(22, 28), [(-22, 0), (-10, 12), (10, -12), (22, 0)]], 20
    ),
    "burner": Symbol("Equipment", "Burner", (12, 6), [_box(12, 6)], 0),
    "bubble": Symbol("ProcessInstrumentationFunction", "", (6, 6), [_arc(6)], 0),
    "connector": Symbol(
        "PipeOffPageConnector", "", (16, 3), [[(-16, -3), (12, -3), (16, 0), (12, 3), (-16, 3), (-16, -3)]], 6
    ),
}


class _Item(NamedTuple):
    element: Element
    at: Point
    reach: Point


class Sheet:
    def __init__(self, number: str, revision: str, title: str) -> None:
        self._root = Element("PlantModel")
        self._drawing = SubElement(self._root, "Drawing", Name=number, Title=title, Revision=revision)
        self._items: dict[str, _Item] = {}
        self._unpiped: set[str] = set()
        extent = SubElement(self._drawing, "Extent")
        SubElement(extent, "Min", X="0", Y="0")
        SubElement(extent, "Max", X="420", Y="297")
        _stroke(self._drawing, [(8, 8), (412, 8), (412, 289), (8, 289), (8, 8)])
        for heading, text, (left, bottom, right, top) in (
            ("", "TAMARIND BAY REFINERY (FICTIONAL)", (292, 36, 412, 46)),
            ("TITLE", title, (292, 22, 412, 36)),
            ("DRAWING NO.", number, (292, 8, 382, 22)),
            ("REV", revision, (382, 8, 412, 22)),
        ):
            _stroke(self._drawing, [(left, bottom), (left, top), (right, top)])
            _letter(self._drawing, heading, (left + 2 + 0.8 * len(heading), top - 2.5), 2.6)
            _letter(self._drawing, text, ((left + right) / 2, bottom + 5), 3.5)

    def put(self, kind: str, name: str, x: float, y: float, *, upright: bool = False) -> None:
        """A name in lower case is no tag, and is not lettered."""
        symbol = SYMBOLS[kind]
        element = Element(symbol.element, ID=name, ComponentClass=symbol.component or symbol.element)
        for stroke in symbol.strokes:
            _stroke(
                element, [(x + up, y + along) if upright else (x + along, y + up) for along, up in stroke]
            )
        if name.isupper():
            element.set("TagName", name)
            at = (x + 11, y) if upright else (x, y + symbol.lettered_at)
            lines = zip(name.split("-"), (y + 2, y - 2), strict=True) if kind == "bubble" else [(name, at[1])]
            for text, height in lines:
                _letter(SubElement(element, "Label"), text, (at[0], height))
        self._items[name] = _Item(element, (x, y), symbol.reach[::-1] if upright else symbol.reach)
        if symbol.element in (_IN_LINE, "PipeOffPageConnector"):
            self._unpiped.add(name)
        else:
            self._root.append(element)

    def connect(self, name: str, x: float, y: float, service: str, drawing: str) -> None:
        self.put("connector", name, x, y)
        element = self._items[name].element
        SubElement(
            SubElement(element, "GenericAttributes"),
            "GenericAttribute",
            Name="ReferencedDrawingNumber",
            Value=drawing,
        )
        _letter(SubElement(element, "Label"), service, (x, y + 6))
        _letter(self._drawing, drawing, (x - 1, y))

    def pipe(self, line: str, *stops: str | Point) -> None:
        """In the order of flow, through items and round corners. Its number stands on its longest stretch."""
        system = SubElement(self._root, "PipingNetworkSystem", TagName=line)
        items = [(at, stop) for at, stop in enumerate(stops) if isinstance(stop, str)]
        stretches: list[tuple[Point, Point]] = []
        for (first, start), (last, end) in pairwise(items):
            path = self._path(start, [each for each in stops[first:last] if not isinstance(each, str)], end)
            segment = SubElement(system, "PipingNetworkSegment")
            self._lay(segment, start)
            _stroke(segment, path, "CenterLine")
            self._lay(segment, end)
            SubElement(segment, "Connection", FromID=start, ToID=end)
            stretches += pairwise(path)
        (x0, y0), (x1, y1) = max(
            stretches, key=lambda each: math.dist(*each) * (1 + (each[0][1] == each[1][1]))
        )
        if (length := math.dist((x0, y0), (x1, y1))) > 30:
            x, y, dx, dy = (x0 + x1) / 2, (y0 + y1) / 2, (x1 - x0) / length, (y1 - y0) / length
            arrow = [(x + 3 * dx, y + 3 * dy), (x - dy, y + dx), (x + dy, y - dx)]
            _stroke(self._drawing, arrow, "Shape").set("Filled", "Solid")
            _letter(self._drawing, line, (x + 16 * abs(dy), y + 4 * abs(dx)))

    def signal(self, start: str, *corners: Point, end: str) -> None:
        flow = SubElement(self._root, "InformationFlow", ComponentClass="SignalLineFunction")
        _stroke(flow, self._path(start, corners, end), "CenterLine")[0].set("LineType", "2")
        SubElement(flow, "Connection", FromID=start, ToID=end)

    def xml(self) -> bytes:
        return bytes(tostring(self._root, "utf-8", xml_declaration=True))

    def _lay(self, segment: Element, name: str) -> None:
        if name in self._unpiped:
            self._unpiped.remove(name)
            segment.append(self._items[name].element)

    def _path(self, start: str, corners: Iterable[Point], end: str) -> list[Point]:
        first, last = self._items[start], self._items[end]
        points = [first.at, *corners, last.at]
        return [_edge(first, points[1]), *points[1:-1], _edge(last, points[-2])]


def _edge(item: _Item, towards: Point) -> Point:
    (x, y), (across, up) = item.at, item.reach
    return min(max(towards[0], x - across), x + across), min(max(towards[1], y - up), y + up)


def _stroke(holder: Element, points: Iterable[Point], kind: str = "PolyLine") -> Element:
    stroke = SubElement(holder, kind)
    SubElement(stroke, "Presentation", LineWeight="0.3")
    for x, y in points:
        SubElement(stroke, "Coordinate", X=f"{x:.2f}", Y=f"{y:.2f}")
    return stroke


def _letter(holder: Element, text: str, at: Point, height: float = 3.2) -> None:
    if text:
        element = SubElement(holder, "Text", String=text, Height=str(height), Justification="CenterCenter")
        SubElement(SubElement(element, "Position"), "Location", X=f"{at[0]:.2f}", Y=f"{at[1]:.2f}")
