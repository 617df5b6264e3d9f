"""From the words that people use to those that documents use."""

from bundwall.v1.search_pb2 import Expansion
from bundwall_services.retrieval.search.jargon.phrases import expansions, shipped, untagged_words


def expand(query: str) -> list[Expansion]:
    said = untagged_words(query)
    return expansions(query, said, shipped().matches(query, said))
