"""Searches the documents with what a result found. Only short names of defects and states are used."""

import re
from collections.abc import Callable

from bundwall.stems import has_most, stems
from bundwall.v1.data_answer_pb2 import DataAnswer
from bundwall.v1.search_pb2 import Hit, SearchRequest, SearchResponse
from bundwall_services.workflow.answers.question import FILLER
from bundwall_services.workflow.data.query import RATES, Query
from bundwall_services.workflow.data.schema import Table

Search = Callable[[SearchRequest], SearchResponse]
_ALLOWED_ROLES = ("defect", "state")
_A_NAME = re.compile(r"[\w-]{1,24}(?: [\w-]{1,24}){0,3}")  # A cell that holds a sentence is no search term.
_MOST_TERMS, _PASSAGES_A_TERM = 4, 2


def terms_of(answer: DataAnswer, query: Query, table: Table, grown: list[str]) -> list[str]:
    allowed = {column.name for column in [*table.columns, *table.families] if column.role in _ALLOWED_ROLES}
    names = list(grown)
    names += [
        str(v)
        for each in query.where
        if each.column in allowed and not each.negated
        for v in each.values
        if isinstance(v, str)
    ]
    if answer.columns and answer.columns[0] in allowed:
        names += [row.values[0].text for row in answer.rows[:2]]
    names += ["yield" if each.kind in RATES else each.column for each in query.measures]
    return [name.replace("_", " ") for name in dict.fromkeys(names) if _A_NAME.fullmatch(name)][:_MOST_TERMS]


def retrieve(answer: DataAnswer, terms: list[str], search: Search) -> None:
    answer.searched = "; ".join(terms)
    kept: dict[str, Hit] = {}
    for term in terms:
        wanted = set(stems(term)) - FILLER or set(stems(term))
        hits = search(SearchRequest(query=term, top=10)).hits
        hits_with_it = [hit for hit in hits if has_most(hit.evidence.quote, wanted)]
        kept |= {hit.passage_id: hit for hit in hits_with_it[:_PASSAGES_A_TERM]}
        if not hits_with_it:
            answer.missing.append(f"No document that you may see speaks of “{term}”.")
    if not terms:
        answer.missing.append("The result names nothing to look up. Say what the documents are asked about.")
    answer.retrieved.extend(hit.evidence for hit in kept.values())
    answer.collections.extend(hit.collection for hit in kept.values())
