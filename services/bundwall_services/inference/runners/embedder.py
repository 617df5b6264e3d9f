"""Texts to unit vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bundwall.errors import OverLimit
from bundwall_services.inference.runners.text_encoder import Row, TextEncoder


class Embedder:
    def __init__(self, folder: Path) -> None:
        self._encoder = TextEncoder(folder, full_rows=True, niceness=10)

    def embed(self, texts: Sequence[str], queries: bool) -> tuple[NDArray[np.float32], int]:
        """Of a text longer than the model was trained on, the beginning counts."""
        rows = [self._row(text, queries) for text in texts]
        vectors = (
            [self._encoder.run_at_once(rows[0])] if queries and len(rows) == 1 else self._encoder.run(rows)
        )
        return np.array(vectors), sum(len(row.ids) for row in rows)

    def require_whole(self, texts: Sequence[str], queries: bool) -> bool:
        for number, text in enumerate(texts, 1):
            if self._row(text, queries).cut:
                raise OverLimit(
                    "PROMPT_TOO_LONG",
                    f"Text {number} exceeds the model's context of {self._encoder.max_tokens} tokens.",
                    "Split it into shorter texts.",
                )
        return True

    def _row(self, text: str, query: bool) -> Row:
        return self._encoder.row(self._encoder.settings["query_prefix" if query else "passage_prefix"] + text)
