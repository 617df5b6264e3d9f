"""Turns SmolVLM into two OpenVINO networks: one sees a tile of a picture, and a Llama writes about it."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from bundwall.models.converters import llama
from bundwall.models.converters.encoder_layers import Layers, constant, ops, ov, save_in_eight_bits
from bundwall.models.converters.weights import Floats, read_weights

_SEER, _WRITER = "model.vision_model.", "model.text_model."
_CONNECTOR = "model.connector.modality_projection.proj.weight"
_ATTENTION = ("q_proj", "k_proj", "v_proj", "out_proj")


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    with TemporaryDirectory(dir=target) as scratch:
        text_half, converted = Path(scratch, "source"), Path(scratch, "converted")
        _publish_text_half(source, config, text_half)
        converted.mkdir()
        llama.convert(text_half, converted)
        _save_writer(converted / "openvino_model.xml", config, target / "writer.xml")
    _save_seer(source, config, target / "seer.xml")
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


def _publish_text_half(source: Path, config: dict[str, Any], folder: Path) -> None:
    """As if it were a language model by itself."""
    folder.mkdir()
    weights = {
        name.replace(_WRITER, "model."): each.astype(np.float16)
        for name, each in read_weights(source)
        if name.startswith((_WRITER, "lm_head."))
    }
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config["text_config"]), encoding="utf-8")
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(source / name, folder / name)


def _save_writer(language_model: Path, config: dict[str, Any], path: Path) -> None:
    """With a further input, `seen`, whose rows stand in for the embeddings of the <image> tokens."""
    network = ov.Core().read_model(language_model)
    ids = embeddings = network.input("input_ids").get_node()
    while embeddings.get_type_name() != "Gather" or embeddings.get_element_type() == ov.Type.i64:
        readers = (each.get_node() for each in embeddings.output(0).get_target_inputs())
        embeddings = next(each for each in readers if each.get_type_name() != "ShapeOf")
    readers = embeddings.output(0).get_target_inputs()
    seen = ops.parameter([-1, -1, config["text_config"]["hidden_size"]], np.float32)
    seen.output(0).set_names({"seen"})
    merged = ops.select(
        ops.unsqueeze(ops.equal(ids, np.int64(config["image_token_id"])), 2), seen, embeddings
    )
    for reader in readers:
        reader.replace_source_output(merged.output(0))
    network.add_parameters([seen])
    ov.save_model(network, path, compress_to_fp16=False)


def _save_seer(source: Path, config: dict[str, Any], path: Path) -> None:
    weights = {
        name.removeprefix(_SEER): each for name, each in read_weights(source) if not name.startswith(_WRITER)
    }
    vision = config["vision_config"]
    layers = Layers(weights, vision["num_attention_heads"], vision.get("layer_norm_eps", 1e-6))
    sample = _test_card(vision["image_size"])
    save_in_eight_bits(lambda layers: _seer(layers, config), layers, [sample[None]], path)


def _seer(layers: Layers, config: dict[str, Any]) -> Any:
    vision, weights = config["vision_config"], layers.weights
    side, patch, merge = vision["image_size"], vision["patch_size"], config["scale_factor"]
    pixels = ops.parameter([1, side, side, 3], np.float32, name="pixels")
    kernel = weights["embeddings.patch_embedding.weight"].transpose(0, 2, 3, 1)
    patches = _squares(pixels * constant(2 / 255) - constant(1), side, patch)
    states = ops.matmul(patches, constant(kernel.reshape(len(kernel), -1)), False, True) + constant(
        weights["embeddings.patch_embedding.bias"] + weights["embeddings.position_embedding.weight"]
    )
    for number in range(vision.get("num_hidden_layers", 12)):
        layer = f"encoder.layers.{number}"
        projections = [f"{layer}.self_attn.{name}" for name in _ATTENTION]
        states += layers.attend(layers.normalise(states, f"{layer}.layer_norm1"), projections)
        normalised = layers.normalise(states, f"{layer}.layer_norm2")
        states += layers.feed_forward(normalised, f"{layer}.mlp.fc1", f"{layer}.mlp.fc2", "tanh")
    merged = _squares(layers.normalise(states, "post_layernorm"), side // patch, merge)
    return ov.Model([ops.matmul(merged, constant(weights[_CONNECTOR]), False, True)], [pixels])


def _squares(grid: Any, side: int, step: int) -> Any:
    """A token for each step-by-step square of the grid."""
    across = side // step
    blocks = ops.reshape(grid, np.array([across, step, across, -1]), False)
    return ops.reshape(ops.transpose(blocks, np.array([0, 2, 1, 3])), np.array([1, across**2, -1]), False)


def _test_card(side: int) -> Floats:
    """Plain areas, edges and grain, as a picture has."""
    random = np.random.default_rng(0)
    areas = random.uniform(0, 255, (9, 9, 3))[np.ix_(*[np.arange(side) * 9 // side] * 2)]
    grain = random.normal(0, 1, areas.shape) * np.linspace(0, 40, side)[:, None, None]
    return np.clip(areas + grain, 0, 255).astype(np.float32)
