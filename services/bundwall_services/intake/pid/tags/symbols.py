"""Gives each tag to the symbol that it stands by, and each connector its lettering."""

import math
from collections.abc import Sequence
from dataclasses import replace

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
from bundwall_services.intake.pid.tags.grammar import NOZZLE, drawing_in, line_number_in, tags_in

# All in heights of the sheet's usual letter.
REACH, EQUIPMENT_REACH, SMALLEST_EQUIPMENT, LARGEST_NOZZLE = 3.5, 13, 6, 12
LARGE_TYPE = 1.3
# Two symbols whose claims on a tag differ by less are rivals.
CLOSE_CALL = 0.25


def name_symbols(nodes: Sequence[SheetNode], texts: Sequence[Text], size: float) -> list[Text]:
    """Gives the tags that were used."""
    tags = _with_prefixes([tag for text in texts for tag in tags_in(text)], texts)
    unnamed = [node for node in nodes if not node.tag and node.kind not in ("junction", "off_page")]
    claims = sorted(
        (cost, t, n)
        for t, tag in enumerate(tags)
        for n, node in enumerate(unnamed)
        if (cost := _cost(tag, node, size)) is not None
    )
    given: dict[int, tuple[float, SheetNode]] = {}
    equipment: set[str] = set()
    for cost, t, n in claims:
        tag, node = tags[t], unnamed[n]
        # A sheet repeats an equipment's tag over its data, far from the symbol.
        if t in given or node.tag or (tag.text in equipment and cost > REACH):
            continue
        node.tag, given[t] = tag.text, (cost, node)
        if _is_equipment(node, size):
            equipment.add(tag.text)
        if tag.certainty < SURE:
            doubt(node, UNREAD)
        if NOZZLE.fullmatch(tag.text) and node.shape in ("", "flange"):
            node.shape = "nozzle"
    rivalled = {
        t for cost, t, n in claims if t in given and not unnamed[n].tag and cost < given[t][0] + CLOSE_CALL
    }
    for t in rivalled:
        doubt(given[t][1], CONTESTED)
    return [tags[t] for t in given]


def _is_equipment(node: SheetNode, size: float) -> bool:
    large = node.kind == "other" and longer_side(node.box) > SMALLEST_EQUIPMENT * size
    return large or node.kind in ("pump", "vessel")


def _cost(tag: Text, node: SheetNode, size: float) -> float | None:
    """About the distance between them, and more where such a tag seldom names such a symbol."""
    distance = gap(tag.box, node.box) / size
    if distance > EQUIPMENT_REACH:
        return None
    aside = math.dist(middle(tag.box), middle(node.box))
    cost = distance + aside / max(longer_side(node.box), longer_side(tag.box), 3 * size)
    large_type = tag.height > LARGE_TYPE * size
    if NOZZLE.fullmatch(tag.text) and not large_type:
        fits = node.kind == "other" and longer_side(node.box) < LARGEST_NOZZLE * size
        return cost if fits and distance < REACH else None
    if _is_equipment(node, size):
        if large_type:
            return 0.5 * cost
        return cost + 1 if distance < 2 * REACH else None
    if distance > REACH or (node.kind == "instrument" and not node.label):
        return None
    if node.kind == "other":
        return None if large_type and node.shape == "flange" else cost + 1.5 + 5 * large_type
    return cost + 3 * large_type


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
        naming = (word for text in own for word in text.words if word.text in node.leads_to.split())
        if any(word.certainty < SURE for word in naming):
            doubt(node, "The drawing that it names is hard to read.")
        used += own
    return used
