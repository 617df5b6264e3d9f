"""The tantivy index of words and tags. It holds no text, and no term of a passage that has been deleted."""

import logging
import math
import shutil
import sqlite3
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from prometheus_client import Gauge
from tantivy import Document, Index, IndexWriter, Occur, Query, SchemaBuilder, Searcher

from bundwall.runtime.store import Store
from bundwall_services.retrieval.search import tokens
from bundwall_services.retrieval.search.checksums import Checksums
from bundwall_services.retrieval.search.tables import AMONG, PASSAGES, listed, shelf, with_headings
from bundwall_services.retrieval.search.tags import tags_in
from bundwall_services.retrieval.search.terms import Term
from bundwall_services.retrieval.search.view import WIDER, View

log = logging.getLogger(__name__)
REBUILT = Gauge("bundwall_index_rebuilt_seconds", "When a damaged word index was last begun anew, or 0.")
_SCHEMA = (
    SchemaBuilder()
    .add_integer_field("id", indexed=True, fast=True)
    .add_integer_field("document", indexed=True)
    .add_integer_field("shelf", indexed=True)
    .add_text_field("words", tokenizer_name="words")
    .add_text_field("surroundings", tokenizer_name="words", index_option="freq")
    .add_text_field("tags", tokenizer_name="raw", index_option="basic")
    # As it was when the tags were made.
    .add_text_field("number", tokenizer_name="raw", index_option="basic")
    .build()
)
_PLACES = (
    "SELECT passages.id, document, collection, added_by FROM passages JOIN documents ON position = document"
)
# Where a cut falls in long prose is chance, so a passage is scored half alone and half with those beside it.
_ENTRIES = f"""
    SELECT own.*, (
        SELECT group_concat(text, ' ') FROM passages WHERE suspicion = ''
        AND id IN (own.id - 1, own.id + 1) AND iif(id < own.id, own.continues, continues)
    ) AS beside FROM ({PASSAGES}) AS own
"""
_BATCH = 20_000
_LARGE = 20_000  # Passages.
_FEW_VALUES = 16
_HEAP_BYTES = 30_000_000


def tagged_text(row: sqlite3.Row) -> str:
    """A passage has the tags in its text and headings, and those that name its document."""
    return tokens.plain(f"{row['number']}\n{row['name'].rsplit('.', 1)[0]}\n{with_headings(row)}")


