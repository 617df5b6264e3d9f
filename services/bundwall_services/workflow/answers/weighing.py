"""The chance that each candidate answers the question, or that none does: a conditional logit."""

import math
from collections.abc import Sequence

from bundwall_services.workflow.answers.candidates import Candidate

# Fitted to the tuning half of bench/questions and to SQuAD 2.0, by `python -m bench.answers --fit`.
WEIGHTS = {
    "any": 1.0,
    "cover": 5.0,
    "search": 2.0,
    "lacks_kind": -3.0,
    "other_equipment": -3.0,
    "lacks_term": -1.5,
    "lacks_focus": -1.5,
    "relevance": 0.3,
    "margin": 0.2,
}
SURE = 0.6  # The least chance at which an answer is given.
_RIVAL = 0.25  # A second clause with this share of the first one's chance is shown too.
_FURTHEST = 10  # A model's logit counts up to this.


def signs(candidate: Candidate) -> dict[str, float]:
    """Each is 0 where it says nothing either way, as for a model that has not read the candidate."""
    question, span = candidate.question, candidate.span
    lacking = [notion for notion in question.notions if candidate.found[notion] < 1 and not notion.is_setting]
    return {
        "any": 1,
        "cover": candidate.cover(candidate.best) / (sum(candidate.weights.values()) or 1) - 0.6,
        "search": candidate.hit.score - 1,
        "lacks_kind": not candidate.gives_kind(candidate.best),
        "other_equipment": candidate.is_about_other_equipment,
        "lacks_term": min(sum(notion.technical and not notion.equipment for notion in lacking), 2),
        "lacks_focus": any(notion.in_focus for notion in lacking),
        "relevance": _bounded(candidate.relevance or 0),
        "margin": _bounded(span.margin) if span and not question.wants_yes_or_no else 0,
    }


def logit(candidate: Candidate) -> float:
    """Against there being no answer."""
    return sum(WEIGHTS[name] * value for name, value in signs(candidate).items())


def promise(c: Candidate) -> float:
    s = signs(c)
    return 3 * s["cover"] + 2 * c.hit.score - s["lacks_kind"] - s["other_equipment"]


def choose(read: Sequence[Candidate]) -> list[Candidate]:
    """Of candidates in falling order: none, the best, or the best and a close rival."""
    odds = [math.exp(logit(candidate)) for candidate in read]
    count = sum(each >= _RIVAL * odds[0] for each in odds[:2])
    return list(read[:count]) if sum(odds[:count]) / (1 + sum(odds)) >= SURE else []


def _bounded(value: float) -> float:
    return max(-_FURTHEST, min(value, _FURTHEST))
