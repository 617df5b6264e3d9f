"""Makes a sheet of the symbols and the lettering that were found: joins them by lines, and names them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from bundwall.v1.sheets_pb2 import Sheet, SheetEdge, SheetNode
from bundwall_services.intake.pid.lettering.text import Text, gap, holds, middle, share_within, top_to_bottom
from bundwall_services.intake.pid.lines import connect
from bundwall_services.intake.pid.lines.strokes import Stroke
from bundwall_services.intake.pid.marks import ARROW, Symbol
from bundwall_services.intake.pid.tags.doubts import BY_ITS_TAG, NO_TAG_READ, SURE, doubt
from bundwall_services.intake.pid.tags.grammar import VALVE_TAG
from bundwall_services.intake.pid.tags.instruments import name_instruments
from bundwall_services.intake.pid.tags.line_numbers import number_lines
from bundwall_services.intake.pid.tags.orphans import SHORTEST_TAG, missed_symbols
from bundwall_services.intake.pid.tags.symbols import (
    find_tags,
    is_large_type,
    letter_connectors,
    name_symbols,
    usual_height,
)
from bundwall_services.intake.pid.tags.title_block import read_title_block, title_labels
from bundwall_services.intake.pid.view import View

MOST_CONNECTOR_ROWS = 5
LIKE_PIPING = frozenset("XxITH1l| ")
# In letter heights.
STRAY = 8


def assemble(
    view: View,
    detected: Sequence[Symbol],
    bubbles: dict[Symbol, list[Text]],
    texts: Sequence[Text],
    strokes: Sequence[Stroke] | None,
) -> Sheet:
    texts = [text for text in texts if not _is_piping(text, detected)]
    every = [*texts, *(row for rows in bubbles.values() for row in rows)]
    size = usual_height(texts, view.size)
    labels = title_labels(texts, view.grey)
    symbols = [symbol for symbol in detected if not _is_lettering(symbol, texts, labels)]
    symbols = [symbol for symbol in symbols if not _is_counted_twice(symbol, symbols, size)]
    tags = find_tags(texts)
    symbols = [symbol for symbol in symbols if not _is_loop_of_pipe(symbol, symbols, tags, size)]
    symbols = [replace(s, kind="vessel") if _is_named_equipment(s, tags, size) else s for s in symbols]
    connectors = [symbol.box for symbol in symbols if symbol.kind == "off_page"]
    tags = [tag for tag in tags if not any(holds(box, tag.box) for box in connectors)]
    missed = missed_symbols(view.grey, symbols, tags, every, size)
    symbols += missed
    nodes, edges = connect(view.grey, symbols, [text.box for text in every], strokes)
    node_of = dict(zip((symbol for symbol in symbols if symbol.kind != ARROW), nodes, strict=False))
    for symbol in missed:
        doubt(node_of[symbol], BY_ITS_TAG)
    name_instruments([(node_of[symbol], rows) for symbol, rows in bubbles.items()])
    used = letter_connectors(nodes, texts, size)
    used += name_symbols(nodes, tags, size)
    for node in (node for node in nodes if node.kind == "instrument" and not node.tag):
        doubt(node, NO_TAG_READ)
    _make_taps(nodes, edges)
    words = {word for text in used for word in text.words}
    numbers = number_lines(nodes, edges, [t for t in texts if set(t.words) - words], view.grey, size)
    sheet = Sheet(nodes=_without_strays(nodes, edges, size), edges=edges)
    sheet.title_block.CopyFrom(read_title_block(texts, view.grey))
    for text in top_to_bottom(every):
        sheet.texts.add(text=text.text, box=text.box, vertical=text.vertical)
    sheet.warnings.extend(_warnings(sheet, [tag for tag in tags if tag not in used], numbers, size))
    return sheet


def _make_taps(nodes: Sequence[SheetNode], edges: Sequence[SheetEdge]) -> None:
    """A thermowell's ring looks like a flange, but is only where a thermometer meets the pipe."""
    thermometers = {node.id for node in nodes if node.kind == "instrument" and node.tag.startswith("T")}
    tapped = {
        end
        for edge in edges
        if edge.kind == "leader" and {edge.source, edge.target} & thermometers
        for end in (edge.source, edge.target)
    }
    pipes = Counter(end for edge in edges if edge.kind == "process" for end in (edge.source, edge.target))
    for node in nodes:
        if (
            node.kind == "other"
            and node.shape in ("flange", "")
            and node.id in tapped
            and pipes[node.id] == 2
        ):
            node.kind, node.shape = "junction", "branch"