class WordIndex:
    def __init__(self, store: Store, parent: Path) -> None:
        self._store = store
        self._folder = parent / str(tokens.VERSION)
        self._checksums = Checksums(self._folder)
        self._changing = threading.Lock()
        self._index: Index | None = None
        self._writer: IndexWriter | None = None
        self._newest = 0  # The passage up to which it is known to have caught up.
        self._rarities: dict[frozenset[int], _Rarity] = {}  # By the shelves that are closed.

    @property
    def is_large(self) -> bool:
        return self._searcher().num_docs > _LARGE

    def is_damaged(self) -> bool:
        """Since it was opened."""
        return self._index is not None and not self._checksums.hold()

    def catch_up(self) -> None:
        """Adds the passages that it lacks."""
        with self._changing:
            self._add_new()

    def include(self, document: int) -> None:
        """A commit is dear and takes in all that is stored, so another document's may have done the work."""
        last = self._store.value("SELECT max(id) FROM passages WHERE document = ?", document) or 0
        if last > self._newest:
            with self._changing:
                if last > self._newest:
                    self._add_new()

    def mend(self) -> list[int]:
        """Tags renumbered documents anew, drops the passages that the store no longer has, and gives those.

        A deleted entry's terms would stay in its segment's files, so the whole segment is written anew.
        """
        with self._changing:
            index = self._opened()
            if self._writer:
                writer, self._writer = self._writing(), None
                writer.wait_merging_threads()
                index.reload()
            segments = _segments(index.searcher())
            gone = segments.keys() - {row[0] for row in self._store.rows("SELECT id FROM passages")}
            stale = {segments[passage] for passage in {*gone, *self._renumbered()}}
            rewritten = sorted(passage for passage, segment in segments.items() if segment in stale)
            if rewritten:
                self._writing().delete_documents_by_query(Query.term_set_query(_SCHEMA, "id", rewritten))
                for start in range(0, len(rewritten), _BATCH):
                    batch = listed(rewritten[start : start + _BATCH])
                    self._write(self._store.rows(f"{_ENTRIES} WHERE id {AMONG}", batch))
                self._commit()
            self._writing().garbage_collect_files()
            return list(gone)

    def known_tags(self, keys: Sequence[str], view: View) -> list[str]:
        searcher = self._searcher()
        return [
            key
            for key in keys
            if searcher.doc_freq("tags", key) and searcher.search(_within(_tag(key), view), 1, False).hits
        ]

    def find(
        self, terms: Sequence[Term], tags: Collection[str], view: View, depth: int, required: str = ""
    ) -> dict[int, float]:
        """BM25 by passage. With a `required` tag, exactly those that have it."""
        rarities, searcher, closed = self._rarities, self._searcher(), view.closed_shelves
        rarity = rarities.get(closed) or rarities.setdefault(closed, _Rarity(searcher, closed))
        scoring = [
            *(
                Query.boost_query(query, weight * share * rarity.correction(field, stems))
                for stems, weight in terms
                for field, query, share in _by_field(stems)
            ),
            *(Query.const_score_query(_tag(key), rarity.weight("tags", key)) for key in tags),
        ]
        clauses = [(Occur.Should, query) for query in scoring]
        if required:
            clauses.append((Occur.Must, Query.const_score_query(_tag(required), 0)))
        query = Query.boolean_query(clauses)
        # A filter makes a large index several times slower. If enough unfiltered results are admitted, they
        # are just what it would give.
        if self.is_large and view.documents is None:
            found = _best(searcher, query, wider := WIDER * depth)
            rows = self._store.rows(f"{_PLACES} WHERE passages.id {AMONG}", listed(found))
            seen = {row[0] for row in rows if view.admits(row[1], shelf(row[2], row[3]))}
            if len(seen) >= depth or len(found) < wider:
                return dict([each for each in found.items() if each[0] in seen][:depth])
        return _best(searcher, _within(query, view), depth)

    def _renumbered(self) -> Iterator[int]:
        """The passages that were indexed under another number than their document has now."""
        searcher = self._opened().searcher()
        corrected = self._store.rows("SELECT position, number FROM documents WHERE corrected_at != ''")
        for document, number in corrected:
            current = Query.term_query(_SCHEMA, "number", _number_term(number), "basic")
            query = Query.boolean_query(
                [(Occur.Must, _any("document", [document])), (Occur.MustNot, current)]
            )
            if count := searcher.search(query, 1).count:  # type: ignore[attr-defined]
                yield from _best(searcher, query, count)

    def _searcher(self) -> Searcher:
        if self._index is None:
            with self._changing:
                return self._opened().searcher()
        return self._index.searcher()

    def _opened(self) -> Index:
        if self._index is None:
            try:
                if not self._checksums.hold():
                    raise ValueError("a damaged file")
                index = Index(_SCHEMA, str(self._folder))
            except (OSError, ValueError):
                log.info("making the word index afresh")
                if self._folder.exists():
                    REBUILT.set_to_current_time()
                shutil.rmtree(self._folder.parent, ignore_errors=True)
                self._folder.mkdir(parents=True)
                index = Index(_SCHEMA, str(self._folder))
            index.register_tokenizer("words", tokens.ANALYZER)
            index.config_reader("manual")
            self._index = index
        return self._index

    def _add_new(self) -> None:
        if not self._newest:
            newest = self._opened().searcher().search(Query.all_query(), 1, False, order_by_field="id").hits
            self._newest = int(newest[0][0]) if newest else 0
        while True:
            rows = self._store.rows(f"{_ENTRIES} WHERE id > ? ORDER BY id LIMIT ?", self._newest, _BATCH)
            if rows:
                self._write(rows)
                self._commit()
                self._newest = rows[-1]["id"]
            if len(rows) < _BATCH:
                return

    def _writing(self) -> IndexWriter:
        self._writer = self._writer or self._opened().writer(_HEAP_BYTES, 1)
        return self._writer

    def _write(self, rows: Iterable[sqlite3.Row]) -> None:
        writer, self._writer = self._writing(), None  # If this fails, what it has written goes with it.
        for row in rows:
            entry = Document()
            entry.add_integer("id", row["id"])
            entry.add_integer("document", row["document"])
            entry.add_integer("shelf", shelf(row["collection"], row["added_by"]))
            own, beside = (
                tokens.spaced(tokens.plain(text)) for text in (with_headings(row), row["beside"] or "")
            )
            entry.add_text("words", own)
            entry.add_text("surroundings", f"{own} {beside}")
            entry.add_text("number", _number_term(row["number"]))
            for key in set(tags_in(tagged_text(row))):
                entry.add_text("tags", key)
            writer.add_document(entry)
        self._writer = writer

    def _commit(self) -> None:
        writer, self._writer = self._writing(), None
        writer.commit()
        self._writer = writer
        self._opened().reload()
        self._rarities = {}


