"""Some drawings together: which one a name means, and which sheets are superseded."""

from collections import defaultdict
from collections.abc import Sequence

from bundwall.errors import InvalidInput, NotFound
from bundwall.pages import letters
from bundwall.revisions import revision_key
from bundwall.v1.drawings_pb2 import StoredDrawing
from bundwall_services.workflow.drawings.kept import Kept, KeptSheet

MOST_CHOICES = 12  # In a refusal that asks which one is meant.


class Shelf:
    def __init__(self, drawings: Sequence[Kept]) -> None:
        self.drawings = drawings
        self._numbered: dict[str, list[KeptSheet]] = defaultdict(list)
        for drawing in drawings:
            for sheet in drawing.sheets:
                if any(map(str.isdigit, sheet.block.number)):
                    self._numbered[letters(sheet.block.number)].append(sheet)

    def within(self, collection: str) -> "Shelf":
        """As elsewhere, "hazop" also stands for "ana/hazop"."""
        wanted = collection.strip().lower()
        return Shelf(
            [
                each
                for each in self.drawings
                if wanted
                in ("", each.about.collection.lower(), each.about.collection.rpartition("/")[2].lower())
            ]
        )

    def current(self) -> list[KeptSheet]:
        """A file that is in two collections counts once, as it was last corrected. Of a sheet that is
        there both as data and as a picture, the data counts."""
        files: dict[str, Kept] = {}
        for drawing in sorted(self.drawings, key=_last_corrected):
            files[drawing.about.sha256] = drawing
        used = (each for each in self.drawings if files[each.about.sha256] is each)
        sheets = [sheet for drawing in used for sheet in drawing.sheets if not self.successor(sheet)]
        return [
            sheet for sheet in sheets if not any(each.exact > sheet.exact for each in self._rivals(sheet))
        ]

    def _rivals(self, sheet: KeptSheet) -> list[KeptSheet]:
        return [other for other in self.editions(sheet) if not self.successor(other)]

    def editions(self, sheet: KeptSheet) -> list[KeptSheet]:
        """The same sheet in other files."""
        same_number = self._numbered.get(letters(sheet.block.number), [])
        return [other for other in same_number if _is_same_sheet(sheet, other)]

    def successor(self, sheet: KeptSheet) -> KeptSheet | None:
        return max((each for each in self.editions(sheet) if _is_newer(each, sheet)), key=_age, default=None)

    def predecessor(self, sheet: KeptSheet) -> KeptSheet | None:
        """Or a rival whose revision is the same or missing."""
        earlier = (each for each in self.editions(sheet) if not _is_newer(each, sheet))
        return max(earlier, key=_age, default=None)

    def status_cautions(self, sheet: KeptSheet) -> list[str]:
        if newer := self.successor(sheet):
            return [f"It is superseded by {newer.name}."]
        return [
            f"{other.drawing.about.name} ({other.drawing.id}) is the same sheet, and neither has the newer "
            "revision. Remove one, or correct a revision."
            for other in self._rivals(sheet)
        ]

    def describe(self, drawing: Kept) -> StoredDrawing:
        about = StoredDrawing()
        about.CopyFrom(drawing.about)
        for kept in drawing.sheets:
            sheet, newer = kept.sheet, self.successor(kept)
            about.sheets.add(
                page=kept.page,
                name=kept.name,
                title_block=kept.block,
                superseded_by=newer.drawing.id if newer else "",
                cautions=[*self.status_cautions(kept), *sheet.warnings],
                symbols=sum(node.kind != "junction" for node in sheet.nodes),
                doubts=kept.doubts,
            )
        return about

    def named(self, name: str, *, exact: bool = False) -> Kept:
        """Of several that fit, the one that is not superseded, unless the name must be `exact`."""
        name, key = name.strip(), letters(name)
        found = (
            [each for each in self.drawings if each.id == name]
            or [each for each in self.drawings if each.about.name.casefold() == name.casefold()]
            or [each for each in self.drawings if key and key in _spellings(each)]
        )
        if not found:
            message = f"There is no drawing {name[:80]} that you may see."
            raise NotFound("NO_SUCH_DRAWING", message, "See `bundwall pid list`.")
        if not exact:
            found = [each for each in found if not all(map(self.successor, each.sheets))] or found
        if len(found) > 1:
            listed = "; ".join(
                f"{each.id} is {each.sheets[0].name} in {each.about.collection}"
                for each in found[:MOST_CHOICES]
            )
            raise InvalidInput("SEVERAL_DRAWINGS", f"{name} fits several drawings.", f"Give an id: {listed}.")
        return found[0]


def _spellings(drawing: Kept) -> set[str]:
    return {letters(text) for sheet in drawing.sheets for text in (sheet.block.number, sheet.name)}


def _last_corrected(drawing: Kept) -> str:
    return max((each.corrected_at for each in drawing.content.corrections), default="")


def _is_same_sheet(one: KeptSheet, other: KeptSheet) -> bool:
    """Given equal numbers. Those may be misread, or a project's, so the sheets must also show the same
    things, unless a person has stated the number on both."""
    if one.drawing.about.sha256 == other.drawing.about.sha256:
        return False
    if one.sheet_number and other.sheet_number and one.sheet_number != other.sheet_number:
        return False
    if all(any(each.HasField("number") for each in sheet.corrections) for sheet in (one, other)):
        return True
    mine, theirs = (_numbered(sheet.tags) or _numbered(sheet.lines) for sheet in (one, other))
    return 2 * len(mine & theirs) > max(len(mine), len(theirs))


def _numbered(keys: set[str]) -> set[str]:
    """Without stand-ins such as FCV-XXX, which unrelated sheets share."""
    return {key for key in keys if not key.isalpha()}


def _age(sheet: KeptSheet) -> tuple[tuple[int, str], ...]:
    return revision_key(sheet.block.revision)


def _is_newer(one: KeptSheet, other: KeptSheet) -> bool:
    return bool(_age(other)) and _age(one) > _age(other)
