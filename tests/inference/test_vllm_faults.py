"""The vLLM client, given the faults that vLLM's source can produce, in its own words."""

import base64
import io
import json
import socket
import threading

import pytest
from PIL import Image

from bundwall.errors import BundwallError, Unavailable
from bundwall.models.model import Model
from bundwall.runtime.calls import Call, serving
from bundwall_services.inference.engine import Message, Prompt, whole
from bundwall_services.inference.vllm_backend import VllmBackend, Watched
from bundwall_services.inference.vllm_engine import VllmEngine
from tests.driver import eventually
from tests.inference.servers import client_of
from tests.inference.vllm_face import vllm_face

CHAT = "/v1/chat/completions"
MODEL = Model("org/model@peer", "", "", "", ("chat",), 100, 0, 0, {}, 0, engine="vllm")
PROMPT = Prompt([Message("user", "SECRET")], 10)
BEGUN = 'data: {"choices": [{"delta": {"content": "Par"}}]}\n\n'


@pytest.fixture
def face(tmp_path_factory):
    with vllm_face(path=(path := tmp_path_factory.mktemp("face") / "socket")) as server:
        server.faults["/tokenize"] = (200, '{"count": 5}')
        server.client = client_of(path)
        server.engine = VllmEngine(server.client, MODEL)
        yield server


def error(message, code=400):
    return json.dumps({"error": {"message": f"{message} SECRET", "code": code}})


@pytest.mark.parametrize(
    ("status", "text", "reason"),
    [
        (400, error("This model's maximum context length is 100 tokens."), "PROMPT_TOO_LONG"),
        (
            400,
            error("The decoder prompt (length 9) is longer than the maximum model length of 8."),
            "PROMPT_TOO_LONG",
        ),
        (200, f"data: {error('Grammar error: no such type')}\n\ndata: [DONE]\n\n", "BAD_SCHEMA"),
        (400, error("System message must be at the beginning."), "ENGINE_REFUSED"),
        (404, error("The model does not exist.", 404), "ENGINE_CRASHED"),
        (200, f"{BEGUN}data: {error('EngineCore encountered an issue.', 500)}\n\n", "ENGINE_CRASHED"),
        (200, BEGUN, "ENGINE_CRASHED"),
        (200, f"{BEGUN}data: {{\n\n", "ENGINE_CRASHED"),
        (
            200,
            'data: {"choices": [{"delta": {}, "finish_reason": "abort"}]}\n\ndata: [DONE]\n\n',
            "ENGINE_CRASHED",
        ),
    ],
)
def test_a_fault_is_a_typed_error_that_quotes_nothing(face, status, text, reason):
    face.faults[CHAT] = (status, text)
    with pytest.raises(BundwallError) as raised:
        whole(face.engine.generate(PROMPT, threading.Event()))
    assert raised.value.reason == reason and "SECRET" not in str(raised.value)


def test_a_prompt_too_long_to_count_is_counted_as_too_long(face):
    face.faults["/tokenize"] = (400, error("This model's maximum context length is 131072 tokens."))
    assert face.engine.count_tokens(PROMPT) > MODEL.context_tokens


def test_cancelling_hangs_up_on_a_server_that_is_still_reading_the_prompt(face):
    face.faults[CHAT], cancelled = (200, None), threading.Event()
    threading.Thread(target=lambda: eventually(lambda: len(face.requests) == 2) and cancelled.set()).start()
    assert list(face.engine.generate(PROMPT, cancelled)) == []
    assert face.hung_up.wait(60)


def test_an_image_is_sent_inside_the_request_and_counted_with_it(face):
    face.faults[CHAT] = (500, "")
    Image.linear_gradient("L").resize((3200, 100)).save(scan := io.BytesIO(), "TIFF")
    with pytest.raises(Unavailable):
        whole(face.engine.generate(Prompt([Message("user", "", (scan.getvalue(),))], 5), threading.Event()))
    (_, counted), (_, sent) = face.requests
    assert sent["model"] == "org/model" and counted["messages"] == sent["messages"]
    png = sent["messages"][0]["content"][0]["image_url"]["url"].removeprefix("data:image/png;base64,")
    assert Image.open(io.BytesIO(base64.b64decode(png)), formats=["PNG"]).size == (1600, 50)


def test_each_user_has_a_prefix_cache_of_their_own(face):
    face.faults[CHAT] = (500, "")
    for user in ("ann", "bob", "ann"):
        call = Call(assertion=json.dumps({"claims": {"user": user}}).encode())
        with serving(call), pytest.raises(Unavailable):
            next(face.engine.generate(PROMPT, threading.Event()))
    first, other, again = (sent["cache_salt"] for path, sent in face.requests if path == CHAT)
    assert first == again != other


def test_a_socket_that_a_dead_server_left_makes_its_model_unusable(tmp_path_factory):
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(path := tmp_path_factory.mktemp("dead") / "socket"))
    (watched := Watched("peer", client_of(path))).look()
    backend = VllmBackend([watched])
    with pytest.raises(Unavailable, match="does not answer"):
        backend.check(backend.models()[0], thorough=False)
    assert next(backend.collect()).samples[0].value == 0


@pytest.mark.parametrize(
    ("name", "found"),
    [("Qwen/Qwen3.8-27B-FP8", ("chat", "code", "vision")), ("other", ("chat", "code")), ("two\nlines", None)],
)
def test_a_peer_is_believed_only_about_a_plain_name(face, name, found):
    listed = json.dumps({"data": [{"id": name, "max_model_len": 4096}]})
    face.faults |= {"/health": (200, ""), "/metrics": (500, ""), "/v1/models": (200, listed)}
    (watched := Watched("peer", face.client)).look()
    assert (None if watched.fault else watched.model.capabilities) == found
    assert not watched.manifest.hashes
