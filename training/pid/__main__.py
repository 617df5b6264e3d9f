"""Trains the symbol detector and writes it as ONNX: `make detector`."""

import sys
from pathlib import Path

import cv2
import torch
from torch.utils.data import default_collate

from training.pid.network import Detector
from training.pid.scene import SIZE
from training.pid.targets import example, losses

STEPS, BATCH = 11000, 8
REPORT_EVERY = 250


def train(steps: int, file: Path) -> None:
    torch.manual_seed(0)
    network = Detector().to(memory_format=torch.channels_last)
    matrices = [weights for weights in network.parameters() if weights.ndim == 2]
    others = [weights for weights in network.parameters() if weights.ndim != 2]
    optimisers = [torch.optim.Muon(matrices, 0.012, 0.04), torch.optim.AdamW(others, 0.004, fused=True)]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 50, 1 - step / steps))
        for optimiser in optimisers
    ]
    recent = torch.zeros(3)
    for step in range(1, steps + 1):
        ink, *wanted = default_collate([example(step * BATCH + place) for place in range(BATCH)])
        with torch.autocast("cpu", torch.bfloat16):
            output = network((ink / 255).contiguous(memory_format=torch.channels_last))
        loss = losses(output, *wanted)
        network.zero_grad()
        loss.sum().backward()
        torch.nn.utils.clip_grad_norm_(others, 5)
        for part in (*optimisers, *schedules):
            part.step()
        recent += loss.detach() / REPORT_EVERY
        if step % REPORT_EVERY == 0 or step == steps:
            print(step, "centres {:.3f}, boxes {:.3f}, classes {:.3f}".format(*recent), flush=True)
            recent.zero_()
            _export(network, file)


def _export(network: Detector, file: Path) -> None:
    axes = {"ink": {2: "height", 3: "width"}}
    sample = (torch.zeros(1, 1, SIZE, SIZE),)
    torch.onnx.export(network, sample, file, input_names=["ink"], dynamic_axes=axes, dynamo=False)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    train(int(sys.argv[2]) if sys.argv[2:] else STEPS, Path(sys.argv[1]))
