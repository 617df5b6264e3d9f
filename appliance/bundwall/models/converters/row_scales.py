"""Gives each row of a network's 8-bit weights one scale, where GGUF has one for every 32 weights.

Unpacking them is most of the time of each token written, and this way it takes a third less.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np

from bundwall.models.openvino_runtime import import_openvino

ov = import_openvino()
ops = ov.opset15
_LONGEST_RUN = 128  # Inputs that share a scale. With more, one large input blurs too many others.
_UNPACKING = ("Convert", "Reshape", "Multiply", "Subtract", "Convert", "Constant")  # From the user's end.


def scale_by_row(source: Path, target: Path) -> None:
    network = ov.Core().read_model(source)
    run = _LONGEST_RUN
    for node in network.get_ordered_ops():
        if chain := _unpacking(node):
            _, _, multiply, subtract, _, packed = chain
            zeros, steps = _constant(subtract.input_value(1)), _constant(multiply.input_value(1))
            rows = ((packed.data.astype(np.float32) - zeros) * steps).reshape(len(steps), -1)
            constants = _pack(rows)
            run = math.gcd(run, rows.shape[1])
            # The embeddings are also the last layer. Unpacked once for both, they would be kept as floats.
            for user in node.output(0).get_target_inputs():
                user.replace_source_output(_unpack(*constants).output(0))
    network.set_rt_info(str(run), ["runtime_options", "DYNAMIC_QUANTIZATION_GROUP_SIZE"])
    ov.save_model(network, target, compress_to_fp16=False)


def _unpacking(node: Any) -> list[Any]:
    """The nodes that make a matrix of floats from packed weights, if this is the last of such."""
    chain = [node]
    while len(chain) < len(_UNPACKING) and chain[-1].get_input_size():
        chain.append(chain[-1].input_value(0).get_node())
    return chain if tuple(each.get_type_name() for each in chain) == _UNPACKING else []


def _constant(output: Any) -> Any:
    node = output.get_node()
    return _constant(node.input_value(0)) if node.get_input_size() else node.data.astype(np.float32)


def _pack(rows: Any) -> tuple[Any, Any, Any]:
    low, high = rows.min(axis=1, keepdims=True, initial=0), rows.max(axis=1, keepdims=True, initial=0)
    steps = np.maximum((high - low) / 255, np.finfo(np.float32).tiny)
    zeros = np.rint(-low / steps)
    return np.rint(rows / steps + zeros).clip(0, 255).astype(np.uint8), zeros.astype(np.uint8), steps


def _unpack(packed: Any, zeros: Any, steps: Any) -> Any:
    whole, middle = (ops.convert(ops.constant(each, shared_memory=True), "f32") for each in (packed, zeros))
    return ops.multiply(ops.subtract(whole, middle), ops.constant(steps))
