"""What a query asks of the word index and of the embedder."""

from collections.abc import Sequence
from typing import NamedTuple

from bundwall.v1.search_pb2 import Expansion
from bundwall_services.retrieval.search.tokens import words

_ASKING = frozenset(
    words(
        "what which who whom whose when where why how do does did can could should would must may might i we"
        " you our us my me am were been has have had s t ve re ll from about any so"
    )
)
_EXPANSION_WEIGHT = 0.6


class Term(NamedTuple):
    stems: tuple[str, ...]  # More than one make a phrase.
    weight: float


def query_terms(query: str, expansions: Sequence[Expansion]) -> list[Term]:
    own = words(query)
    weights = {(stem,): 1.0 for stem in [stem for stem in own if stem not in _ASKING] or own}
    for expansion in expansions:
        for stem in words(" ".join(expansion.terms)):
            weights.setdefault((stem,), _EXPANSION_WEIGHT)
    return [Term(*weighted) for weighted in weights.items()]


def text_to_embed(query: str, expansions: Sequence[Expansion]) -> str:
    terms = ", ".join(term for expansion in expansions for term in expansion.terms)
    return f"{query} ({terms})" if terms else query
