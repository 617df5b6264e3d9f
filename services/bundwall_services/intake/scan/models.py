"""RapidOCR's two networks, run on OpenVINO straight from the files in its wheel.

RapidOCR's own pipeline is left out: it needs over 500 MB a page, can download, and hides where each
character stands and what else it might have been.
"""

import hashlib
import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

import cv2
import numpy as np

from bundwall_services.intake.scan.pixels import Pixels

T = TypeVar("T")
R = TypeVar("R")
DETECTOR, RECOGNISER = "PP-OCRv6_det_small", "PP-OCRv6_rec_small"
# The detector's memory grows with its input, so it sees the page in overlapping tiles.
TILE, OVERLAP = 320, 16
LINE_HEIGHT, STEP = 48, 8
WIDEST_LINE = 640
# Lines read at once. Each takes about 40 MB.
THREADS = 2
SIGNS = "–—‘’“”•†‡…€™≈≤≥√✓Δμ"
QUOTES = str.maketrans("‘’“”º", "''\"\"°")


@dataclass(frozen=True)
class Character:
    text: str
    # Its centre, in pixels from the left of the image.
    x: float
    certainty: float
    runner_up: str


class Models:
    def __init__(self) -> None:
        # Importing OpenVINO's converter starts its telemetry. It is optional, so shut it out.
        os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
        sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
        import openvino

        folder = Path(str(distribution("rapidocr").locate_file("rapidocr/models")))
        files = {name: folder / f"{name}.onnx" for name in (DETECTOR, RECOGNISER)}
        self.hashes = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in files.items()}
        # Full precision, so that every processor gives the same reading.
        options: dict[str, object] = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
        options["INFERENCE_NUM_THREADS"] = THREADS
        core = openvino.Core()
        detector = core.read_model(files[DETECTOR])
        detector.reshape([1, 3, TILE, TILE])
        self._detector = core.compile_model(detector, "CPU", options).create_infer_request()
        recogniser = core.read_model(files[RECOGNISER])
        alphabet = ["", *recogniser.get_rt_info(["framework", "character"]).astype(str).split("\n"), " "]
        compiled = core.compile_model(recogniser, "CPU", options | {"NUM_STREAMS": THREADS})
        self._recognisers: SimpleQueue[Any] = SimpleQueue()
        for _ in range(THREADS):
            self._recognisers.put(compiled.create_infer_request())
        self._threads = ThreadPoolExecutor(THREADS)
        self._kept = [index for index, text in enumerate(alphabet) if text < "\u0180" or text in SIGNS]
        self._alphabet = [alphabet[index].translate(QUOTES) for index in self._kept]

    def each(self, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Does work that recognises text on several items at once."""
        return list(self._threads.map(work, items))

    def warm_up(self) -> None:
        """The first run at each size is several times slower than the rest."""
        self.detect(np.zeros((TILE // 2, TILE // 2), np.uint8))
        widths = sorted([WIDEST_LINE, *range(64, 257, 32)] * THREADS, reverse=True)
        self.each(self.recognise, [np.zeros((LINE_HEIGHT, width), np.uint8) for width in widths])

    def detect(self, grey: Pixels) -> Pixels:
        """A mask of the middles of lines of text."""
        stride = TILE - 2 * OVERLAP
        padded = cv2.copyMakeBorder(grey, OVERLAP, TILE, OVERLAP, TILE, cv2.BORDER_CONSTANT, value=(255,))
        found = np.zeros_like(padded)
        for top in range(0, grey.shape[0], stride):
            for left in range(0, grey.shape[1], stride):
                tile = padded[top : top + TILE, left : left + TILE]
                if np.count_nonzero(tile[OVERLAP:-OVERLAP, OVERLAP:-OVERLAP] < 170) > 8:
                    chance = self._detector.infer(_tensor(tile), share_outputs=True)[0][0, 0]
                    middle = chance[OVERLAP:-OVERLAP, OVERLAP:-OVERLAP]
                    found[top : top + stride, left : left + stride] = middle > 0.3
        return found[: grey.shape[0], : grey.shape[1]]

    def recognise(self, grey: Pixels, stretch: float = 1.0) -> list[Character]:
        """Reads one line of dark text on white."""
        width = min(max(round(grey.shape[1] * stretch * LINE_HEIGHT / grey.shape[0]), STEP), WIDEST_LINE)
        # Each new width is compiled and kept, so there are few of them.
        step = 32 if width < 256 else 128
        line = np.full((LINE_HEIGHT, max(-(-width // step) * step, 64)), 255, np.uint8)
        line[:, :width] = cv2.resize(grey, (width, LINE_HEIGHT), interpolation=cv2.INTER_CUBIC)
        request = self._recognisers.get()
        try:
            chances = request.infer(_tensor(line), share_outputs=True)[0][0][:, self._kept]
        finally:
            self._recognisers.put(request)
        characters, start = [], 0
        best = chances.argmax(axis=1)
        for end in [*np.flatnonzero(np.diff(best)) + 1, len(best)]:
            if index := best[start]:
                peak = chances[start + chances[start:end, index].argmax()]
                x = (start + end) / 2 * STEP * grey.shape[1] / width
                second = self._alphabet[np.argpartition(peak, -2)[-2]]
                characters.append(Character(self._alphabet[index], float(x), float(peak[index]), second))
            start = end
        return characters


def _tensor(grey: Pixels) -> Pixels:
    return np.repeat((grey.astype(np.float32) / 127.5 - 1)[None, None], 3, axis=1)


@cache
def models() -> Models:
    return Models()


def text_of(characters: list[Character]) -> str:
    return "".join(character.text for character in characters).strip()