class _Rarity:
    """How rare a term is among the passages that the user may read. Closed ones must not show in scores."""

    def __init__(self, searcher: Searcher, closed_shelves: Collection[int]) -> None:
        self._searcher = searcher
        self._closed = _any("shelf", closed_shelves) if closed_shelves else None
        self._total = searcher.num_docs - sum(searcher.doc_freq("shelf", each) for each in closed_shelves)
        self._counts: dict[tuple[str, str], int] = {}

    def weight(self, field: str, term: str) -> float:
        count = self._searcher.doc_freq(field, term)
        if self._closed and count:
            if (field, term) not in self._counts:
                closed = Query.term_query(_SCHEMA, field, term, "basic").and_must_match(self._closed)
                self._counts[field, term] = self._searcher.search(closed, 1).count  # type: ignore[attr-defined]
            count -= self._counts[field, term]
        return _idf(count, self._total)

    def correction(self, field: str, terms: Sequence[str]) -> float:
        """What turns tantivy's weight, which counts all passages, into ours."""
        if not self._closed:
            return 1
        theirs = sum(_idf(self._searcher.doc_freq(field, term), self._searcher.num_docs) for term in terms)
        return sum(self.weight(field, term) for term in terms) / theirs


def _idf(count: int, total: int) -> float:
    return math.log(1 + (total - count + 0.5) / (count + 0.5))


def _by_field(stems: Sequence[str]) -> list[tuple[str, Query, float]]:
    if len(stems) > 1:  # The commonest words leave gaps in a phrase.
        return [("words", Query.phrase_query(_SCHEMA, "words", list(stems), slop=2), 1)]
    fields = ("words", "surroundings")
    return [
        (field, Query.term_query(_SCHEMA, field, stem, "freq"), 0.5) for stem in stems for field in fields
    ]


def _number_term(number: str) -> str:
    return f"={number}"  # Never empty.


def _tag(key: str) -> Query:
    return Query.term_query(_SCHEMA, "tags", key, "basic")


def _any(field: str, values: Collection[int]) -> Query:
    """A set is read whole at each use, whereas single terms can be skipped through."""
    if len(values) > _FEW_VALUES:
        return Query.const_score_query(Query.term_set_query(_SCHEMA, field, list(values)), 0)
    each = [(Occur.Should, Query.term_query(_SCHEMA, field, value, "basic")) for value in values]
    return Query.const_score_query(Query.boolean_query(each), 0)


def _within(query: Query, view: View) -> Query:
    clauses = [(Occur.Must, query), *((Occur.Must, _any(*each)) for each in view.required.items())]
    if view.left_out:
        clauses.append((Occur.MustNot, _any("document", view.left_out)))
    return Query.boolean_query(clauses)


def _best(searcher: Searcher, query: Query, depth: int) -> dict[int, float]:
    hits = searcher.search(query, depth, count=False).hits
    passages = searcher.fast_field_values("id", [address for _, address in hits])
    return {int(passage or 0): score for passage, (score, _) in zip(passages, hits, strict=True)}


def _segments(searcher: Searcher) -> dict[int, int]:
    """By passage."""
    hits = searcher.search(Query.all_query(), searcher.num_docs + 1, False, order_by_field="id").hits
    return {passage: address.segment_ord for passage, address in hits}
