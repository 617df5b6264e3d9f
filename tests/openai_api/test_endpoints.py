"""The three endpoints, through OpenAI's own client."""

import base64
import json
from typing import Literal

import numpy as np
import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from bundwall.client import Client
from bundwall.errors import InvalidInput
from bundwall.models.catalogue import SMOLLM2_360M
from bundwall.models.text_encoders import EMBEDDER
from bundwall.v1.api_keys_pb2 import IssueApiKeyRequest, RevokeApiKeyRequest
from bundwall_services.gateway.openai_api.chat_request import ChatRequest
from tests.driver import eventually

MODEL = SMOLLM2_360M.name
FRANCE = {"model": MODEL, "messages": [{"role": "user", "content": "What is the capital of France?"}]}
LONG = {
    "model": MODEL,
    "messages": [{"role": "user", "content": "Write a very long story."}],
    "max_tokens": 2000,
}


@pytest.fixture(scope="module")
def key(appliance):
    return Client(appliance.channel("engineer")).api_keys.IssueApiKey(IssueApiKeyRequest(name="endpoints"))


@pytest.fixture
def client(official, key):
    return official(key.secret)


def entries(appliance, trace):
    ledger = map(json.loads, appliance.run("audit", "export").stdout.splitlines())
    return {entry["kind"]: entry for entry in ledger if entry.get("trace") == trace}


def test_a_chat_is_answered_and_recorded_without_its_text(appliance, client, key):
    answer = client.chat.completions.create(**FRANCE, max_tokens=12, n=1, top_p=1, tools=[], user="ann")
    assert "Paris" in answer.choices[0].message.content
    assert (answer.model, answer.choices[0].finish_reason) == (MODEL, "stop")
    entry = eventually(lambda: entries(appliance, answer._request_id).get("api.called"))
    counts = {
        "prompt_tokens": str(answer.usage.prompt_tokens),
        "output_tokens": str(answer.usage.completion_tokens),
    }
    assert entry["actor"] == "engineer"
    assert entry["facts"] == {
        "key": key.key.id,
        "endpoint": "chat/completions",
        "model": MODEL,
        "outcome": "OK",
        **counts,
    }
    for log in (appliance.home.root / "logs").iterdir():
        assert "capital of France" not in log.read_text() and key.secret not in log.read_text()


def test_a_stream_ends_with_its_reason_and_usage(client):
    options = {"max_completion_tokens": 3, "stream_options": {"include_usage": True}}
    with client.chat.completions.stream(**FRANCE, **options) as stream:
        *text, ending, usage = (event.chunk for event in stream if event.type == "chunk")
    assert text[0].choices[0].delta.role == "assistant"
    assert "".join(chunk.choices[0].delta.content for chunk in text) == "The capital of"
    assert (ending.choices[0].finish_reason, usage.choices, usage.usage.completion_tokens) == (
        "length",
        [],
        3,
    )


def test_a_schema_binds_the_answer(client):
    class Capital(BaseModel):
        city: Literal["Paris", "Rome"]

    answer = client.chat.completions.parse(**FRANCE, max_tokens=30, response_format=Capital)
    assert answer.choices[0].message.parsed == Capital(city="Paris")


def test_embeddings_are_the_same_as_floats_and_as_base64(client):
    texts = ["The pipe wall has thinned.", "Corrosion reduced the pipe's thickness.", "Lunch is at noon."]
    packed = client.embeddings.create(model="auto", input=texts)  # The client asks for base64 by itself.
    plain = client.embeddings.create(model=packed.model, input=texts, encoding_format="float")
    vectors = np.array([row.embedding for row in packed.data])
    assert np.allclose(vectors, [row.embedding for row in plain.data], atol=1e-6)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3 and packed.usage.prompt_tokens > 15
    for refused, field in [({"input": [[1, 2]]}, "input"), ({"input": "a", "dimensions": 3}, "dimensions")]:
        with pytest.raises(openai.BadRequestError) as error:
            client.embeddings.create(model="auto", **refused)
        assert error.value.param == field


