"""A glossary in memory, and how its phrases are found in a query."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from bundwall.stems import Word, stems, words
from bundwall.v1.search_pb2 import Expansion

GAP = "*"  # In a phrase: up to LONGEST_GAP other words, as in "put * off".
LONGEST_GAP = 3
EVERYDAY = "everyday"
_TAG = re.compile(r"\b[A-Za-z]{1,5}[-_]\d{2}[\w-]*")
_PAUSE = re.compile(r"[,;.?!]\s")

Key = tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    phrase: str
    terms: tuple[str, ...]
    subject: str  # A shipped file's name, "site" or "documents".


def key(phrase: str) -> Key:
    """What two spellings of a phrase share."""
    return tuple(stem for part in phrase.split(GAP) for stem in (GAP, *stems(part)))[1:]


class Glossary:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries: dict[Key, Entry] = {}
        for entry in entries:
            known = self.entries.setdefault(key(entry.phrase), entry)
            terms = tuple(dict.fromkeys(known.terms + entry.terms))
            self.entries[key(entry.phrase)] = Entry(known.phrase, terms, known.subject)
        self._by_first_stem: dict[str, list[Key]] = {}
        for phrase in self.entries:
            self._by_first_stem.setdefault(phrase[0], []).append(phrase)

    def matches(self, query: str, said: Sequence[Word]) -> Iterator[tuple[tuple[int, ...], Entry]]:
        """Each entry that stands in the query, with the positions of its words."""
        for start, word in enumerate(said):
            for phrase in self._by_first_stem.get(word.stem, ()):
                if positions := _follow(phrase[1:], said, (start,)):
                    around = query[word.start : said[positions[-1]].end]
                    if not _PAUSE.search(around):
                        yield positions, self.entries[phrase]


def _follow(rest: Key, said: Sequence[Word], positions: tuple[int, ...]) -> tuple[int, ...]:
    if not rest:
        return positions
    reach, rest = (LONGEST_GAP + 1, rest[1:]) if rest[0] == GAP else (1, rest)
    for position in range(positions[-1] + 1, min(positions[-1] + 1 + reach, len(said))):
        if said[position].stem == rest[0] and (found := _follow(rest[1:], said, (*positions, position))):
            return found
    return ()


def untagged_words(query: str) -> list[Word]:
    """The PT of PT-1087 is no penetrant test."""
    return words(_TAG.sub(lambda tag: "0" * len(tag[0]), query))


def expansions(
    query: str, said: Sequence[Word], matches: Iterable[tuple[tuple[int, ...], Entry]]
) -> list[Expansion]:
    """Each word belongs to one phrase: the longest, and then the most compact."""
    by_place: dict[tuple[int, ...], list[Entry]] = {}
    for positions, entry in matches:
        if entry.terms:
            by_place.setdefault(positions, []).append(entry)
    taken: set[int] = set()
    chosen = []
    for positions in sorted(by_place, key=lambda positions: (-len(positions), positions[-1] - positions[0])):
        if taken.isdisjoint(positions):
            taken.update(positions)
            chosen.append(positions)
    return [
        Expansion(
            words=_as_typed(query, said, positions),
            terms=dict.fromkeys(term for entry in by_place[positions] for term in entry.terms),
            technical=any(entry.subject != EVERYDAY for entry in by_place[positions]),
        )
        for positions in sorted(chosen)
    ]


def _as_typed(query: str, said: Sequence[Word], positions: tuple[int, ...]) -> str:
    if positions[-1] - positions[0] < len(positions):
        return query[said[positions[0]].start : said[positions[-1]].end]
    return " ".join(query[said[position].start : said[position].end] for position in positions)


@cache
def shipped() -> Glossary:
    # A phrase that is both a term of the trade and an everyday word counts as a term of the trade.
    paths = sorted(
        (files(__package__) / "glossary").iterdir(),
        key=lambda path: (EVERYDAY in path.name, "chinese" in path.name, path.name),
    )
    return Glossary(
        entry
        for path in paths
        for line in path.read_text(encoding="utf-8").splitlines()
        for entry in _read_line(line, path.name.removesuffix(".txt"))
    )


def _read_line(line: str, subject: str) -> Iterator[Entry]:
    """`a = b = c` are names of one thing. `a, b > c, d` says that a or b may be written as c or d."""
    if not line or line.startswith("#"):
        return
    if " > " in line:
        phrases, terms = (side.split(", ") for side in line.split(" > "))
    else:
        phrases = terms = line.split(" = ")
    for phrase in phrases:
        others = (term.replace(f" {GAP} ", " ") for term in terms if key(term) != key(phrase))
        yield Entry(phrase, tuple(others), subject)
