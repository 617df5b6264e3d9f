"""Qdrant Edge, inside the service. It is filled from the store at each start, so no crash can spoil it."""

import shutil
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import qdrant_edge as edge

from bundwall_services.retrieval.search.vectors import Point
from bundwall_services.retrieval.search.view import WIDER, View


class EdgeIndex:
    def __init__(self, folder: Path, dimensions: int) -> None:
        self._folder = folder
        self._places: dict[int, tuple[int, int]] = {}  # By passage: its document and shelf.
        self.drop()
        folder.mkdir(parents=True)
        # Eight bits a dimension are enough to pick candidates. Their scores come from the store.
        vectors = edge.EdgeVectorParams(
            dimensions, edge.Distance.Dot, datatype=edge.VectorStorageDatatype.Turbo8
        )
        self._shard = edge.EdgeShard.create(str(folder), edge.EdgeConfig(vectors, wal_enabled=False))
        for field in ("document", "shelf"):
            self._shard.update(edge.UpdateOperation.create_field_index(field, edge.PayloadSchemaType.Integer))

    def passages(self) -> set[int]:
        return set(self._places)

    def add(self, points: Sequence[Point]) -> None:
        made = [edge.Point(p.passage, p.vector, {"document": p.document, "shelf": p.shelf}) for p in points]
        self._shard.update(edge.UpdateOperation.upsert_points(made))
        self._places.update({p.passage: (p.document, p.shelf) for p in points})

    def remove(self, passages: Sequence[int]) -> None:
        self._shard.update(edge.UpdateOperation.delete_points(list(passages)))
        for passage in passages:
            self._places.pop(passage, None)

    def nearest(self, vector: list[float], view: View, depth: int) -> list[int]:
        """A filter makes a scan several times slower. If enough unfiltered results are admitted, they are
        just what it would give."""
        query, places = edge.Query.Nearest(vector), self._places
        if view.documents is None:
            found = self._scan(edge.SearchRequest(query, WIDER * depth))
            admitted = (each for each in found if (place := places.get(each)) and view.admits(*place))
            if len(seen := list(islice(admitted, depth))) == depth:
                return seen
        return list(self._scan(edge.SearchRequest(query, depth, filter=_filter(view))))

    def _scan(self, request: edge.SearchRequest) -> Iterator[int]:
        return (int(point.id) for point in self._shard.search(request))

    def drop(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _filter(view: View) -> edge.Filter | None:
    must = [_any(*each) for each in view.required.items()]
    must_not = [_any("document", view.left_out)] if view.left_out else []
    return edge.Filter(must=must, must_not=must_not) if must or must_not else None


def _any(field: str, values: frozenset[int]) -> Any:
    return edge.FieldCondition(field, match=edge.MatchAny(list(values)))
