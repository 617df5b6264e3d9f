"""The DEXPI reference P&ID: whether its import is exact, and how many tags are read from its rendering.

The truth is taken from the XML without the importer. The importer follows the order of each segment's parts;
here two items are joined if a centre line ends on a connection point of each, or if two are within 1 mm.
"""

import math
import os
import shutil
import subprocess
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from bundwall.settings import Settings
from bundwall.v1.sheets_pb2 import Sheet, SheetNode
from bundwall_services.intake.pid.reading import read_sheets
from bundwall_services.intake.source import Source

DATA = Path(os.environ.get("BUNDWALL_BENCH_DATA", "../shared/data"), "pid-dexpi")
NAME = "C01V04-VER.EX01"
WIDTHS = (2400, 3400, 5000)
# In millimetres.
SHEET_WIDTH, SHEET_HEIGHT, SLACK = 420, 297, 2.5
KINDS = {"Valve": "valve", "Pump": "pump", "Tank": "vessel", "Exchanger": "vessel", "Tee": "junction"}
KINDS |= {"OffPageConnector": "off_page", "InstrumentationFunction": "instrument"}
Point = tuple[float, float]


class Truth:
    def __init__(self, root: Element) -> None:
        inline = ("PipingComponent", "PipeOffPageConnector")
        paths = (
            "Equipment",
            "Equipment/Nozzle",
            "ProcessInstrumentationFunction",
            *(f"*/*/{t}" for t in inline),
        )
        self.root = root
        self.items = {
            e.attrib["ID"]: e for path in paths for e in root.findall(path) if e.get("ComponentClass")
        }
        self.places = {name: _points(item, "Position/Location")[0] for name, item in self.items.items()}
        self.kinds = {
            name: next(
                (kind for end, kind in KINDS.items() if item.attrib["ComponentClass"].endswith(end)), "other"
            )
            for name, item in self.items.items()
        }
        self.tags = {
            name: "-".join(_label(item)[: 1 + (self.kinds[name] == "instrument")])
            for name, item in self.items.items()
        }
        self.tags = {name: tag for name, tag in self.tags.items() if tag[:1].isalpha() or "-" in tag}
        self.ports: dict[Point, list[str]] = defaultdict(list)
        for name, item in self.items.items():
            self._add_ports(item, name)
        for system in root.findall("ActuatingSystem"):
            valve = system.findall("*/Association[@Type='refers to']")[0].attrib["ItemID"]
            self.tags[valve] = _value(system, "ActuatingSystemNumber")
            self._add_ports(system, valve)
        self.lines = {
            _label(holder)[0]
            for holder in (*root.iter("PipingNetworkSystem"), *root.iter("PipingNetworkSegment"))
            if len("".join(_label(holder)[:1])) > 10
        }

    def _add_ports(self, holder: Element, name: str) -> None:
        path = "*/" * (holder.tag == "ActuatingSystem") + "ConnectionPoints/Node/Position/Location"
        for place in set(_points(holder, path)):
            self.ports[place].append(name)

    def links(self) -> tuple[Counter[frozenset[str]], list[tuple[str, str]]]:
        """Every joined pair, with "" for an open end; and each drawn pipe from its start to its end."""
        drawn = {
            holder: [
                (self._at(points[0]), self._at(points[-1]))
                for points in (
                    _points(line, "Coordinate") for line in self.root.findall(f".//{holder}/CenterLine")
                )
            ]
            for holder in ("PipingNetworkSegment", "InformationFlow")
        }
        pairs = [pair for lines in drawn.values() for pair in lines]
        ports = [(place, name) for place, names in self.ports.items() for name in names]
        pairs += {(a, b) for (p, a), (q, b) in combinations(ports, 2) if a != b and math.dist(p, q) < 1}
        pairs += [
            (equipment.attrib["ID"], nozzle.attrib["ID"])
            for equipment in self.root.findall("Equipment")
            for nozzle in equipment.findall("Nozzle")
        ]
        return Counter(map(frozenset, pairs)), drawn["PipingNetworkSegment"]

    def _at(self, place: Point) -> str:
        nearest = min(self.ports, key=lambda port: math.dist(port, place))
        return self.ports[nearest][0] if math.dist(nearest, place) < 0.5 else ""

    def is_printed(self, tag: str) -> bool:
        """One control valve has its number in the file only."""
        printed = {text.get("String") for text in self.root.iter("Text")}
        return tag in printed or printed >= set(tag.split("-"))

    def stands_at(self, name: str, node: SheetNode, sheet: Sheet) -> bool:
        places = [self.places[name], *(place for place, names in self.ports.items() if name in names)]
        x0, y0, x1, y1 = (side * SHEET_WIDTH / sheet.width for side in node.box)
        return any(
            x0 - SLACK <= x <= x1 + SLACK and y0 - SLACK <= SHEET_HEIGHT - y <= y1 + SLACK for x, y in places
        )


