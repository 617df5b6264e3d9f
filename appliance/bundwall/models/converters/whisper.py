"""Turns Whisper's safetensors into CTranslate2's format with 8-bit weights. Its own converter needs torch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from tokenizers import Tokenizer

from bundwall.models.converters.weights import Floats, read_weights

_SECONDS_A_TIMESTAMP = 0.02


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _Filler({name.removeprefix("model."): each for name, each in read_weights(source)}).fill(spec)
    generation = json.loads((source / "generation_config.json").read_bytes())
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.register_vocabulary(_vocabulary(source, config["vocab_size"]))
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(source / name, target / name)


def _vocabulary(source: Path, size: int) -> list[str]:
    ids = Tokenizer.from_file(str(source / "tokenizer.json")).get_vocab()
    timestamps = [f"<|{step * _SECONDS_A_TIMESTAMP:.2f}|>" for step in range(size - len(ids))]
    return sorted(ids, key=ids.__getitem__) + timestamps  # Older tokenizers leave these out.


class _Filler:
    def __init__(self, weights: dict[str, Floats]) -> None:
        self._weights = weights

    def fill(self, spec: Any) -> None:
        self._linear(spec.encoder.conv1, "encoder.conv1")
        self._linear(spec.encoder.conv2, "encoder.conv2")
        for half, name in ((spec.encoder, "encoder"), (spec.decoder, "decoder")):
            half.position_encodings.encodings = self._weights[f"{name}.embed_positions.weight"]
            self._norm(half.layer_norm, f"{name}.layer_norm")
            for number, layer in enumerate(half.layer):
                self._layer(layer, f"{name}.layers.{number}")
        for number, layer in enumerate(spec.decoder.layer):
            name = f"decoder.layers.{number}.encoder_attn"
            self._attention(layer.attention, name, ["q_proj"], ["k_proj", "v_proj"], ["out_proj"])
        spec.decoder.embeddings.weight = self._weights["decoder.embed_tokens.weight"]
        spec.decoder.projection.weight = self._weights.get("proj_out.weight", spec.decoder.embeddings.weight)

    def _layer(self, layer: Any, name: str) -> None:
        self._attention(
            layer.self_attention, f"{name}.self_attn", ["q_proj", "k_proj", "v_proj"], ["out_proj"]
        )
        self._norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
        self._linear(layer.ffn.linear_0, f"{name}.fc1")
        self._linear(layer.ffn.linear_1, f"{name}.fc2")

    def _attention(self, attention: Any, name: str, *fused: list[str]) -> None:
        self._norm(attention.layer_norm, f"{name}_layer_norm")
        for linear, parts in zip(attention.linear, fused, strict=True):
            self._linear(linear, *(f"{name}.{part}" for part in parts))

    def _linear(self, linear: Any, *names: str) -> None:
        matrices = [self._weights[f"{name}.weight"] for name in names]
        no_bias = np.zeros(len(matrices[0]), np.float32)
        linear.weight = np.concatenate(matrices)
        linear.bias = np.concatenate([self._weights.get(f"{name}.bias", no_bias) for name in names])

    def _norm(self, norm: Any, name: str) -> None:
        norm.gamma, norm.beta = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
