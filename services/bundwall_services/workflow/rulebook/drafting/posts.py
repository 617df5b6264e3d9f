"""Recognises the names of posts."""

import re
from typing import NamedTuple

_TITLE = (
    r"(?:Engineer|Manager|Head|Director|Superintendent|Inspector|Officer|Lead|Leader|Chief|Supervisor"
    r"|President"
    r"|Planner|Authority|Coordinator|Specialist|Controller|Custodian|Surveyor|Executive|Advis[eo]r|Owner"
    r"|Person|Examiner|Assessor|Foreman|Principal|Technologist|Representative|[SE]?VP|[ACD]?GM|CEO|COO)\b"
)
_WORD = r"(?!(?:The|An?|If|Any|Each|Only)\b)[A-Z][\w&'’-]*"
_NAME = re.compile(
    rf"{_WORD}(?:(?: (?:of|for|of the|&) | ){_WORD}){{0,6}}(?: \({_WORD}(?: {_WORD}){{0,3}}\))?"
)
# What may complete a name: "Head of Inspection and Integrity", "Vice President, Operations".
_DEPARTMENT = re.compile(rf" and {_WORD}(?: {_WORD}){{0,2}}|, {_WORD}(?: {_WORD}){{0,2}}(?=\.?$)")
_IN_LOWER_CASE = re.compile(
    rf"(?:^|(?<=\b[Tt]he ))(?:head of(?: (?!and|or|shall|must|for|who|when|if|signs|approves)[a-z]+){{1,2}}"
    rf"|(?:(?![Tt]he |of |by |and |or |to |for )[A-Za-z]+ ){{0,3}}{_TITLE.lower()})(?![ -](?:time"
    r"|locations?|plate))"
)


class PostName(NamedTuple):
    name: str
    start: int
    end: int


def posts_in(text: str) -> list[PostName]:
    spans = []
    for name in _NAME.finditer(text):
        if re.search(rf"\b{_TITLE}", name[0]) and " " in name[0]:
            more = _DEPARTMENT.match(text, name.end())
            goes_on = more and not re.search(_TITLE, more[0]) and (" of " in name[0] or more[0][0] == ",")
            spans.append((name.start(), more.end() if more and goes_on else name.end()))
    spans = spans or [post.span() for post in _IN_LOWER_CASE.finditer(text) if " " in post[0]]
    return [PostName(text[start:end], start, end) for start, end in spans]
