"""Which locations a sentence speaks of: by id, by a range of ids, or by component."""

import re
from collections import defaultdict

from .dates import without_dates
from .figures import nominal_size
from .locations import Location
from .tags import LINE_NUMBER
from .vocabulary import meanings, words

_TOKEN = re.compile(r"[a-z]+|\d+(?:\.\d+)*|[^\s\w]", re.IGNORECASE)
_NOT_AN_ID = re.compile(
    r"""(?<!\d)\d+(?:[.,]\d+)?\s?(?:mm|in\b|inch|mils?|"|%|years?|months?|days?|o'?clock|bar|psi|°|deg|m\b)""",
    re.IGNORECASE,
)
_LISTING = {",", "and", "&", "/", "to", "-", "through", "thru"}
_RANGE = {"to", "-", "through", "thru"}
_LONGEST_ID = 8
_SECTION_NOUNS = {"shell", "head", "nozzle", "boot", "branch"}
_FILLER = set(words("at of the and for on in to pipe line end point mm wall location"))


def _parts(text: str) -> list[str]:
    return [token.lower().lstrip("0") or "0" for token in _TOKEN.findall(text)]


def _key(parts: list[str]) -> tuple[str, ...]:
    return tuple(part.removesuffix("s") if len(part) > 3 else part for part in parts if part[0].isalnum())


def _nouns(text: str) -> set[str]:
    return {re.sub(r"(?<=ch)es$|s$", "", word) for word in words(text) if not word.isdigit()} - _FILLER - {""}


class Finder:
    def __init__(self, locations: list[Location], tag: str) -> None:
        first = tag.partition("-")[0].strip('"')
        self.line_size = nominal_size(f'{first}"') if LINE_NUMBER.fullmatch(tag) else None
        self._locations = locations
        self._by_id = {_key(_parts(place.point.id)): i for i, place in enumerate(locations)}
        self._by_number: defaultdict[str, list[int]] = defaultdict(list)
        self._by_nouns: defaultdict[frozenset[str], list[Location]] = defaultdict(list)
        for key, i in self._by_id.items():
            self._by_number["".join(key[-1:])].append(i)
        for place in locations:
            nouns = _nouns(place.point.description) | (_nouns(place.section) & _SECTION_NOUNS)
            self._by_nouns[frozenset(nouns)].append(place)

    def named_in(self, text: str) -> list[Location]:
        parts = _parts(_NOT_AN_ID.sub(" ; ", without_dates(text)))
        found: list[int] = []
        at, listing = 0, -1
        while at < len(parts):
            continues = bool(found) and at - listing <= 2 and parts[at - 1] in _LISTING
            index, end = self._id_at(parts, at, continues)
            if index is not None:
                ranged = continues and parts[at - 1] in _RANGE
                found += range(found[-1] + 1, index + 1) if ranged else [index]
                listing = end
            at = end
        return [self._locations[i] for i in dict.fromkeys(found)]

    def _id_at(self, parts: list[str], at: int, continues: bool) -> tuple[int | None, int]:
        before = [part for part in parts[max(0, at - 3) : at] if part[0].isalnum()][-2:]
        introduced = (
            continues
            or before[-1:] == ["at"]
            or any(meanings(word) & {"point", "place", "serial"} for word in before)
        )
        if parts[at][0].isalnum():
            for end in range(min(len(parts), at + _LONGEST_ID), at, -1):
                key = _key(parts[at:end])
                if key in self._by_id and parts[end - 1][0].isalnum() and (len(key) > 1 or introduced):
                    return self._by_id[key], end
        numbered = self._by_number.get(parts[at], [])
        return (numbered[0] if introduced and len(numbered) == 1 else None), at + 1

    def described_in(self, text: str) -> dict[Location, int]:
        """Each location whose component is named, with the number of words in common."""
        nouns = _nouns(text)
        if re.search(r"small[- ]bore|branch", text, re.IGNORECASE):
            nouns.add("branch")
        found: dict[Location, int] = {}
        for own, places in self._by_nouns.items():
            if common := len(nouns & own):
                found |= dict.fromkeys(places, common)
        return found
