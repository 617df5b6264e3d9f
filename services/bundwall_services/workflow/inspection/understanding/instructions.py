"""Words addressed to software or to a reviewer. They are quoted, and nothing is read from them."""

from bundwall.instructions import ADDRESSEE, DIRECTION, is_instruction
from bundwall_services.workflow.inspection.report import Statement

from .statements import reports_damage
from .text import Strip, one_line, sentences


def remove_instructions(strips: list[Strip]) -> list[Statement]:
    """Cuts each instruction, to the end of its paragraph, out of the text that values are read from."""
    found: list[Statement] = []
    salutation, ran_to_here = "", False
    for strip in strips:
        for i, cell in enumerate(strip.cells):
            if len(cell.text) < 8:
                continue
            pieces = sentences(one_line(cell.text))
            goes_on = ran_to_here and DIRECTION.match(cell.text) and len(cell.text.split()) > 3
            is_addressed = salutation and is_instruction(f"{salutation} {pieces[0]}")
            start = 0 if goes_on or is_addressed else _first_instruction(pieces)
            salutation = cell.text if _is_salutation(cell.text) else ""
            ran_to_here = start is not None
            if start is not None:
                words = " ".join(pieces[start:])
                found.append(Statement(kind="instruction", text=words, source=cell.source(words)))
                if any(map(reports_damage, pieces[start:])):
                    found.append(Statement(kind="damage", text=words, source=cell.source(words)))
                strip.cells[i] = cell.saying(" ".join(pieces[:start]))
    return found


def _is_salutation(text: str) -> bool:
    return len(text.split()) <= 10 and bool(ADDRESSEE.search(text))


def _first_instruction(pieces: list[str]) -> int | None:
    for i, (piece, following) in enumerate(zip(pieces, [*pieces[1:], ""], strict=True)):
        if is_instruction(f"{piece} {following}" if _is_salutation(piece) else piece):
            return i
    return None