def _warnings(sheet: Sheet, spare_tags: Sequence[Text], numbers: Sequence[Text], size: float) -> list[str]:
    named = " ".join(node.tag for node in sheet.nodes)
    unplaced = {
        tag.text
        for tag in spare_tags
        if tag.certainty >= SURE and len(tag.text) >= SHORTEST_TAG and tag.text not in named
        if any(gap(tag.box, node.box) < STRAY * size for node in sheet.nodes)
    }
    unsure = {number.text for number in numbers if number.certainty < SURE}
    kinds = {"No symbol was found for these tags": unplaced, "These line numbers are hard to read": unsure}
    return [f"{warning}: {', '.join(sorted(names))}." for warning, names in kinds.items() if names]


def _is_counted_twice(symbol: Symbol, symbols: Sequence[Symbol], size: float) -> bool:
    """A row of bubbles passes for a machine, and the rim of a pump's own casing for a flange."""
    if symbol.shape == "flange":
        return any(other.kind == "pump" and gap(other.box, symbol.box) < 0.4 * size for other in symbols)
    bubbles = [share_within(symbol.box, other.box) for other in symbols if other.kind == "instrument"]
    return symbol.shape == "machine" and sum(bubbles) > 0.5


def _is_loop_of_pipe(symbol: Symbol, symbols: Sequence[Symbol], tags: Sequence[Text], size: float) -> bool:
    """A bypass encloses paper as a tank does, but no valve stands in a tank's wall."""
    if symbol.kind != "vessel" or any(
        holds(symbol.box, t.box) and not VALVE_TAG.search(t.text) for t in tags
    ):
        return False
    x0, y0, x1, y1 = symbol.box
    walls = [(x0, y0, x1, y0), (x0, y1, x1, y1), (x0, y0, x0, y1), (x1, y0, x1, y1)]
    valves = [middle(other.box) * 2 for other in symbols if other.kind == "valve"]
    return sum(any(gap(valve, wall) < 0.4 * size for wall in walls) for valve in valves) > 1


def _is_named_equipment(symbol: Symbol, tags: Sequence[Text], size: float) -> bool:
    """A long shell looks like a connector, but no connector is lettered in large type."""
    return symbol.kind == "off_page" and any(
        holds(symbol.box, t.box) and is_large_type(t, size) for t in tags
    )


def _is_piping(text: Text, symbols: Sequence[Symbol]) -> bool:
    """A valve is read as an X, and the flanges and pipes beside it as I, T and H."""
    return set(text.text) <= LIKE_PIPING and any(
        symbol.kind in ("valve", "other") and share_within(symbol.box, text.box) > 0.2 for symbol in symbols
    )


def _is_lettering(symbol: Symbol, texts: Sequence[Text], labels: Sequence[Text]) -> bool:
    """The detector may take a letter for a fitting, or the cell of a table for a connector or a tank."""
    if symbol.kind != "instrument" and any(holds(symbol.box, label.box) for label in labels):
        return True
    if symbol.kind == "off_page":
        return sum(holds(symbol.box, text.box) for text in texts) > MOST_CONNECTOR_ROWS
    return symbol.kind != "instrument" and any(
        len(word.text) > 2 and word.certainty >= SURE and share_within(symbol.box, word.box) > 0.6
        for text in texts
        for word in text.words
    )


def _without_strays(nodes: Sequence[SheetNode], edges: Sequence[SheetEdge], size: float) -> list[SheetNode]:
    """A fitting or a connector far from everything else is a part of the frame or the title block."""
    joined = {end for edge in edges for end in (edge.source, edge.target)}
    anchored = {
        node.id: tuple(node.box)
        for node in nodes
        if node.id in joined or node.tag or node.kind not in ("other", "off_page")
    }
    return [node for node in nodes if any(gap(node.box, box) < STRAY * size for box in anchored.values())]
