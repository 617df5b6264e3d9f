"""Search by meaning. Keeps the vector index in step with the store and with the choice of embedder."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from prometheus_client import Gauge

from bundwall.errors import BundwallError, Unavailable
from bundwall_services.retrieval.search.embedders import Embedder, Embedders, Vectors
from bundwall_services.retrieval.search.vectors import VectorIndex
from bundwall_services.retrieval.search.view import View

log = logging.getLogger(__name__)
WAITING = Gauge(
    "bundwall_passages_awaiting_vectors", "Passages that the background indexer has still to embed."
)
_WORDS_ONLY = "This search went by words and tags alone."
_UNFINISHED = "Passages are being indexed by meaning in the background. Words and tags already find them all."
_BATCH = 256
_BACKGROUND_BATCH = 32
_MOST_AWAITED = 10_000  # Passages of one document. The rest of a huge one is embedded in the background.
_RETRY_SECONDS = 5


class _Space(NamedTuple):
    embedder: Embedder
    vectors: VectorIndex


class Sense(NamedTuple):
    """A query's vector, and the space in which it means something."""

    space: _Space
    vector: Vectors


class Meaning:
    def __init__(self, embedders: Embedders, open_index: Callable[[Embedder], VectorIndex]) -> None:
        self._embedders = embedders
        self._open_index = open_index
        self._space: _Space | None = None
        self._opening = threading.Lock()
        self._changing = threading.Lock()
        self._behind = threading.Event()
        self._unfinished = False

    def add(self, document: int) -> None:
        """Returns once the document is found by meaning, or it is clear that this must wait."""
        try:
            space = self._opened()
            lacking = self._embedders.lacking(space.embedder, document)
            for batch in _batches(lacking[:_MOST_AWAITED], _BATCH):
                self._embedders.embed(space.embedder, batch, background=False)
                self._copy(space, batch)
            if len(lacking) <= _MOST_AWAITED and space is self._space:
                return
        except BundwallError as error:
            log.warning("vectors must wait: %s", error.reason)
        self._fall_behind()

    def remove(self, passages: Sequence[int]) -> None:
        try:
            with self._changing:
                if self._space and passages:
                    self._space.vectors.remove(passages)
        except Unavailable:
            self._fall_behind()

    def sense(self, text: str) -> tuple[Sense | None, list[str]]:
        """With what the user should be told."""
        try:
            model, vector = self._embedders.embed_query(text)
            space = self._space or self._opened(seconds=1)
            if model != space.embedder.model:
                self._fall_behind()
                with suppress(BundwallError):
                    model, vector = self._embedders.embed_query(text, space.embedder.model.name)
        except BundwallError as error:
            return None, [f"{_WORDS_ONLY} {error}"]
        if model != space.embedder.model:
            return None, [f"{_WORDS_ONLY} {_UNFINISHED}"]
        return Sense(space, vector), [_UNFINISHED] if self._unfinished else []

    def likeness(self, sense: Sense, passages: Sequence[int]) -> dict[int, float]:
        return self._embedders.likeness(sense.space.embedder, sense.vector, passages)

    def nearest(self, sense: Sense, view: View, depth: int) -> tuple[list[int], list[str]]:
        try:
            return sense.space.vectors.nearest(sense.vector.tolist(), view, depth), []
        except Unavailable as error:
            self._fall_behind()
            return [], [f"Only passages that share words with the query were found. {error}"]

    def keep_up(self) -> None:
        """Never returns. It works after a start, and whenever a search or an addition finds it behind."""
        if self._embedders.has_passages():
            self._behind.set()
        while self._behind.wait():
            try:
                self.catch_up()
            except (BundwallError, sqlite3.Error) as error:
                log.info("vectors wait: %s", getattr(error, "reason", type(error).__name__))
                time.sleep(_RETRY_SECONDS)
                self._fall_behind()

    def catch_up(self) -> None:
        """Embeds what lacks a vector. The old embedder serves until a new one has done them all."""
        self._behind.clear()
        space = self._opened()
        self._mirror(space)
        chosen = self._embedders.chosen()
        while lacking := self._embedders.lacking(chosen):
            self._unfinished = True
            for done, batch in enumerate(_batches(lacking, _BACKGROUND_BATCH)):
                WAITING.set(len(lacking) - done * _BACKGROUND_BATCH)
                self._embedders.embed(chosen, batch, background=True)
                if chosen == space.embedder:
                    self._copy(space, batch)
        if chosen != space.embedder:
            self._space = self._mirror(_Space(chosen, self._open_index(chosen)))
            self._behind.set()  # For what was added or removed while it filled.
        self._embedders.keep_only(chosen)
        if space is not self._space:
            space.vectors.drop()
        WAITING.set(0)
        self._unfinished = False

    def _fall_behind(self) -> None:
        self._unfinished = True
        self._behind.set()

    def _opened(self, seconds: float = -1) -> _Space:
        if not self._opening.acquire(timeout=seconds):
            raise Unavailable("INDEX_LOADING", "The index of meanings is still being loaded.")
        try:
            if self._space is None:
                embedder = self._embedders.oldest() or self._embedders.chosen()
                self._space = self._mirror(_Space(embedder, self._open_index(embedder)))
            return self._space
        finally:
            self._opening.release()

    def _mirror(self, space: _Space) -> _Space:
        """Makes the index hold just what the store does."""
        with self._changing:
            held, wanted = space.vectors.passages(), self._embedders.embedded(space.embedder)
            if strays := list(held - wanted):
                space.vectors.remove(strays)
        for batch in _batches(sorted(wanted - held), _BATCH):
            self._copy(space, batch)
        return space

    def _copy(self, space: _Space, passages: Sequence[int]) -> None:
        with self._changing:
            if points := self._embedders.points(space.embedder, passages):
                space.vectors.add(points)


def _batches(passages: Sequence[int], size: int) -> Iterator[Sequence[int]]:
    return (passages[start : start + size] for start in range(0, len(passages), size))
