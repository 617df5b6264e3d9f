"""RapidOCR's two networks, run on OpenVINO straight from the files in its wheel.

RapidOCR's own pipeline is left out: it needs over 500 MB a page, can download, and hides where each
character stands and what else it might have been.
"""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from itertools import product
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import cv2
import numpy as np

from bundwall.models.openvino_runtime import import_openvino
from bundwall_services.intake.scan.pixels import Pixels

DETECTOR, RECOGNISER = "PP-OCRv6_det_small", "PP-OCRv6_rec_small"
# The detector's memory grows with its input, so it sees the page in overlapping tiles.
TILE, OVERLAP = 320, 16
LINE_HEIGHT, STEP = 48, 8
WIDEST_LINE = 640
# Tiles or lines read at once. Each takes about 40 MB.
THREADS = 2
# The quick reading takes as many pages and lines at once as there are cores, up to this.
MOST_QUICK_THREADS = 6
SIGNS = "–—‘’“”•†‡…€™≈≤≥√✓Δμ"
EVERY = slice(None)
QUOTES = str.maketrans("‘’“”º", "''\"\"°")


@dataclass(frozen=True)
class Character:
    text: str
    # Its centre, in pixels from the left of the image.
    x: float
    certainty: float
    runner_up: str


class _Network:
    """Runs on several pictures at once, a thread to each."""

    def __init__(self, compiled: Any, threads: int) -> None:
        self._compiled, self._threads = compiled, threads
        self._requests: SimpleQueue[Any] = SimpleQueue()
        for _ in range(threads):
            self._requests.put(compiled.create_infer_request())

    def run(self, grey: Pixels, kept: slice | list[int] = EVERY) -> Pixels:
        """The output, cut to these places on its last axis."""
        tensor = np.repeat((grey.astype(np.float32) / 127.5 - 1)[None, None], 3, axis=1)
        request = self._requests.get()
        try:
            return np.array(request.infer(tensor, share_outputs=True)[0][0][..., kept])
        finally:
            self._requests.put(request)

    def release_buffers(self) -> None:
        idle = [self._requests.get() for _ in range(self._threads)]
        self._compiled.release_memory()
        for request in idle:
            self._requests.put(request)


