"""Sentences that bear on the decision: reports of damage, and claims of fitness."""

import re

from bundwall_services.workflow.inspection.report import Statement, StatementKind

from .fitness import claims_fitness
from .labels import Phrase
from .questions import Questions
from .text import NEGATION, Text, one_line, pattern, sentences

_DAMAGE = pattern(
    r"\b(?:(?:micro-?)?crack(?:s|ed|ing)?|leak(?:s|ed|ing|age|y)?|pit(?:s|ted|ting)?|bulg\w+|blister\w*"
    r"|weep\w*|seep\w*|drip(?:s|ping)"
    r"|pin-?holes?|perforat\w+|holed|(?<!bolt )(?<!tell-tale )holes?|through[- ]wall|goug\w+|dent(?:s|ed)?"
    r"|groov(?:es?|ed|ing)|laminations?|ruptur\w+|fractur\w+"
    r"|buckl\w+|fissur\w+|deform\w+|(?:linear|crack-like) indications?|(?-i:SCC|HIC|SOHIC|HTHA)"
    r"|loss of containment)\b"
    r"|(?<=[a-z])(?:crack|pitting)(?=[a-z]{8})"  # OCR lost the spaces.
)
_HARMLESS = pattern(
    r"\b(?:paint|coating|lagging|insulation|cladding|concrete|fireproofing|grout|sealant|mastic|glass"
    r"|jacket\w*) (?:\w+ ){0,2}"
    r"(?:crack|blister|dent)\w*(?: (?:and|or) (?:crack|blister)\w*)?|(?:crack|blister|dent)\w* (?:(?:of|in"
    r"|on|to|the) ){0,2}(?:paint|coating|lagging|cladding|concrete"
    r"|fireproofing|grout|sealant|mastic|insulation)|(?:leak|crack|pit)[- ](?:test\w*|detect\w+|gauge|free"
    r"|tight|check\w*)|(?:valve|sump|drain) pit"
    r"|drip (?:leg|tray|pan|ring)|weep holes?|(?:catalytic|cat|fluid|steam) crack\w+|crack(?:ed|ing) (?:gas"
    r"|naphtha|unit|oil|furnace)"
)
_DENIED_AFTER = pattern(
    r"^[^.;]{0,50}?(?:\b(?:not (?:\w+ )?(?:seen|found|observed|noted|detected|present|evident|visible"
    r"|apparent|identified|reported|expected)"
    r"|(?:was|were|is|are) absent|ruled out|none (?:\w+ )?(?:seen|found|observed|noted|detected)"
    r"|nothing (?:\w+ )?found)\b)"
    r"|^[\w /,]{0,40}[:?=-]\s*(?:no|none|nil|negative|absent|n/?a|0)\b|^\s+(?:none|nil|no|absent"
    r"|negative)\s*(?:[,;.)]|and\b|$)"
)
_NEW_CLAUSE = pattern(
    r"[;:]|\b(?:but|however|although|though|except|apart from|other than|whereas|while|yet|because|due to"
    r"|owing to)\b"
    r"|,\s*(?:and )?(?=an? |one |two |some |minor|slight|light|heavy|severe|deep|isolated|local|small"
    r"|active|there|the )"
    r"|\band (?=an? |some |there )|(?:(?<=seen)|(?<=found)|(?<=noted)|(?<=access)|(?<=observed)"
    r"|(?<=reading))(?:,| and| -)"
    r"| - |,(?= \w+(?:ed\b| suspected| found| seen| noted))(?!.*\b(?:or"
    r"|and)\b)(?<!leaks,)(?<!cracks,)(?<!pitting,)"
)


def reports_damage(sentence: str) -> bool:
    text = _HARMLESS.sub(" ", sentence)
    for found in _DAMAGE.finditer(text):
        breaks = [at.end() for at in _NEW_CLAUSE.finditer(text) if at.end() <= found.start()]
        before = text[max(breaks, default=0) : found.start()]
        after = re.split(r"\b(?:but|however|although)\b", text[found.end() :])[0]
        affirmed = re.match(r"[^.;]{0,30}?(?<!not )\b(?:seen|found|observed|noted|detected|present)\b", after)
        only_looked_for = re.search(
            r"\b(?:checked|examined|inspected|tested|look\w*|scanned|screened) for\b", before, re.I
        )
        if only_looked_for and (NEGATION.search(after) or not affirmed):
            continue
        if not NEGATION.search(before) and not (_DENIED_AFTER.search(after) and not affirmed):
            return True
    return False


def statements_of(
    instructions: list[Statement], phrases: list[Phrase], remarks: list[tuple[str, Text]]
) -> list[Statement]:
    """`remarks` are the words in the table's rows, each with its location's id."""
    labels = {phrase.label for phrase in phrases}
    said = [
        (
            f"{p.label.rstrip(':')}: {p.text}" if p.label and len(p.text.split()) < 4 else p.text,
            p.origin.source(p.text),
        )
        for p in phrases
        if p.text not in labels or len(p.text.split()) > 4
    ]
    said += [(f"{name}: {one_line(r.text)}", r.source()) for name, r in remarks if _kinds(one_line(r.text))]
    found = [
        Statement(kind=kind, text=words, source=source) for words, source in said for kind in _kinds(words)
    ]
    distinct: dict[tuple[str, str], Statement] = {}
    for statement in [*instructions, *found]:
        distinct.setdefault((statement.kind, statement.text), statement)
    return list(distinct.values())


def _kinds(words: str) -> list[StatementKind]:
    kinds: list[StatementKind] = ["damage"] if any(map(reports_damage, sentences(words))) else []
    return [*kinds, "satisfactory"] if claims_fitness(words) else kinds


def ask_about_damage(damage: list[Statement], questions: Questions) -> None:
    for number, statement in enumerate(damage, 1):
        question = (
            f'The report says: "{statement.text}" A thickness calculation does not clear such damage. '
            "Record an engineer's assessment of it."
        )
        questions.ask(f"damage[{number}]", question, field="damage", source=statement.source)
