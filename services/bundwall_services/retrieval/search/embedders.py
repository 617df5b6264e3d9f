"""Gets vectors from the inference service and keeps them in the store, under the model that made them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from prometheus_client import Counter

from bundwall.errors import Stale
from bundwall.runtime.store import Store
from bundwall.v1.inference_pb2 import Embeddings, EmbedRequest, Routing
from bundwall.v1.inference_pb2_grpc import InferenceStub
from bundwall_services.retrieval.search.tables import AMONG, listed, shelf, with_headings
from bundwall_services.retrieval.search.vectors import Point

EMBEDDED = Counter("bundwall_passages_embedded", "Passages that were given a vector.")
Vectors = NDArray[np.float32]
_LACKING = "NOT EXISTS (SELECT 1 FROM vectors WHERE passage = passages.id AND embedder = ?)"
_BATCH_SECONDS = 300


class Model(NamedTuple):
    name: str
    revision: str
    dimensions: int


class Embedder(NamedTuple):
    id: int
    model: Model


class Embedders:
    def __init__(self, store: Store, inference: InferenceStub) -> None:
        self._store = store
        self._inference = inference

    def oldest(self) -> Embedder | None:
        """The one that searches use, until a newer one has a vector for every passage."""
        row = self._store.row("SELECT * FROM embedders ORDER BY id LIMIT 1")
        return Embedder(row["id"], Model(*row[1:])) if row else None

    def chosen(self) -> Embedder:
        """The one that the router picks now."""
        model = _model(self._inference.Embed(EmbedRequest()))
        known = "SELECT id FROM embedders WHERE name = ? AND revision = ? AND dimensions = ?"
        if not self._store.value(known, *model):
            with self._store.transaction() as db:
                db.execute("INSERT OR IGNORE INTO embedders VALUES (NULL, ?, ?, ?)", model)
        return Embedder(self._store.value(known, *model), model)

    def has_passages(self) -> bool:
        return bool(self._store.value("SELECT EXISTS (SELECT 1 FROM passages)"))

    def keep_only(self, embedder: Embedder) -> None:
        with self._store.transaction() as db:
            db.execute("DELETE FROM embedders WHERE id != ?", [embedder.id])

    def embed_query(self, text: str, name: str = "") -> tuple[Model, Vectors]:
        made = self._inference.Embed(EmbedRequest(texts=[text], queries=True, routing=Routing(model=name)))
        return _model(made), _vectors(made)[0]

    def lacking(self, embedder: Embedder, document: int | None = None) -> list[int]:
        """The passages without a vector."""
        condition = "? IS NULL" if document is None else "document = ?"
        rows = self._store.rows(
            f"SELECT id FROM passages WHERE {condition} AND {_LACKING} ORDER BY id", document, embedder.id
        )
        return [row[0] for row in rows]

    def embed(self, embedder: Embedder, passages: Sequence[int], *, background: bool) -> None:
        rows = self._store.rows(
            f"SELECT * FROM passages WHERE id {AMONG} AND {_LACKING}", listed(passages), embedder.id
        )
        if not rows:
            return
        routing = Routing(model=embedder.model.name, background=background)
        request = EmbedRequest(texts=map(with_headings, rows), routing=routing)
        made = self._inference.Embed(request, timeout=_BATCH_SECONDS)
        if _model(made) != embedder.model:
            raise Stale("EMBEDDER_CHANGED", "The embedding model has been replaced.")
        with self._store.transaction() as db:
            db.executemany(  # Either may have been deleted meanwhile.
                "INSERT OR IGNORE INTO vectors SELECT p.id, e.id, ? FROM passages p, embedders e"
                " WHERE p.id = ? AND e.id = ?",
                (
                    (vector.tobytes(), row["id"], embedder.id)
                    for row, vector in zip(rows, _vectors(made).astype("<f2"), strict=True)
                ),
            )
        EMBEDDED.inc(len(rows))

    def embedded(self, embedder: Embedder) -> set[int]:
        return {
            row[0] for row in self._store.rows("SELECT passage FROM vectors WHERE embedder = ?", embedder.id)
        }

    def points(self, embedder: Embedder, passages: Sequence[int]) -> list[Point]:
        rows = self._store.rows(
            "SELECT passage, document, collection, added_by, float16 FROM vectors"
            " JOIN passages ON passages.id = passage JOIN documents ON position = document"
            f" WHERE passage {AMONG} AND embedder = ?",
            listed(passages),
            embedder.id,
        )
        return [Point(r[0], r[1], shelf(r[2], r[3]), np.frombuffer(r[4], "<f2").tolist()) for r in rows]

    def likeness(self, embedder: Embedder, vector: Vectors, passages: Sequence[int]) -> dict[int, float]:
        rows = self._store.rows(
            f"SELECT passage, float16 FROM vectors WHERE passage {AMONG} AND embedder = ?",
            listed(passages),
            embedder.id,
        )
        stored = np.frombuffer(b"".join([row[1] for row in rows]), "<f2").reshape(-1, len(vector))
        return dict(zip([row[0] for row in rows], (stored.astype("f4") @ vector).tolist(), strict=True))


def _model(made: Embeddings) -> Model:
    return Model(made.model.name, made.model.revision, made.dimensions)


def _vectors(made: Embeddings) -> Vectors:
    return np.frombuffer(made.vectors, "<f4").reshape(-1, made.dimensions)
