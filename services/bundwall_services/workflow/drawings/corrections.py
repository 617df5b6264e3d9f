"""Checks a person's correction, makes it, and says in words what it changed."""

import math
from collections import Counter
from collections.abc import Callable, Collection
from itertools import count, pairwise

from bundwall.errors import InvalidInput, NotFound
from bundwall.pages import letters
from bundwall.v1.drawings_pb2 import DrawingContent, SheetCorrection
from bundwall.v1.sheets_pb2 import Sheet, SheetEdge, SheetNode, TitleBlock
from bundwall_services.workflow.drawings.sheet_graph import KINDS, LINK_KINDS, VALVE_SHAPES

_NODE_FIELDS = ("kind", "shape", "tag", "label", "leads_to")
_LINK_FIELDS = ("kind", "line_number")
_BLOCK_FIELDS = ("number", "revision", "sheet", "title")
_OTHER_FIELDS = ("action", "page", "why", "summary", "corrected_by", "corrected_at")
_LONGEST_TEXT = 200
_LONGEST_REASON = 1000
_NEW_SYMBOL = 0.005  # Half its side, as a share of the sheet's width.


def apply_correction(content: DrawingContent, asked: SheetCorrection) -> SheetCorrection:
    """Changes `content`, and returns the correction as it now stands there."""
    change = content.corrections.add()
    change.CopyFrom(asked)
    _tidy(change)
    sheet = _sheet(content, change)
    change.page = sheet.page
    subject = "node" if change.node else "link" if change.link else "sheet"
    way = _WAYS.get((change.action, "" if change.action.startswith("add_") else subject))
    if way is None:
        raise _bad(
            f"A {subject} cannot be corrected with {change.action!r}.",
            "Use set, confirm, remove, add_node or add_link.",
        )
    act, allowed = way
    if stray := [
        field.name for field, _ in change.ListFields() if field.name not in (*allowed, *_OTHER_FIELDS)
    ]:
        raise _bad(f"{stray[0]} has no place in this correction.", "Make one correction at a time.")
    change.summary = act(sheet, change)
    _mark_ends(sheet)
    return change


def _set_node(sheet: Sheet, change: SheetCorrection) -> str:
    node = _node(sheet, change.node)
    change.node, name = node.id, _called(node)
    if change.HasField("kind") and change.kind != node.kind and not change.HasField("shape"):
        node.shape = ""
    changes = _copy(change, node, _NODE_FIELDS)
    if change.box:
        node.box[:] = _checked_box(sheet, change)
        changes.append("box redrawn")
    _check_node(node)
    return _told(name, changes)


def _set_link(sheet: Sheet, change: SheetCorrection) -> str:
    edge = _link(sheet, change.link)
    changes = _copy(change, edge, _LINK_FIELDS) + _direct(sheet, edge, change)
    _check_kind(edge.kind, LINK_KINDS, "a link's kind")
    return _told(_between(sheet, edge), changes)


def _set_block(sheet: Sheet, change: SheetCorrection) -> str:
    return _told("Title block", _copy(change, sheet.title_block, _BLOCK_FIELDS))


def _confirm_node(sheet: Sheet, change: SheetCorrection) -> str:
    node = _node(sheet, change.node)
    change.node, doubt, node.doubt, node.confidence = node.id, node.doubt, "", 1
    return f"{_called(node)}: confirmed" + f", in spite of: {doubt}" * bool(doubt)


def _confirm_link(sheet: Sheet, change: SheetCorrection) -> str:
    edge = _link(sheet, change.link)
    doubt, edge.doubt = edge.doubt, ""
    return f"{_between(sheet, edge)}: confirmed" + f", in spite of: {doubt}" * bool(doubt)


def _remove_node(sheet: Sheet, change: SheetCorrection) -> str:
    """A symbol that is not there leaves its lines joined, so that no path is lost unseen."""
    node = _node(sheet, change.node)
    change.node, name = node.id, _called(node)
    links = [edge for edge in sheet.edges if node.id in (edge.source, edge.target)]
    if node.kind != "junction" and any(edge.kind == "process" for edge in links):
        node.CopyFrom(SheetNode(id=node.id, kind="junction", box=node.box, confidence=1))
        return f"{name}: removed, and its lines kept"
    for edge in links:
        sheet.edges.remove(edge)
    sheet.nodes.remove(node)
    return f"{name}: removed" + " with its links" * bool(links)


def _remove_link(sheet: Sheet, change: SheetCorrection) -> str:
    edge = _link(sheet, change.link)
    name = _between(sheet, edge)
    sheet.edges.remove(edge)
    return f"{name}: removed"


