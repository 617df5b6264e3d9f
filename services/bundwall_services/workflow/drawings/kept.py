"""A drawing and its sheets as they stand in one version. Neither is changed once made."""

import re
from collections.abc import Iterable
from functools import cached_property

from bundwall.pages import letters
from bundwall.v1.drawings_pb2 import DrawingContent
from bundwall.v1.policy_pb2 import Resource
from bundwall.v1.sheets_pb2 import Sheet, SheetNode
from bundwall_services.workflow.drawings.sheet_graph import SheetGraph


class Kept:
    def __init__(self, content: DrawingContent, salt: str = "", pictures: Iterable[str] = ()) -> None:
        self.content, self.about, self.salt = content, content.drawing, salt
        self.id = self.about.id
        self.pictures = list(pictures)  # The hash of each sheet's.
        self.sheets = [KeptSheet(self, sheet) for sheet in content.sheets]

    @property
    def resource(self) -> Resource:
        about = self.about
        return Resource(name=f"drawings/{about.id}", owner=about.added_by, collection=about.collection)


class KeptSheet:
    def __init__(self, drawing: Kept, sheet: Sheet) -> None:
        self.drawing, self.sheet = drawing, sheet
        self.page, self.block = sheet.page, sheet.title_block
        self.exact = bool(sheet.source == "dexpi")
        self.corrections = [each for each in drawing.content.corrections if each.page == sheet.page]

    @cached_property
    def name(self) -> str:
        block, several = self.block, len(self.drawing.sheets) > 1
        if not block.number:
            return self.drawing.about.name + f" page {self.page}" * several
        place = f" sheet {self.sheet_number}" if self.sheet_number and self.sheet_number != 1 else ""
        return block.number + place + f" Rev {block.revision}" * bool(letters(block.revision))

    @cached_property
    def sheet_number(self) -> int | None:
        """The 2 of "2 OF 3"."""
        found = re.search(r"\d{1,6}", self.block.sheet)
        return int(found[0]) if found else None

    @cached_property
    def tags(self) -> set[str]:
        return {letters(node.tag) for node in self.tagged} - {""}

    @cached_property
    def tagged(self) -> list[SheetNode]:
        """A nozzle's or a connector's mark is no tag of the plant's."""
        return [n for n in self.sheet.nodes if n.tag and n.kind != "off_page" and n.shape != "nozzle"]

    @cached_property
    def lines(self) -> set[str]:
        return {letters(edge.line_number) for edge in self.sheet.edges} - {""}

    @cached_property
    def checked(self) -> bool:
        """A person has said that the graph agrees with the whole sheet."""
        return "" in self.confirmed

    @cached_property
    def confirmed(self) -> set[str]:
        """The nodes and links that a person has said are right. The empty id is the whole sheet's."""
        return {each.node or each.link for each in self.corrections if each.action == "confirm"}

    @cached_property
    def doubts(self) -> int:
        return sum(bool(each.doubt) for part in (self.sheet.nodes, self.sheet.edges) for each in part)

    @cached_property
    def graph(self) -> SheetGraph:
        return SheetGraph(self.sheet, {each.node for each in self.corrections if each.HasField("shape")})
