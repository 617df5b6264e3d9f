"""Gives each figure in a statement the words that belong to it."""

import re
from dataclasses import dataclass
from itertools import pairwise

from bundwall_services.workflow.rulebook.drafting.statements import Scope, Statement, equipment_in
from bundwall_services.workflow.rulebook.quantities import Kind, quantities, with_shared_units
from bundwall_services.workflow.rulebook.wording import CLASSES, classes_in

_BREAK = re.compile(r"[,(]|\b(?:and|or|but|while|whereas|except)\b")
_CLOSED = re.compile(r"\([^()]*\)")
# "(was 5 years)" and "from 5 years to": what an earlier revision said.
_FORMER = re.compile(r"\b(?:was|were|previously|formerly|(?:reduced|raised|changed|shortened) from) $", re.I)


@dataclass(frozen=True)
class Figure:
    value: float
    before: str  # All of the statement up to it.
    after: str
    own: str  # The words nearer to it than to the statement's other figures.
    scope: Scope
    named_scope: bool  # Its own words name the equipment, which outranks a general rule.


def figures(statement: Statement, kind: Kind) -> list[Figure]:
    text = statement.text
    if "respectively" in text:
        return _paired_with_classes(statement, kind)
    found = [q for q in quantities(text) if q.kind == kind and not _FORMER.search(text[: q.start])]
    # "0.25 mm (0.010 in)" is one figure.
    found = [
        q
        for earlier, q in zip([None, *found], found, strict=False)
        if not (
            earlier and text[earlier.end : q.start].strip() == "(" and text[q.end :].lstrip(".")[:1] == ")"
        )
    ]
    cuts = [0, *(a.end + _cut(text[a.end : b.start]) for a, b in pairwise(found)), len(text)]
    result = []
    for quantity, (start, end) in zip(found, pairwise(cuts), strict=False):
        named = equipment_in(text[start:end]) & statement.scope
        others = equipment_in(text[:start] + text[end:])
        # In "2 years (vessels, 3 years)" the first figure is for whatever else the passage covers.
        scope = named or (statement.outer_scope - others if start == 0 else None) or statement.scope
        before, after = text[: quantity.start], text[quantity.end :]
        named_scope = len(named) == 1 < len(statement.outer_scope)
        result.append(Figure(quantity.value, before, after, text[start:end], scope, named_scope))
    return result


def _paired_with_classes(statement: Statement, kind: Kind) -> list[Figure]:
    """For "Classes 1 and 2 ... 4 and 8 years respectively". Pairing any other lists would be a guess."""
    text, labels = with_shared_units(statement.text), classes_in(statement.text)
    found = [quantity for quantity in quantities(text) if quantity.kind == kind]
    return [
        Figure(q.value, text[: q.start], text[q.end :], f"Class {label}", statement.scope, named_scope=False)
        for q, label in zip(found, labels, strict=False)
        if len(found) == len(labels)
    ]


def _cut(gap: str) -> int:
    masked = gap
    for whole in (CLASSES, _CLOSED):
        masked = whole.sub(lambda match: "_" * len(match[0]), masked)
    found = _BREAK.search(masked)
    return found.start() if found else 0
