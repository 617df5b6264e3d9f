"""Both indexes, as the library sees them: it says what has changed, and they follow the store."""

import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from prometheus_client import Gauge

from bundwall.errors import Corrupt
from bundwall.runtime.store import Store
from bundwall.v1.inference_pb2_grpc import InferenceStub
from bundwall_services.retrieval.search.embedders import Embedder, Embedders
from bundwall_services.retrieval.search.jargon import harvest
from bundwall_services.retrieval.search.meaning import Meaning
from bundwall_services.retrieval.search.passages import Passage
from bundwall_services.retrieval.search.tables import insert_passages
from bundwall_services.retrieval.search.vectors import VectorIndex
from bundwall_services.retrieval.search.words import WordIndex

STORED = Gauge("bundwall_passages", "Passages stored, of all revisions.")
_REBUILDING = "The word index is being rebuilt, so this search may have missed passages."
_PATIENCE_SECONDS = 3
_MENDING_SECONDS = 20
_WATCH_SECONDS = 3


def keep_passages(db: sqlite3.Connection, document: int, passages: Sequence[Passage]) -> None:
    """Call in the transaction that stores the document, and `Index.add` after it."""
    insert_passages(db, document, passages)
    harvest(db, document, passages)


class Index:
    def __init__(
        self,
        store: Store,
        folder: Path,
        inference: InferenceStub,
        open_vectors: Callable[[Embedder], VectorIndex],
    ) -> None:
        shutil.rmtree(folder / "vectors", ignore_errors=True)
        self.words = WordIndex(store, folder / "words")
        self.meaning = Meaning(Embedders(store, inference), open_vectors)
        self._mender = ThreadPoolExecutor(1)
        self._recovered = threading.Event()
        STORED.set_function(lambda: store.value("SELECT count(*) FROM passages"))

    def recover(self) -> None:
        """After a start: whatever a crash cut short, or the index has lost, is made good."""
        self._mend()
        self.words.catch_up()
        self._recovered.set()

    def check(self) -> None:
        if self.words.is_damaged():
            raise Corrupt(
                "INDEX_DAMAGED",
                "The search index is damaged, and is being rebuilt from the stored documents.",
                "Try again in a moment. Nothing is lost, but have the disk checked.",
            )

    def keep_watch(self) -> None:
        """Damage ends the service. Its next start makes both indexes anew."""
        while True:
            time.sleep(_WATCH_SECONDS)
            self.check()

    def add(self, document: int) -> None:
        """Returns once the stored document can be found."""
        self._recovered.wait()
        try:
            self.meaning.add(document)
        finally:
            self.words.include(document)  # Last, so that documents stored meanwhile share its commit.

    def mend(self) -> None:
        """After a removal or a correction. What outlasts the call is done in the background."""
        with suppress(TimeoutError):
            self._mender.submit(self._mend).result(_MENDING_SECONDS)

    def _mend(self) -> None:
        self.meaning.remove(self.words.mend())

    def cautions(self) -> list[str]:
        return [] if self._recovered.wait(_PATIENCE_SECONDS) else [_REBUILDING]
