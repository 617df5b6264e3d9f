"""What changed between two revisions. A symbol that has only moved has not changed."""

from collections.abc import Iterator, Mapping

from bundwall.errors import InvalidInput, NotFound
from bundwall.pages import letters
from bundwall.v1.drawings_pb2 import DrawingChange, DrawingComparison
from bundwall_services.workflow.drawings.answers import item, listed
from bundwall_services.workflow.drawings.connectors import Place
from bundwall_services.workflow.drawings.kept import Kept
from bundwall_services.workflow.drawings.pairing import joined, pair, symbols
from bundwall_services.workflow.drawings.shelf import Shelf

Pairs = Mapping[Place, Place]


def compare(shelf: Shelf, older: Kept | None, newer: Kept) -> DrawingComparison:
    older = older or _revision_before(shelf, newer)
    if older is newer:
        raise InvalidInput("SAME_DRAWING", "Both names mean the same drawing.", "Give two ids.")
    onward = pair(older, newer)
    back = {now: was for was, now in onward.items()}
    changes = [
        *_titles(older, newer),
        *_alone("added", newer, back),
        *_alone("removed", older, onward),
        *(change for now in symbols(newer) if now in back for change in _altered(back[now], now)),
        *_connections("added", newer, back),
        *_connections("removed", older, onward),
        *_reversed(newer, back),
        *_lines("added", newer, older),
        *_lines("removed", older, newer),
    ]
    return DrawingComparison(
        older=shelf.describe(older),
        newer=shelf.describe(newer),
        changes=changes,
        cautions=_cautions(shelf, older, newer),
    )


def _revision_before(shelf: Shelf, drawing: Kept) -> Kept:
    for earlier in filter(None, map(shelf.predecessor, drawing.sheets)):
        return earlier.drawing
    message = f"No earlier revision of {drawing.sheets[0].name} is stored."
    raise NotFound("NO_EARLIER_REVISION", message, "Add it with `bundwall pid read`, or name two drawings.")


def _change(kind: str, what: str, text: str, *at: Place) -> DrawingChange:
    return DrawingChange(kind=kind, what=what, text=text, at=[item(each, each.sheet.drawing) for each in at])


def _titles(older: Kept, newer: Kept) -> Iterator[DrawingChange]:
    if len(older.sheets) != len(newer.sheets):
        yield _change(
            "changed", "sheet", f"The number of sheets went from {len(older.sheets)} to {len(newer.sheets)}."
        )
    for was, now in zip(older.sheets, newer.sheets, strict=False):
        if letters(was.block.title) != letters(now.block.title):
            yield _change("changed", "sheet", f"The title “{was.block.title}” is now “{now.block.title}”.")


def _alone(kind: str, drawing: Kept, other: Pairs) -> Iterator[DrawingChange]:
    for place in symbols(drawing):
        if place in other:
            continue
        graph = place.sheet.graph
        noun = f"{graph.noun(place.id)} " if graph.tag(place.id) and not graph.is_nozzle(place.id) else ""
        text = f"{kind.capitalize()} {noun}{place.name}"
        if near := joined(place, pipes=True) or joined(place, pipes=False):
            text += f", next to {listed(sorted(each.name for each in near))}"
        ends = [other[each] for each in joined(place, pipes=True, among=other)]
        if ends[1:] and not set(ends[1:]) <= joined(ends[0], pipes=True, among=set(other.values())).keys():
            text += ", and the path through it"
        yield _change(kind, "symbol", f"{text}.", place)


def _facts(place: Place) -> dict[str, str]:
    graph, node = place.sheet.graph, place.node
    facts = {"tag": graph.tag(place.id), "type": graph.noun(place.id), "label": node.label}
    return facts | {"drawing": node.leads_to, "line": graph.line_of(place.id)}


def _altered(was: Place, now: Place) -> Iterator[DrawingChange]:
    old, new = _facts(was), _facts(now)
    # A line with a new number is told of once, and not for each symbol in it.
    if letters(old["line"]) not in now.sheet.lines or letters(new["line"]) not in was.sheet.lines:
        del old["line"]
    for name, value in old.items():
        if _plain(value) != _plain(new[name]):
            yield _change("changed", "symbol", f"{now.name}: its {name} “{value}” is now “{new[name]}”.", now)


def _plain(text: str) -> str:
    """A decimal point matters: 1.5 barg is not 15 barg."""
    return "".join(text.casefold().replace("-", " ").split())


def _connections(kind: str, drawing: Kept, other: Pairs) -> Iterator[DrawingChange]:
    """Between symbols that both revisions have. One that has come or gone in a line does not break it."""
    theirs = set(other.values())
    for pipes, means in ((True, "a pipe"), (False, "a signal line or leader")):
        lacking = {}
        for place in filter(other.__contains__, symbols(drawing)):
            there = joined(other[place], pipes=pipes, among=theirs)
            lacking[place] = {e for e in joined(place, pipes=pipes) if e in other and other[e] not in there}
        for place in sorted(lacking, key=lambda each: -len(lacking[each])):  # One new branch, one sentence.
            if ends := sorted(lacking[place], key=lambda each: each.name):
                state, names = "now" if kind == "added" else "no longer", listed([e.name for e in ends])
                text = f"{place.name} is {state} joined by {means} to {names}."
                yield _change(kind, "connection", text, place, *ends)
                for end in ends:
                    lacking[end].discard(place)


def _reversed(newer: Kept, back: Pairs) -> Iterator[DrawingChange]:
    theirs = set(back.values())
    for place in filter(back.__contains__, symbols(newer)):
        before = joined(back[place], pipes=True, among=theirs)
        now = joined(place, pipes=True, among=back)
        if ends := [end for end, ways in now.items() if ways == {1} and before.get(back[end]) == {-1}]:
            text = (
                f"The flow is reversed: it now leaves {place.name} towards {listed([e.name for e in ends])}."
            )
            yield _change("changed", "connection", text, place, *ends)


def _lines(kind: str, drawing: Kept, other: Kept) -> Iterator[DrawingChange]:
    known = {"", *(line for sheet in other.sheets for line in sheet.lines)}
    for sheet in drawing.sheets:
        for edge in sheet.sheet.edges:
            if (key := letters(edge.line_number)) not in known:
                known.add(key)
                ends = Place(sheet, edge.source), Place(sheet, edge.target)
                yield _change(kind, "line", f"{kind.capitalize()} line number {edge.line_number}.", *ends)


def _cautions(shelf: Shelf, older: Kept, newer: Kept) -> Iterator[str]:
    if not any(each.drawing is older for sheet in newer.sheets for each in shelf.editions(sheet)):
        yield "They are not known to be revisions of one sheet."
    for sheet in (*older.sheets, *newer.sheets):
        if not (sheet.exact or sheet.checked):
            yield f"{sheet.name} is an unchecked reading of a picture, so a difference may be a misreading."
