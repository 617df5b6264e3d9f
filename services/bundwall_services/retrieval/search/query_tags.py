"""The tags that a query names, and the passages that they rule out."""

import sqlite3
from collections.abc import Callable, Sequence

from bundwall_services.retrieval.search.tags import are_neighbours, extends, possible_tags
from bundwall_services.retrieval.search.words import passage_tags

_MOST_EXACT = 8


class QueryTags:
    """`known` gives those of some keys that the documents in view have."""

    def __init__(self, query: str, known: Callable[[Sequence[str]], list[str]]) -> None:
        possible = list(possible_tags(query))
        found = known(list({key: None for key, _ in possible}))
        sure = {key for key, is_sure in possible if is_sure}
        # "p 101 a" is a tag if the documents have it, and then "p 101" is only a part of it.
        sure |= {key for key in found if key[0].isalpha() and sum(map(str.isdigit, key)) > 2}
        sure |= {key for key in found if any(extends(key, part) for part in sure)}
        parts = {key for key, _ in possible if any(other != key and extends(other, key) for other in found)}
        self.found = [key for key in found if key not in parts]
        self._meant = sure - parts
        self.exact = [key for key in self.found if key in self._meant][:_MOST_EXACT]
        self._absent = self._meant.difference(found)
        self.cautions = [f"No passage has the tag {key.upper()}." for key in sorted(self._absent)]

    def excludes(self, row: sqlite3.Row) -> bool:
        """Whether it is about another item of the same series. P-101A may stand in for an absent P-101."""
        keys = passage_tags(row) if self._meant else set()
        if keys & self._meant or any(extends(key, own) for key in keys for own in self._absent):
            return False
        return any(are_neighbours(key, own) for key in keys for own in self._meant)
