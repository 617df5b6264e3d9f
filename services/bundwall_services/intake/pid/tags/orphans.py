"""Looks by a tag that names nothing for the symbol that the detector missed."""

import re
from collections.abc import Sequence

import cv2
import numpy as np

from bundwall.v1.sheets_pb2 import SheetNode
from bundwall_services.intake.pid.lettering.bubbles import outline_near
from bundwall_services.intake.pid.lettering.text import Text, gap, holds, longer_side, share_within
from bundwall_services.intake.pid.marks import ARROW, Box, Symbol
from bundwall_services.intake.pid.tags.grammar import FUNCTION, PUMP_TAG, RELIEF_TAG, VALVE_TAG
from bundwall_services.intake.pid.tags.symbols import REACH, is_equipment, is_large_type, pair
from bundwall_services.intake.scan.pixels import Pixels, Rect, blobs, grow, opened, runs

INK = 200
# In letter heights: the largest patch of paper that a valve and a piece of equipment enclose.
VALVE_CELL, EQUIPMENT_CELL = 3, 14
# And the least and the most that the whole symbol measures.
VALVE_SIZE, EQUIPMENT_SIZE = (0.9, 6.5), (2.2, 25)
CONFIDENCE, BUBBLE_CONFIDENCE = 0.5, 0.7
SHORTEST_TAG = 4


def missed_bubbles(grey: Pixels, symbols: Sequence[Symbol], texts: Sequence[Text]) -> list[Symbol]:
    """An instrument's letters over its number, with a round outline about them."""
    known = [symbol.box for symbol in symbols if symbol.kind == "instrument"]
    rows = [text for text in texts if not text.vertical]
    numbers = [row.box for row in rows if re.search(r"\d\d|XX", row.text)]
    found = []
    for letters in (row for row in rows if FUNCTION.fullmatch(row.text)):
        (x0, top, x1, y1), height = letters.box, letters.height
        for _, _, _, bottom in (box for box in numbers if holds((x0, y1, x1, y1 + 2 * height), box)):
            x, y, radius = (x0 + x1) / 2, (top + bottom) / 2, (bottom - top) / 2 + 0.55 * height
            if any(share_within((x0, top, x1, bottom), box) > 0.9 for box in known):
                break
            wide = max(radius, (x1 - x0) / 2 + height)
            if box := outline_near(grey, (x - wide, y - radius, x + wide, y + radius)):
                found.append(Symbol("instrument", "", box, BUBBLE_CONFIDENCE))
                break
    return found


def missed_symbols(
    grey: Pixels, symbols: Sequence[Symbol], tags: Sequence[Text], texts: Sequence[Text], size: float
) -> list[Symbol]:
    bodies = [symbol for symbol in symbols if symbol.kind != ARROW]
    nodes = [SheetNode(kind=s.kind, shape=s.shape, box=s.box) for s in bodies if s.kind != "instrument"]
    owners = {match.tag: match.node for match in pair(tags, nodes, size)}
    equipment = {tag.text for tag, node in owners.items() if is_equipment(node, size)}
    found: list[Symbol] = []
    for tag in tags:
        large = is_large_type(tag, size) and not VALVE_TAG.search(tag.text)
        if len(tag.text) < SHORTEST_TAG or tag.text in equipment or (tag in owners and not large):
            continue
        if symbol := _beside(tag, large, grey, [*bodies, *found], texts, size):
            found.append(symbol)
    return found


def _beside(
    tag: Text, large: bool, grey: Pixels, known: Sequence[Symbol], texts: Sequence[Text], size: float
) -> Symbol | None:
    if not large and (box := _nearest(tag, grey, known, texts, size, VALVE_CELL, VALVE_SIZE)):
        if not VALVE_TAG.search(tag.text):
            return Symbol("other", "", box, CONFIDENCE)
        return Symbol("valve", "relief" if RELIEF_TAG.search(tag.text) else "", box, CONFIDENCE)
    if VALVE_TAG.search(tag.text):
        return None
    casing = _casing(tag, grey, known, texts, size) if large else None
    if box := casing or _nearest(tag, grey, known, texts, size, EQUIPMENT_CELL, EQUIPMENT_SIZE):
        return Symbol(
            *(("pump", "") if PUMP_TAG.search(tag.text) else ("other", "equipment")), box, CONFIDENCE
        )
    return None


