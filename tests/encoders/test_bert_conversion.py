"""What a publisher's settings change, on a network of one small layer."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import save_file

from bundwall.errors import InvalidInput
from bundwall.home import models_folder
from bundwall.models.converters.bert import convert
from bundwall.models.manifest import model_folder
from bundwall.models.text_encoders import EMBEDDER
from bundwall_services.inference.runners.embedder import Embedder

WIDTH = 32
CONFIG = {
    "model_type": "bert",
    "architectures": ["BertModel"],
    "hidden_act": "gelu",
    "layer_norm_eps": 1e-12,
    "num_attention_heads": 2,
    "num_hidden_layers": 1,
}
MEAN = {"1_Pooling/config.json": {"word_embedding_dimension": WIDTH, "pooling_mode_mean_tokens": True}}


def random_weights():
    layer = "encoder.layer.0"
    linear = ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"]
    shapes = {f"{layer}.{name}": (WIDTH, WIDTH) for name in [*linear, "intermediate.dense", "output.dense"]}
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        shapes[f"{name}.LayerNorm"] = (WIDTH,)
    for name, rows in {"word": 30522, "position": 128, "token_type": 2}.items():
        shapes[f"embeddings.{name}_embeddings"] = (rows, WIDTH)
    random = np.random.default_rng(0)
    weights = {f"{name}.weight": random.normal(0, 0.3, shape).astype("f2") for name, shape in shapes.items()}
    return weights | {f"{name}.bias": np.zeros(WIDTH, "f2") for name in shapes}


@pytest.fixture
def converted(tmp_path_factory):
    def build(files):
        source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("target")
        (source / "1_Pooling").mkdir()
        shutil.copy(model_folder(models_folder(), EMBEDDER) / "tokenizer.json", source)
        save_file(random_weights(), source / "model.safetensors")
        for name, content in ({"config.json": CONFIG} | files).items():
            (source / name).write_text(content if isinstance(content, str) else json.dumps(content))
        convert(source, target)
        return Embedder(target)

    return build


@pytest.mark.parametrize(
    "declared",
    [
        {"config_sentence_transformers.json": {"prompts": {"query": "query: ", "document": "passage: "}}},
        {"README.md": '# Each input text should start with "query: " or "passage: ".'},
    ],
)
def test_prefixes_are_the_publishers(converted, declared):
    plain, prefixed = converted(MEAN), converted(MEAN | declared)
    assert (prefixed.embed(["pump"], True)[0] == plain.embed(["query: pump"], True)[0]).all()
    assert (prefixed.embed(["pump"], False)[0] == plain.embed(["passage: pump"], False)[0]).all()


def test_pooling_and_length_are_the_publishers(converted):
    first = converted(
        {"1_Pooling/config.json": {"pooling_mode": "cls"}, "sentence_bert_config.json": {"max_seq_length": 9}}
    )
    mean = converted(MEAN)
    assert (first.embed(["pump"], False)[0] @ mean.embed(["pump"], False)[0].T).item() < 0.99
    assert [each.embed(["pump " * 200], False)[1] for each in (first, mean)] == [9, 128]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "not trained to embed"),
        ({"1_Pooling/config.json": {"pooling_mode_max_tokens": True}}, "neither mean nor CLS"),
        (MEAN | {"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "Dense"),
        (MEAN | {"config.json": CONFIG | {"position_embedding_type": "relative_key"}}, "relative_key"),
    ],
)
def test_a_model_that_would_give_wrong_vectors_is_refused(converted, files, cause):
    with pytest.raises(InvalidInput, match=cause):
        converted(files)
