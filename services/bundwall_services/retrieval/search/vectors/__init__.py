"""What search needs of a vector index. It holds numbers only: no text, and no names."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from bundwall_services.retrieval.search.view import View


class Point(NamedTuple):
    passage: int
    document: int
    shelf: int
    vector: list[float]


class VectorIndex(Protocol):
    """Each method raises Unavailable if the index cannot be reached."""

    def passages(self) -> set[int]: ...

    def add(self, points: Sequence[Point]) -> None: ...

    def remove(self, passages: Sequence[int]) -> None: ...

    def nearest(self, vector: list[float], view: View, depth: int) -> list[int]:
        """The best first, by dot product."""

    def drop(self) -> None:
        """Deletes the whole index."""
