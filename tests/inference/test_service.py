"""The service in a running appliance."""

import json

import pytest

from bundwall.client import Client
from bundwall.errors import BundwallError, TimedOut
from bundwall.models.catalogue import SMALL_MODELS, SMOLLM2_360M
from bundwall.runtime.channel import open_channel
from bundwall.topology import socket_path
from bundwall.v1.inference_pb2 import ChatMessage, EmbedRequest, GenerateRequest, Routing
from bundwall.v1.inference_pb2_grpc import InferenceStub
from bundwall.v1.models_pb2 import UseModelRequest
from bundwall.v1.runtime_pb2 import GetMetricsRequest
from bundwall.v1.runtime_pb2_grpc import RuntimeStub
from tests.console.web import csv_report
from tests.driver import eventually
from tests.inference.direct import inference_channel, signed_in

pytestmark = pytest.mark.usefixtures("models")
QUESTION = [ChatMessage(role="user", content="What is the capital of France?")]


def request(**fields):
    return GenerateRequest(**{"messages": QUESTION, "max_tokens": 20} | fields)


def generate(appliance, user="engineer", timeout=300, **fields):
    with signed_in(appliance, user):
        return InferenceStub(inference_channel(appliance)).Generate(request(**fields), timeout=timeout)


def ledger_entry(appliance, task):
    [entry] = eventually(lambda: appliance.json("audit", "list", "--task", task)["entries"])
    return entry


def test_a_call_names_its_model_and_is_counted_without_its_text(appliance):
    too_long = ChatMessage(role="user", content="pipe " * 9000, drop_rank=1)
    answer = generate(appliance, messages=[too_long, *QUESTION], routing=Routing(task="counted"))
    assert "Paris" in answer.text and answer.left_out == [0]
    models = {each["name"]: each for each in appliance.json("models", "list", account="viewer")["models"]}
    assert all(each["healthy"] for each in models.values()) and models[answer.model.name]["loaded"]
    assert models[answer.model.name]["hashes"] == dict(answer.model.hashes)
    assert dict(answer.model.source_hashes) == SMOLLM2_360M.source_hashes

    entry = ledger_entry(appliance, "counted")
    assert (entry["kind"], entry["actor"]) == ("model.used", "engineer")
    assert entry["facts"]["output_tokens"] == str(answer.output_tokens)
    assert entry["facts"]["reason"] == answer.model.reason == "An operator chose it for chat."
    written = json.dumps(entry) + (appliance.home.root / "logs" / "inference.log").read_text()
    assert "France" not in written
    metrics = RuntimeStub(inference_channel(appliance)).GetMetrics(GetMetricsRequest()).text
    assert f'bundwall_model_tokens_total{{direction="output",model="{SMOLLM2_360M.name}"}}' in metrics


def test_a_task_keeps_its_models_name_hashes_and_reason(appliance, tmp_path):
    (report := tmp_path / "report.csv").write_bytes(csv_report("10-D-7955-A1A"))
    client = Client(appliance.channel("engineer"))
    task = client.follow(client.start_inspection(report).id)
    assert task.models["summary"].hashes
    shown = " ".join(appliance.run("tasks", "show", task.id, account="engineer").stdout.split())
    assert f"Model for the summary: {SMOLLM2_360M.name}. An operator chose it for chat." in shown


def test_a_call_that_times_out_or_hangs_up_stops_generating(appliance):
    counting = [ChatMessage(role="user", content="Count to 500.")]
    endless = {"messages": counting, "opening": "1, 2, 3, 4,", "max_tokens": 8000}
    with signed_in(appliance, "engineer"):
        asked = request(routing=Routing(task="left"), **endless)
        pieces = InferenceStub(inference_channel(appliance)).StreamGenerate(asked)
        assert next(pieces).text
        pieces.close()
    with pytest.raises(TimedOut):
        generate(appliance, timeout=0.5, routing=Routing(task="late"), **endless)
    for task in ("left", "late"):
        facts = ledger_entry(appliance, task)["facts"]
        assert facts["outcome"] == "cancelled" and int(facts["output_tokens"]) < 8000


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"user": "viewer"}, "NOT_PERMITTED"),
        ({"messages": []}, "BAD_MESSAGES"),
        ({"messages": [ChatMessage(role="root", content="Hello")]}, "BAD_MESSAGES"),
        ({"max_tokens": 0}, "BAD_MAX_TOKENS"),
        ({"temperature": float("nan")}, "BAD_TEMPERATURE"),
        ({"stop": [""]}, "BAD_STOP"),
        ({"capability": "embedding"}, "BAD_CAPABILITY"),
        ({"routing": Routing(task="a sentence of a document")}, "BAD_TASK"),
        ({"routing": Routing(model="gpt-4")}, "NO_SUCH_MODEL"),
        ({"max_tokens": 9000}, "PROMPT_TOO_LONG"),
        (
            {"messages": [ChatMessage(role="user", content="word " * 9000)], "fewer_will_do": True},
            "PROMPT_TOO_LONG",
        ),
        ({"messages": [ChatMessage(role="user", content="x" * 2_000_000)]}, "PROMPT_TOO_LONG"),
    ],
)
def test_refusals(appliance, fields, reason):
    with pytest.raises(BundwallError) as refused:
        generate(appliance, **fields)
    assert refused.value.reason == reason


def test_a_search_may_embed_for_an_account_that_may_only_read(appliance):
    socket = socket_path(appliance.home.sockets, "retrieval", "inference")
    inference = InferenceStub(open_channel(socket, "inference", patient=True))
    with signed_in(appliance, "viewer"):
        none, one = (inference.Embed(EmbedRequest(texts=texts)) for texts in ([], ["pipe"]))
    assert (len(none.vectors), len(one.vectors)) == (0, 4 * none.dimensions)


def test_a_choice_is_an_administrators_and_is_audited(appliance):
    reranker = next(model for model in SMALL_MODELS if "reranking" in model.capabilities)
    with pytest.raises(BundwallError, match=r"model\.manage"):
        Client.local("engineer", appliance.home).models.UseModel(UseModelRequest(model=reranker.name))
    assert "not for chat" in appliance.refusal("models", "use", reranker.name, "--for", "chat")
    assert "An operator chose it for reranking" in appliance.run("models", "use", reranker.name).stdout
    routes = appliance.json("models", "use", "auto", "--for", "reranking")["routes"]
    assert [each["capability"] for each in routes if each["chosen"]] == ["chat", "code"]

    def recorded():
        entries = appliance.json("audit", "list")["entries"]
        chosen = [
            (each["actor"], each["facts"]["model"]) for each in entries if each["kind"] == "model.chosen"
        ]
        return ("admin", reranker.name) in chosen

    eventually(recorded)
