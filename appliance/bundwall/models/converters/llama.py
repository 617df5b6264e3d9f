"""Turns a Llama-type model's safetensors into OpenVINO's own format with 8-bit weights, without torch.

OpenVINO GenAI builds the network from a GGUF file and saves it; the saved form is memory-mapped when loaded.
"""

import json
import tempfile
from pathlib import Path
from typing import Any

import gguf
from tokenizers import Tokenizer

from bundwall.models.converters.row_scales import scale_by_row
from bundwall.models.converters.weights import read_weights
from bundwall.models.describe import unsupported
from bundwall.models.openvino_runtime import import_openvino_genai

_NETWORK = "openvino_model.xml"
_EIGHT_BIT = gguf.GGMLQuantizationType.Q8_0
_SAMPLE = "It's 12.75 mm at CML-04 (±0.1 mm; 1,250 °C).\n\ndef rate(a,  b):\n    return a / b  # DON'T round"


def convert(source: Path, target: Path) -> None:
    _check_supported(source)
    genai = import_openvino_genai()
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        between = Path(scratch, "model.gguf")
        write_gguf(source, between)
        genai.LLMPipeline(between, "CPU", enable_save_ov_model=True)
        between.unlink()
        scale_by_row(between.with_name(_NETWORK), target / _NETWORK)
        for path in between.parent.glob("*tokenizer.*"):
            path.rename(target / path.name)
    ours = genai.Tokenizer(target).encode(_SAMPLE, add_special_tokens=False).input_ids.data[0].tolist()
    publishers = Tokenizer.from_file(str(source / "tokenizer.json"))
    if ours != publishers.encode(_SAMPLE, add_special_tokens=False).ids:
        raise unsupported("its tokenizer splits text in a way that the engine's does not")


def _check_supported(source: Path) -> None:
    """The engine would load such a model, and then write nonsense."""
    config = json.loads((source / "config.json").read_bytes())
    plain = {"hidden_act": "silu", "head_dim": config["hidden_size"] // config["num_attention_heads"]}
    for setting in ("rope_scaling", "attention_bias", "mlp_bias", "quantization_config", *plain):
        if config.get(setting) and config[setting] != plain.get(setting):
            raise unsupported(f"the embedded engine does not run a Llama with this {setting}")
    if _rope(config).get("rope_type", "default") != "default":
        raise unsupported("the embedded engine does not run a Llama with this rope_type")
    if not (source / "tokenizer.json").exists():
        raise unsupported("it has no tokenizer.json")
    if not gguf.SpecialVocab(source).chat_template:
        raise unsupported("it has no chat template, so it is not tuned to follow instructions")


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    return config.get("rope_parameters") or config


def write_gguf(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    _describe_network(writer, config)
    _describe_tokenizer(writer, source, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, weights in read_weights(source):
        gguf_name = names.get_name(name, try_suffixes=[".weight"])
        assert gguf_name, f"GGUF has no name for {name}"
        if count := heads.get(name.split(".")[-2]):
            # GGUF keeps the two halves of each rotary pair side by side.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        if weights.ndim == 1:
            writer.add_tensor(gguf_name, weights)
        else:
            writer.add_tensor(gguf_name, gguf.quantize(weights, _EIGHT_BIT), raw_dtype=_EIGHT_BIT)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(_rope(config).get("rope_theta", 10000))
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    vocabulary: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.__getitem__)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)
