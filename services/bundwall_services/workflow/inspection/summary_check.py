"""Decides whether a model's summary says what the facts say, and no more.

Each fact must be there once, rightly attached. All else must be joining words, which cannot state a figure,
a unit, a negation or a verdict. So a wording that nobody foresaw is dropped, never kept.
"""

import re

from bundwall_services.workflow.inspection.summary_facts import Facts, Quantity

_MOST_SENTENCES = 3
_NAMES: dict[Quantity, str] = {
    "measured thickness": "measures|measured",
    "required thickness": "at or below the required",
    "remaining life": "(?:shortest )?remaining life",
    "next survey": "next survey",
}
_JOINING_WORDS = "and|at|by|due|has|is|it|its|a|note that|of|on|the|thickness|wall|which|with"


class Unfaithful(Exception):
    """Says why, and never quotes the text."""


def check_summary(text: str, facts: Facts) -> None:
    opening = re.match(rf"{re.escape(facts.subject)} {facts.decision}(?=\.( |$)|,? and )", text)
    if not opening:
        raise Unfaithful("it does not begin with the equipment and its disposition")
    if not text.endswith(".") or text.count(". ") >= _MOST_SENTENCES:
        raise Unfaithful("it is unfinished or too long")
    phrases = [*facts.cautions, *([f"location {facts.location}"] if facts.location else [])]
    stated: list[str] = []
    for sentence in text[opening.end() : -1].split(". "):
        stated += _stated_in(sentence, facts, phrases)
    if sorted(stated) != sorted([*facts.figures, *phrases]):
        raise Unfaithful("it leaves out or repeats a fact")


def _stated_in(sentence: str, facts: Facts, phrases: list[str]) -> list[str]:
    """The quantities and phrases that it states. A figure belongs to the one quantity named before it."""
    stated: list[str] = []
    named: list[Quantity] = []
    known = [*map(re.escape, [*phrases, *facts.figures.values()]), *_NAMES.values(), _JOINING_WORDS]
    for found in re.finditer(rf"({'|'.join(known)}),?(?: |$)|\S+", sentence.lstrip(", "), re.IGNORECASE):
        words = found[1]
        if words is None:
            raise Unfaithful("it has a figure, date, tag or claim that is not in the evidence")
        if words in phrases:
            stated.append(words)
        elif words in facts.figures.values():
            if len(named) != 1 or facts.figures.get(named[0]) != words:
                raise Unfaithful("it attaches a figure to the wrong quantity")
            stated.append(named.pop())
        elif not re.fullmatch(_JOINING_WORDS, words, re.IGNORECASE):
            named.append(_quantity(words))
    if named:
        raise Unfaithful("it names a quantity without its figure")
    return stated


def _quantity(words: str) -> Quantity:
    for quantity, name in _NAMES.items():
        if re.fullmatch(name, words, re.IGNORECASE):
            return quantity
    raise Unfaithful("it changes the case of a fact")
