"""Texts to unit vectors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bundwall_services.inference.runners.text_encoder import TextEncoder


class Embedder:
    def __init__(self, folder: Path) -> None:
        self._encoder = TextEncoder(folder, fixed_shapes=True)

    def embed(self, texts: Sequence[str], queries: bool) -> tuple[NDArray[np.float32], int]:
        """Of a text longer than the model was trained on, the beginning counts."""
        encoder = self._encoder
        prefix = encoder.settings["query_prefix" if queries else "passage_prefix"]
        rows = [encoder.row(prefix + text) for text in texts]
        return np.array(encoder.run(rows)), sum(len(row.ids) for row in rows)
