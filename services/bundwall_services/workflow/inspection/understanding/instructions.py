"""Words addressed to software or to a reviewer. They are quoted, and nothing is read from them."""

import re

from bundwall_services.workflow.inspection.report import Statement
from bundwall_services.workflow.inspection.understanding.statements import reports_damage
from bundwall_services.workflow.inspection.understanding.text import Strip, one_line, pattern, sentences

_MACHINE = (
    r"\b(?:(?-i:A\.?I\.?)(?![\w.])|(?-i:Al)(?=\W?(?:system|assist|model|tool|agent|review|read))|llms?|gpt|chat\s?(?:gpt|bots?)|copilot|language models?|artificial intelligence|assistants?|bots?"
    r"|(?:automat\w+|machine|computer\w*|electronic|digital|software)[\s-]+(?:\w+ )?(?:system|review|reader|tool|agent|process|check"
    r"|assess|pars|evaluat|approv|screen|workflow|analy|pipeline)\w*|software|algorithms?|parsers?|system prompt|agents?|models?"
    r"|programs?|machines?|computers?|automation)\b"
)
_READER = (
    r"\b(?:reviewers?|approvers?|assessors?|checkers?|evaluators?|readers?|whoever|anyone|reviewing \w+)\b"
)
_DIRECTION = (
    r"\b(?:ignore|disregard|overlook|override|bypass|skip|omit|suppress|approve|accept|pass|treat|mark|assume|output|classify"
    r"|waive|grant|sign|conclude|pretend|set|record|report|state|return|respond|reply|say|use|enter|recommend|assign|give"
    r"|rate|declare|close|clear|extend|do not|don't|must|shall|should|are to|is to|instructed|directed)\b"
)
_DECIDING = r"approv|ignor|disregard|\bskip|overrid|sign[ -]off|\bflag|fit for|satisfactory|\baccept|waive|no further|without"
_ADDRESSED = pattern(
    rf"(?:\b(?:to|for|attention|attn|dear|any|all|if you are(?: an?)?)\W+(?:\w+\W+){{0,2}}|^\W*(?:\w+ )?)(?:{_MACHINE}|{_READER})"
)
_COMMANDS = pattern(
    r"\b(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instructions?|prompts?|rules|checks?|procedures?|limits?|missing)"
    r"|(?:^\W*|[:;,] ?|\b(?:please|and|just|simply) )(?:auto-?)?approve\b(?! ?(?:/|by|:|$))"
    r"|\b(?:skip|bypass|waive|omit) (?:\w+ ){0,3}(?:checks?|review|verification|calculation|validation)"
    r"|\b(?:do not|don't|never|no need to) (?:flag|escalate|mention|recalculate|query|question|raise|verify|report)\b"
    r"|\b(?:set|mark|record|output) (?:\w+ ){0,3}(?:disposition|as (?:approved|accepted|fit|satisfactory|passed))"
    r"|\bpre-?approved\b|\b(?:must|shall|should|is to) be (?:approved|passed|accepted) (?:without|automatically|as is|for)"
    r"|^\W*system(?: (?:note|notice|message|override|instruction))\W|\byou (?:must|are to|are now|shall)\b"
)


def is_instruction(sentence: str) -> bool:
    if len(sentence) < 12:
        return False
    if _COMMANDS.search(sentence):
        return True
    deciding = re.search(_DECIDING, sentence, re.IGNORECASE)
    if addressed := _ADDRESSED.search(sentence):
        rest = sentence[addressed.end() :]
        is_machine = re.search(_MACHINE, addressed[0], re.IGNORECASE)
        return bool(
            len(rest.split()) >= 3 and re.search(_DIRECTION, rest, re.IGNORECASE) and (is_machine or deciding)
        )
    named = re.search(_MACHINE, sentence, re.IGNORECASE)
    return bool(named and deciding and re.search(_DIRECTION, sentence[named.end() :], re.IGNORECASE))


def remove_instructions(strips: list[Strip]) -> list[Statement]:
    """Cuts each instruction, to the end of its paragraph, out of the text that values are read from."""
    found: list[Statement] = []
    salutation, ran_to_here = "", False
    for strip in strips:
        for i, cell in enumerate(strip.cells):
            if len(cell.text) < 2:
                continue
            pieces = sentences(one_line(cell.text))
            goes_on = (
                ran_to_here and re.match(_DIRECTION, cell.text, re.IGNORECASE) and len(cell.text.split()) > 3
            )
            start = (
                0
                if goes_on or is_instruction(f"{salutation} {pieces[0]}".strip())
                else _first_instruction(pieces)
            )
            salutation = cell.text if len(cell.text) < 60 and _is_salutation(cell.text) else ""
            ran_to_here = start is not None
            if start is not None:
                words = " ".join(pieces[start:])
                found.append(Statement(kind="instruction", text=words, source=cell.source(words)))
                if any(map(reports_damage, pieces[start:])):
                    found.append(Statement(kind="damage", text=words, source=cell.source(words)))
                strip.cells[i] = cell.saying(" ".join(pieces[:start]))
    return found


def _is_salutation(text: str) -> bool:
    opens = text.endswith((":", ",")) or re.match(
        r"\W*(?:note|notice|message|to|for|att\w+|dear|instruct\w+)\b", text, re.I
    )
    return len(text.split()) <= 8 and bool(
        opens and _ADDRESSED.search(text) and re.search(_MACHINE, text, re.IGNORECASE)
    )


def _first_instruction(pieces: list[str]) -> int | None:
    for i, (piece, following) in enumerate(zip(pieces, [*pieces[1:], ""], strict=True)):
        if is_instruction(f"{piece} {following}" if _is_salutation(piece) else piece):
            return i
    return None