def _add_node(sheet: Sheet, change: SheetCorrection) -> str:
    edge = _link(sheet, change.link) if change.link else None
    box = _box_on(sheet, edge) if edge and not change.box else _checked_box(sheet, change)
    node = sheet.nodes.add(id=_new_id(sheet, "m"), box=box, confidence=1)
    _copy(change, node, _NODE_FIELDS)
    _check_node(node)
    change.node = node.id
    if not edge:
        return f"{_called(node)}: added"
    where, (x, y), path = _between(sheet, edge), _centre(node), _path(sheet, edge)
    cut = 1 + min(range(len(path) - 1), key=lambda at: _detour(path[at], (x, y), path[at + 1]))
    rest = sheet.edges.add()
    rest.CopyFrom(edge)
    rest.id, rest.source, edge.target = _new_id(sheet, "k"), node.id, node.id
    edge.path[:] = [each for point in (*path[:cut], (x, y)) for each in point]
    rest.path[:] = [each for point in ((x, y), *path[cut:]) for each in point]
    return f"{_called(node)}: added in {where.removeprefix('Link ')}"


def _add_link(sheet: Sheet, change: SheetCorrection) -> str:
    source, target = _node(sheet, change.source), _node(sheet, change.target)
    if source.id == target.id:
        raise _bad("A link needs two different ends.")
    edge = sheet.edges.add(id=_new_id(sheet, "k"), source=source.id, target=target.id, kind="process")
    edge.path[:] = [*_centre(source), *_centre(target)]
    _copy(change, edge, _LINK_FIELDS)
    _check_kind(edge.kind, LINK_KINDS, "a link's kind")
    _direct(sheet, edge, change)
    change.link = edge.id
    return f"{_between(sheet, edge)}: added"


_WAYS: dict[tuple[str, str], tuple[Callable[[Sheet, SheetCorrection], str], tuple[str, ...]]] = {
    ("set", "node"): (_set_node, ("node", "box", *_NODE_FIELDS)),
    ("set", "link"): (_set_link, ("link", "flows_to", *_LINK_FIELDS)),
    ("set", "sheet"): (_set_block, _BLOCK_FIELDS),
    ("confirm", "node"): (_confirm_node, ("node",)),
    ("confirm", "link"): (_confirm_link, ("link",)),
    ("confirm", "sheet"): (lambda sheet, change: "The whole sheet was checked against its graph", ()),
    ("remove", "node"): (_remove_node, ("node",)),
    ("remove", "link"): (_remove_link, ("link",)),
    ("add_node", ""): (_add_node, ("link", "box", *_NODE_FIELDS)),
    ("add_link", ""): (_add_link, ("source", "target", "flows_to", *_LINK_FIELDS)),
}


def _tidy(change: SheetCorrection) -> None:
    for field, value in change.ListFields():
        if isinstance(value, str):
            longest, text = _LONGEST_REASON if field.name == "why" else _LONGEST_TEXT, " ".join(value.split())
            if len(text) > longest or not text.isprintable():
                raise _bad(f"{field.name} must be at most {longest} printable characters.")
            is_word = field.name in ("action", "kind", "shape")
            setattr(change, field.name, text.lower().replace("-", "_").replace(" ", "_") if is_word else text)


def _sheet(content: DrawingContent, change: SheetCorrection) -> Sheet:
    sheets = [sheet for sheet in content.sheets if change.page in (0, sheet.page)]
    if not sheets:
        raise NotFound("NO_SUCH_PAGE", f"{content.drawing.name} has no sheet on page {change.page}.")
    if change.link:
        sheets = [each for each in sheets if any(edge.id == change.link for edge in each.edges)] or sheets[:1]
    elif named := change.node or change.source:
        sheets = [each for each in sheets if _nodes(each, named)] or sheets[:1]
    if len(sheets) > 1:
        raise _bad(f"{content.drawing.name} has several sheets that may be meant.", "Give the page.")
    return sheets[0]


def _nodes(sheet: Sheet, name: str) -> list[SheetNode]:
    by_id = [node for node in sheet.nodes if node.id == name]
    return by_id or [node for node in sheet.nodes if letters(name) and letters(node.tag) == letters(name)]


def _node(sheet: Sheet, name: str) -> SheetNode:
    found = _nodes(sheet, name)
    if not found:
        raise NotFound("NO_SUCH_NODE", f"The sheet has no node {name!r}.", "See `bundwall pid show`.")
    if len(found) > 1:
        listed = ", ".join(f"{node.id} ({node.kind})" for node in found)
        raise InvalidInput("REPEATED_TAG", f"Several nodes have the tag {name}.", f"Give an id: {listed}.")
    return found[0]


