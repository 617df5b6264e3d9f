"""What the embedder, the reranker and the span finder share: a tokenizer, and a network fed in batches."""

import json
import os
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from bundwall.memory import trim
from bundwall.models.openvino_runtime import import_openvino
from bundwall_services.inference.runners.avx2_products import convolve_products, lacks_avx512

# Small batches stay in the processor's cache, and waste little on padding.
_BATCH_TOKENS = 384
# Kernels are compiled and kept for each shape, so lengths are rounded up.
_LENGTH_STEP = 8
_MOST_STREAMS = 4
_QUERY_TOKENS = 32
_NEARLY_FULL = 0.8
# A network for batches holds about 65 MB, and is made again in a third of a second.
_UNUSED_SECONDS = 60
_FULL_ROWS_UNUSED_SECONDS = 3  # That one pays only in a bulk ingest.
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
    def __init__(
        self, folder: Path, most_tokens: int | None = None, *, full_rows: bool = False, niceness: int = 3
    ) -> None:
        """With `full_rows`, those get a network compiled for their shape, which saves a fifth of their time
        for a copy of the weights, and networks for batches go when unused. `niceness` is that of `run`,
        which so gives way to searches."""
        self.settings = json.loads((folder / "encoder.json").read_bytes())
        self.max_tokens: int = self.settings["max_tokens"]
        self._most_tokens = most_tokens or self.max_tokens
        self._tokenizer = load_tokenizer(folder)
        self._tokenizer.enable_truncation(self._most_tokens)
        self._streams = min(len(os.sched_getaffinity(0)), _MOST_STREAMS)
        self._path = folder / "encoder.xml"
        self._full_rows = full_rows
        self._niceness = niceness
        self._networks: dict[int | None, Any] = {}
        self._last_used = 0.0
        self._compiling = threading.Lock()
        self._querying = threading.Lock()
        self._queries: dict[int | None, Any] = {}  # A request for short rows, and one for the rest.

    def row(self, text: str, second: str | None = None) -> Row:
        """The tokens of a text or a pair, cut to fit."""
        most = self._most_tokens * _LONGEST_TOKEN
        encoding = self._tokenizer.encode(text[:most], second and second[:most])
        return Row(encoding.ids, encoding.type_ids, bool(encoding.overflowing) or len(text) > most)

    def run_at_once(self, row: Row) -> NDArray[np.float32]:
        """In this thread, and never behind batches. A fixed shape halves a short row's time."""
        shape = _QUERY_TOKENS if len(row.ids) <= _QUERY_TOKENS < self.max_tokens else None
        with self._querying:
            if shape not in self._queries:
                self._queries[shape] = _compile(self._path, shape, streams=1).create_infer_request()
            inputs = _padded([row], shape or min(_rounded_length(row), self.max_tokens))
            return np.array(self._queries[shape].infer(inputs)[0][0])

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
            if len(running) >= 2 * self._streams:
                finish_oldest()
        while running:
            finish_oldest()
        return [outputs[position] for position in range(len(rows))]

    def _start(self, batch: Sequence[Row], length: int) -> Any:
        full = self._full_rows and len(batch) == 1 and length > _NEARLY_FULL * self._most_tokens
        request = self._network(self._most_tokens if full else None).create_infer_request()
        request.start_async(_padded(batch, self._most_tokens if full else min(length, self.max_tokens)))
        return request

    def _network(self, length: int | None) -> Any:
        """For one row of this length, or for any batch. Compiled when first needed."""
        self._last_used = time.monotonic()
        if (network := self._networks.get(length)) is not None:
            return network
        with self._compiling:
            if length not in self._networks:
                # Linux gives each thread a niceness, and OpenVINO's threads inherit their maker's.
                with ThreadPoolExecutor(1, initializer=os.nice, initargs=(self._niceness,)) as maker:
                    self._networks[length] = maker.submit(
                        _compile, self._path, length, self._streams
                    ).result()
                if self._full_rows:
                    threading.Thread(target=self._drop_when_unused, args=[length], daemon=True).start()
            return self._networks[length]

    def _drop_when_unused(self, length: int | None) -> None:
        patience = _FULL_ROWS_UNUSED_SECONDS if length else _UNUSED_SECONDS
        time.sleep(patience)
        while (left := self._last_used + patience - time.monotonic()) > 0:
            time.sleep(left)
        with self._compiling:
            del self._networks[length]  # A request that is under way keeps it alive.
        trim()


def _compile(path: Path, length: int | None, streams: int) -> Any:
    core = import_openvino().Core()
    network = core.read_model(path)
    if narrow := lacks_avx512(core):
        convolve_products(network)
    if length:
        network.reshape({each: [1, length] for each in network.inputs})
    options = {
        "INFERENCE_PRECISION_HINT": "f32",  # Between the integer products, on every processor alike.
        "NUM_STREAMS": streams,
        "ENABLE_CPU_PINNING": False,
    }
    if streams == 1:
        # With AVX-512, handing a short row to a second thread costs as much as it saves.
        options["INFERENCE_NUM_THREADS"] = 2 if narrow else 1
    return core.compile_model(network, "CPU", options)


def _padded(batch: Sequence[Row], length: int) -> list[NDArray[np.int32]]:
    ids, types, present = np.zeros((3, len(batch), length), np.int32)
    for line, row in enumerate(batch):
        used = len(row.ids)
        ids[line, :used], types[line, :used], present[line, :used] = row.ids, row.types, 1
    return [ids, types, present]


def _rounded_length(row: Row) -> int:
    return -(-len(row.ids) // _LENGTH_STEP) * _LENGTH_STEP


def _batches(rows: Sequence[Row]) -> Iterator[tuple[list[int], int]]:
    """The positions of rows of like length, longest first, and the length to pad them to."""
    order = sorted(range(len(rows)), key=lambda position: -len(rows[position].ids))
    start = 0
    while start < len(order):
        length = _rounded_length(rows[order[start]])
        count = max(1, _BATCH_TOKENS // length)
        yield order[start : start + count], length
        start += count
