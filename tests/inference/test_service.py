"""The service in a running appliance."""

import json

import pytest

from bundwall.errors import Denied, InvalidInput, OverLimit, TimedOut
from bundwall.models.catalogue import SMOLLM2_360M
from bundwall.v1.inference_pb2 import ChatMessage, GenerateRequest, Routing
from bundwall.v1.inference_pb2_grpc import InferenceStub
from bundwall.v1.runtime_pb2 import GetMetricsRequest
from bundwall.v1.runtime_pb2_grpc import RuntimeStub
from tests.driver import eventually
from tests.inference.direct import inference_channel, signed_in

pytestmark = pytest.mark.usefixtures("models")
QUESTION = [ChatMessage(role="user", content="What is the capital of France?")]


def generate(appliance, user="engineer", timeout=300, **fields):
    request = GenerateRequest(**{"messages": QUESTION, "max_tokens": 20} | fields)
    with signed_in(appliance, user):
        return InferenceStub(inference_channel(appliance)).Generate(request, timeout=timeout)


def ledger_entry(appliance, task):
    [entry] = eventually(lambda: appliance.json("audit", "list", "--task", task)["entries"])
    return entry


def test_a_call_names_its_model_and_is_counted_without_its_text(appliance):
    answer = generate(appliance, routing=Routing(task="counted"))
    assert "Paris" in answer.text
    [listed] = appliance.json("models", "list", account="viewer")["models"]
    assert (listed["name"], listed["healthy"], listed["loaded"]) == (answer.model.name, True, True)
    assert listed["hashes"] == dict(answer.model.hashes)
    assert dict(answer.model.source_hashes) == SMOLLM2_360M.source_hashes

    entry = ledger_entry(appliance, "counted")
    assert (entry["kind"], entry["actor"]) == ("model.used", "engineer")
    assert entry["facts"]["output_tokens"] == str(answer.output_tokens)
    written = json.dumps(entry) + (appliance.home.root / "logs" / "inference.log").read_text()
    assert "France" not in written
    metrics = RuntimeStub(inference_channel(appliance)).GetMetrics(GetMetricsRequest()).text
    assert f'bundwall_model_tokens_total{{direction="output",model="{SMOLLM2_360M.name}"}}' in metrics


def test_a_call_that_times_out_stops_generating(appliance):
    generate(appliance)
    endless = json.dumps({"type": "array", "items": {"type": "integer"}, "minItems": 4000})
    with pytest.raises(TimedOut):
        generate(
            appliance, timeout=2, max_tokens=8000, json_schema=endless, routing=Routing(task="abandoned")
        )
    facts = ledger_entry(appliance, "abandoned")["facts"]
    assert facts["outcome"] == "cancelled"
    assert int(facts["output_tokens"]) < 8000


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"user": "viewer"}, Denied),
        ({"messages": []}, InvalidInput),
        ({"messages": [ChatMessage(role="root", content="Hello")]}, InvalidInput),
        ({"max_tokens": 0}, InvalidInput),
        ({"task": "a sentence of a document"}, InvalidInput),
        ({"max_tokens": 9000}, OverLimit),
        ({"messages": [ChatMessage(role="user", content="x" * 300_000)]}, OverLimit),
    ],
)
def test_refusals(appliance, fields, error):
    with pytest.raises(error):
        generate(appliance, **fields)


def test_the_appliance_runs_without_the_model_and_says_how_to_get_it(monkeypatch, tmp_path_factory, request):
    monkeypatch.setenv("BUNDWALL_MODELS", str(tmp_path_factory.mktemp("no-models")))
    appliance = request.getfixturevalue("fresh_appliance")
    assert [model["healthy"] for model in appliance.json("models", "list")["models"]] == [False]
    assert "bundwall setup" in appliance.run("models", "list").stdout
