"""What tags, line numbers and drawing numbers look like."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bundwall_services.intake.pid.lettering.text import Text, Word

NOZZLE = re.compile(r"[NM]-?\d{1,2}[A-Z]?")
# The nozzle itself, close by its mark, passes for a T.
NOZZLE_AND_STUB = re.compile(r"T?(N\d{1,2})T?")
TAG = re.compile(r"(\d{1,4}-?)?[A-Z]{1,5}([-_][A-Z]{1,5}){0,2}[-_]?\d[\dA-Z]{0,7}([-_./][\dA-Z]{1,5}){0,2}")
VALVE_TAG = re.compile(r"(?<![A-Z])[A-Z]{1,3}V[-_ ]?\d")
RELIEF_TAG = re.compile(r"(?<![A-Z])[PT]?(S|R|SR)V[-_ ]?\d")
PUMP_TAG = re.compile(r"(?<![A-Z])(P|PU|PMP)[-_ ]?\d")
EQUIPMENT_TAG = re.compile(r"(?<![A-Z])([CDEHKPRT]|TK|HX|PU|PMP)[-_ ]?\d")
SPACED_TAG = re.compile(r"[A-Z]{1,3} \d{3}[\d.]*[A-Z]?")
TWIN_TAGS = re.compile(r"(?P<first>(?P<code>([A-Z]+-)+)\d+[A-Z]?)(?P<second>(?P=code)\d.*)")
# Sizes, ratings and references, which have the form of a tag.
NO_TAG = re.compile(
    r"(DN|PN|NPS|NB|SCH|CL|ANSI|ASME|API|ISO|NOTE|SHT|REV|EL|PID|DWG|SET|MIN|MAX)[- ]?\d|\d+X\d+$"
)
SIZE = r"""(\d+[- ])?[\d./½¾¼]+ ?(?:"|''?|IN|MM)"""
LINE_NUMBER = re.compile(
    # A size and two more fields; four fields; a bare size and two more; or DIN's fluid, number, class, size.
    rf"{SIZE}-?[A-Z\d]+(-[A-Z\d]+)+"
    r"""|(?=\S*\d{3})(?=\S*[A-Z])[A-Z\d]+(-[A-Z\d"./]+){3,}"""
    r"|(DN)?\d{1,4}-[A-Z]{1,4}-\d{3,}[A-Z]?"
    r"|\b[A-Z]{1,3}[a-z]? ?\d{4,6} ?\d{0,3}[A-Z]{1,3}\d{1,3} \d{2,4}( ?[A-Z] ?\d{2,3})?(?![\d.])"
)
NAMED_DRAWING = re.compile(
    r"(\w+-)*(P&?ID|DWG|DRG)(?![A-Z])[-. ]*(NO\b[. ]*)?[\w./-]*\d[\w./-]*( ?\([^)]{2,5}\))?", re.I
)
DRAWING_NUMBER = re.compile(r"(?=\S*\d\S*\d)[A-Z\d]+([-/._][A-Z\d]+)+|\b[A-Z]*\d{4,}\b")
# ISA-5.1: a measured variable, perhaps a modifier, and functions.
FUNCTION = re.compile(r"[A-Z]{2,6}")
LOOP = re.compile(r"[A-Z]?\d[\d.-]*[A-Z]{0,2}\d?|X{2,}")


def is_tag(text: str) -> bool:
    return bool(TAG.fullmatch(text) or SPACED_TAG.fullmatch(text)) and not NO_TAG.match(text)


def tags_in(text: Text) -> Iterator[Text]:
    """Neighbouring tags are often read as one line; a sentence that mentions a tag labels nothing."""
    text = replace(text, words=tuple(part for word in text.words for part in _parted(word, text.vertical)))
    if nozzle := NOZZLE_AND_STUB.fullmatch(text.text):
        yield Text((replace(text.words[0], text=nozzle[1]),), text.vertical)
    elif text.vertical and len(text.text) < 3:  # The ends of two level rows, one above the other.
        return
    elif is_tag(text.text) and not LINE_NUMBER.fullmatch(text.text):
        yield text
    elif not any(word.text.isalpha() and len(word.text) > 3 for word in text.words) or len(text.words) == 2:
        number = line_number_in(text)
        for word in text.words:
            if is_tag(word.text) and not (number and word.box in (w.box for w in number.words)):
                yield Text((word,), text.vertical)


def _parted(word: Word, vertical: bool) -> list[Word]:
    """A leader that ends by a tag is read as a stroke, and two tags with a symbol between them as one."""
    text = word.text.strip("/\\|")
    if vertical or not (twins := TWIN_TAGS.fullmatch(text)):
        return [replace(word, text=text) if is_tag(text) else word]
    x0, y0, x1, y1 = word.box
    seam = x0 + (x1 - x0) * twins.start("second") / len(text)
    return [
        replace(word, text=twins["first"], box=(x0, y0, seam, y1)),
        *_parted(replace(word, text=twins["second"], box=(seam, y0, x1, y1)), vertical),
    ]


def line_number_in(text: Text) -> Text | None:
    if not (found := LINE_NUMBER.search(text.text)) or TWIN_TAGS.fullmatch(found[0]):
        return None
    words, start = [], 0
    for word in text.words:
        if start < found.end() and start + len(word.text) > found.start():
            # A nozzle's mark or an arrow's tail may stand so close that it was read as part of the number.
            joined = re.fullmatch(r"N\d+|\W+", word.text[found.end() - start :])
            words.append(replace(word, text=word.text[: found.end() - start]) if joined else word)
        start += len(word.text) + 1
    return Text(tuple(words), text.vertical)


def drawing_in(lines: list[str]) -> str:
    """The drawing that a connector's or a title's lettering names."""
    found = (pattern.search(line) for pattern in (NAMED_DRAWING, DRAWING_NUMBER) for line in lines)
    named = next((match[0] for match in found if match), "")
    return re.sub(r"(?<=^PID)(?=\d)|(?<=\S)(?=\()", " ", named)
