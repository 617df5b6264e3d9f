"""Reads a publisher's weights."""

from collections.abc import Iterator
from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray

from bundwall.models.describe import unsupported

Floats = NDArray[np.float32]


def read_weights(source: Path) -> Iterator[tuple[str, Floats]]:
    """By name, from every shard. Tensors of integers, such as a list of positions, are left out."""
    for path in sorted(source.glob("model*.safetensors")):
        for name, tensor in gguf.utility.SafetensorsLocal(path).tensors.items():
            if tensor.dtype in ("BF16", "F16", "F32"):
                floats = gguf.dequantize(tensor.mmap_bytes(), gguf.GGMLQuantizationType[tensor.dtype])
                yield name, floats.reshape(tensor.shape)
            elif tensor.dtype not in ("I64", "I32", "BOOL"):
                raise unsupported(f"its weights are {tensor.dtype}, and not 16- or 32-bit floats")
