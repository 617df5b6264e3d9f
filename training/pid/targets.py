"""What the network should answer for a scene, and how far its answer is from that."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from bundwall_services.intake.pid.symbol_classes import CENTRES, CLASSES, LARGE, REACH, SCORES, SIDES, STRIDE
from training.pid.scene import SIZE, draw_scene

CELLS = (np.arange(SIZE // STRIDE, dtype=np.float32) + 0.5) * STRIDE
DISTANT_SHARE = 5  # One scene in this many.


def example(seed: int) -> tuple[np.ndarray, ...]:
    """The ink; the centres' heat and where it counts; and each cell's sides, class and weight."""
    distant = seed % DISTANT_SHARE == 0
    ink, symbols = draw_scene(seed, distant)
    grid = (len(CELLS), len(CELLS))
    heat, counted = np.zeros((2, *grid), np.float32), np.ones((2, *grid), np.float32)
    sides, classes, weight = (
        np.ones((4, *grid), np.float32),
        np.zeros(grid, np.int64),
        np.zeros(grid, np.float32),
    )
    counted[0] = not distant
    for name, box in symbols:
        level, size = int(name in LARGE), box[2:] - box[:2]
        shown = box.clip(0, SIZE)
        if distant and not level:
            continue
        if np.prod(shown[2:] - shown[:2]) < 0.85 * np.prod(size):
            x0, y0, x1, y1 = (shown / STRIDE).round().astype(int)
            counted[level, y0:y1, x0:x1] = 0
            continue
        (x, y), (wide, tall) = (box[:2] + box[2:]) / 2, np.maximum(size * 0.12, 2.2)
        bell = np.outer(np.exp(-(((CELLS - y) / tall) ** 2) / 2), np.exp(-(((CELLS - x) / wide) ** 2) / 2))
        bell /= bell.max()
        heat[level] = np.maximum(heat[level], bell)
        rows, columns = np.nonzero(bell > 0.25)
        reach = [CELLS[columns] - box[0], CELLS[rows] - box[1], box[2] - CELLS[columns], box[3] - CELLS[rows]]
        sides[:, rows, columns] = np.maximum(reach, 0.5)
        classes[rows, columns] = CLASSES.index(name)
        weight[rows, columns] = bell[rows, columns] / bell[rows, columns].sum() * (2 if level else 1)
    return ink[None], heat, counted, sides, classes, weight


def losses(
    output: Tensor, heat: Tensor, counted: Tensor, sides: Tensor, classes: Tensor, weight: Tensor
) -> Tensor:
    """For centres, boxes and classes, each per symbol."""
    odds = output[:, CENTRES].float()
    # The heat is a soft target, since nobody can tell the very middle of a vessel. Each symbol's cells share
    # one symbol's weight, so that large ones do not drown the small.
    share = torch.where(heat > 0.25, (weight[:, None] * 3).clamp(0.12, 1), 0.5) * counted
    surprise = functional.binary_cross_entropy_with_logits(odds, heat, reduction="none")
    centres = (surprise * (odds.sigmoid() - heat) ** 2 * share).sum() * 4
    near = weight > 0
    cells, wanted = output.permute(0, 2, 3, 1)[near].float(), sides.permute(0, 2, 3, 1)[near]
    found = cells[:, SIDES].clamp(max=4).exp() * REACH
    shared = _area(torch.minimum(found, wanted))
    boxes = -(shared / (_area(found) + _area(wanted) - shared)).log() @ weight[near]
    kinds = functional.cross_entropy(cells[:, SCORES], classes[near], reduction="none") @ weight[near]
    return torch.stack([centres, boxes * 1.5, kinds]) / weight.sum().clamp(min=1)


def _area(sides: Tensor) -> Tensor:
    return (sides[:, 0] + sides[:, 2]) * (sides[:, 1] + sides[:, 3])