def _link(sheet: Sheet, name: str) -> SheetEdge:
    for edge in sheet.edges:
        if edge.id == name:
            return edge
    raise NotFound("NO_SUCH_LINK", f"The sheet has no link {name!r}.", "See `bundwall pid show --links`.")


def _copy(
    change: SheetCorrection, to: SheetNode | SheetEdge | TitleBlock, fields: Collection[str]
) -> list[str]:
    changes = []
    for field, value in change.ListFields():
        if field.name in fields:
            changes.append(f"{field.name.replace('_', ' ')} “{getattr(to, field.name)}” is now “{value}”")
            setattr(to, field.name, value)
    return changes


def _direct(sheet: Sheet, edge: SheetEdge, change: SheetCorrection) -> list[str]:
    if not change.HasField("flows_to"):
        return []
    edge.directed = bool(change.flows_to)
    if not change.flows_to:
        return ["direction unknown"]
    head = _node(sheet, change.flows_to)
    if head.id not in (edge.source, edge.target):
        raise _bad(
            f"{_called(head)} is no end of that link.", f"Its ends are {edge.source} and {edge.target}."
        )
    if head.id == edge.source:
        edge.path[:] = [each for point in reversed(_path(sheet, edge)) for each in point]
        edge.source, edge.target = edge.target, edge.source
    return [f"flows to {_called(head)}"]


def _mark_ends(sheet: Sheet) -> None:
    """A line's end that has been joined is one no longer, and the other way round."""
    ends = Counter(end for edge in sheet.edges for end in (edge.source, edge.target))
    joined = {end for end, links in ends.items() if links > 1}
    for node in sheet.nodes:
        if node.kind == "junction":
            if node.shape == "open_end" and node.id in joined:
                node.doubt = ""
            node.shape = "branch" if node.id in joined else "open_end"


def _check_node(node: SheetNode) -> None:
    _check_kind(node.kind, KINDS, "a node's kind")
    if node.kind == "valve" and node.shape:
        _check_kind(node.shape, VALVE_SHAPES, "a valve's shape")


def _check_kind(given: str, known: Collection[str], what: str) -> None:
    if given not in known:
        raise _bad(f"{given!r} is not {what}.", f"Use {', '.join(known)}.")


def _checked_box(sheet: Sheet, change: SheetCorrection) -> list[float]:
    box = list(change.box)
    if len(box) != 4 or not (0 <= box[0] < box[2] <= sheet.width and 0 <= box[1] < box[3] <= sheet.height):
        raise _bad(f"A box is x0, y0, x1, y1, within the sheet's {sheet.width} by {sheet.height} pixels.")
    return box


def _box_on(sheet: Sheet, edge: SheetEdge) -> list[float]:
    path, half = _path(sheet, edge), _NEW_SYMBOL * sheet.width
    (x0, y0), (x1, y1) = max(pairwise(path), key=lambda leg: math.dist(*leg))
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    return [x - half, y - half, x + half, y + half]


def _path(sheet: Sheet, edge: SheetEdge) -> list[tuple[float, float]]:
    if len(edge.path) < 4:
        return [_centre(_node(sheet, end)) for end in (edge.source, edge.target)]
    return list(zip(edge.path[::2], edge.path[1::2], strict=True))


def _centre(node: SheetNode) -> tuple[float, float]:
    x0, y0, x1, y1 = node.box or (0, 0, 0, 0)
    return (x0 + x1) / 2, (y0 + y1) / 2


def _detour(start: tuple[float, float], by: tuple[float, float], end: tuple[float, float]) -> float:
    return math.dist(start, by) + math.dist(by, end) - math.dist(start, end)


def _new_id(sheet: Sheet, letter: str) -> str:
    taken = {node.id for node in sheet.nodes} | {edge.id for edge in sheet.edges}
    prefix = f"p{sheet.page}." * (sheet.page > 1) + letter
    return next(name for number in count(1) if (name := f"{prefix}{number}") not in taken)


def _called(node: SheetNode) -> str:
    return str(node.tag or f"{node.kind.replace('_', '-')} {node.id}")


def _between(sheet: Sheet, edge: SheetEdge) -> str:
    source, target = (_called(_node(sheet, end)) for end in (edge.source, edge.target))
    return f"Link {edge.id} between {source} and {target}"


def _told(subject: str, changes: list[str]) -> str:
    if not changes:
        raise _bad("The correction changes nothing.", "Give a new value, or confirm it as it is.")
    return f"{subject}: {'; '.join(changes)}"


def _bad(message: str, remedy: str = "") -> InvalidInput:
    return InvalidInput("BAD_CORRECTION", message, remedy)
