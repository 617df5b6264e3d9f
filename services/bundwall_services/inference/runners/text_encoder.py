"""What the embedder, the reranker and the span finder share: a tokenizer, and a network fed in batches."""

import json
import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from bundwall.models.openvino_runtime import import_openvino

# Small batches stay in the processor's cache, and waste little on padding.
_BATCH_TOKENS = 384
# Kernels are compiled and kept for each shape, so lengths are rounded up.
_LENGTH_STEP = 8
_MOST_STREAMS = 4
_LONGEST_TOKEN = 24  # In characters, on average over any real text.


class Row(NamedTuple):
    ids: list[int]
    types: list[int]


def load_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.encode_special_tokens = True  # A text that spells a control token, such as [SEP], stays text.
    return tokenizer


class TextEncoder:
    def __init__(self, folder: Path, most_tokens: int | None = None) -> None:
        self.settings = json.loads((folder / "encoder.json").read_bytes())
        self._most_tokens: int = most_tokens or self.settings["max_tokens"]
        self._tokenizer = load_tokenizer(folder)
        self._tokenizer.enable_truncation(self._most_tokens)
        self._streams = min(len(os.sched_getaffinity(0)), _MOST_STREAMS)
        options = {
            "INFERENCE_PRECISION_HINT": "f32",  # Between the integer products, on every processor alike.
            "NUM_STREAMS": self._streams,
            "ENABLE_CPU_PINNING": False,
        }
        self._network = import_openvino().Core().compile_model(folder / "encoder.xml", "CPU", options)

    def row(self, *texts: str) -> Row:
        """The tokens of a text or a pair, cut to fit."""
        encoding = self._tokenizer.encode(*(text[: self._most_tokens * _LONGEST_TOKEN] for text in texts))
        return Row(encoding.ids, encoding.type_ids)

    def run(self, rows: Sequence[Row]) -> list[NDArray[np.float32]]:
        """The network's output for each row. Few batches are queued, so another caller's soon has a turn."""
        outputs: dict[int, NDArray[np.float32]] = {}
        running: deque[tuple[list[int], Any]] = deque()

        def finish_oldest() -> None:
            positions, request = running.popleft()
            request.wait()
            outputs.update(zip(positions, request.get_output_tensor().data.copy(), strict=True))

        for positions, length in _batches(rows):
            running.append((positions, self._start([rows[position] for position in positions], length)))
            if len(running) > self._streams:
                finish_oldest()
        while running:
            finish_oldest()
        return [outputs[position] for position in range(len(rows))]

    def _start(self, batch: Sequence[Row], length: int) -> Any:
        ids, types, present = np.zeros((3, len(batch), length), np.int32)
        for line, row in enumerate(batch):
            used = len(row.ids)
            ids[line, :used], types[line, :used], present[line, :used] = row.ids, row.types, 1
        request = self._network.create_infer_request()
        request.start_async([ids, types, present])
        return request


def _batches(rows: Sequence[Row]) -> Iterator[tuple[list[int], int]]:
    """The positions of rows of like length, longest first, and the length to pad them to."""
    order = sorted(range(len(rows)), key=lambda position: -len(rows[position].ids))
    start = 0
    while start < len(order):
        length = -(-len(rows[order[start]].ids) // _LENGTH_STEP) * _LENGTH_STEP
        count = max(1, _BATCH_TOKENS // length)
        yield order[start : start + count], length
        start += count
