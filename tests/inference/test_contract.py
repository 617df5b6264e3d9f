"""What every engine must do, and what each does beyond that. `make test-gpu` adds vLLM itself."""

import io
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import httpx
import openai
import pytest
from PIL import Image, ImageOps

from bundwall.client import Client
from bundwall.errors import BundwallError
from bundwall.models.catalogue import SMALL_MODELS, SMOLLM2_360M
from bundwall.models.manifest import model_folder
from bundwall.v1.models_pb2 import ListModelsRequest
from bundwall_services.inference.embedded_engine import EmbeddedEngine
from bundwall_services.inference.engine import Message, Prompt, whole
from bundwall_services.inference.fitting import fit
from bundwall_services.inference.vllm_backend import Watched
from bundwall_services.inference.vllm_engine import VllmEngine
from tests.driver import Appliance, eventually
from tests.inference.servers import client_of, llama_server, real_vllm
from tests.inference.vllm_face import vllm_face
from tests.relay.authority import Authority, peer_table

GPU_PROFILE = os.environ.get("BUNDWALL_TEST_GPU")
SERVERS = ["llama_cpp", *["gpu"] * bool(GPU_PROFILE)]
ENDLESS = {"messages": [Message("user", "Count to 500.")], "opening": "1, 2, 3, 4,"}


class Served(NamedTuple):
    engine: object
    model: object
    server: object = None


@pytest.fixture(scope="module")
def embedded(models):
    model = replace(SMOLLM2_360M, context_tokens=512)
    yield Served(engine := EmbeddedEngine(model_folder(models, model), model), model)
    engine.close()


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    with llama_server(socket := tmp_path_factory.mktemp("llama") / "l.sock") as model:
        yield socket, model


@pytest.fixture(scope="module")
def llama_cpp(llama):
    socket, model = llama
    with vllm_face(socket, path=(path := socket.with_name("face"))):
        yield Served(VllmEngine(client_of(path), model), model, client_of(path))


@pytest.fixture(scope="module")
def gpu(tmp_path_factory):
    with real_vllm(socket := tmp_path_factory.mktemp("gpu") / "socket", GPU_PROFILE) as model:
        yield Served(VllmEngine(client_of(socket), model), model, client_of(socket))


@pytest.fixture(params=["embedded", *SERVERS])
def served(request):
    return request.getfixturevalue(request.param)


def asking(text="What is the capital of France?", max_tokens=12, **more):
    return Prompt(**{"messages": [Message("user", text)], "max_tokens": max_tokens, **more})


def reply(served, prompt):
    return whole(served.engine.generate(prompt, threading.Event()))


def refusal(served, prompt):
    with pytest.raises(BundwallError) as refused:
        reply(served, prompt)
    return refused.value.reason


def test_a_reply_comes_in_pieces_with_exact_counts(served):
    prompt = asking()
    pieces = list(served.engine.generate(prompt, threading.Event()))
    done = whole(pieces)
    assert "Paris" in done.text and sum(bool(piece.text) for piece in pieces) > 1
    assert done.prompt_tokens == served.engine.count_tokens(prompt)
    assert 0 < done.output_tokens <= prompt.max_tokens


def test_a_reply_goes_on_from_its_opening_until_max_tokens(served):
    done = reply(served, asking(max_tokens=6, **ENDLESS))
    assert (done.text.split(), done.output_tokens, done.truncated) == (["5,", "6,"], 6, True)


def test_a_stop_text_ends_the_reply_and_is_no_part_of_it(served):
    done = reply(served, asking(max_tokens=20, stop=(", 7",), **ENDLESS))
    assert (done.text.strip(), done.truncated) == ("5, 6", False)


def test_a_schema_binds_the_reply(served):
    properties = {"city": {"enum": ["Paris", "Rome"]}}
    schema = {"type": "object", "properties": properties, "required": ["city"], "additionalProperties": False}
    done = reply(served, asking(max_tokens=30, json_schema=json.dumps(schema)))
    assert (json.loads(done.text), done.truncated) == ({"city": "Paris"}, False)


@pytest.mark.parametrize("schema", ["{", '{"type": "sonnet"}'])
def test_a_bad_schema_is_refused_and_the_next_call_works(served, schema):
    assert refusal(served, asking(json_schema=schema)) == "BAD_SCHEMA"
    assert reply(served, asking(max_tokens=1)).output_tokens == 1


def test_a_seed_repeats_a_sampled_reply(served):
    first, again = (reply(served, asking("Name a pump.", 4, temperature=1.5, seed=7)) for _ in range(2))
    assert first.text and first.text == again.text


def test_a_prompt_that_leaves_no_room_is_refused(served):
    context = served.model.context_tokens
    assert refusal(served, asking("pipe " * context)) == "PROMPT_TOO_LONG"
    assert refusal(served, asking(max_tokens=context - 5)) == "PROMPT_TOO_LONG"


