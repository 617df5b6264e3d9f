"""Scores a sheet's graph against the labels of PID2Graph OPEN100.

A symbol is right if it has the labelled kind and an IoU of 0.5, one to one. A link is a pair of symbols
joined with no other symbol between them, and is right if the labels join the two that they were matched to.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from bundwall_services.intake.pid.marks import Box

DATA = Path(os.environ.get("BUNDWALL_BENCH_DATA", "../shared/data"), "pid-open100")
TUNING = ("2", "3", "5", "10")
KINDS = ("valve", "instrument", "pump", "vessel", "off_page", "other")
OUR_KIND = {"tank": "vessel", "inlet/outlet": "off_page", "general": "other", "instrumentation": "instrument"}
LEAST_IOU = 0.5
Link = frozenset[str]


@dataclass(frozen=True)
class Graph:
    nodes: Mapping[str, tuple[str, Box]]  # The kind and box of each id.
    edges: Iterable[tuple[str, str]] = ()

    def symbols(self) -> dict[str, tuple[str, Box]]:
        return {name: node for name, node in self.nodes.items() if node[0] in KINDS}


@dataclass(frozen=True)
class Tally:
    right: int = 0
    found: int = 0
    labelled: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.right + other.right, self.found + other.found, self.labelled + other.labelled)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.found + self.labelled, 1)

    def __str__(self) -> str:
        return f"{self.f1:.3f} ({self.right} right of {self.found} found, {self.labelled} labelled)"


def labelled(path: Path) -> Graph:
    """A GraphML file's graph. Arrows, connectors, crossings and background keep those words as their kind."""
    root = ElementTree.parse(path).getroot()
    names = {key.attrib["id"]: key.attrib["attr.name"] for key in root.iterfind("{*}key")}
    nodes = {}
    for node in root.iterfind(".//{*}node"):
        facts = {names[fact.attrib["key"]]: fact.text or "" for fact in node}
        x0, y0, x1, y1 = (float(facts[side]) for side in ("xmin", "ymin", "xmax", "ymax"))
        nodes[node.attrib["id"]] = (OUR_KIND.get(facts["label"], facts["label"]), (x0, y0, x1, y1))
    edges = [(edge.attrib["source"], edge.attrib["target"]) for edge in root.iterfind(".//{*}edge")]
    return Graph(nodes, edges)


def printed(answer: Mapping[str, Any]) -> Graph:
    """The graph in what `bundwall pid read --json` prints."""
    return Graph(
        {node["id"]: (node["kind"], tuple(node["box"])) for node in answer["nodes"]},
        [(edge["source"], edge["target"]) for edge in answer["edges"]],
    )


def iou(a: Box, b: Box) -> float:
    shared = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
    return shared and shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


def match(found: Graph, truth: Graph) -> dict[str, str]:
    """The labelled symbol of each found one that has one, the best overlaps first."""
    wanted = truth.symbols()
    overlaps = [
        (iou(box, true_box), name, true_name)
        for name, (kind, box) in found.symbols().items()
        for true_name, (true_kind, true_box) in wanted.items()
        if kind == true_kind
    ]
    matched: dict[str, str] = {}
    for overlap, name, true_name in sorted(overlaps, reverse=True):
        if overlap >= LEAST_IOU and name not in matched and true_name not in matched.values():
            matched[name] = true_name
    return matched


def links(graph: Graph) -> set[Link]:
    symbols = graph.symbols().keys()
    beside = defaultdict(set)
    for source, target in graph.edges:
        beside[source].add(target)
        beside[target].add(source)
    pairs = {Link((name, other)) for name in symbols for other in beside[name] & symbols if other != name}
    unseen = beside.keys() - symbols
    while unseen:
        reached, waiting = set(), [unseen.pop()]
        while waiting:
            around = beside[waiting.pop()]
            reached |= around & symbols
            waiting += around & unseen
            unseen -= around
        pairs.update(map(Link, combinations(reached, 2)))
    return pairs


def symbol_tallies(found: Graph, truth: Graph) -> dict[str, Tally]:
    """By kind. `sum(tallies.values(), Tally())` is the sheet's."""
    right = [found.nodes[name][0] for name in match(found, truth)]
    ours, theirs = ([kind for kind, _ in graph.nodes.values()] for graph in (found, truth))
    return {kind: Tally(right.count(kind), ours.count(kind), theirs.count(kind)) for kind in KINDS}


def link_tally(found: Graph, truth: Graph) -> Tally:
    matched, ours, theirs = match(found, truth), links(found), links(truth)
    right = sum(Link(matched.get(name, "") for name in link) in theirs for link in ours)
    return Tally(right, len(ours), len(theirs))
