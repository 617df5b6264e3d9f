"""Reads from a query's own words which revision it asks about."""

import re
from typing import NamedTuple

_EDITION = r"(?:rev(?:ision)?s?|versions?|editions?)"
_LABEL = r"(?:\d{1,3}(?:\.\d{1,2})?[A-Za-z]?|(?-i:[A-Z])|[b-hj-z])(?![\w'’-]|\.\d)"
_NAMED = re.compile(
    rf"(?<![a-z]){_EDITION}(?:[.\s:#-]+(?:no\.? ?)?|(?=\d))(?P<labels>{_LABEL}(?:(?:, | and | or "
    rf"| vs\.? ){_LABEL}"
    r"(?! (?:years?|months?|days?|hours?|mm)\b))*)"
    r"|(?<![a-z] )\bissue (?P<issue>\d{1,2}|(?-i:[A-Z]))\b|\b(?:in|under) issue (?P<under>\d{1,2}|"
    r"(?-i:[A-Z]))\b"
    r"|第\s*(?P<chinese>[\dA-Z]{1,3}|[一二三四五六七八九])\s*版|(?:版本|版次|修订版?)\s*(?P<edition>\d{1,3}|[A-Z]\b)",
    re.IGNORECASE,
)
_OLDER = re.compile(
    rf"\b(?:old(?:er)?|previous|prior|earlier|former|superseded|obsolete|withdrawn) (?:\w+ ){{0,2}}?"
    rf"(?:{_EDITION}|issue)\b|\b(?:old(?:er)?|previous|former|superseded) (?:\w+ ){{0,2}}?procedures?\b"
    r"(?<!new procedure)|旧版本?|上一版",
    re.IGNORECASE,
)
_UPCOMING = re.compile(rf"\b(?:draft|upcoming|next|future|forthcoming) {_EDITION}\b", re.IGNORECASE)
_CURRENT = re.compile(
    r"\b(?:current (?:one|rev\w*|version)|now|today|chang\w+|differ\w*|compar\w+|since)\b", re.I
)
_CHINESE_FIGURES = str.maketrans("一二三四五六七八九", "123456789")


class AskedRevision(NamedTuple):
    rest: str  # The query without the words that only name a revision.
    labels: tuple[str, ...]
    older: bool
    upcoming: bool
    also_current: bool  # It compares with the revision in force.


def asked_revision(query: str) -> AskedRevision | None:
    labels = tuple(
        label
        for found in _NAMED.finditer(query)
        for label in re.split(
            r", | and | or | vs\.? ", found[found.lastgroup or 0].translate(_CHINESE_FIGURES)
        )
    )
    older, upcoming = bool(_OLDER.search(query)) and not labels, bool(_UPCOMING.search(query))
    if not (labels or older or upcoming):
        return None
    rest = " ".join(_NAMED.sub(" ", query).split())
    compares = len(labels) < 2 and bool(_CURRENT.search(query))
    return AskedRevision(rest if any(map(str.isalnum, rest)) else query, labels, older, upcoming, compares)