def test_a_text_that_the_embedder_would_cut_is_refused(client):
    longest = "pipe " * (EMBEDDER.context_tokens - 2)
    assert client.embeddings.create(model="auto", input=longest).usage.total_tokens == EMBEDDER.context_tokens
    for text in (longest + "wall", " " * 10_000 + "pipe"):
        with pytest.raises(openai.BadRequestError, match="Text 2 exceeds") as error:
            client.embeddings.create(model="auto", input=["pipe", text])
        assert error.value.code == "context_length_exceeded"


def test_models_are_listed(client):
    assert {"auto", MODEL} <= {model.id for model in client.models.list()}
    assert client.models.retrieve(MODEL).id == MODEL


def picture(url):
    return [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}]


@pytest.mark.parametrize(
    ("change", "status", "code", "words"),
    [
        ({"n": 2}, 400, "unsupported_parameter", "this value of n"),
        ({"tools": [{"type": "function", "function": {"name": "f"}}]}, 400, "unsupported_parameter", "tools"),
        ({"extra_body": {"guided_json": {}}}, 400, "unsupported_parameter", "guided_json"),
        ({"messages": picture("https://plant.invalid/a.png")}, 400, "invalid_value", "fetches nothing"),
        ({"messages": picture("data:image/png;base64,AAAA")}, 400, "wrong_capability", "not for vision"),
        ({"messages": [{"role": "tool", "content": "4"}]}, 400, "invalid_value", "messages.0.role"),
        ({"response_format": {"type": "json_schema"}}, 400, "invalid_value", "json_schema"),
        ({"model": "gpt-4o", "stream": True}, 404, "model_not_found", "gpt-4o"),
        ({"max_tokens": 9000, "stream": True}, 400, "context_length_exceeded", "context"),
        ({"user": "x" * 20_000_000}, 413, "request_too_large", "20 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_honoured_is_refused_in_openais_shape(client, change, status, code, words):
    with pytest.raises(openai.APIStatusError, match=words) as error:
        client.chat.completions.create(**FRANCE | change)
    assert (error.value.status_code, error.value.code, error.value.type) == (
        status,
        code,
        "invalid_request_error",
    )


def test_another_endpoint_names_those_that_exist(client):
    with pytest.raises(openai.NotFoundError, match="/v1/chat/completions"):
        client.responses.create(model="auto", input="Hello")


@pytest.mark.parametrize("stream", [True, False])
def test_hanging_up_stops_the_model(appliance, client, stream):
    trace = f"{0xABC0 + stream:032x}"
    headers = {"traceparent": f"00-{trace}-{1:016x}-01"}
    if stream:
        with client.chat.completions.create(**LONG, stream=True, extra_headers=headers) as chunks:
            next(chunks)
    else:
        with pytest.raises(openai.APITimeoutError):
            client.chat.completions.create(**LONG, timeout=0.3, extra_headers=headers)
    called = eventually(lambda: entries(appliance, trace).get("api.called"))
    assert called["facts"]["outcome"] == "CANCELLED"
    if stream:  # Otherwise a busy machine may not have got as far as the model.
        assert (
            eventually(lambda: entries(appliance, trace).get("model.used"))["facts"]["outcome"] == "cancelled"
        )


def test_revoking_a_key_ends_its_stream(appliance, official, issue):
    issued = issue()
    with official(issued.secret).chat.completions.create(**LONG, stream=True) as chunks:
        next(chunks)
        Client(appliance.channel()).api_keys.RevokeApiKey(RevokeApiKeyRequest(id=issued.key.id))
        with pytest.raises(openai.APIError, match="admin withdrew it"):
            list(chunks)


def test_an_image_reaches_the_inference_service_as_its_bytes():
    url = f"data:image/jpeg;base64,{base64.encodebytes(bytes(range(200))).decode()}"
    request = ChatRequest.read(json.dumps({"model": "auto", "messages": picture(url)}).encode())
    assert request.for_inference().messages[0].images == [bytes(range(200))]


_NAMES = st.sampled_from(
    [*ChatRequest.model_fields, "role", "content", "type", "text", "image_url", "url", "n"]
)
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4) | _NAMES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_NAMES, inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.dictionaries(_NAMES, _JSON, max_size=2))
def test_any_json_is_a_request_or_a_refusal(change):
    try:
        assert ChatRequest.read(json.dumps(FRANCE | change).encode()).for_inference().max_tokens > 0
    except InvalidInput as refusal:
        assert refusal.reason in ("INVALID_VALUE", "UNSUPPORTED_PARAMETER")
