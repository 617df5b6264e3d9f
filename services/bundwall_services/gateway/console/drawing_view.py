"""One sheet of a drawing as the console shows it: what is chosen on it, and what an answer lights."""

from collections.abc import Iterable, Mapping

from bundwall.errors import InvalidInput, NotFound
from bundwall.pages import letters
from bundwall.v1 import drawings_pb2 as pb

_TEXT_FIELDS = (
    *("kind", "shape", "tag", "label", "leads_to", "line_number", "flows_to", "source", "target"),
    *("number", "revision", "sheet", "title", "why"),
)


class SheetView:
    def __init__(self, content: pb.DrawingContent, page: int, node: str, link: str) -> None:
        self.content, self.about = content, content.drawing
        places = [at for at, sheet in enumerate(content.sheets) if page in (0, sheet.page)]
        if not places:
            raise NotFound("NO_SUCH_PAGE", f"{self.about.name} has no sheet on page {page}.")
        self.sheet, self.standing = content.sheets[places[0]], self.about.sheets[places[0]]
        self.nodes = {each.id: each for each in self.sheet.nodes}
        self.asked_for = {"node": node, "link": link}
        self.node = self.nodes.get(node)
        self.link = next((each for each in self.sheet.edges if each.id == link), None)
        # The part that each plays in the answer, by its id.
        self.lit_nodes: dict[str, str] = {}
        self.lit_links: dict[str, str] = {}

    @property
    def flows_to(self) -> str:
        return self.link.target if self.link and self.link.directed else ""

    def called(self, node: str) -> str:
        return str(self.nodes[node].tag or f"{self.nodes[node].kind.replace('_', '-')} {node}")

    def has(self, tag: str) -> bool:
        sheets = self.content.sheets
        names = {name for sheet in sheets for node in sheet.nodes for name in (node.id, node.tag)}
        names |= {edge.line_number for sheet in sheets for edge in sheet.edges}
        return letters(tag) in set(map(letters, names)) - {""}

    def light_tag(self, part: str) -> None:
        if key := letters(part):
            self.lit_nodes = {
                n.id: "found" for n in self.sheet.nodes if key in letters(n.tag) or n.id == part
            }
            self.lit_links = {e.id: "found" for e in self.sheet.edges if key in letters(e.line_number)}

    def light_trace(self, found: pb.FlowTrace) -> pb.FlowTrace:
        self._light_path(found)
        self._light(upstream=found.upstream, downstream=found.downstream, unsettled=found.open_ends)
        self._light(subject=found.nodes[:1])
        return found

    def light_isolation(self, draft: pb.IsolationDraft) -> pb.IsolationDraft:
        self._light_path(draft)
        self._light(closed=draft.valves, unsettled=draft.open_ends, subject=draft.nodes[:1])
        return draft

    def light_changes(self, compared: pb.DrawingComparison) -> pb.DrawingComparison:
        self._light(path=(each for change in compared.changes for each in change.at))
        return compared

    def _light_path(self, answer: pb.FlowTrace | pb.IsolationDraft) -> None:
        self._light(path=(each for each in answer.nodes if each.kind != "junction"))
        self.lit_links = {each.link: "path" for each in answer.edges if self._is_here(each)}

    def _light(self, **parts: Iterable[pb.DrawnItem]) -> None:
        for part, items in parts.items():
            self.lit_nodes |= {each.node: part for each in items if self._is_here(each)}

    def _is_here(self, drawn: pb.DrawnItem | pb.DrawnLink) -> bool:
        return (drawn.drawing, drawn.page) == (self.about.id, self.sheet.page)


def correction_from(view: SheetView, action: str, fields: Mapping[str, str]) -> pb.SheetCorrection:
    """A form sends all its fields, but only those that the person changed are a correction."""
    correction = pb.SheetCorrection(action=action, page=view.sheet.page)
    correction.node, correction.link = view.asked_for["node"], view.asked_for["link"]
    shown = view.node or view.link or view.sheet.title_block
    for name in fields.keys() & _TEXT_FIELDS:
        before = view.flows_to if name == "flows_to" else getattr(shown, name, "")
        is_new = fields[name] != (before if action == "set" else "")
        if is_new and (name == "why" or action not in ("confirm", "remove")):
            setattr(correction, name, fields[name])
    try:
        correction.box.extend(map(float, fields.get("box", "").replace(",", " ").split()))
    except ValueError:
        raise InvalidInput("BAD_CORRECTION", "A box is four numbers: x0, y0, x1, y1.") from None
    return correction
