"""A small fully convolutional network that marks each symbol's centre, box and class."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bundwall_services.intake.pid.symbol_classes import CENTRES, CLASSES, SCORES

WIDTHS = (32, 64, 80, 96)
PYRAMID = 48


class _Layer(nn.Module):
    """A 3 by 3 convolution whose weights are a matrix, which is all that the Muon optimiser takes."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.matrix = nn.Parameter(torch.randn(outputs, 9 * inputs) / (9 * inputs) ** 0.5)
        self.norm, self.stride = nn.BatchNorm2d(outputs), stride

    def forward(self, features: Tensor) -> Tensor:
        kernel = self.matrix.view(self.norm.num_features, 3, 3, -1).permute(0, 3, 1, 2)
        return self.norm(functional.conv2d(features, kernel, None, self.stride, 1)).relu_()


class _Stage(nn.Module):
    def __init__(self, entry: nn.Module, width: int, depth: int) -> None:
        super().__init__()
        self.entry, self.body = entry, nn.Sequential(*(_Layer(width, width) for _ in range(depth)))

    def forward(self, features: Tensor) -> Tensor:
        features = self.entry(features)
        return features + self.body(features)


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # Folding pixels into channels keeps all detail, and nothing is computed at full size.
        stem = nn.Sequential(nn.PixelUnshuffle(4), _Layer(16, WIDTHS[0]))
        self.stages = nn.ModuleList([_Stage(stem, WIDTHS[0], 2)])
        for inputs, width, depth in zip(WIDTHS, WIDTHS[1:], (2, 2, 3), strict=False):
            self.stages.append(_Stage(_Layer(inputs, width, 2), width, depth))
        self.laterals = nn.ModuleList(nn.Conv2d(width, PYRAMID, 1) for width in WIDTHS)
        self.merges = nn.ModuleList(_Layer(PYRAMID, PYRAMID) for _ in WIDTHS[1:])
        self.head = nn.Conv2d(PYRAMID, SCORES.start + len(CLASSES), 1)
        with torch.no_grad():
            self.head.weight *= 0.2
            self.head.bias[CENTRES] = -4.5

    def forward(self, ink: Tensor) -> Tensor:
        levels = []
        for stage, lateral in zip(self.stages, self.laterals, strict=True):
            ink = stage(ink)
            levels.append(lateral(ink))
        features = levels.pop()
        for merge in self.merges:
            features = merge(levels.pop() + functional.interpolate(features, scale_factor=2.0))
        return self.head(features)
