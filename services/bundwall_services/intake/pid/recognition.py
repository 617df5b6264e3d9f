"""Recognises one page: its symbols, its lettering, its lines, and what names what."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from bundwall.v1.sheets_pb2 import Sheet
from bundwall_services.intake.pid.evidence import is_pid
from bundwall_services.intake.pid.lettering.bubbles import read_bubbles
from bundwall_services.intake.pid.lettering.finding import find_lines, without_lines
from bundwall_services.intake.pid.lettering.reading import quarter_turn, read_lines
from bundwall_services.intake.pid.lettering.strips import Strip, cut
from bundwall_services.intake.pid.lettering.text import Text, holds, longer_side, top_to_bottom
from bundwall_services.intake.pid.lines import connect
from bundwall_services.intake.pid.marks import Symbol
from bundwall_services.intake.pid.page import Page
from bundwall_services.intake.pid.symbols import find_symbols
from bundwall_services.intake.pid.tags.instruments import name_instruments
from bundwall_services.intake.pid.tags.line_numbers import number_lines
from bundwall_services.intake.pid.tags.symbols import letter_connectors, name_symbols
from bundwall_services.intake.pid.tags.title_block import read_title_block
from bundwall_services.intake.pid.view import View, view_of
from bundwall_services.intake.scan.models import load_models
from bundwall_services.intake.scan.pixels import Rect

# In pixels. Below it, letters run together.
SMALLEST_LEGIBLE = 8
TOO_SMALL = "The lettering is under 8 pixels high, so tags may be misread. Use a finer scan."


def recognise(page: Page) -> Sheet | None:
    """Gives None for a page that is no P&ID."""
    if (view := view_of(page)) is None:
        return None
    typed = [view.text(text) for text in page.texts]
    with ThreadPoolExecutor(1) as beside:
        finding = beside.submit(_strips, view, typed)
        symbols = find_symbols(view.grey)
    strips = finding.result()
    if not typed and (turn := quarter_turn(load_models(True), strips)):
        strips = [strip.turned(turn, view.grey.shape) for strip in strips]
        view = view.turned(turn)
        symbols = find_symbols(view.grey)
    if not symbols:
        return None
    bubbles = _bubbles(view, symbols, typed)
    texts = _loose_texts(view, symbols, typed, strips, bubbles)
    every = [*texts, *(row for rows in bubbles.values() for row in rows)]
    strokes = None if page.strokes is None else [view.stroke(stroke) for stroke in page.strokes]
    nodes, edges = connect(view.grey, symbols, [text.box for text in every], strokes)
    instruments = [node for node in nodes if node.kind == "instrument"]
    name_instruments(list(zip(instruments, bubbles.values(), strict=True)))
    used = letter_connectors(nodes, texts, view.size)
    texts = [text for text in texts if text not in used]
    tags = {word for tag in name_symbols(nodes, texts, view.size) for word in tag.words}
    number_lines(nodes, edges, [text for text in texts if set(text.words) - tags], view.grey, view.size)
    if not is_pid(nodes, edges):
        return None
    height, width = page.image.shape[:2]
    sheet = Sheet(width=width, height=height, source="vector" if page.vector else "pixels")
    sheet.nodes.extend(nodes)
    sheet.edges.extend(edges)
    sheet.title_block.CopyFrom(read_title_block(texts, view.grey))
    for text in top_to_bottom(every):
        sheet.texts.add(text=text.text, box=text.box, vertical=text.vertical)
    if view.size < SMALLEST_LEGIBLE and not typed:
        sheet.warnings.append(TOO_SMALL)
    view.restore(sheet)
    return sheet


def _strips(view: View, typed: Sequence[Text]) -> list[Strip]:
    """The lettering that the file does not spell out itself."""
    clean = without_lines(view.grey, view.size)
    for text in typed:
        Rect(*map(round, text.box)).grown(0.3 * text.height, 0.3 * text.height).of(clean)[:] = 255
    found = find_lines(load_models(True), clean, view.size)
    return [strip for rect in found if (strip := cut(clean, rect))]


def _bubbles(view: View, symbols: Sequence[Symbol], typed: Sequence[Text]) -> dict[int, list[Text]]:
    """The rows in each instrument, by its place among the symbols."""
    boxes = {n: symbol.box for n, symbol in enumerate(symbols) if symbol.kind == "instrument"}
    rows = {
        n: top_to_bottom(
            Text(words) for text in typed if (words := tuple(w for w in text.words if holds(box, w.box)))
        )
        for n, box in boxes.items()
    }
    drawn = [n for n in boxes if not rows[n]]
    read = read_bubbles(load_models(True), view.grey, [boxes[n] for n in drawn])
    return rows | dict(zip(drawn, read, strict=True))


def _loose_texts(
    view: View,
    symbols: Sequence[Symbol],
    typed: Sequence[Text],
    strips: Sequence[Strip],
    bubbles: dict[int, list[Text]],
) -> list[Text]:
    """All lettering outside bubbles. A small symbol, such as a flange, would pass for a letter."""
    filled = [symbols[n].box for n, rows in bubbles.items() if rows]
    small = [s.box for s in symbols if s.kind != "off_page" and longer_side(s.box) < 5 * view.size]
    unread = [
        strip
        for strip in strips
        if not any(
            holds(box, strip.rect) and longer_side(strip.rect) < 1.3 * longer_side(box) for box in small
        )
    ]
    return [
        Text(words, text.vertical)
        for text in (*typed, *read_lines(load_models(True), unread))
        if (words := tuple(w for w in text.words if not any(holds(box, w.box) for box in filled)))
    ]
