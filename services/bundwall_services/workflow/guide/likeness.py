"""Compares texts by meaning. Procedures' vectors are remembered by hash, since their texts recur."""

from collections.abc import Sequence
from typing import Any

from bundwall.records import sha256
from bundwall.v1.inference_pb2 import EmbedRequest
from bundwall.v1.inference_pb2_grpc import InferenceStub

_REMEMBERED = 4000
_SECONDS = 8  # Then the words alone decide, and the operator is asked.


class Embedder:
    def __init__(self, inference: InferenceStub) -> None:
        self._inference = inference
        self._vectors: dict[tuple[str, str], Any] = {}

    def likeness(self, situation: str, texts: Sequence[str]) -> list[float]:
        (query,), model = self._embed([situation], queries=True)
        keys = {text: (model, sha256(text.encode())) for text in texts}
        known = self._vectors = self._vectors if len(self._vectors) < _REMEMBERED else {}
        if new := [text for text, key in keys.items() if key not in known]:
            known.update(zip(map(keys.__getitem__, new), self._embed(new, queries=False)[0], strict=True))
        return [float(query @ known[keys[text]]) for text in texts]

    def _embed(self, texts: Sequence[str], queries: bool) -> tuple[Any, str]:
        import numpy as np

        made = self._inference.Embed(EmbedRequest(texts=texts, queries=queries), timeout=_SECONDS)
        vectors = np.frombuffer(made.vectors, "<f4").reshape(len(texts), made.dimensions)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True), made.model.name
