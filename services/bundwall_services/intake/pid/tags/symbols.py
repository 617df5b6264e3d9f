"""Gives each tag to the symbol that it stands by, and each connector its lettering."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bundwall.v1.sheets_pb2 import SheetNode
from bundwall_services.intake.pid.lettering.text import (
    Text,
    Word,
    around,
    gap,
    holds,
    longer_side,
    middle,
    top_to_bottom,
)
from bundwall_services.intake.pid.tags.doubts import CONTESTED, SURE, UNREAD, doubt
from bundwall_services.intake.pid.tags.grammar import (
    EQUIPMENT_TAG,
    NOZZLE,
    VALVE_TAG,
    drawing_in,
    line_number_in,
    tags_in,
)

# All in heights of the sheet's usual letter.
REACH, EQUIPMENT_REACH, SMALLEST_EQUIPMENT = 3.5, 13, 6
LARGE_TYPE = 1.3
EQUIPMENT_SHAPES = ("equipment", "exchanger", "machine")
# Two symbols whose claims on a tag differ by less are rivals.
CLOSE_CALL = 0.5


@dataclass(frozen=True)
class Match:
    tag: Text
    node: SheetNode
    # A symbol that is left without a tag had nearly as good a claim.
    contested: bool


def find_tags(texts: Sequence[Text]) -> list[Text]:
    return _with_prefixes([tag for text in texts for tag in tags_in(text)], texts)


def usual_height(texts: Sequence[Text], otherwise: float) -> float:
    """Of the tags and line numbers. Notes and tables are often in other type."""
    heights = sorted(
        found.height for text in texts for found in (*tags_in(text), line_number_in(text)) if found
    )
    return min(max(heights[len(heights) // 3], otherwise), 1.5 * otherwise) if heights else otherwise


def name_symbols(nodes: Sequence[SheetNode], tags: Sequence[Text], size: float) -> list[Text]:
    """Gives the tags that were used."""
    matches = pair(tags, nodes, size)
    for match in matches:
        tag, node = match.tag, match.node
        node.tag = tag.text
        if tag.certainty < SURE:
            doubt(node, UNREAD)
        if match.contested:
            doubt(node, CONTESTED)
        if NOZZLE.fullmatch(tag.text) and node.kind == "other" and not is_equipment(node, size):
            node.shape = "nozzle"
    return [match.tag for match in matches]


def pair(tags: Sequence[Text], nodes: Sequence[SheetNode], size: float) -> list[Match]:
    """The strongest claims first."""
    unnamed = [node for node in nodes if not node.tag and node.kind not in ("junction", "off_page")]
    boxes = [tuple(node.box) for node in unnamed]
    claims = sorted(
        (cost, t, n)
        for t, (tag, box) in enumerate((tag, tag.box) for tag in tags)
        for n, node in enumerate(unnamed)
        if gap(box, boxes[n]) < EQUIPMENT_REACH * size and (cost := _cost(tag, node, size)) is not None
    )
    given: dict[int, tuple[float, int]] = {}
    named: set[int] = set()
    equipment: set[str] = set()
    for cost, t, n in claims:
        # A sheet repeats an equipment's tag over its data, far from the symbol.
        if not (t in given or n in named or (tags[t].text in equipment and cost > REACH)):
            given[t] = cost, n
            named.add(n)
            if is_equipment(unnamed[n], size):
                equipment.add(tags[t].text)
    rivalled = {
        t for cost, t, n in claims if t in given and n not in named and cost < given[t][0] + CLOSE_CALL
    }
    return [Match(tags[t], unnamed[n], t in rivalled) for t, (_, n) in given.items()]


def is_equipment(node: SheetNode, size: float) -> bool:
    if node.kind == "other":
        return node.shape in EQUIPMENT_SHAPES or longer_side(node.box) > SMALLEST_EQUIPMENT * size
    return node.kind in ("pump", "vessel")


def is_large_type(tag: Text, size: float) -> bool:
    return tag.height > LARGE_TYPE * size


def _cost(tag: Text, node: SheetNode, size: float) -> float | None:
    """About the distance between them, and more where such a tag seldom names such a symbol."""
    distance = gap(tag.box, node.box) / size
    aside = math.dist(middle(tag.box), middle(node.box))
    cost = distance + aside / max(longer_side(node.box), longer_side(tag.box), 3 * size)
    large_type, of_valve = is_large_type(tag, size), bool(VALVE_TAG.search(tag.text))
    if NOZZLE.fullmatch(tag.text) and not (large_type and tag.text[0] == "M"):
        fits = node.kind == "other" and not is_equipment(node, size)
        return cost + (node.shape != "flange") if fits and distance < REACH else None
    if is_equipment(node, size):
        if large_type:
            # A mark that refers to a detail is as large as a pump, and may stand closer to the pump's tag.
            unknown = node.kind == "other" and node.shape not in EQUIPMENT_SHAPES
            return 0.5 * cost + 3 * of_valve + unknown
        if of_valve:
            return None
        return cost + (not EQUIPMENT_TAG.search(tag.text)) if distance < 2 * REACH else None
    if distance > REACH or (node.kind == "instrument" and not node.label):
        return None
    of_equipment = (large_type and not of_valve) + bool(EQUIPMENT_TAG.search(tag.text))
    if node.kind == "other":
        return (
            None if node.shape == "flange" and (of_equipment or of_valve) else cost + 1.5 + 3 * of_equipment
        )
    return cost + 3 * of_equipment if of_equipment < 2 else None


def _with_prefixes(tags: list[Text], texts: Sequence[Text]) -> list[Text]:
    """A tag too wide for its vessel is broken after the system's code, with which other tags begin."""
    codes = {tag.text.split("-")[0] for tag in tags if tag.text.count("-") > 1}
    prefixes = [text for text in texts if text.text.rstrip("-") in codes]
    joined = []
    for tag in tags:
        x0, y0, x1, _ = tag.box
        above = (text for text in prefixes if holds((x0, y0 - 2 * tag.height, x1, y0), text.box))
        if (prefix := next(above, None)) and not tag.vertical and tag.text.split("-")[0] not in codes:
            whole = f"{prefix.text.rstrip('-')}-{tag.text}"
            box, certainty = around([prefix.box, tag.box]), min(prefix.certainty, tag.certainty)
            joined.append(replace(tag, words=(Word(whole, box, certainty),)))
        else:
            joined.append(tag)
    return joined


def letter_connectors(nodes: Sequence[SheetNode], texts: Sequence[Text], size: float) -> list[Text]:
    """Gives the lettering that was used: what stands in a connector, or beside one that is too small."""
    used = []
    for node in (node for node in nodes if node.kind == "off_page"):
        own = [text for text in texts if holds(node.box, text.box) and len(text.text) > 1]
        if len(own) < 2:
            near = (text for text in texts if text not in own and gap(node.box, text.box) < 1.5 * size)
            own += [text for text in near if not line_number_in(text) and len(text.text) > 2]
        lines = [text.text for text in top_to_bottom(own)]
        node.leads_to = drawing_in(lines)
        node.label = " ".join(line for line in lines if line != node.leads_to)
        naming = (
            word
            for text in own
            for word in text.words
            if re.search(r"\d", word.text) and word.text[-3:] in node.leads_to
        )
        if any(word.certainty < SURE for word in naming):
            doubt(node, "The drawing that it names is hard to read.")
        used += own
    return used
