"""The expected figures are those of transformers and sentence-transformers, on PyTorch in 32 bits."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.home import models_folder
from bundwall.models.manifest import model_folder
from bundwall.models.text_encoders import EMBEDDER, RERANKER, SPAN_FINDER
from bundwall.v1.inference_pb2 import EmbedRequest, PassagesRequest
from bundwall.v1.inference_pb2_grpc import InferenceStub
from bundwall_services.inference.runners import text_encoder
from bundwall_services.inference.runners.embedder import Embedder
from bundwall_services.inference.runners.reranker import Reranker
from bundwall_services.inference.runners.span_finder import SpanFinder
from tests.driver import eventually
from tests.inference.direct import inference_channel, signed_in

QUESTION = "How often is the relief valve tested?"
ANSWERING, CANTEEN, PUMP = PASSAGES = [
    "Each relief valve is removed and tested every 36 months in the workshop.",
    "The canteen opens at noon.",
    "Pump P-101A runs at 2,950 rpm; its seal is flushed with water at 40 °C.",
]


def folder(model):
    return model_folder(models_folder(), model)


@pytest.fixture(scope="module")
def embedder():
    return Embedder(folder(EMBEDDER))


@pytest.fixture(scope="module")
def finder():
    return SpanFinder(folder(SPAN_FINDER))


def test_each_call_agrees_with_the_publishers_code(appliance):
    inference, asked = (
        InferenceStub(inference_channel(appliance)),
        PassagesRequest(query=QUESTION, passages=PASSAGES),
    )
    with signed_in(appliance, "engineer"):
        embedded = inference.Embed(EmbedRequest(texts=[QUESTION, *PASSAGES]))
        scores, spans = inference.Rerank(asked).scores, inference.FindSpans(asked).spans
    vectors = np.frombuffer(embedded.vectors, "<f4").reshape(4, embedded.dimensions)
    assert vectors @ vectors[0] == pytest.approx([1, 0.800, 0.074, 0.225], abs=0.02)
    assert vectors[0, :6] == pytest.approx([-0.053, 0.033, -0.018, 0.040, 0.002, -0.024], abs=0.015)
    assert list(scores) == pytest.approx([8.92, -11.36, -11.08], abs=0.25)
    assert ANSWERING[spans[0].start : spans[0].end] == "every 36 months"
    assert [span.margin for span in spans] == pytest.approx([4.66, -14.83, -2.86], abs=1.5)


@pytest.mark.parametrize("query", [QUESTION, PUMP * 3])
def test_a_lone_query_gets_the_vector_that_it_would_in_a_batch(embedder, query):
    assert embedder.embed([query], True)[0][0] @ embedder.embed([query, PUMP], True)[0][0] > 0.999


def test_the_networks_for_batches_go_when_unused_and_come_back(monkeypatch):
    monkeypatch.setattr(text_encoder, "_UNUSED_SECONDS", 0.1)
    monkeypatch.setattr(text_encoder, "_FULL_ROWS_UNUSED_SECONDS", 0.1)
    embedder = Embedder(folder(EMBEDDER))
    before, _ = embedder.embed([PUMP * 20, PUMP], False)
    eventually(lambda: not embedder._encoder._networks)
    assert (embedder.embed([PUMP * 20, PUMP], False)[0] == before).all()


def test_a_processor_with_avx2_alone_gives_the_same_vectors(embedder):
    program = (
        f"import pathlib, sys; from {Embedder.__module__} import Embedder; "
        "sys.stdout.buffer.write(Embedder(pathlib.Path(sys.argv[1])).embed(sys.argv[2:], False)[0].tobytes())"
    )
    older = os.environ | {"OV_CPU_MAX_ISA": "AVX2", "ONEDNN_MAX_CPU_ISA": "AVX2"}
    output = subprocess.check_output([sys.executable, "-c", program, folder(EMBEDDER), *PASSAGES], env=older)
    vectors, _ = embedder.embed(PASSAGES, False)
    assert (vectors * np.frombuffer(output, "f4").reshape(vectors.shape)).sum(axis=1).min() > 0.998


def test_convolutions_give_the_vectors_that_products_do(monkeypatch):
    def embedded(narrow):
        monkeypatch.setattr(text_encoder, "lacks_avx512", lambda core: narrow)
        return Embedder(folder(EMBEDDER)).embed([*PASSAGES, PUMP * 20], False)[0]

    assert (embedded(True) * embedded(False)).sum(axis=1).min() > 0.998


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.lists(st.text(max_size=60) | st.sampled_from([*PASSAGES, PUMP * 3]), min_size=1, max_size=12))
def test_a_vector_does_not_depend_on_its_batch(embedder, texts):
    together, _ = embedder.embed(texts, False)
    alone = np.concatenate([embedder.embed([text], False)[0] for text in texts])
    assert (together * alone).sum(axis=1) == pytest.approx(1, abs=0.002)


def test_long_texts_are_cut_and_control_tokens_stay_text(embedder):
    assert embedder.embed([PUMP * 50_000], False)[1] == EMBEDDER.context_tokens
    assert embedder.embed(["[SEP]"], False)[1] == embedder.embed(["[ sep ]"], False)[1]
    relevant, other = Reranker(folder(RERANKER)).rerank(QUESTION, [ANSWERING * 9999, CANTEEN * 9999])
    assert relevant > other + 5


def test_an_answer_is_found_far_into_a_passage_and_placed_in_characters(finder):
    passage = "Prüfung ±0.1 mm 🔧 दाब.\n\n" + f"{CANTEEN}  " * 70 + ANSWERING.replace("36 ", "36\n")
    (start, end, margin), nothing, blank = finder.find(QUESTION, [passage, "", " \n"])
    assert passage[start:end] == "every 36\nmonths"
    assert margin > 0
    assert nothing == blank == (0, 0, -100)


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.text(max_size=8) | st.just(QUESTION * 99), st.text(max_size=8).filter(str.strip))
def test_a_span_lies_within_its_passage(finder, question, passage):
    ((start, end, _),) = finder.find(question, [passage])
    assert 0 <= start < end <= len(passage)