class Models:
    """The quick ones work in bfloat16 where the processor has it, and also read common Chinese."""

    def __init__(self, quick: bool) -> None:
        self.quick = quick
        self.threads = min(len(os.sched_getaffinity(0)), MOST_QUICK_THREADS) if quick else THREADS
        openvino = import_openvino()
        folder = Path(str(distribution("rapidocr").locate_file("rapidocr/models")))
        files = {name: folder / f"{name}.onnx" for name in (DETECTOR, RECOGNISER)}
        self.hashes = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in files.items()}
        core = openvino.Core()
        # For an inspection, full precision: every processor must give the same reading.
        halved = quick and "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        options: dict[str, object] = {"INFERENCE_PRECISION_HINT": "bf16" if halved else "f32"}
        options |= {"ENABLE_CPU_PINNING": False, "INFERENCE_NUM_THREADS": self.threads}
        options |= {"NUM_STREAMS": self.threads}
        detector = core.read_model(files[DETECTOR])
        detector.reshape([1, 3, TILE, TILE])
        self._detector = _Network(core.compile_model(detector, "CPU", options), self.threads)
        recogniser = core.read_model(files[RECOGNISER])
        alphabet = ["", *recogniser.get_rt_info(["framework", "character"]).astype(str).split("\n"), " "]
        kept = [
            i
            for i, text in enumerate(alphabet)
            if text < "\u0180" or text in SIGNS or (quick and _is_common_chinese(text))
        ]
        self._alphabet = [alphabet[index].translate(QUOTES) for index in kept]
        self._kept = EVERY if quick else kept
        if quick:
            _shorten_alphabet(recogniser, kept)
            recogniser.reshape([1, 3, LINE_HEIGHT, WIDEST_LINE])
        self._recogniser = _Network(core.compile_model(recogniser, "CPU", options), self.threads)
        self._threads = ThreadPoolExecutor(self.threads)

    def warm_up(self) -> None:
        """The first run at each size is several times slower than the rest."""
        self.detect(np.zeros((TILE // 2, TILE // 2), np.uint8))
        widths = sorted([WIDEST_LINE, *range(64, 257, 32)] * THREADS, reverse=True)
        self.recognise([np.zeros((LINE_HEIGHT, width), np.uint8) for width in widths])

    def release_buffers(self) -> None:
        """They hold tens of megabytes, and cost next to nothing to make again."""
        self._detector.release_buffers()
        self._recogniser.release_buffers()

    def detect(self, grey: Pixels) -> Pixels:
        """A mask of the middles of lines of text."""
        stride = TILE - 2 * OVERLAP
        padded = cv2.copyMakeBorder(grey, OVERLAP, TILE, OVERLAP, TILE, cv2.BORDER_CONSTANT, value=(255,))
        found = np.zeros_like(padded)

        def look(corner: tuple[int, ...]) -> None:
            top, left = corner
            tile = padded[top : top + TILE, left : left + TILE]
            if np.count_nonzero(tile[OVERLAP:-OVERLAP, OVERLAP:-OVERLAP] < 170) > 8:
                middle = self._detector.run(tile)[0, OVERLAP:-OVERLAP, OVERLAP:-OVERLAP]
                found[top : top + stride, left : left + stride] = middle > 0.3

        list(self._threads.map(look, product(*(range(0, length, stride) for length in grey.shape))))
        return found[: grey.shape[0], : grey.shape[1]]

    def recognise(self, lines: Sequence[Pixels], stretches: Sequence[float] = ()) -> list[list[Character]]:
        """Reads lines of dark text on white, several at once."""
        scaled = [_scaled(*line) for line in zip(lines, stretches or [1.0] * len(lines), strict=True)]
        widths = [line.shape[1] for line in scaled]
        batches = _packed(widths) if self.quick else [[index] for index in range(len(lines))]

        def read(batch: list[int]) -> dict[int, list[Character]]:
            chances, found, start = self._chances([scaled[index] for index in batch]), {}, 0
            for index in batch:
                end = len(chances) if index == batch[-1] else start + _room(widths[index]) // STEP
                found[index] = self._characters(chances[start:end], lines[index].shape[1] / widths[index])
                start = end
            return found

        found = {index: line for batch in self._threads.map(read, batches) for index, line in batch.items()}
        return [found[index] for index in range(len(lines))]

    def _chances(self, lines: list[Pixels]) -> Pixels:
        """Of each character at each step along the lines, set end to end."""
        # Each new width is compiled and kept, so there are few of them. Having only one halves the time.
        step = WIDEST_LINE if self.quick else 32 if lines[0].shape[1] < 256 else 128
        image = np.full((LINE_HEIGHT, max(-(-lines[0].shape[1] // step) * step, 64)), 255, np.uint8)
        start = 0
        for line in lines:
            image[:, start : start + line.shape[1]] = line
            start += _room(line.shape[1])
        return self._recogniser.run(image, self._kept)

    def _characters(self, chances: Pixels, scale: float) -> list[Character]:
        characters, start = [], 0
        best = chances.argmax(axis=1)
        for end in [*np.flatnonzero(np.diff(best)) + 1, len(best)]:
            if index := best[start]:
                peak = chances[start + chances[start:end, index].argmax()]
                certainty, peak[index] = float(peak[index]), -1
                x = float((start + end) / 2 * STEP * scale)
                characters.append(
                    Character(self._alphabet[index], x, certainty, self._alphabet[peak.argmax()])
                )
            start = end
        return characters


def _scaled(grey: Pixels, stretch: float) -> Pixels:
    width = min(max(round(grey.shape[1] * stretch * LINE_HEIGHT / grey.shape[0]), STEP), WIDEST_LINE)
    return cv2.resize(grey, (width, LINE_HEIGHT), interpolation=cv2.INTER_CUBIC)


def _room(width: int) -> int:
    """A line's width in whole steps, and one more to part it from the next."""
    return -(-width // STEP) * STEP + STEP


def _packed(widths: list[int]) -> list[list[int]]:
    """Which lines share the recogniser's one width: the widest first, each where it first fits."""
    batches: list[list[int]] = []
    free: list[int] = []
    for index in sorted(range(len(widths)), key=lambda index: -widths[index]):
        home = next((at for at, space in enumerate(free) if space >= widths[index]), len(free))
        if home == len(free):
            batches.append([])
            free.append(WIDEST_LINE)
        batches[home].append(index)
        free[home] -= _room(widths[index])
    return batches


def _is_common_chinese(text: str) -> bool:
    """The first level of GB 2312, and its punctuation."""
    return b"\xb0" <= text.encode("gb2312", "ignore") < b"\xd8" or text in "，。、；：（）《》"


def _shorten_alphabet(recogniser: Any, kept: list[int]) -> None:
    """A third of the recogniser's work goes into scoring 18,000 characters."""
    from openvino import opset13

    operations = recogniser.get_ordered_ops()
    for kind in ("MatMul", "Add"):
        last = next(operation for operation in reversed(operations) if operation.get_type_name() == kind)
        weights = next(port for port in last.inputs() if port.get_partial_shape().is_static)
        weights.replace_source_output(opset13.gather(weights.get_source_output(), kept, -1).output(0))
    recogniser.validate_nodes_and_infer_types()


@cache
def load_models(quick: bool) -> Models:
    return Models(quick)


def text_of(characters: list[Character]) -> str:
    return "".join(character.text for character in characters).strip()
