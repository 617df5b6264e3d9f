"""Grants and the executor in a running appliance, as a job and as a user meet them."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from bundwall.assertions import sign_assertion
from bundwall.client import Client
from bundwall.errors import BundwallError
from bundwall.executions import tool_use
from bundwall.keys import load_private_key
from bundwall.runtime.access import Access
from bundwall.runtime.calls import Call, serving
from bundwall.runtime.channel import open_channel
from bundwall.settings import Settings
from bundwall.topology import socket_path
from bundwall.v1.artifact_pb2 import PutFileRequest
from bundwall.v1.artifact_pb2_grpc import FilesStub
from bundwall.v1.executor_pb2 import ExecuteRequest, Execution, RunPythonRequest, SandboxInput
from bundwall.v1.executor_pb2_grpc import ExecutorStub
from bundwall.v1.ledger_pb2 import ExportEntriesRequest
from bundwall.v1.policy_pb2 import Resource
from bundwall.v1.sovereignty_pb2 import GetWallRequest
from bundwall.v1.tool_grants_pb2_grpc import ToolGrantsStub
from bundwall_services.workflow.tools.gate import ToolGate
from tests.console.web import signed_in
from tests.driver import eventually


@pytest.fixture(scope="module")
def workflow(appliance):
    """The workflow service's place among the sockets."""
    channels = {
        callee: open_channel(socket_path(appliance.home.sockets, "workflow", callee), callee, patient=True)
        for callee in ("policy", "executor", "artifact")
    }
    key = load_private_key((appliance.home.keys / "gateway.key").read_bytes())

    def acting_as(user):
        return serving(Call(assertion=sign_assertion(key, {"user": user})))

    yield SimpleNamespace(channel=channels.get, settings=Settings(), acting_as=acting_as)
    for channel in channels.values():
        channel.close()


@contextmanager
def refused(reason):
    with pytest.raises(BundwallError) as caught:
        yield
    assert caught.value.reason == reason


def program(source, **fields):
    return Execution(tool="run_code", entry="main.py", files={"main.py": source.encode()}, **fields)


def ledger(appliance):
    with closing(appliance.channel()) as channel:
        return b"".join(
            chunk.content for chunk in Client(channel).audit.ExportEntries(ExportEntriesRequest())
        )


def recorded(appliance, kind, **facts):
    entries = map(json.loads, ledger(appliance).splitlines())
    return [each for each in entries if each.get("kind") == kind and facts.items() <= each["facts"].items()]


def test_exec_runs_a_file_and_brings_back_what_it_made(appliance, tmp_path):
    (tmp_path / "in.txt").write_text("6")
    (tmp_path / "my sum.py").write_text(
        "open('out.txt', 'w').write(open('in.txt').read() * 2); print(42); exit(3)"
    )
    options = ("--attach", tmp_path / "in.txt", "--out", tmp_path / "made")
    done = appliance.json("exec", tmp_path / "my sum.py", *options)
    assert (done["status"], done["stdout"], done["stderr"], done["exit_code"]) == (
        "ran_failed",
        "42\n",
        "",
        3,
    )
    assert (tmp_path / "made/out.txt").read_text() == "66"
    assert "exit code 3" in appliance.refusal("exec", tmp_path / "my sum.py", *options)
    assert "task.start" in appliance.refusal("exec", tmp_path / "my sum.py", account="viewer")


def test_the_console_runs_code_and_keeps_its_output_as_text(appliance):
    console = signed_in(appliance, "engineer")
    assert "256 MB" in console.get("/sandbox").text
    shown = console.post("/sandbox", data={"source": "print('<b>'); open('a.txt', 'w').write('42')"}).text
    assert "&lt;b&gt;" in shown and 'download="a.txt"' in shown


def test_code_that_looks_for_a_network_leaves_the_wall_untouched(appliance):
    with Client.local("engineer", appliance.home) as client:
        before = client.sovereignty.GetWall(GetWallRequest()).blocked_packets
        source = b"import socket; socket.create_connection(('127.0.0.1', 9))"
        assert "PermissionError" in client.sandbox.RunPython(RunPythonRequest(source=source)).stderr
        wall = client.sovereignty.GetWall(GetWallRequest())
    assert (wall.state, wall.blocked_packets) == ("AIR_GAPPED", before)


def test_the_process_limit_bites_inside_the_confined_service(workflow):
    source = "import os, time\nfor made in range(99):\n print(made)\n if not os.fork(): time.sleep(20)"
    with workflow.acting_as("engineer"):
        done = ToolGate(workflow, "code").execute(program(source))
    assert done.stdout.split()[-1] == "62" and "BlockingIOError" in done.stderr


