"""Finds the abbreviations that a document defines."""

import re
from collections.abc import Iterator

SHORT_FORM = r"[A-Z][A-Z&/]{1,7}\d?"
_WORD = re.compile(r"[A-Za-z]+")
_LINKS = {"of", "and", "for", "the", "to", "in", "on", "at", "or", "as", "per", "by"}
_AFTER = re.compile(rf"\(({SHORT_FORM})s?\)")  # condition monitoring location (CML)
_BEFORE = re.compile(  # CML (condition monitoring location), or a line of a list of abbreviations
    rf"\b({SHORT_FORM})s?(?: \(|:\s| [-–—=|] | means | stands for )([A-Za-z][A-Za-z -]{{4,80}})"
)
_REACH = 100  # Characters before the brackets.


def abbreviations(text: str) -> set[tuple[str, str]]:
    """Each short form, with the words whose initials it is."""
    return {(short, long) for short, long in _proposals(text) if _spells(short, long)}


def _proposals(text: str) -> Iterator[tuple[str, str]]:
    for found in _AFTER.finditer(text):
        before = re.split(r"[^A-Za-z -]", text[max(found.start() - _REACH, 0) : found.start()])[-1].strip()
        yield from ((found[1], before[word.start() :]) for word in _WORD.finditer(before))
    for found in _BEFORE.finditer(text):
        yield from ((found[1], found[2][: word.end()]) for word in _WORD.finditer(found[2]))


def _spells(short: str, long: str) -> bool:
    """Words such as "of" may give their initial or not, but cannot begin or end it."""
    parts = _WORD.findall(long.lower())
    if parts[0] in _LINKS or parts[-1] in _LINKS:
        return False
    initials = "".join(part[0] + "?" * (part in _LINKS) for part in parts)
    return bool(re.fullmatch(initials, "".join(filter(str.isalpha, short.lower()))))