def _points(element: Element, path: str) -> list[Point]:
    return [(float(place.attrib["X"]), float(place.attrib["Y"])) for place in element.findall(path)]


def _label(element: Element) -> list[str]:
    return [text.attrib["String"] for text in element.findall("Label/Text")]


def _value(element: Element, name: str) -> str:
    return element.findall(f"GenericAttributes/*[@Name='{name}AssignmentClass']")[0].attrib["Value"]


def _read(content: bytes) -> Sheet:
    return read_sheets(Source(NAME, content, Settings())).sheets[0]


def import_faults(truth: Truth, sheet: Sheet) -> list[str]:
    nodes = {node.id: node for node in sheet.nodes if node.shape != "open_end"}
    ends = [(e.source * (e.source in nodes), e.target * (e.target in nodes)) for e in sheet.edges]
    flows = {pair for pair, edge in zip(ends, sheet.edges, strict=True) if edge.directed}
    links, pipes = truth.links()
    checks = {
        "items and kinds": {name: node.kind for name, node in nodes.items()} == truth.kinds,
        "tags": {name: node.tag for name, node in nodes.items() if node.tag} == truth.tags,
        "boxes": all(truth.stands_at(name, nodes[name], sheet) for name in nodes.keys() & truth.places),
        "connections": Counter(map(frozenset, ends)) == links,
        "flow": flows >= set(pipes),
        "line numbers": {edge.line_number for edge in sheet.edges} - {""} == truth.lines,
        "title block": sheet.title_block.number == _value(truth.root.findall("MetaData")[0], "DrawingNumber"),
    }
    return [name for name, passed in checks.items() if not passed]


def tag_scores(truth: Truth, sheet: Sheet) -> str:
    """A tag counts if it is spelt exactly, on a symbol at the right place."""
    right = {
        name
        for name, tag in truth.tags.items()
        if any(node.tag == tag and truth.stands_at(name, node, sheet) for node in sheet.nodes)
    }
    nozzles = {name for name in truth.tags if truth.items[name].tag == "Nozzle"}
    main = {name for name, tag in truth.tags.items() if truth.is_printed(tag)} - nozzles
    lines = truth.lines & {edge.line_number for edge in sheet.edges}
    missed = ", ".join(sorted(truth.tags[name] for name in main - right)) or "none"
    return (
        f"tags {len(right & main)}/{len(main)}, nozzles {len(right & nozzles)}/{len(nozzles)}, "
        f"line numbers {len(lines)}/{len(truth.lines)}; tags missed: {missed}"
    )


def main() -> None:
    xml = DATA / f"{NAME}.xml"
    if not xml.exists():
        print(f"DEXPI: skipped, since {xml} is absent.")
        return
    truth = Truth(ElementTree.parse(xml).getroot())
    faults = import_faults(truth, _read(xml.read_bytes()))
    counts = f"{len(truth.items)} items, {truth.links()[0].total()} connections"
    print(f"DEXPI import ({counts}):", f"wrong in {', '.join(faults)}" if faults else "exact")
    if not shutil.which("rsvg-convert"):
        print("Rendered DEXPI sheet: skipped, since rsvg-convert (librsvg2-bin) is absent.")
        return
    renderings = {f"{width} pixels wide": ["--width", str(width)] for width in WIDTHS}
    for name, options in (renderings | {"as a vector PDF": ["--format", "pdf"]}).items():
        command = ["rsvg-convert", "--background-color", "white", *options, str(DATA / f"{NAME}.svg")]
        sheet = _read(subprocess.run(command, capture_output=True, check=True).stdout)
        print(f"DEXPI sheet {name}: {tag_scores(truth, sheet)}", flush=True)


if __name__ == "__main__":
    main()