@pytest.mark.parametrize(
    ("user", "job", "tool", "arguments", "reason"),
    [
        ("engineer", "request", "MARKER", {}, "UNKNOWN_TOOL"),
        ("engineer", "code", "search", {"query": "MARKER"}, "TOOL_NOT_ALLOWED"),
        ("engineer", "MARKER", "search", {"query": "MARKER"}, "TOOL_NOT_ALLOWED"),
        ("engineer", "request", "search", {"query": "MARKER", "top": "3"}, "BAD_TOOL_ARGUMENTS"),
        ("engineer", "request", "search", {"query": "q", "MARKER": 1}, "BAD_TOOL_ARGUMENTS"),
        ("engineer", "code", "read_file", {"path": "a/../../MARKER"}, "PATH_OUTSIDE_WORKSPACE"),
        ("engineer", "code", "write_file", {"path": "/MARKER", "content": ""}, "PATH_OUTSIDE_WORKSPACE"),
        ("engineer", "request", "read", {"document": "documents/MARKER"}, "NO_SUCH_RESOURCE"),
        ("viewer", "request", "calculate", {"expression": "MARKER"}, "NOT_PERMITTED"),
    ],
)
def test_a_refused_call_does_not_run_and_is_recorded_without_text(
    appliance, workflow, user, job, tool, arguments, reason
):
    before = len(recorded(appliance, "tool.refused", reason=reason))
    with workflow.acting_as(user), refused(reason):
        ToolGate(workflow, job).call(tool, arguments, pytest.fail)
    eventually(lambda: len(recorded(appliance, "tool.refused", reason=reason)) > before)
    assert b"MARKER" not in ledger(appliance)


def test_an_allowed_call_runs_with_its_arguments_and_is_recorded(appliance, workflow):
    with workflow.acting_as("engineer"):
        assert ToolGate(workflow, "request").call("calculate", {"expression": "1"}, dict) == {
            "expression": "1"
        }
    assert eventually(lambda: recorded(appliance, "tool.used", tool="calculate"))[-1]["actor"] == "engineer"


def test_a_grant_serves_once_for_one_user_and_one_execution(workflow):
    grants, executor = ToolGrantsStub(workflow.channel("policy")), ExecutorStub(workflow.channel("executor"))
    allowed = program("print(1)")

    def granted():
        with workflow.acting_as("engineer"):
            return grants.GrantTool(tool_use(allowed, "exec")).grant

    def execute(grant, execution=allowed, user="engineer"):
        with workflow.acting_as(user):
            return executor.Execute(ExecuteRequest(execution=execution, grant=grant))

    grant = granted()
    assert execute(grant).stdout == "1\n"
    for spent in (grant, ""):
        with refused("NO_GRANT"):
            execute(spent)
    wider = Execution(tool="run_sql", entry=allowed.entry, files=allowed.files)
    for change in ({"user": "admin"}, {"execution": program("print(2)")}, {"execution": wider}):
        with refused("GRANT_MISMATCH"):
            execute(granted(), **change)


def test_an_input_is_shown_only_to_one_who_may_read_its_holder(workflow):
    holder = Resource(name="documents/sandbox-input", owner="engineer")
    with workflow.acting_as("engineer"):
        Access(workflow.channel("policy")).place(holder)
        stored = FilesStub(workflow.channel("artifact")).Put(PutFileRequest(holder=holder, content=b"rows"))
        inputs = {"t.txt": SandboxInput(holder=holder.name, sha256=stored.sha256)}
        query = program("print(open('/inputs/t.txt').read())", inputs=inputs)
        assert ToolGate(workflow, "code").execute(query).stdout == "rows\n"
    with workflow.acting_as("admin"), refused("NO_SUCH_RESOURCE"):  # Though the executor now has a copy.
        ToolGate(workflow, "code").execute(query)


def test_a_caller_that_leaves_takes_its_sandbox_with_it(appliance):
    hang_ups, before = [], len(recorded(appliance, "tool.used", job="exec"))

    def call():
        with Client.local("engineer", appliance.home) as client, serving(Call(on_end=hang_ups.append)):
            client.sandbox.RunPython(RunPythonRequest(source=b"import time; time.sleep(60)"), timeout=99)

    with ThreadPoolExecutor() as pool, refused("CANCELLED"):
        pending = pool.submit(call)
        eventually(lambda: len(recorded(appliance, "tool.used", job="exec")) > before)
        hang_ups[0]()
        pending.result()
    eventually(lambda: recorded(appliance, "sandbox.ran", reason="CANCELLED"), seconds=25)
