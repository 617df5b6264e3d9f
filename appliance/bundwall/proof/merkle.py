"""The Merkle tree of RFC 9162, section 2.1, over SHA-256."""

from collections.abc import Callable, Sequence
from hashlib import sha256

HASH_BYTES = 32

# Given a level and a number, the hash of the 2**level leaves that start at number * 2**level.
Subtrees = Callable[[int, int], bytes]


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\x00" + leaf).digest()


def _parent(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


class Frontier:
    """The right edge of a tree, which is all that it takes to add a leaf or to find the root."""

    def __init__(self) -> None:
        self.size = 0
        self._peaks: list[bytes] = []  # The largest complete subtrees, left to right.

    @classmethod
    def over(cls, subtrees: Subtrees, start: int, end: int) -> "Frontier":
        """Of the leaves from `start` up to `end`: a whole tree, or one side of a node in it."""
        frontier = cls()
        frontier.size = end - start
        while start < end:
            level = (end - start).bit_length() - 1
            frontier._peaks.append(subtrees(level, start >> level))
            start += 1 << level
        return frontier

    def add(self, leaf: bytes) -> list[bytes]:
        """The hashes of the subtrees that this leaf completes, by level: its own hash comes first."""
        return self.add_hash(leaf_hash(leaf))

    def add_hash(self, hashed_leaf: bytes) -> list[bytes]:
        completed = [hashed_leaf]
        carry = self.size
        while carry & 1:
            completed.append(_parent(self._peaks.pop(), completed[-1]))
            carry >>= 1
        self._peaks.append(completed[-1])
        self.size += 1
        return completed

    def root(self) -> bytes:
        if not self._peaks:
            return sha256().digest()
        root = self._peaks[-1]
        for peak in reversed(self._peaks[:-1]):
            root = _parent(peak, root)
        return root


def _siblings(index: int, size: int) -> list[tuple[int, int]]:
    """The start and end of the leaves under each sibling, on the way from a leaf up to the root."""
    siblings = []
    start, end = 0, size
    while end - start > 1:
        middle = start + (1 << (end - start - 1).bit_length() - 1)
        if index < middle:
            siblings.append((middle, end))
            end = middle
        else:
            siblings.append((start, middle))
            start = middle
    return siblings[::-1]


def inclusion_path(subtrees: Subtrees, index: int, size: int) -> list[bytes]:
    return [Frontier.over(subtrees, start, end).root() for start, end in _siblings(index, size)]


def root_from_path(leaf: bytes, index: int, size: int, path: Sequence[bytes]) -> bytes | None:
    """The root that the path leads to, or None if no such leaf has a path of this length."""
    siblings = _siblings(index, size)
    if not 0 <= index < size or len(path) != len(siblings):
        return None
    node = leaf_hash(leaf)
    for (start, _), sibling in zip(siblings, path, strict=True):
        node = _parent(node, sibling) if index < start else _parent(sibling, node)
    return node
