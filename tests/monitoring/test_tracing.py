import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundwall.client import Client
from bundwall.errors import InvalidInput, NotFound
from bundwall.launcher.layout import log_path
from bundwall.runtime import tracing
from bundwall.runtime.calls import Call, join_trace, new_span, serving
from bundwall.settings import collector_target, load_settings
from bundwall.v1.tasks_pb2 import ApproveTaskRequest, GetTaskRequest
from bundwall.v1.tasks_pb2_grpc import TasksStub
from tests.driver import eventually
from tests.monitoring.watchers import value

TRACE, SPAN = "4b" * 16, "0f" * 8


def logged(appliance, service, trace):
    return "\n".join(
        line for line in log_path(appliance.home, service).read_text().splitlines() if trace in line
    )


def test_a_callers_trace_follows_a_task_and_its_approval(watched, collector, report):
    starting, approving = Call(span=new_span()), Call(span=new_span())
    engineer, signer = watched.channel("engineer"), watched.channel("senior-inspection-engineer")
    with serving(starting):
        task = Client(engineer).start_inspection(report(4301), skip_summary=True)
    task = Client(engineer).follow(task.id)
    with serving(approving):
        TasksStub(signer).ApproveTask(ApproveTaskRequest(task=task.id, hashes=task.hashes))
    Client(signer).follow(task.id, after=task.last_event)

    def entries():
        found = watched.json("audit", "list", "--task", task.id)["entries"]
        return found if found[-1]["kind"] == "task.complete" else None

    ledger = eventually(entries)
    drafted = 1 + [entry["kind"] for entry in ledger].index("approval.requested")
    assert {entry["trace"] for entry in ledger[:drafted]} == {starting.trace}
    assert {entry["trace"] for entry in ledger[drafted:]} == {approving.trace}
    assert {entry["source"] for entry in ledger[drafted:]} >= {"policy", "artifact", "workflow"}
    assert approving.trace in watched.run("audit", "list", "--task", task.id).stdout

    for call, request, step in (
        (starting, "StartInspection", "approve"),
        (approving, "ApproveTask", "packet"),
    ):
        assert f"/{request} from local: OK" in logged(watched, "gateway", call.trace)
        assert f"task {task.id} takes step {step}" in logged(watched, "workflow", call.trace)

        def is_one_tree(call=call, step=step):
            spans = [span for _, span in collector.spans(call.trace)]
            outside = {span.parent_span_id.hex() for span in spans} - {span.span_id.hex() for span in spans}
            return outside == {call.span} and f"inspection/{step}" in {span.name for span in spans}

        eventually(is_one_tree)
    services = {"gateway", "workflow", "intake", "policy", "artifact"}
    eventually(lambda: services <= {service for service, _ in collector.spans(starting.trace)})


def test_a_refused_request_is_logged_and_its_span_says_why(watched, collector):
    with serving(call := Call()), pytest.raises(NotFound):
        TasksStub(watched.channel()).GetTask(GetTaskRequest(task="none"))
    assert eventually(lambda: "NO_SUCH_TASK" in logged(watched, "gateway", call.trace))
    (span,) = eventually(lambda: [span for name, span in collector.spans(call.trace) if name == "gateway"])
    assert (span.name, span.status.message) == ("Tasks/GetTask", "NO_SUCH_TASK")
    assert span.status.code == span.status.STATUS_CODE_ERROR
    assert 0 < span.start_time_unix_nano < span.end_time_unix_nano


def test_work_goes_on_while_the_collector_refuses(watched, url, collector):
    collector.refusing = True
    try:
        assert watched.json("users", "list")["users"]
        eventually(lambda: value(url, "bundwall_spans_total", outcome="dropped"))
    finally:
        collector.refusing = False


def test_nothing_is_kept_unless_there_is_a_collector():
    with serving(Call()), tracing.span("work"):
        pass
    assert tracing.take_spans() == []


@pytest.mark.parametrize("header", [f"00-{TRACE}-{SPAN}-00", f"01-{TRACE}-{SPAN}-01-later-field"])
def test_a_traceparent_is_joined(header):
    assert join_trace(header) == (TRACE, SPAN)


@settings(derandomize=True)
@given(
    st.text()
    | st.sampled_from(
        [
            f"ff-{TRACE}-{SPAN}-01",
            f"00-{'0' * 32}-{SPAN}-01",
            f"00-{TRACE}-{'0' * 16}-01",
            f"00-{TRACE}\n-{SPAN}-01",
        ]
    )
)
def test_anything_else_starts_a_new_trace(header):
    trace, parent = join_trace(header)
    assert (len(bytes.fromhex(trace)), parent) == (16, "")
    assert trace not in header


@pytest.mark.parametrize(
    ("endpoint", "target"),
    [
        ("127.0.0.1:4317", "ipv4:127.0.0.1:4317"),
        ("http://LocalHost:4317/", "ipv4:127.0.0.1:4317"),
        ("[::1]:4317", "ipv6:[::1]:4317"),
    ],
)
def test_a_collector_on_loopback_needs_no_lookup(endpoint, target):
    assert collector_target(endpoint) == target


@pytest.mark.parametrize(
    "endpoint",
    [
        *("192.0.2.9:4317", "0.0.0.0:4317", "collector.invalid:4317", "127.0.0.1.invalid:4317"),
        *("127.0.0.1:4317@192.0.2.9:4317", "127.0.0.1", "127.0.0.1:70000", "https://127.0.0.1:4317"),
        "http://127.0.0.1:4318/v1/traces",
    ],
)
def test_any_other_collector_is_refused_when_the_settings_are_read(endpoint, tmp_path):
    (path := tmp_path / "settings.toml").write_text(f'otlp_endpoint = "{endpoint}"')
    with pytest.raises(InvalidInput, match="loopback"):
        load_settings(path)
