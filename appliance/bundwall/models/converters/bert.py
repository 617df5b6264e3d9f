"""Turns a BERT-family embedder, reranker or span finder into an OpenVINO network, without torch."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from bundwall.models.converters.encoder_layers import (
    Layers,
    Node,
    constant,
    ops,
    ov,
    save_in_eight_bits,
)
from bundwall.models.converters.weights import Floats, read_weights
from bundwall.models.describe import CARD, unsupported

_FAMILY_PREFIX = re.compile(r"^(bert|roberta)\.")
_ATTENTION = ("self.query", "self.key", "self.value", "output.dense")
# Any ordinary prose shows which channels run large.
_SAMPLE = (
    "How often must the relief valves on the north tank be tested?",
    "The refinery opened in 1974, beside the river, and now employs about 900 people. Each relief valve "
    "is removed and tested every 36 months (see section 4.2); if it lifts above 12.5 bar, Maria's team "
    "replaces it. Nobody may enter a vessel without a permit, because vapour can linger for days.",
)


def convert(source: Path, target: Path) -> None:
    config = _read(source / "config.json")
    kind = (config["hidden_act"], config.get("position_embedding_type", "absolute"))
    if kind != ("gelu", "absolute"):
        raise unsupported(f"its network ({', '.join(kind)}) is not a plain BERT or RoBERTa")
    weights = _weights(source, config)
    tokenizer = _tokenizer(source)
    encoded = tokenizer.encode(*_SAMPLE)
    save_in_eight_bits(
        lambda layers: _network(layers, config, source),
        Layers(weights, config["num_attention_heads"], config["layer_norm_eps"]),
        [np.array([row], np.int32) for row in (encoded.ids, encoded.type_ids, encoded.attention_mask)],
        target / "encoder.xml",
    )
    tokenizer.save(str(target / "tokenizer.json"), pretty=False)
    _write_settings(source, target, len(weights["embeddings.position_embeddings.weight"]))


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


def _weights(source: Path, config: dict[str, Any]) -> dict[str, Floats]:
    weights = {_FAMILY_PREFIX.sub("", name): each for name, each in read_weights(source)}
    if config["model_type"] != "bert":
        # RoBERTa numbers its positions from just after the padding token's id.
        name = "embeddings.position_embeddings.weight"
        weights[name] = weights[name][config["pad_token_id"] + 1 :]
    return weights


def _network(layers: Layers, config: dict[str, Any], source: Path) -> Any:
    ids, types, flags = (ops.parameter([-1, -1], np.int32, name=name) for name in ("ids", "types", "present"))
    present = ops.convert(flags, "f32")
    states = _encode(layers, config["num_hidden_layers"], ids, types, present)
    return ov.Model([_head(layers, config["architectures"][0], source, states, present)], [ids, types, flags])


def _encode(layers: Layers, depth: int, ids: Node, types: Node, present: Node) -> Node:
    length = ops.gather(ops.shape_of(ids), 1, 0)
    states = (
        layers.look_up(ids, "embeddings.word_embeddings")
        + layers.look_up(ops.range(0, length, 1, "i32"), "embeddings.position_embeddings")
        + layers.look_up(types, "embeddings.token_type_embeddings")
    )
    states = layers.normalise(states, "embeddings.LayerNorm")
    mask = ops.unsqueeze((present - constant(1)) * constant(1e9), np.array([1, 2]))
    for number in range(depth):
        layer = f"encoder.layer.{number}"
        mixed = layers.attend(states, [f"{layer}.attention.{name}" for name in _ATTENTION], mask)
        states = layers.normalise(mixed + states, f"{layer}.attention.output.LayerNorm")
        fed = layers.feed_forward(states, f"{layer}.intermediate.dense", f"{layer}.output.dense", "erf")
        states = layers.normalise(fed + states, f"{layer}.output.LayerNorm")
    return states


def _head(layers: Layers, architecture: str, source: Path, states: Node, present: Node) -> Node:
    if architecture.endswith("ForQuestionAnswering"):
        return layers.exact_linear(states, "qa_outputs")
    if architecture.endswith("ForSequenceClassification"):
        bert = "classifier.weight" in layers.weights
        pooler, scorer = (
            ("pooler.dense", "classifier") if bert else ("classifier.dense", "classifier.out_proj")
        )
        if len(layers.weights[f"{scorer}.bias"]) != 1:
            raise unsupported("it sorts texts into classes, where a reranker gives one score")
        return layers.exact_linear(ops.tanh(layers.exact_linear(ops.gather(states, 0, 1), pooler)), scorer)
    return ops.normalize_l2(_pool(source, states, present), np.array([1]), 1e-12, "max")


def _pool(source: Path, states: Node, present: Node) -> Node:
    stages = {stage["type"].rpartition(".")[2] for stage in _read(source / "modules.json")}
    if extra := stages - {"Transformer", "Pooling", "Normalize"}:
        raise unsupported(f"it has a further stage ({', '.join(sorted(extra))})")
    pooling = _read(source / "1_Pooling/config.json")
    modes = [pooling.get(key) if key == "pooling_mode" else key for key in pooling if pooling[key]]
    match [mode for mode in modes if mode.startswith("pooling_mode") or mode in ("mean", "cls")]:
        case ["pooling_mode_mean_tokens" | "mean"]:
            return ops.reduce_sum(states * ops.unsqueeze(present, 2), np.array([1]))
        case ["pooling_mode_cls_token" | "cls"]:
            return ops.gather(states, 0, 1)
    raise unsupported("it was not trained to embed, or its 1_Pooling/config.json names neither mean nor CLS")


def _tokenizer(source: Path) -> Tokenizer:
    if (source / "tokenizer.json").exists():
        tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.no_truncation()
    elif (source / "merges.txt").exists():
        tokenizer = Tokenizer(models.BPE.from_file(str(source / "vocab.json"), str(source / "merges.txt")))
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        end, start = ((token, tokenizer.get_vocab()[token]) for token in ("</s>", "<s>"))
        tokenizer.post_processor = processors.RobertaProcessing(end, start, add_prefix_space=False)
    else:
        raise unsupported("it has neither tokenizer.json nor vocab.json with merges.txt")
    return tokenizer


def _write_settings(source: Path, target: Path, positions: int) -> None:
    prompts = _read(source / "config_sentence_transformers.json").get("prompts") or _card_prompts(source)
    trained = _read(source / "sentence_bert_config.json").get("max_seq_length") or positions
    settings = {
        "max_tokens": min(trained, positions),
        "query_prefix": prompts.get("query", ""),
        "passage_prefix": prompts.get("document") or prompts.get("passage", ""),
    }
    (target / "encoder.json").write_text(json.dumps(settings), encoding="utf-8")


def _card_prompts(source: Path) -> dict[str, str]:
    """The E5 family needs prefixes, and says so only in its model card."""
    card = (source / CARD).read_bytes() if (source / CARD).exists() else b""
    return {"query": "query: ", "passage": "passage: "} if b'"query: " or "passage: "' in card else {}
