"""The chance that each candidate answers the question, or that none does: a conditional logit."""

import math
from collections.abc import Sequence

from bundwall_services.workflow.answers.candidates import Candidate
from bundwall_services.workflow.answers.quoting import differ

# Fitted for the default reranker and reader. `python -m bench._answer_weights` fits them again.
WEIGHTS = {
    "any": 0.77,
    "cover": 2.43,
    "search": 3.4,
    "fitting_heading": 1.47,
    "is_row": 1.17,
    "lacks_kind": -3.95,
    "other_equipment": -2.74,
    "lacks_term": -1.02,
    "absent_term": -0.92,
    "relevance": 0.18,
    "margin": 0.17,
    "literal": -0.94,
    "literal_margin": 0.09,
}
_SURE = 0.7  # The least chance at which an answer is given.
_RIVAL = 0.25  # A second clause with this share of the first one's chance is shown too.
_FURTHEST = 10  # A model's logit counts up to this.
_USUAL_COVER = 0.6


def signs(candidate: Candidate) -> dict[str, float]:
    """In the order of WEIGHTS. Those of a model that has not read the candidate are 0."""
    question, span = candidate.question, candidate.span
    asked = [notion for notion in question.notions if not notion.is_setting]
    terms = [notion for notion in asked if notion.technical]
    is_row = candidate.statements[candidate.best].is_row
    margin = _bounded(span.margin) if span and not question.wants_yes_or_no else 0
    # The reader is at its best on prose, and on a question that is already in the passage's words.
    is_literal = bool(margin) and not is_row and candidate.reworded(technical_only=False) == question.text
    return {
        "any": 1,
        "cover": _share(candidate) - _USUAL_COVER,
        "search": min(candidate.hit.score - 1, 0),
        "fitting_heading": candidate.has_fitting_heading,
        "is_row": is_row,
        "lacks_kind": not candidate.gives_kind(candidate.best),
        "other_equipment": candidate.is_about_other_equipment,
        "lacks_term": min(sum(candidate.found[term] < 1 and not term.equipment for term in terms), 2),
        "absent_term": min(sum(n in candidate.absent and (n.technical or n.in_focus) for n in asked), 2),
        "relevance": _bounded(candidate.relevance or 0),
        "margin": margin,
        "literal": is_literal,
        "literal_margin": is_literal * margin,
    }


def promise(candidate: Candidate) -> float:
    """Orders candidates before any model has read them."""
    faults = (not candidate.gives_kind(candidate.best)) + candidate.is_about_other_equipment
    return 3 * _share(candidate) + 2 * candidate.hit.score - faults


def logit(candidate: Candidate) -> float:
    """Against there being no answer."""
    weighed = sum(WEIGHTS[name] * value for name, value in signs(candidate).items())
    if candidate.question.is_in_english:
        return weighed
    return weighed + 12 * (_share(candidate) - 0.85)  # With no model to ask, nearly all its words must fit.


def choose(read: Sequence[Candidate]) -> list[Candidate]:
    """Of candidates in falling order: none, the best, or the best and a close rival."""
    odds = [math.exp(logit(candidate)) for candidate in read]
    if not odds or read[0].is_about_a_kindred_term:
        return []
    rivals = [
        at for at in range(1, len(read)) if odds[at] >= _RIVAL * odds[0] or _disputes(read[at], read[0])
    ]
    # Passages that answer in the very same words add to the chance, and are not shown.
    echoes = [at for at in range(1, len(read)) if _words(read[at]) == _words(read[0])]
    shown = [0, *[at for at in rivals if at not in echoes][:1]]
    chance = sum(odds[at] for at in shown + echoes) / (1 + sum(odds))
    return [read[at] for at in shown] if chance >= _SURE else []


def _disputes(other: Candidate, best: Candidate) -> bool:
    """However much likelier the best is, a document that fits as well and says otherwise is not hidden."""
    would_answer = 1 / (1 + math.exp(-logit(other))) >= _SURE
    return bool(best.question.kind) and would_answer and _share(other) >= _share(best) and differ(best, other)


def _words(candidate: Candidate) -> str:
    span = candidate.span
    if span and span.margin > 0 and not candidate.statements[candidate.lead].is_row:
        return candidate.shown.text[span.start : span.end].casefold()
    return candidate.statements[candidate.lead].text


def _share(candidate: Candidate) -> float:
    return candidate.cover(candidate.best) / (sum(candidate.weights.values()) or 1)


def _bounded(value: float) -> float:
    return max(-_FURTHEST, min(value, _FURTHEST))
