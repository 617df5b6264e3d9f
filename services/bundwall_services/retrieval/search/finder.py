"""One search: its scope, the candidates of both indexes, their ranking and the hits."""

import contextvars
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from prometheus_client import Counter

from bundwall.errors import InvalidInput, OverLimit
from bundwall.runtime.store import Store
from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.search_pb2 import Expansion, Hit, SearchRequest, SearchResponse
from bundwall_services.retrieval.search import ranking
from bundwall_services.retrieval.search.index import Index
from bundwall_services.retrieval.search.meaning import Sense
from bundwall_services.retrieval.search.query_tags import QueryTags
from bundwall_services.retrieval.search.revision_words import asked_revision
from bundwall_services.retrieval.search.scope import Scope, Scopes
from bundwall_services.retrieval.search.tables import AMONG, PASSAGES, listed, passage_id, shelf
from bundwall_services.retrieval.search.tags import is_mixed, tag_key
from bundwall_services.retrieval.search.terms import query_terms, text_to_embed
from bundwall_services.retrieval.search.tokens import plain
from bundwall_services.retrieval.search.view import NOTHING, View

SEARCHES = Counter("bundwall_searches", "Searches, by what they could rank with.", ["ranking"])
WITHHELD = Counter(
    "bundwall_passages_withheld", "Times that quarantine kept a passage out of a search's hits."
)
Expand = Callable[[str, View], list[Expansion]]
Sensing = Future[tuple[Sense | None, list[str]]]
MOST_HITS = 200
LONGEST_QUERY = 2000
_DEFAULT_HITS = 10
_DEEPEST = 5000


class Finder:
    def __init__(self, store: Store, index: Index, scopes: Scopes, expand: Expand) -> None:
        self._store = store
        self._index = index
        self._scopes = scopes
        self._expand = expand
        self._beside = ThreadPoolExecutor(32)  # Embeds and scans the vectors while words are looked up.

    def search(self, request: SearchRequest) -> SearchResponse:
        top, required = _checked(request)
        query = plain(request.query).strip() or request.tag
        asked = asked_revision(query)
        # Embedding takes longest, so it starts before policy has answered, on the text that is most likely.
        expected = text_to_embed(query, [] if query.isascii() else self._expand(query, NOTHING))
        sensing = self._start_sensing(expected)
        scope = self._scopes.of(request, asked)
        view, response = scope.view, SearchResponse(cautions=scope.cautions)
        if not view.shelves or view.documents == frozenset():
            return response
        query = asked.rest if asked and scope.by_revision else query
        response.expansions.extend(self._expand(query, view))
        if (text := text_to_embed(query, response.expansions)) != expected:
            sensing = self._start_sensing(text)
        self._rank(query, sensing, required, scope, top, response)
        return response

    def _start_sensing(self, text: str) -> Sensing:
        return self._beside.submit(contextvars.copy_context().run, self._index.meaning.sense, text)

    def _nearest(self, sensing: Sensing, view: View, depth: int) -> tuple[list[int], list[str]]:
        sense, _ = sensing.result()
        return self._index.meaning.nearest(sense, view, depth) if sense else ([], [])

    def _rank(
        self, query: str, sensing: Sensing, required: str, scope: Scope, top: int, response: SearchResponse
    ) -> None:
        meaning, words, view = self._index.meaning, self._index.words, scope.view
        cautions = self._index.cautions()
        terms = query_terms(query, response.expansions)
        tags = QueryTags(query, partial(words.known_tags, view=view))
        depth = max(ranking.DEPTH, 2 * top)
        while True:
            nearest = partial(self._nearest, sensing, view, depth)
            # Only a long scan is worth handing to another thread.
            scanning = self._beside.submit(nearest).result if words.is_large and not required else nearest
            tagged: dict[int, float] = {}
            for key in [required] if required else tags.exact:
                tagged |= words.find(terms, tags.found, view, depth, key)
            by_words = tagged if required else tagged | words.find(terms, tags.found, view, depth)
            near, faults = ([], []) if required else scanning()
            sense, notes = sensing.result()
            by_meaning = meaning.likeness(sense, list({*by_words, *near})) if sense else {}
            scores = ranking.fuse(query, by_words, by_meaning, tagged.keys())
            hits, withheld = self._hits(scores, scope, tags, top)
            if len(hits) == top or not withheld or max(len(by_words), len(near)) < depth or depth > _DEEPEST:
                break
            depth *= 4  # Passages in quarantine must not crowd the others out.
        response.hits.extend(hits)
        response.withheld.extend(withheld[:top])
        response.cautions.extend([*cautions, *notes, *faults, *tags.cautions, *_about_standing(hits)])
        SEARCHES.labels("words_and_meaning" if sense else "words").inc()
        WITHHELD.inc(len(response.withheld))

    def _hits(
        self, scores: dict[int, float], scope: Scope, tags: QueryTags, top: int
    ) -> tuple[list[Hit], list[Hit]]:
        hits: list[Hit] = []
        withheld: list[Hit] = []
        seen = set()
        for row in self._rows(sorted(scores, key=lambda passage: (-scores[passage], passage)), top):
            # The store has the last word: an index may be a moment behind it.
            admitted = scope.view.admits(row["document"], shelf(row["collection"], row["added_by"]))
            same = (row["sha256"], row["page"], row["clause"], row["text"], row["released_by"])
            if not admitted or same in seen or tags.excludes(row):
                continue
            seen.add(same)
            is_held = row["suspicion"] and not row["released_by"]
            hit = make_hit(row, self._scopes.status(row), with_text=not is_held)
            hit.score = scores[row["id"]]
            (withheld if is_held else hits).append(hit)
            if len(hits) == top:
                break
        return hits, withheld

    def _rows(self, passages: Sequence[int], step: int) -> Iterator[sqlite3.Row]:
        for start in range(0, len(passages), step):
            wanted = passages[start : start + step]
            rows = self._store.rows(f"{PASSAGES} WHERE passages.id {AMONG}", listed(wanted))
            yield from sorted(rows, key=lambda row: wanted.index(row["id"]))


