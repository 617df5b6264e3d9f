"""A Qdrant server or cluster, reached through the relay's unix socket."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.http.exceptions import ApiException

from bundwall.errors import Unavailable
from bundwall.runtime.channel import socket_address
from bundwall_services.retrieval.search.vectors import Point
from bundwall_services.retrieval.search.view import View

_SCROLL = 10_000
_SECONDS = 20


def connect(socket: Path) -> QdrantClient:
    transport = httpx.HTTPTransport(uds=socket_address(socket).removeprefix("unix:"))
    return QdrantClient(
        url="http://localhost",
        transport=transport,
        trust_env=False,
        timeout=_SECONDS,
        check_compatibility=False,
    )


class ServerIndex:
    """The server's own defaults decide the collection's shards and replicas."""

    def __init__(self, client: QdrantClient, name: str, dimensions: int) -> None:
        self._client = client
        self._name = name
        self._dimensions = dimensions

    def passages(self) -> set[int]:
        held: set[int] = set()
        with _reaching():
            self._make_if_missing()
            offset = None
            while True:
                records, offset = self._client.scroll(
                    self._name, limit=_SCROLL, offset=offset, with_payload=False
                )
                held.update(int(record.id) for record in records)
                if offset is None:
                    return held

    def add(self, points: Sequence[Point]) -> None:
        batch = models.Batch(
            ids=[point.passage for point in points],
            vectors=[point.vector for point in points],
            payloads=[{"document": point.document, "shelf": point.shelf} for point in points],
        )
        with _reaching():
            self._client.upsert(self._name, batch)

    def remove(self, passages: Sequence[int]) -> None:
        with _reaching():
            self._client.delete(self._name, models.PointIdsList(points=list(passages)))

    def nearest(self, vector: list[float], view: View, depth: int) -> list[int]:
        within = models.Filter(
            must=[_any(*each) for each in view.required.items()],
            must_not=[_any("document", view.left_out)] if view.left_out else [],
        )
        with _reaching():
            found = self._client.query_points(
                self._name, vector, query_filter=within, limit=depth, with_payload=False
            )
        return [int(point.id) for point in found.points]

    def drop(self) -> None:
        with _reaching():
            self._client.delete_collection(self._name)

    def _make_if_missing(self) -> None:
        if not self._client.collection_exists(self._name):
            vectors = models.VectorParams(
                size=self._dimensions, distance=models.Distance.DOT, datatype=models.Datatype.FLOAT16
            )
            self._client.create_collection(self._name, vectors)
            for field in ("document", "shelf"):
                self._client.create_payload_index(self._name, field, models.PayloadSchemaType.INTEGER)


def _any(field: str, values: frozenset[int]) -> Any:
    return models.FieldCondition(key=field, match=models.MatchAny(any=list(values)))


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (ApiException, QdrantException, ValueError) as error:
        raise Unavailable(
            "QDRANT_UNAVAILABLE", "The Qdrant server did not answer as it should.", "Check that peer."
        ) from error
