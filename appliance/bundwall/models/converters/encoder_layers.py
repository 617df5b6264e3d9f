"""The layers of a transformer encoder as OpenVINO nodes, and their saving with 8-bit products."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bundwall.models.converters.weights import Floats
from bundwall.models.openvino_runtime import import_openvino

ov = import_openvino()
ops = ov.opset15
Node = Any

# A CPU without VNNI adds two products in 16 bits. With weights up to 63 that sum cannot overflow.
_LARGEST_WEIGHT = 63


def constant(value: object) -> Node:
    return ops.constant(np.ascontiguousarray(value, np.float32), shared_memory=True)


class Layers:
    """Builds in floating point, on states of [batch, tokens, width], from weights named as in safetensors."""

    def __init__(self, weights: Mapping[str, Floats], heads: int, epsilon: float) -> None:
        self.weights = weights
        self.heads = heads
        self.epsilon = epsilon
        self.normalised_inputs: dict[str, Node] = {}  # By the first layer that they feed.

    def look_up(self, ids: Node, name: str) -> Node:
        return ops.gather(constant(self.weights[f"{name}.weight"]), ids, 0)

    def normalise(self, states: Node, name: str) -> Node:
        unit = ops.mvn(states, np.array([-1]), True, self.epsilon, "inside_sqrt")
        return unit * constant(self.weights[f"{name}.weight"]) + constant(self.weights[f"{name}.bias"])

    def exact_linear(self, states: Node, name: str) -> Node:
        matrix, bias = self._linear_weights([name])
        return ops.matmul(states, constant(matrix), False, True) + constant(bias)

    def attend(self, states: Node, names: Sequence[str], mask: Node = None) -> Node:
        """`names` are the query, key, value and output layers. `mask` is added to the scores."""
        *projections, output = names
        self.normalised_inputs[names[0]] = states
        width = len(self.weights[f"{output}.bias"])
        by_head, heads_first = np.array([0, 0, self.heads, width // self.heads]), np.array([0, 2, 1, 3])
        query, key, value = (
            ops.transpose(ops.reshape(part, by_head, True), heads_first)
            for part in ops.split(self._linear(states, *projections), 2, 3).outputs()
        )
        mixed = ops.transpose(ops.scaled_dot_product_attention(query, key, value, mask), heads_first)
        return self._linear(ops.reshape(mixed, np.array([0, 0, width]), True), output)

    def feed_forward(self, states: Node, widen: str, narrow: str, gelu: str) -> Node:
        self.normalised_inputs[widen] = states
        return self._linear(ops.gelu(self._linear(states, widen), gelu), narrow)

    def _linear(self, states: Node, *names: str) -> Node:
        """The named layers' outputs, side by side."""
        return ops.concat([self.exact_linear(states, name) for name in names], -1)

    def _linear_weights(self, names: Sequence[str]) -> tuple[Floats, Floats]:
        matrices, biases = ([self.weights[f"{name}.{part}"] for name in names] for part in ("weight", "bias"))
        return np.concatenate(matrices), np.concatenate(biases)


class _EightBitLayers(Layers):
    """Each token is scaled to 8 bits by itself, so no range can be exceeded and rows stay independent."""

    def __init__(self, exact: Layers, samples: Mapping[str, Floats]) -> None:
        super().__init__(exact.weights, exact.heads, exact.epsilon)
        self._samples = samples

    def look_up(self, ids: Node, name: str) -> Node:
        table, steps = _whole_numbers(self.weights[f"{name}.weight"], 127)
        return ops.convert(ops.gather(table, ids, 0), "f32") * ops.gather(steps, ids, 0)

    def _linear(self, states: Node, *names: str) -> Node:
        matrix, bias = self._linear_weights(names)
        if (sample := self._samples.get(names[0])) is not None:
            # After a normalisation a few channels dwarf the rest, and would take all 8 bits for themselves.
            # Their mean moves into the bias, and half of their excess into the weights.
            mean = sample.mean(axis=(0, 1))
            spread = np.abs(sample - mean).max(axis=(0, 1))
            excess = np.sqrt(np.maximum(spread / np.median(spread), 1))
            states = states * constant(1 / excess) + constant(-mean / excess)
            matrix, bias = matrix * excess, bias + matrix @ mean
        peak = ops.maximum(ops.reduce_max(ops.abs(states), np.array([-1]), True), constant(1e-6))
        low, high = constant(-128 / 127), constant(1)
        rounded = ops.fake_quantize(states * (constant(1) / peak), low, high, low, high, 256)
        whole, steps = _whole_numbers(matrix, _LARGEST_WEIGHT)
        return ops.matmul(rounded, ops.convert(whole, "f32") * steps, False, True) * peak + constant(bias)


def _whole_numbers(rows: Floats, largest: int) -> tuple[Node, Node]:
    """Each row as integers, and the factor that restores it."""
    steps = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-12) / largest
    return ops.constant(np.rint(rows / steps).astype(np.int8)), constant(steps)


def save_in_eight_bits(build: Callable[[Layers], Any], exact: Layers, sample: list[Any], path: Path) -> None:
    """Builds the network twice: exactly, to see how its channels behave on the sample, then in 8 bits."""
    inputs = build(exact).get_parameters()
    probe = ov.Model(list(exact.normalised_inputs.values()), inputs)
    seen = ov.Core().compile_model(probe, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(sample).to_tuple()
    eight_bit = _EightBitLayers(exact, dict(zip(exact.normalised_inputs, seen, strict=True)))
    ov.save_model(build(eight_bit), path, compress_to_fp16=False)
