"""Makes an ISA tag of the rows in a bubble."""

import re
from collections.abc import Sequence

from bundwall.v1.sheets_pb2 import SheetNode
from bundwall_services.intake.pid.lettering.spelling import AS_DIGIT, AS_LETTER
from bundwall_services.intake.pid.lettering.text import Text
from bundwall_services.intake.pid.tags.doubts import SURE, UNREAD, doubt
from bundwall_services.intake.pid.tags.grammar import FUNCTION, LOOP, NO_TAG

NUMBERED = re.compile(r"[A-Z].*\d|-XX")
# What narrow type makes of LIT and of an I between two letters.
RUN_TOGETHER = ((re.compile(r"^UI?T$"), "LIT"), (re.compile(r"^([FLP])TT$"), r"\1IT"))
# The letters as read, and their twin's: LT has lost a narrow I, and a lone letter its second.
LOST_LETTER = re.compile(r"([A-Z])T \1IT|([A-Z]) \2[A-Z]")


def name_instruments(bubbles: Sequence[tuple[SheetNode, list[Text]]]) -> None:
    unsure, drawn = [], []
    for node, rows in bubbles:
        letters, *rest = [row.text.replace(" ", "") for row in rows] or [""]
        certainty = min((row.certainty for row in rows), default=1)
        if rest and certainty < 1:
            read = letters if letters.isdigit() else letters.translate(AS_LETTER).upper()
            letters = read
            for pattern, meant in RUN_TOGETHER:
                letters = pattern.sub(meant, letters)
            certainty = certainty if letters == read else 0
            rest[-1] = (
                rest[-1].translate(AS_DIGIT).upper() if re.search(r"\d", rest[-1]) else rest[-1].upper()
            )
        if not NUMBERED.search("-".join([letters, *rest])) or (rest and NO_TAG.match(rest[-1])):
            node.label = " ".join(row.text for row in rows)
            continue
        node.tag = "-".join([letters, *rest])
        if certainty < 1:  # The file does not spell it out.
            drawn.append(node)
        odd = rest and not (FUNCTION.fullmatch(letters) and LOOP.fullmatch(rest[-1]))
        if certainty < SURE or (odd and certainty < 1):
            unsure.append(node)
            doubt(node, UNREAD)
    tags = sorted({node.tag for node, _ in bubbles})
    loops = {tag.partition("-")[2] for tag in tags}
    for node in unsure:
        # A small B passes for an 8 or a 3, but its twin ends in A.
        stem = node.tag[:-1].partition("-")[2]
        if node.tag[-1] in "836" and f"{stem}A" in loops and f"{node.tag[:-1]}B" not in tags:
            node.tag = f"{node.tag[:-1]}B"
    for node in drawn:
        for twin in (tag for tag in tags if _has_lost_a_letter(node.tag, tag)):
            node.tag = twin[:-1] + node.tag[-1]
            if UNREAD not in node.doubt:
                doubt(node, UNREAD)


def _has_lost_a_letter(tag: str, twin: str) -> bool:
    (letters, _, loop), (fuller, _, other) = tag.partition("-"), twin.partition("-")
    if not (loop[-1:].isalpha() and other[-1:].isalpha() and loop != other and loop[:-1] == other[:-1]):
        return False
    return LOST_LETTER.fullmatch(f"{letters} {fuller}") is not None
