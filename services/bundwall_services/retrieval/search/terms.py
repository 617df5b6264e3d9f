"""What a query asks of the word index and of the embedder."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from bundwall.v1.search_pb2 import Expansion
from bundwall_services.retrieval.search.tokens import words

_ASKING = frozenset(
    words(
        "what which who whom whose when where why how do does did can could should would must may might i we"
        " you our us my me am were been has have had s t ve re ll from about any so"
    )
)
_SPEECH = re.compile(
    r"[?？]|^(?:wh\w+|how|can|do|does|is|are|must|should)\b|\b(?:we|our|my|(?-i:I))\b", re.IGNORECASE
)
_FEW_WORDS = 5
_EXPANSION_WEIGHT = 0.6
_PAIR_WEIGHT = 0.12  # Words that stand together in both. The usual share in sequential dependence models.
_MOST_PAIRS = 40


class Term(NamedTuple):
    stems: tuple[str, ...]  # More than one make a phrase.
    weight: float


def query_terms(query: str, expansions: Sequence[Expansion]) -> list[Term]:
    own = words(query)
    weights: dict[tuple[str, ...], float]
    weights = {(stem,): 1.0 for stem in [stem for stem in own if stem not in _ASKING] or own}
    for first, second in pairwise(own[:_MOST_PAIRS]):
        if first != second and _ASKING.isdisjoint((first, second)):
            weights[first, second] = _PAIR_WEIGHT
    for expansion in _that_count(query, expansions):
        for stems in filter(None, map(words, expansion.terms)):
            weights.setdefault(tuple(stems), _EXPANSION_WEIGHT)
    return [Term(*weighted) for weighted in weights.items()]


def text_to_embed(query: str, expansions: Sequence[Expansion]) -> str:
    """The embedder knows little Chinese, so that gets its English terms. English terms for English words
    would double its time and gain next to nothing."""
    english = (next(filter(str.isascii, each.terms), "") for each in expansions if not each.words.isascii())
    return " ".join([query, *filter(None, english)])


def _that_count(query: str, expansions: Sequence[Expansion]) -> list[Expansion]:
    """A long statement is taken to be in a document's own words, so its everyday ones are not paraphrased."""
    is_speech = _SPEECH.search(query) or len(query.split()) <= _FEW_WORDS
    return [expansion for expansion in expansions if expansion.technical or is_speech]
