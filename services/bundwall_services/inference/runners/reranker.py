"""Scores passages against a query, reading the two together."""

from collections.abc import Sequence
from pathlib import Path

from bundwall_services.inference.runners.text_encoder import TextEncoder


class Reranker:
    def __init__(self, folder: Path) -> None:
        self._encoder = TextEncoder(folder)

    def rerank(self, query: str, passages: Sequence[str]) -> list[float]:
        rows = [self._encoder.row(query, passage) for passage in passages]
        return [score.item() for score in self._encoder.run(rows)]
