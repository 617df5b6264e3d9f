"""Restates an encoder's 8-bit products as 1x1 convolutions, which give the same sums.

Without AVX-512, OpenVINO's 8-bit product is no faster than a floating one, but its convolution is twice as
fast. A model's files serve every processor, so this is done as it loads.
"""

from typing import Any

import numpy as np

from bundwall.models.openvino_runtime import import_openvino

ops = import_openvino().opset15


def lacks_avx512(core: Any) -> bool:
    """OpenVINO lists this capability just where it uses AVX-512."""
    return "WINOGRAD" not in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def convolve_products(network: Any) -> None:
    for product in network.get_ordered_ops():
        if product.get_type_name() == "MatMul":
            rounding, weights = _sources(product)
            if rounding.get_type_name() == "FakeQuantize":
                product.output(0).replace(_convolution(rounding, weights).output(0))
    network.validate_nodes_and_infer_types()


def _convolution(rounding: Any, weights: Any) -> Any:
    states, low, high, *_ = rounding.input_values()
    converted, steps = _sources(weights)
    (whole,) = _sources(converted)
    # Given signed inputs, the kernel would halve the weights. So they are raised to 0, and that is taken off.
    lift, top = -low.get_node().data.item(), high.get_node().data.item()
    image = ops.transpose(ops.unsqueeze(states, 1), np.array([0, 3, 1, 2]))
    unsigned = ops.fake_quantize(image, low, high, np.float32(0), np.float32(top + lift), 256)
    kernels = ops.convert(ops.unsqueeze(whole, [2, 3]), "f32") * ops.unsqueeze(steps, [2, 3])
    sums = ops.convolution(unsigned, kernels, [1, 1], [0, 0], [0, 0], [1, 1])
    lifted = (whole.data.sum(axis=1, keepdims=True) * steps.data * lift).astype(np.float32)
    return ops.squeeze(ops.transpose(sums - lifted[None, ..., None], np.array([0, 2, 3, 1])), 1)


def _sources(node: Any) -> list[Any]:
    return [port.get_node() for port in node.input_values()]
