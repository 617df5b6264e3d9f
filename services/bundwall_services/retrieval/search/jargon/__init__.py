"""From the words that people use to those that documents use: by the shipped glossary, the site's entries,
and the abbreviations that the documents in view define."""

from bundwall.runtime.access import Access
from bundwall.runtime.store import Store
from bundwall.v1.search_pb2 import Expansion
from bundwall_services.retrieval.search.jargon import harvested, site
from bundwall_services.retrieval.search.jargon.harvested import harvest
from bundwall_services.retrieval.search.jargon.phrases import expansions, key, shipped, untagged_words
from bundwall_services.retrieval.search.view import View

__all__ = ["TABLES", "Jargon", "harvest"]
TABLES = f"{site.TABLES}; {harvested.TABLES}"


class Jargon:
    def __init__(self, store: Store, access: Access) -> None:
        self._store = store
        self.site = site.SiteGlossary(store, access)

    def expand(self, query: str, view: View) -> list[Expansion]:
        said, own = untagged_words(query), self.site.glossary
        defined = harvested.defined(self._store, query, said, view)
        others = [*defined.matches(query, said), *shipped().matches(query, said)]
        kept = [match for match in others if key(match[1].phrase) not in own.entries]
        return expansions(query, said, [*own.matches(query, said), *kept])
