"""Searching, and answering a question, among the stored documents or in what a task has read."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from bundwall.citations import source_name
from bundwall.stems import has_most, stems
from bundwall.v1.search_pb2 import Hit, SearchRequest, SearchResponse
from bundwall.v1.search_pb2_grpc import SearchStub
from bundwall_services.workflow.answers.question import FILLER
from bundwall_services.workflow.answers.statements import statements
from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.deliverables import Claim
from bundwall_services.workflow.request.planning.wishes import wanted_slides
from bundwall_services.workflow.request.state import open_collections
from bundwall_services.workflow.request.steps.work import Work
from bundwall_services.workflow.tools.reading import Reading, sentences

_PASSAGES, _ON_A_SLIDE, _SENTENCES_IN_A_HIT = 12, 3, 5


class _Stored:
    """Searches only what all of the task's readers may see."""

    def __init__(self, work: Work) -> None:
        self._work = work

    def SearchPassages(self, request: SearchRequest) -> SearchResponse:
        """Each collection is asked by name: a wider search's cautions and abbreviations tell of others."""
        parts = [self._within(name, request) for name in sorted(open_collections(self._work.task))]
        hits = sorted((hit for part in parts for hit in part.hits), key=lambda hit: -hit.score)
        return SearchResponse(
            hits=hits[: request.top],
            withheld=[hit for part in parts for hit in part.withheld],
            expansions=[expansion for part in parts for expansion in part.expansions],
            cautions=[said for said in parts[0].cautions if all(said in part.cautions for part in parts)],
        )

    def _within(self, collection: str, request: SearchRequest) -> SearchResponse:
        asked = SearchRequest(collection=collection)
        asked.MergeFrom(request)
        search = partial(self._work.services.answerer.search.SearchPassages, asked)
        arguments = {"query": request.query, "collection": collection, "top": request.top}
        found: SearchResponse = self._work.call("search", search, arguments)
        if all(hit.collection == collection for hit in (*found.hits, *found.withheld)):
            return found
        # The name "hazop" also stands for "ana/hazop".
        return SearchResponse(hits=[hit for hit in found.hits if hit.collection == collection])


class _Read:
    """Searches files that are in no index, by the rarity of the words shared with the query."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self._readings = readings

    def SearchPassages(self, request: SearchRequest) -> SearchResponse:
        hits = [
            Hit(evidence=reading.place(clause.page, clause.number, text), headings=[clause.heading])
            for reading in self._readings
            for clause in reading.outline.clauses
            for text in _stretches(clause.text, [each.quote for each in sentences(clause)])
        ]
        wanted = set(stems(request.query)) - FILLER
        shared = [wanted & {*stems(hit.evidence.quote), *stems(hit.headings[0])} for hit in hits]
        uses = Counter(stem for each in shared for stem in each)
        scores = [sum(math.log(1 + len(hits) / uses[stem]) for stem in each) for each in shared]
        best = max(scores, default=0) or 1
        for hit, score in zip(hits, scores, strict=True):
            hit.score = score / best
        return SearchResponse(hits=sorted(hits, key=lambda hit: -hit.score)[: request.top])


def _stretches(whole: str, quotes: Sequence[str]) -> list[str]:
    if len(quotes) <= _SENTENCES_IN_A_HIT:
        return [whole] * bool(whole)
    return [
        part
        for block in whole.split("\n\n")
        for part in ([block] if " | " in block else _in_fives([each.quote for each in statements(block)]))
    ]


def _in_fives(quotes: Sequence[str]) -> list[str]:
    return [
        "\n".join(quotes[at : at + _SENTENCES_IN_A_HIT]) for at in range(0, len(quotes), _SENTENCES_IN_A_HIT)
    ]


def answer(work: Work) -> str:
    readings = work.readings()
    search = cast(SearchStub, _Read(readings) if readings else _Stored(work))
    among = [] if readings else work.step.input.split()
    found = replace(work.services.answerer, search=search).answer(work.task.data.words, among)
    by_hash = {reading.outline.document.sha256: reading for reading in readings}
    if not found.sentences:
        work.find("Answer", Claim(text="No answer is confirmed.", kind="missing"))
    for cited in found.sentences or found.nearest:
        place, reading = cited.evidence, by_hash.get(cited.evidence.sha256)
        if reading:
            place.page = reading.page_of(place.quote, place.page)
        written = cited.worded_by or (reading and reading.heard_or_seen)
        claim = Claim(text=cited.text, kind="model_written" if written else "read", evidence=[place])
        work.find("Answer" if found.sentences else "The nearest clauses, which are no answer", claim)
    for caution in found.cautions:
        work.warn(caution)
    return found.sentences[0].text if found.sentences else "No answer is confirmed"


def search(work: Work) -> str:
    query, plan = work.step.input, work.task.data.plan
    slides = wanted_slides(work.task.data.words) - 2 if any(step.tool == "write_pptx" for step in plan) else 0
    found = _Stored(work).SearchPassages(SearchRequest(query=query, top=40))
    wanted = set(stems(query)) - FILLER
    hits = [hit for hit in found.hits if has_most(" ".join([*hit.headings[1:], hit.evidence.quote]), wanted)]
    hits = hits[: slides * _ON_A_SLIDE or _PASSAGES]
    for place, hit in enumerate(hits):
        heading = query[:1].upper() + query[1:] + f" ({place * slides // len(hits) + 1})" * (slides > 1)
        said = statements(hit.evidence.quote, hit.headings)
        if best := max(said, key=lambda each: len(wanted & set(stems(each.text))), default=None):
            hit.evidence.quote = best.quote
            work.find(heading, Claim(text=best.text, kind="read", evidence=[hit.evidence]))
    if not hits:
        work.find("Search", Claim(text=f"No passage speaks of “{query}”.", kind="missing"))
    for hit in found.withheld[:3]:
        work.warn(f"{source_name(hit.evidence)} is in quarantine, and was not used.")
    return f"{counted(len(hits), 'passage')} on “{query}”"
