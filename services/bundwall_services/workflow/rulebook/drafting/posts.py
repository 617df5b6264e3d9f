"""Recognises the names of posts."""

import re

_TITLE = (
    r"(?:Engineer|Manager|Head|Director|Superintendent|Inspector|Officer|Lead|Leader|Chief|Supervisor|President"
    r"|Planner|Authority|Coordinator|Specialist|Controller|Custodian|Surveyor|Executive|Advis[eo]r|Owner|VP|GM|CEO)\b"
)
_WORD = r"(?!(?:The|An?|If|Any|Each|Only)\b)[A-Z][\w&'’-]*"
_NAME = re.compile(
    rf"{_WORD}(?:(?: (?:of|for|of the|&) | ){_WORD}){{0,6}}(?: \({_WORD}(?: {_WORD}){{0,3}}\))?"
)
_DEPARTMENT = re.compile(rf" and {_WORD}(?: {_WORD}){{0,2}}")
_IN_LOWER_CASE = re.compile(
    rf"(?:^|(?<=\b[Tt]he ))(?:head of(?: (?!and|or|shall|must|for|who|when|if|signs|approves)[a-z]+){{1,2}}"
    rf"|(?:(?!the |of |by |and |or |to |for )[A-Za-z]+ ){{0,3}}{_TITLE.lower()})(?![ -](?:time|locations?|plate))"
)


def posts_in(text: str) -> list[re.Match[str]]:
    posts = []
    for name in _NAME.finditer(text):
        if re.search(rf"\b{_TITLE}", name[0]) and " " in name[0]:
            department = _DEPARTMENT.match(text, name.end())  # "Head of Inspection and Integrity"
            joined = department and " of " in name[0] and not re.search(_TITLE, department[0])
            whole = re.compile(re.escape(name[0] + department[0])) if department and joined else None
            posts.append((whole and whole.match(text, name.start())) or name)
    return posts or [post for post in _IN_LOWER_CASE.finditer(text) if " " in post[0]]
