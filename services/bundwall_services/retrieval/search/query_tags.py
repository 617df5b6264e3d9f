"""The tags that a query names, and the passages that they rule out."""

import re
import sqlite3
from collections.abc import Callable, Sequence

from bundwall_services.retrieval.search.tags import (
    are_neighbours,
    equipment_in,
    extends,
    possible_tags,
    tags_in,
)
from bundwall_services.retrieval.search.words import tagged_text

_MOST_EXACT = 8


class QueryTags:
    """`known` gives those of some keys that the documents in view have."""

    def __init__(self, query: str, known: Callable[[Sequence[str]], list[str]]) -> None:
        possible = list(possible_tags(query))
        found = known(list({key: None for key, _ in possible}))
        sure = {key for key, is_sure in possible if is_sure}
        # "p 101 a" is a tag if the documents have it, and then "p 101" is only a part of it.
        sure |= {key for key in found if re.match(r"[a-z]+\d{3}", key)}
        sure |= {key for key in found if any(extends(key, part) for part in sure)}
        parts = {
            key for key in {*sure, *found} if any(other != key and extends(other, key) for other in found)
        }
        self.found = [key for key in found if key not in parts]
        self._meant = sure - parts
        self.exact = [key for key in self.found if key in self._meant][:_MOST_EXACT]
        self._absent = self._meant.difference(found)
        self.cautions = [f"No passage has the tag {key.upper()}." for key in sorted(self._absent)]

    def excludes(self, row: sqlite3.Row) -> bool:
        """Whether it is about another item of the same series. P-101A may stand in for an absent P-101."""
        if not self._meant:
            return False
        text = tagged_text(row)
        keys = set(tags_in(text))
        if keys & self._meant or any(extends(key, own) for key in keys for own in self._absent):
            return False
        return any(are_neighbours(key, own) for key in equipment_in(text) for own in self._meant)