def make_hit(row: sqlite3.Row, status: str, *, with_text: bool) -> Hit:
    return Hit(
        evidence=Evidence(
            document=row["name"],
            sha256=row["sha256"],
            number=row["number"],
            revision=row["revision"],
            page=row["page"],
            clause=row["clause"],
            quote=row["text"] if with_text else "",
        ),
        passage_id=passage_id(row),
        document_id=row["document_id"],
        collection=row["collection"],
        headings=json.loads(row["headings"]) if with_text else [],
        status=status,
        doubtful=row["doubtful"],
        suspicion=row["suspicion"],
        released_by=row["released_by"],
    )


def _checked(request: SearchRequest) -> tuple[int, str]:
    """How many hits are wanted, and the tag that each must have."""
    if max(map(len, (request.query, request.tag, request.document, request.collection))) > LONGEST_QUERY:
        raise OverLimit("QUERY_TOO_LONG", f"A query has at most {LONGEST_QUERY} characters.", "Shorten it.")
    if not 0 <= request.top <= MOST_HITS:
        raise InvalidInput("BAD_TOP", f"A search gives from 1 to {MOST_HITS} hits, not {request.top}.")
    required = tag_key(plain(request.tag))
    if request.tag and not is_mixed(required):
        raise InvalidInput(
            "BAD_TAG", f"{request.tag} is not a tag.", "A tag has letters and figures, as PT-1087."
        )
    if not request.query.strip() and not required:
        raise InvalidInput("EMPTY_QUERY", "There is nothing to search for.", "Give some words or a tag.")
    return request.top or _DEFAULT_HITS, required


def _about_standing(hits: Sequence[Hit]) -> list[str]:
    wording = {
        "superseded": "has been superseded",
        "not_yet_in_force": "is not yet in force",
        "conflict": "claims the same revision as another file",
    }
    return list(
        dict.fromkeys(f"{h.evidence.document} {wording[h.status]}." for h in hits if h.status in wording)
    )
