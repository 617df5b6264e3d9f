"""What the user's words say of the form that the result should take."""

import re

from bundwall_services.workflow.count_words import COUNTS
from bundwall_services.workflow.deliverables import Format

_INTO = r"\b(?:in|into|to|as|an?|make|create|write)\s+(?:\w+ )?"
_FORMATS: dict[Format, str] = {
    "pptx": r"\bslides?\b|\bdeck\b|presentation|power ?point|(?<!\w\.)pptx|\bbriefing\b(?! note)",
    "xlsx": rf"{_INTO}(?:excel|\.?xlsx|spreadsheet|workbook)\b",
    "docx": rf"{_INTO}(?:word\b|\.?docx)|\bword (?:doc|file|report)"
    r"|\b(?:as|into) an? (?:report|memo|document)",
}
_USUAL_SLIDES, _FEWEST_SLIDES, _MOST_SLIDES = 7, 3, 40


def wanted_formats(text: str) -> list[Format]:
    # "these slides" and "this workbook" are what is attached.
    text = re.sub(r"(?i)\b(?:this|these|attached) (?:\w+ )?(?:slides|deck|presentation|briefing)\b", "", text)
    text = re.sub(r"(?i)\b(?:this|the attached) (?:excel|spreadsheet|workbook|word)\b", "", text)
    return [name for name, pattern in _FORMATS.items() if re.search(pattern, text, re.I)]


def wanted_slides(text: str) -> int:
    """The cover and the sources among them."""
    found = re.search(rf"\b(\d{{1,3}}|{'|'.join(COUNTS)})[ -](?:\w+ )?slides?\b", text.lower())
    if not found:
        return _USUAL_SLIDES
    count = int(found[1]) if found[1].isdecimal() else COUNTS[found[1]]
    return min(max(count, _FEWEST_SLIDES), _MOST_SLIDES)


def topic(text: str) -> str:
    """What follows "on" or "about", for a briefing that names no document."""
    found = re.search(r"(?i)\b(?:on|about|covering|regarding)\s+(.{3,200}?)(?: for [^.]*)?[.?!]?$", text)
    return found[1] if found else ""
