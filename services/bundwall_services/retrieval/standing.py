"""Which revision of a document is in force."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from bundwall.revisions import revision_key

Status = Literal["in_force", "superseded", "not_yet_in_force", "conflict", "uncontrolled"]


@dataclass(frozen=True)
class Edition:
    """One file that claims a document number. A removed one is remembered, so that it still supersedes."""

    id: int
    sha256: str
    revision: str
    effective: date | None
    draft: bool = False
    removed: bool = False

    def has_begun(self, today: date) -> bool:
        return not self.draft and (self.effective is None or self.effective <= today)

    def supersedes(self, other: "Edition") -> bool:
        """Revisions decide. Where one is a letter and the other a figure, or is missing, dates do."""
        if self.revision and other.revision and self.revision[0].isdigit() == other.revision[0].isdigit():
            return revision_key(self.revision) > revision_key(other.revision)
        return bool(self.effective and other.effective and self.effective > other.effective)


def standing(editions: Sequence[Edition], successors: Sequence[Edition], today: date) -> dict[int, Status]:
    """By id, for the files of one number. `successors` have other numbers and say that they replace it."""
    begun = [edition for edition in editions if edition.has_begun(today)]
    replaced = any(successor.has_begun(today) for successor in successors)
    newest = {
        edition.id: edition.sha256
        for edition in begun
        if not (edition.removed or replaced or any(other.supersedes(edition) for other in begun))
    }
    top: Status = "conflict" if len(set(newest.values())) > 1 else "in_force"
    return {
        e.id: top if e.id in newest else "superseded" if e.has_begun(today) else "not_yet_in_force"
        for e in editions
        if not e.removed
    }
