"""Joins a sheet's symbols by its lines: ink becomes strokes, strokes a web of points, and the web a graph."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bundwall.v1.sheets_pb2 import SheetEdge, SheetNode
from bundwall_services.intake.pid.lettering.text import holds
from bundwall_services.intake.pid.lines import clutter, crossings, gaps
from bundwall_services.intake.pid.lines.arrows import mark_arrows, mark_chevrons
from bundwall_services.intake.pid.lines.dashes import join_dashes
from bundwall_services.intake.pid.lines.drawing import Drawing, prepare
from bundwall_services.intake.pid.lines.flanges import with_slanting_flanges
from bundwall_services.intake.pid.lines.flow import direct
from bundwall_services.intake.pid.lines.links import Link, Node, links_at, read_links, remove_repeats
from bundwall_services.intake.pid.lines.strokes import Stroke, corners
from bundwall_services.intake.pid.lines.tracing import trace
from bundwall_services.intake.pid.lines.vectors import adopt
from bundwall_services.intake.pid.lines.web import Web, weave
from bundwall_services.intake.pid.marks import Box, Symbol

OPEN_END = "The line stops at nothing that was recognised."
BARE_OUTLINE = "Only its outline was found. Check what it is."


def connect(
    grey: NDArray[np.uint8],
    symbols: Sequence[Symbol],
    text_boxes: Sequence[Box],
    strokes: Sequence[Stroke] | None = None,
) -> tuple[list[SheetNode], list[SheetEdge]]:
    """One node for each symbol but the arrows, in their order, then outlines and junctions; and the edges."""
    drawing = prepare(grey, symbols, text_boxes)
    drawn = trace(drawing) if strokes is None else adopt(strokes, drawing)
    drawn = [stroke for stroke in drawn if holds(drawing.border, stroke.start + stroke.end)]
    drawing = with_slanting_flanges(drawing, drawn)
    web = weave(join_dashes(drawn, drawing), drawing)
    _tidy(web, drawing)
    links = read_links(web, drawing)
    direct(links, drawing)
    nodes = _nodes(links, web, drawing)
    edges = [
        SheetEdge(
            id=f"e{number}",
            source=nodes[link.source].id,
            target=nodes[link.target].id,
            kind=link.kind,
            directed=link.directed,
            path=[v / drawing.scale for point in corners(link.path, 0.08 * drawing.unit) for v in point],
            doubt=link.doubt,
        )
        for number, link in enumerate(links, 1)
    ]
    return list(nodes.values()), edges


def _tidy(web: Web, drawing: Drawing) -> None:
    gaps.join_facing_ends(web, drawing)  # First, or a stub beside a gap would go as a whisker.
    clutter.trim_whiskers(web, drawing)
    clutter.open_small_loops(web, drawing)
    clutter.trim_whiskers(web, drawing)
    clutter.remove_trimmings(web, drawing)
    gaps.join_facing_ends(web, drawing)
    gaps.join_short_ends(web, drawing)
    crossings.merge_close_forks(web, drawing)
    crosses = crossings.part_crosses(web, drawing)
    clutter.remove_strays(web)
    mark_arrows(web, drawing)
    mark_chevrons(web, drawing.unit)
    clutter.remove_outlines(web, drawing)
    clutter.remove_note_leaders(web, drawing)
    remove_repeats(web, drawing)
    clutter.remove_strays(web)
    crossings.settle_crosses(web, crosses, drawing)


def _nodes(links: list[Link], web: Web, drawing: Drawing) -> dict[Node, SheetNode]:
    around = links_at(links)
    nodes: dict[Node, SheetNode] = {
        n: SheetNode(
            id=f"n{n + 1}",
            kind=symbol.kind,
            shape=symbol.shape,
            box=[side / drawing.scale for side in symbol.box],
            confidence=symbol.confidence,
            doubt=BARE_OUTLINE if n >= drawing.recognised else "",
        )
        for n, symbol in enumerate(drawing.symbols)
        if n < drawing.recognised or n in around
    }
    half = 0.08 * drawing.unit
    for number, (x, y) in enumerate(sorted(node for node in around if not isinstance(node, int)), 1):
        is_open = len(around[x, y]) == 1
        nodes[x, y] = SheetNode(
            id=f"j{number}",
            kind="junction",
            shape="open_end" if is_open else "branch",
            box=[side / drawing.scale for side in (x - half, y - half, x + half, y + half)],
            confidence=0.5 if any(link.doubt for link in around[x, y]) else 1,
            doubt=web.nodes[x, y].get("doubt", OPEN_END) if is_open else "",
        )
    return nodes
