"""The network that `training/pid` trains, run on OpenVINO."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from bundwall.models.openvino_runtime import import_openvino
from bundwall_services.intake.pid.marks import Symbol
from bundwall_services.intake.pid.symbol_classes import CENTRES, CLASSES, LARGE, REACH, SCORES, SIDES, STRIDE
from bundwall_services.intake.scan.pixels import Pixels

MODEL_FILE = Path(__file__).with_name("detector.onnx")
# Memory grows with the input, so a sheet is seen in tiles. The margin takes in half an off-page connector.
TILE, MARGIN = 1152, 128
COARSEST_STRIDE = 32
FAINTEST_CENTRE = 0.25


@cache
def _network() -> Any:
    # Full precision, so that every processor finds the same symbols.
    options = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
    return import_openvino().Core().compile_model(MODEL_FILE, "CPU", options).create_infer_request()


def detect(ink: Pixels, scale: float) -> list[Symbol]:
    """Every candidate in the picture resized by `scale`, with its box in the picture's own pixels."""
    size = [max(1, round(length * scale)) for length in ink.shape[::-1]]
    resized = cv2.resize(ink, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    return list(_candidates(_outputs(np.asarray(resized, np.uint8)), scale))


def _outputs(ink: Pixels) -> NDArray[np.float32]:
    ink = np.pad(ink, [(0, -length % COARSEST_STRIDE) for length in ink.shape])
    cells = np.zeros((SCORES.start + len(CLASSES), *np.array(ink.shape) // STRIDE), np.float32)
    for top, left in product(*(range(0, length, TILE) for length in ink.shape)):
        y, x = max(0, top - MARGIN), max(0, left - MARGIN)
        tile = ink[y : top + TILE + MARGIN, x : left + TILE + MARGIN]
        output = _network().infer(tile[None, None] / np.float32(255))[0][0]
        # The next tile writes over the far margins.
        kept = output[:, (top - y) // STRIDE :, (left - x) // STRIDE :]
        cells[:, top // STRIDE :, left // STRIDE :][:, : kept.shape[1], : kept.shape[2]] = kept
    return cells


def _candidates(cells: NDArray[np.float32], scale: float) -> Iterator[Symbol]:
    is_large = np.array([name in LARGE for name in CLASSES])
    for large, odds in enumerate(cells[CENTRES]):
        heat = 1 / (1 + np.exp(-odds.clip(-20, 20)))
        peaks = (heat > FAINTEST_CENTRE) & (heat == cv2.dilate(heat, np.ones((3, 3), np.uint8)))
        for row, column in np.argwhere(peaks):
            cell, centre = cells[:, row, column], (np.array([column, row]) + 0.5) * STRIDE
            reach = np.exp(cell[SIDES]) * REACH
            x0, y0, x1, y1 = (np.concatenate([centre - reach[:2], centre + reach[2:]]) / scale).tolist()
            scores = np.where(is_large == large, np.exp(cell[SCORES] - cell[SCORES].max()), 1e-30)
            kind, _, shape = CLASSES[scores.argmax()].partition(" ")
            confidence = float(heat[row, column] * scores.max() / scores.sum()) ** 0.5
            yield Symbol(kind, shape, (x0, y0, x1, y1), confidence)
