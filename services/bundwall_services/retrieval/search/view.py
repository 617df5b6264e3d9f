"""Which passages one search may see, in the terms that both indexes filter by."""

from typing import NamedTuple

WIDER = 3  # How many times more results are asked of an index when it is spared the filter.


class View(NamedTuple):
    closed_shelves: frozenset[int]  # The user may not read them.
    shelves: frozenset[int]  # Those that are searched.
    everything: bool = False  # They are all that there are, so an index need not filter by them.
    documents: frozenset[int] | None = None  # Only these; None for all.
    left_out: frozenset[int] = frozenset()  # Documents, such as superseded ones.

    @property
    def required(self) -> dict[str, frozenset[int]]:
        """For each field that an index must filter by, the values that pass."""
        fields = {"shelf": None if self.everything else self.shelves, "document": self.documents}
        return {field: values for field, values in fields.items() if values is not None}

    def admits(self, document: int, shelf: int) -> bool:
        return (
            shelf in self.shelves
            and (self.documents is None or document in self.documents)
            and document not in self.left_out
        )


NOTHING = View(frozenset(), frozenset())
