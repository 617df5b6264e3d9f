"""Qdrant Edge, inside the service. It is filled from the store at each start, so no crash can spoil it."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import qdrant_edge as edge

from bundwall_services.retrieval.search.vectors import Point
from bundwall_services.retrieval.search.view import View


class EdgeIndex:
    def __init__(self, folder: Path, dimensions: int) -> None:
        self._folder = folder
        self._added = 0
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
        count = self._shard.count(edge.CountRequest())
        records, _ = self._shard.scroll(edge.ScrollRequest(limit=count + 1, with_payload=False))
        return {int(record.id) for record in records}

    def add(self, points: Sequence[Point]) -> None:
        made = [edge.Point(p.passage, p.vector, {"document": p.document, "shelf": p.shelf}) for p in points]
        self._shard.update(edge.UpdateOperation.upsert_points(made))
        self._added += len(made)

    def remove(self, passages: Sequence[int]) -> None:
        self._shard.update(edge.UpdateOperation.delete_points(list(passages)))

    def nearest(self, vector: list[float], view: View, depth: int) -> list[int]:
        query = edge.Query.Nearest(vector)
        if wider := view.unfiltered_depth(self._added, depth):
            found: list[Any] = self._shard.search(edge.SearchRequest(query, wider, with_payload=True))
            seen = [int(point.id) for point in found if view.admits(**point.payload)]
            if len(seen) >= depth:
                return seen[:depth]
        return [
            int(point.id)
            for point in self._shard.search(edge.SearchRequest(query, depth, filter=_filter(view)))
        ]

    def drop(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _filter(view: View) -> edge.Filter | None:
    must = [_any(*each) for each in view.required.items()]
    must_not = [_any("document", view.left_out)] if view.left_out else []
    return edge.Filter(must=must, must_not=must_not) if must or must_not else None


def _any(field: str, values: frozenset[int]) -> Any:
    return edge.FieldCondition(field, match=edge.MatchAny(list(values)))
