"""Makes one score of what the words and the meaning say about each candidate."""

from collections.abc import Mapping, Set

from bundwall_services.retrieval.search.tokens import CHINESE

DEPTH = 40  # The least number of candidates that each index gives.
_MEANING = 0.5
_MEANING_IN_CHINESE = 0.15  # Most embedders know too little of it to overrule the words.
_FEW_WORDS = 5
_TAG_ALONE = 1.0  # Ahead of every passage without it.
_TAG_IN_A_QUESTION = 0.25  # The answer may be in a general clause.


def fuse(
    query: str, by_words: Mapping[int, float], by_meaning: Mapping[int, float], tagged: Set[int]
) -> dict[int, float]:
    """By passage. `by_meaning` has every candidate with a vector; `tagged` have a tag of the query's."""
    bonus = _TAG_ALONE if len(query.split()) <= _FEW_WORDS else _TAG_IN_A_QUESTION
    share = _MEANING_IN_CHINESE if CHINESE.search(query) else _MEANING
    words = _scaled(by_words, min(by_words.values()) if len(by_words) >= DEPTH else 0)
    meaning = _scaled(by_meaning, min(by_meaning.values(), default=0))
    return {
        passage: (1 - share) * words.get(passage, 0)
        + share * meaning.get(passage, words.get(passage, 0))
        + bonus * (passage in tagged)
        for passage in words | meaning
    }


def _scaled(scores: Mapping[int, float], floor: float) -> dict[int, float]:
    span = max(scores.values(), default=0) - floor
    return {passage: (score - floor) / span if span else 1 for passage, score in scores.items()}
