"""Which statements of a chosen passage make the answer."""

import re

from bundwall_services.workflow.answers.candidates import Candidate
from bundwall_services.workflow.answers.figures import figures
from bundwall_services.workflow.answers.statements import LONGEST, Statement

_MOST_ROWS = 5
_TIED = 0.97
_CONTINUES = re.compile(r"(?:It|Its|This|That|These|They|Such|If not|Otherwise)\b")
_NAME = re.compile(r"(?<=[a-z,:] )[A-Z][a-z]+")


def quoted(candidate: Candidate, most: int) -> list[Statement]:
    """The rows that the question singles out, or up to `most` sentences and what an "It" points back to."""
    statements, lead = candidate.statements, candidate.lead
    introduces_table = lead + 1 < len(statements) and statements[lead + 1].is_row
    if statements[lead].is_row or introduces_table:
        rows = {
            at: candidate.cover(at) / (1 if candidate.gives_kind(at) else 2)
            for at, each in enumerate(statements)
            if each.is_row
        }
        return [statements[at] for at in rows if rows[at] >= _TIED * max(rows.values())][:_MOST_ROWS]
    worth = {at: _adds(candidate, at) for at, each in enumerate(statements) if at != lead and not each.is_row}
    second = max(worth, key=lambda at: worth[at], default=lead)
    fits = len(statements[lead].text) + len(statements[second].text) <= LONGEST
    chosen = {lead, second} if most > 1 and fits and worth.get(second, 0) >= 1 else {lead}
    if len(chosen) == 1 and lead - 1 in worth and _CONTINUES.match(statements[lead].text):
        chosen.add(lead - 1)
    return [statements[at] for at in sorted(chosen)]


def _adds(candidate: Candidate, position: int) -> float:
    """How much a statement adds to the leading one. From 1 it is worth its place."""
    lead, question = candidate.lead, candidate.question
    own, leads = candidate.found_in[position], candidate.found_in[lead]
    new = sum(weight for notion, weight in candidate.weights.items() if own[notion] > leads[notion])
    is_neighbour = abs(position - lead) == 1
    is_joined = is_neighbour and bool(_CONTINUES.match(candidate.statements[max(position, lead)].text))
    is_marked = position in (candidate.best, candidate.pointed_at)
    is_of_kind = candidate.gives_kind(position) and (is_neighbour if not question.kind else any(own.values()))
    return 2 * is_marked + is_joined + is_of_kind + new / 2


def differ(one: Candidate, other: Candidate) -> bool:
    """Whether two documents answer with other figures or names."""
    said = [" ".join(each.text for each in quoted(candidate, most=1)) for candidate in (one, other)]
    first, second = ({*figures(text), *_NAME.findall(text)} for text in said)
    return one.hit.document_id != other.hit.document_id and not (first <= second or second <= first)
