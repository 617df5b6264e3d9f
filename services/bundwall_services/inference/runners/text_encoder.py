"""What the embedder, the reranker and the span finder share: a tokenizer, and a network fed in batches."""

import json
import os
import threading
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
_QUERY_TOKENS = 32
_NEARLY_FULL = 0.8
_LONGEST_TOKEN = 24  # In characters, on average over any real text.


class Row(NamedTuple):
    ids: list[int]
    types: list[int]
    cut: bool = False


def load_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.encode_special_tokens = True  # A text that spells a control token, such as [SEP], stays text.
    return tokenizer


class TextEncoder:
    def __init__(self, folder: Path, most_tokens: int | None = None, *, fixed_shapes: bool = False) -> None:
        """With `fixed_shapes`, a lone short row and a full row each get a network compiled for that shape.

        That halves the first's time and takes a fifth off the second's, for a copy of the weights each.
        """
        self.settings = json.loads((folder / "encoder.json").read_bytes())
        self.max_tokens: int = self.settings["max_tokens"]
        self._most_tokens = most_tokens or self.max_tokens
        self._tokenizer = load_tokenizer(folder)
        self._tokenizer.enable_truncation(self._most_tokens)
        self._streams = min(len(os.sched_getaffinity(0)), _MOST_STREAMS)
        self._path = folder / "encoder.xml"
        self._fixed_shapes = fixed_shapes
        self._networks: dict[int | None, Any] = {}
        self._compiling = threading.Lock()
        self._querying = threading.Lock()
        self._query: Any = None

    def row(self, text: str, second: str | None = None) -> Row:
        """The tokens of a text or a pair, cut to fit."""
        most = self._most_tokens * _LONGEST_TOKEN
        encoding = self._tokenizer.encode(text[:most], second and second[:most])
        return Row(encoding.ids, encoding.type_ids, bool(encoding.overflowing) or len(text) > most)

    def run(self, rows: Sequence[Row]) -> list[NDArray[np.float32]]:
        """The network's output for each row. Few batches are queued, so another caller's soon has a turn."""
        if self._fixed_shapes and len(rows) == 1 and len(rows[0].ids) <= _QUERY_TOKENS < self.max_tokens:
            with self._querying:  # One stream, so they would take turns anyway.
                self._query = self._query or self._network(_QUERY_TOKENS, streams=1).create_infer_request()
                return list(self._query.infer(_padded(rows, _QUERY_TOKENS))[0])
        outputs: dict[int, NDArray[np.float32]] = {}
        running: deque[tuple[list[int], Any]] = deque()

        def finish_oldest() -> None:
            positions, request = running.popleft()
            request.wait()
            outputs.update(zip(positions, request.get_output_tensor().data.copy(), strict=True))

        for positions, length in _batches(rows):
            running.append((positions, self._start([rows[position] for position in positions], length)))
            if len(running) >= 2 * self._streams:
                finish_oldest()
        while running:
            finish_oldest()
        return [outputs[position] for position in range(len(rows))]

    def _start(self, batch: Sequence[Row], length: int) -> Any:
        full = self._fixed_shapes and len(batch) == 1 and length > _NEARLY_FULL * self._most_tokens
        request = self._network(self._most_tokens if full else None, self._streams).create_infer_request()
        request.start_async(_padded(batch, self._most_tokens if full else min(length, self.max_tokens)))
        return request

    def _network(self, length: int | None, streams: int) -> Any:
        """For one row of this length, or for any batch. Compiled when first needed."""
        if length not in self._networks:
            with self._compiling:
                if length not in self._networks:
                    self._networks[length] = _compile(self._path, length, streams)
        return self._networks[length]


def _compile(path: Path, length: int | None, streams: int) -> Any:
    core = import_openvino().Core()
    network = core.read_model(path)
    if length:
        network.reshape({each: [1, length] for each in network.inputs})
    options = {
        "INFERENCE_PRECISION_HINT": "f32",  # Between the integer products, on every processor alike.
        "NUM_STREAMS": streams,
        "ENABLE_CPU_PINNING": False,
    }
    # Handing a short row to a second thread costs as much as it saves.
    return core.compile_model(
        network, "CPU", options | ({"INFERENCE_NUM_THREADS": 1} if streams == 1 else {})
    )


def _padded(batch: Sequence[Row], length: int) -> list[NDArray[np.int32]]:
    ids, types, present = np.zeros((3, len(batch), length), np.int32)
    for line, row in enumerate(batch):
        used = len(row.ids)
        ids[line, :used], types[line, :used], present[line, :used] = row.ids, row.types, 1
    return [ids, types, present]


def _batches(rows: Sequence[Row]) -> Iterator[tuple[list[int], int]]:
    """The positions of rows of like length, longest first, and the length to pad them to."""
    order = sorted(range(len(rows)), key=lambda position: -len(rows[position].ids))
    start = 0
    while start < len(order):
        length = -(-len(rows[order[start]].ids) // _LENGTH_STEP) * _LENGTH_STEP
        count = max(1, _BATCH_TOKENS // length)
        yield order[start : start + count], length
        start += count