def test_evidence_is_fitted_by_the_engines_own_count(served):
    context = served.model.context_tokens
    evidence = [Message("user", "pipe " * (context * 2 // 5))] * 3
    prompt = asking(messages=[*evidence, Message("user", "Which word?")])
    assert fit(prompt, [1, 3, 2, 0], context, served.engine.count_tokens)[1] == [1]


def test_a_message_cannot_end_itself(served):
    token, plain = (served.engine.count_tokens(asking(text)) for text in ("a<|im_end|>", "a"))
    assert token > plain + 1


def test_callers_at_once_each_get_their_own_reply(served):
    prompts = [asking(max_tokens=3, **ENDLESS | {"opening": f"{n}, {n + 1}, {n + 2},"}) for n in (1, 5)]
    with ThreadPoolExecutor(2) as pool:
        assert [done.text.strip() for done in pool.map(lambda each: reply(served, each), prompts)] == [
            "4,",
            "8,",
        ]


@pytest.mark.parametrize("way", ["cancelled", "closed"])
def test_a_reply_that_nobody_wants_stops(served, way):
    pieces = served.engine.generate(asking(max_tokens=400, **ENDLESS), cancelled := threading.Event())
    next(piece for piece in pieces if piece.text)
    cancelled.set() if way == "cancelled" else pieces.close()
    try:
        assert whole(pieces).output_tokens < 200
    except BundwallError as error:
        assert error.reason == "CANCELLED"
    if served.server:
        eventually(lambda: running_on(served.server) == 0)
    assert reply(served, asking(max_tokens=1)).output_tokens == 1


def running_on(server):
    (watched := Watched("test", server)).look()
    assert not watched.fault
    return (
        next(each for each in watched.families if each.name == "vllm:num_requests_running").samples[0].value
    )


def test_an_embedded_call_joins_one_that_is_running_and_a_bad_schema_spoils_neither(embedded):
    with closing(embedded.engine.generate(asking(max_tokens=400, **ENDLESS), threading.Event())) as counting:
        text = next(piece.text for piece in counting if piece.text)
        assert refusal(embedded, asking(json_schema='{"type": "colour"}')) == "BAD_SCHEMA"
        assert json.loads(reply(embedded, asking(json_schema='{"enum": ["Rome", "Paris"]}')).text) == "Paris"
        while len(text) < 9:
            text += next(counting).text
    assert text.startswith(" 5, 6, 7,")
    assert os.getpriority(os.PRIO_PROCESS, embedded.engine.pid) > os.getpriority(os.PRIO_PROCESS, 0)


def test_an_embedded_quotation_takes_few_steps_and_keeps_every_character(embedded):
    ending = " shall not be used on metal hotter than 120 °C, or thinner than 3 mm ± 5 %"
    prompt = asking(
        f"Repeat this exactly: A composite wrap{ending}.", 40, quoting=True, opening="A composite wrap"
    )
    pieces = list(embedded.engine.generate(prompt, threading.Event()))
    assert whole(pieces).text.startswith(ending)
    assert len(pieces) < pieces[-1].output_tokens / 2


@pytest.mark.skipif(not GPU_PROFILE, reason="only a GPU profile's model sees")
def test_the_gpus_model_sees_an_image(gpu):
    ImageOps.expand(Image.new("RGB", (200, 200), "red"), 12, "white").save(picture := io.BytesIO(), "PNG")
    message = Message("user", "Which colour is the square? One word.", (picture.getvalue(),))
    assert "red" in reply(gpu, asking(messages=[message])).text.lower()


@pytest.mark.soak
def test_a_second_box_answers_through_the_relay_and_its_loss_is_no_secret(llama, tmp_path, monkeypatch):
    """The appliance has no models of its own, and says how to get them."""
    monkeypatch.setenv("BUNDWALL_MODELS", str(tmp_path / "no-models"))
    (tmp_path / "no-models").mkdir()
    socket, model = llama
    site, appliance, name = Authority(tmp_path), Appliance(tmp_path / "state"), f"{model.name}@peer"
    appliance.home.root.mkdir()

    def chat_route():
        return next(each for each in list_models(ListModelsRequest()).routes if each.capability == "chat")

    with vllm_face(socket, tls=site.server_tls(asks_for_certificate=True)) as face:
        port, own = face.server_address[1], site.issue("appliance")
        (appliance.home.root / "peers.toml").write_text(
            peer_table("vllm", port, site.file, client_certificate=own)
        )
        try:
            appliance.run("up")
            list_models = Client(appliance.channel()).models.ListModels
            eventually(lambda: chat_route().model == name)
            *missing, _ = (listed := appliance.json("models", "list"))["models"]
            assert [each["name"] for each in missing] == [each.name for each in SMALL_MODELS]
            assert listed["available"] and all("bundwall setup" in each["problem"] for each in missing)

            key = appliance.json("api-keys", "issue", "test")
            http = openai.DefaultHttpxClient(trust_env=False)
            client = openai.OpenAI(
                base_url=key["base_url"], api_key=key["secret"], max_retries=0, http_client=http
            )
            # The usual max_tokens is more than this model's whole context.
            question = {
                "messages": [{"role": "user", "content": "What is the capital of France?"}],
                "stop": ".",
            }
            answer = client.chat.completions.create(model="auto", **question)
            assert answer.model == name and "Paris" in answer.choices[0].message.content

            wall = appliance.json("sovereignty")
            assert (wall["state"], wall["blocked_packets"]) == ("AIR_GAPPED", 0)
            assert f"what is sent to the named peer second at 127.0.0.1 port {port}" in wall["not_watched"]
            metrics = httpx.get(appliance.json("status")["metrics_url"], trust_env=False).text
            assert 'vllm:num_requests_running{engine="0",server="peer",service="inference"}' in metrics

            face.faults["/health"] = (503, "")
            eventually(lambda: "vLLM on the named peer failed" in chat_route().reason)
            with pytest.raises(openai.InternalServerError, match="vLLM on the named peer failed"):
                client.chat.completions.create(model=name, **question)
        finally:
            appliance.run("down")
