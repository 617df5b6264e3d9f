"""Recognises one page: turns it upright, and finds its symbols and its lettering."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from bundwall.v1.sheets_pb2 import Sheet
from bundwall_services.intake.pid.assembly import assemble
from bundwall_services.intake.pid.evidence import is_pid
from bundwall_services.intake.pid.lettering.bubbles import read_bubbles
from bundwall_services.intake.pid.lettering.finding import find_lines, without_lines
from bundwall_services.intake.pid.lettering.reading import quarter_turn, read_lines
from bundwall_services.intake.pid.lettering.rows import cut_rows
from bundwall_services.intake.pid.lettering.strips import Strip
from bundwall_services.intake.pid.lettering.text import Text, holds, longer_side, share_within, top_to_bottom
from bundwall_services.intake.pid.marks import Box, Symbol
from bundwall_services.intake.pid.page import Page
from bundwall_services.intake.pid.symbols import find_symbols
from bundwall_services.intake.pid.tags.orphans import missed_bubbles
from bundwall_services.intake.pid.view import View, view_of
from bundwall_services.intake.scan.models import load_models
from bundwall_services.intake.scan.pixels import Rect

Bubbles = dict[Symbol, list[Text]]  # The rows in each instrument.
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
        symbols = find_symbols(view.grey, view.size)
    strips = finding.result()
    if not typed and (turn := quarter_turn(load_models(True), strips)):
        strips = [strip.turned(turn, view.grey.shape) for strip in strips]
        view = view.turned(turn)
        symbols = find_symbols(view.grey, view.size)
    if not symbols:
        return None
    with ThreadPoolExecutor(1) as beside:
        reading = beside.submit(read_lines, load_models(True), _unclaimed(strips, symbols, view.size))
        bubbles = _bubbles(view, symbols, typed, {})
    lettering = [*typed, *reading.result()]
    found = missed_bubbles(view.grey, symbols, lettering)
    symbols = [*found, *(s for s in symbols if not any(share_within(s.box, f.box) > 0.6 for f in found))]
    bubbles = _bubbles(view, symbols, typed, bubbles)
    texts = _outside(lettering, [bubble.box for bubble, rows in bubbles.items() if rows])
    strokes = None if page.strokes is None else [view.stroke(stroke) for stroke in page.strokes]
    sheet = assemble(view, symbols, bubbles, texts, strokes)
    if not is_pid(sheet.nodes, sheet.edges):
        return None
    sheet.height, sheet.width = page.image.shape[:2]
    sheet.source = "vector" if page.vector else "pixels"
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
    return cut_rows(clean, found, view.size)


def _bubbles(view: View, symbols: Sequence[Symbol], typed: Sequence[Text], known: Bubbles) -> Bubbles:
    """Those that are `known` are not read again."""
    rows = {
        symbol: top_to_bottom(
            Text(words)
            for text in typed
            if (words := tuple(w for w in text.words if holds(symbol.box, w.box)))
        )
        for symbol in symbols
        if symbol.kind == "instrument"
    }
    drawn = [symbol for symbol in rows if not rows[symbol]]
    new = [symbol for symbol in drawn if symbol not in known]
    read = read_bubbles(
        load_models(True), view.grey, [each.box for each in new], [each.box for each in drawn]
    )
    known = known | dict(zip(new, read, strict=True))
    return {symbol: known.get(symbol, rows[symbol]) for symbol in rows}


def _unclaimed(strips: Sequence[Strip], symbols: Sequence[Symbol], size: float) -> list[Strip]:
    """A small symbol, such as a flange, would pass for a letter."""
    small = [s.box for s in symbols if s.kind != "off_page" and longer_side(s.box) < 3 * size]
    return [
        strip
        for strip in strips
        if not any(
            holds(box, strip.rect) and longer_side(strip.rect) < 1.3 * longer_side(box) for box in small
        )
    ]


def _outside(texts: Sequence[Text], boxes: Sequence[Box]) -> list[Text]:
    return [
        Text(words, text.vertical)
        for text in texts
        if (words := tuple(w for w in text.words if not any(holds(box, w.box) for box in boxes)))
    ]