def _casing(
    tag: Text, grey: Pixels, known: Sequence[Symbol], texts: Sequence[Text], size: float
) -> Box | None:
    """A large ruled rectangle over or under the tag, with no words or symbols in it, as a bank of fans is."""
    ink, least = grey < INK, EQUIPMENT_CELL * size
    contents = [symbol.box for symbol in known if symbol.kind != "other" or longer_side(symbol.box) > least]
    contents += [text.box for text in texts if len(text.text) > 3 and text.box != tag.box]
    rows = Rect(0, round(tag.box[1]), ink.shape[1], round(tag.box[3])).grown(0, REACH * size)
    for part in blobs(opened(rows.of(ink), least, 1))[1]:
        wall = part.rect.within(Rect(0, -rows.y0, 0, 0))
        left, right = (Rect(x, 0, x, len(ink)).grown(size / 2, 0).of(ink) for x in (wall.x0, wall.x1))
        for top, bottom in runs(left.any(axis=1) & right.any(axis=1)):
            rect = Rect(wall.x0, top, wall.x1, bottom)
            if rect.height > least and gap(rect, wall) == 0 and gap(rect, tag.box) < REACH * size:
                ends = (Rect(rect.x0, y, rect.x1, y).grown(0, size / 2).of(ink) for y in (top, bottom))
                closed = all(end.any(axis=0).all() for end in ends)
                if closed and not any(holds(rect.grown(size / 2, size / 2), box) for box in contents):
                    return rect
    return None


def _nearest(
    tag: Text,
    grey: Pixels,
    known: Sequence[Symbol],
    texts: Sequence[Text],
    size: float,
    largest_cell: float,
    lengths: tuple[float, float],
) -> Box | None:
    """A symbol is patches of paper that ink encloses, side by side, with no other lettering in them."""
    around = (REACH + lengths[1]) * size
    window = Rect(*map(round, tag.box)).grown(around, around)
    paper = (window.of(grey) >= INK).view(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(paper, connectivity=4)
    lettering = [text.box for text in texts if gap(text.box, window) == 0 and len(text.text) > 2]
    # A loop of pipe may have been taken for a vessel, with its valve inside.
    taken = [
        symbol.box
        for symbol in known
        if (symbol.kind != "other" or longer_side(symbol.box) > 4 * size)
        and (largest_cell > VALVE_CELL or symbol.kind != "vessel")
    ]
    own = np.zeros(len(stats), bool)
    for label, (x, y, width, height, area) in enumerate(stats[1:].tolist(), 1):
        cell = Rect(window.x0 + x, window.y0 + y, window.x0 + x + width, window.y0 + y + height)
        own[label] = (
            area > max(0.02 * size**2, 0.3 * width * height)
            and longer_side(cell) < largest_cell * size
            and min(x, y, paper.shape[1] - x - width, paper.shape[0] - y - height) > 0
            and not any(holds(box, cell) for box in (*lettering, *taken))
            and not any(share_within(box, cell) > 0.5 and not holds(box, tag.box) for box in lettering)
        )
    stroke = max(0.5 * size, 5)
    groups = (
        part.rect.within(Rect(-window.x0, -window.y0, 0, 0))
        for part in blobs(grow(own.take(np.asarray(labels, np.intp)), stroke, stroke))[1]
    )
    fitting = [
        rect
        for rect in groups
        if lengths[0] < longer_side(rect) / size < lengths[1] and gap(rect, tag.box) < REACH * size
    ]
    return min(fitting, key=lambda rect: gap(rect, tag.box), default=None)
