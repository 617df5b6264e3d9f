"""`bundwall mcp`, through the official SDK's client."""

import base64
import json
import os
import subprocess
from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters

from bundwall.mcp.tools import TOOLS, Tool
from bundwall.posts import post_key
from bundwall.records import sha256
from bundwall.sample import FOLDER
from bundwall_services.gateway.routes import ROUTES
from tests.driver import COMMAND

SIGNER = "senior-inspection-engineer"


class Host:
    """The SDK's client, for tests that are not asynchronous."""

    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def result(self, tool, **arguments):
        return self._portal.call(self._client.call_tool, tool, arguments)

    def data(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def refusal(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error, result.content
        return result.content[0].text


@pytest.fixture
def host(appliance):
    with start_blocking_portal() as portal, ExitStack() as stack:

        def start(account, *folders, **options):
            server = StdioServerParameters(
                command=COMMAND,
                args=["--as", account, "mcp", *(f"--folder={folder}" for folder in folders)],
                env={"BUNDWALL_STATE": str(appliance.home.root)},
            )
            return Host(
                portal, stack.enter_context(portal.wrap_async_context_manager(Client(server, **options)))
            )

        yield start


def test_from_a_file_to_a_draft_that_only_a_person_can_sign(appliance, host, tmp_path):
    report = (FOLDER / "reports" / "r07.csv").read_bytes().replace(b"10-D-7702-A1A", b"10-D-0931-A1A")
    (tmp_path / "=1+1.csv").write_bytes(report)
    engineer = host("engineer", tmp_path)
    started = engineer.data("start_inspection", path="=1+1.csv", skip_summary=True, request_id="mcp")
    assert (started["owner"], started["title"]) == ("engineer", "=1+1.csv")
    while not engineer.data("watch_task", task=started["id"])["finished"]:
        pass
    task = engineer.data("get_task", task=started["id"])
    truth = json.loads((FOLDER / "reports" / "r07.json").read_text())
    assert task["inspection"]["governing_point"] == truth["governing_point"]
    note = engineer.result("download_task_file", task=task["id"], name="note.docx").content[0].resource
    assert sha256(base64.b64decode(note.blob)) == task["files"]["note.docx"]
    assert engineer.data("get_workings", task=task["id"])["decision"]
    assert "10-D-0931-A1A" in json.dumps(engineer.data("get_report_page", name=task["id"], at={"page": 1}))
    assert "10-D-0931-A1A" in json.dumps(engineer.data("read_file", path=str(tmp_path / "=1+1.csv")))

    signer = host(post_key(task["approver_post"]))
    for name in ("approve_task", "Tasks/ApproveTask"):
        with pytest.raises(MCPError, match="no tool"):
            signer.result(name, task=task["id"], hashes=task["hashes"])
    assert signer.data("get_task", task=task["id"])["state"] == "approval"
    appliance.run("tasks", "cancel", task["id"], account="engineer")


def test_a_request_in_words_and_one_on_a_file(host, tmp_path):
    (tmp_path / "note.md").write_text("The seal shall be flushed weekly.\n")
    engineer = host("engineer", tmp_path)
    for tool, arguments, result in [
        ("start_request", {"text": "convert 250 mils to mm"}, "6.35 mm"),
        ("start_request_on_file", {"text": "What does this say?", "path": "note.md"}, "flushed weekly"),
    ]:
        task = engineer.data(tool, **arguments)["id"]
        while not engineer.data("watch_task", task=task)["finished"]:
            pass
        assert result in engineer.data("get_task", task=task)["request"]["claims"][0]["text"]


def test_no_rpc_that_decides_changes_or_administers_can_be_a_tool():
    for tool in TOOLS.values():
        wanted = {"appliance.use", "audit.read"} if tool.read_only else {"task.start", "guide.start"}
        if tool.rpc in ("PlantData/GetDataAnswer", "PlantData/GetDataFigures"):  # They read, in the sandbox.
            wanted = {"data.ask"}
        assert ROUTES[tool.rpc].action in wanted, tool.rpc
    for rpc in (
        "Tasks/ApproveTask", "Tasks/RejectTask", "Tasks/CancelTask", "Inspections/ReviewInspection",
        "Rules/ConfirmRules", "Documents/RemoveDocument", "Users/UpdateUser", "Credentials/IssueCredential",
        "Sessions/CreateLink", "Sovereignty/AcknowledgeIncidents",
    ):  # fmt: skip
        with pytest.raises(ValueError, match="cannot be a tool"):
            Tool(rpc, "")


def test_an_administrator_gets_the_same_tools_and_each_listing_answers(host):
    admin = host("admin", mode="legacy")  # The handshake of hosts that predate today's protocol.
    tools = admin.tools()
    assert set(tools) == set(TOOLS) - {"start_inspection", "start_request_on_file", "read_file"}
    starting = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
    assert starting == {name for name in tools if name.startswith("start_")}
    for name, tool in tools.items():
        if name.startswith("list_") or not tool.input_schema["properties"]:
            assert admin.data(name), name
    page = admin.data("list_documents", page_size=1)
    assert page["next_page_token"] and admin.data("get_document", name=page["documents"][0]["id"])["clauses"]


def test_an_assistant_is_not_the_administrator_by_default():
    done = subprocess.run([COMMAND, "mcp"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.returncode and "--as assistant mcp" in done.stderr


def test_tools_have_the_callers_permissions_and_name_bad_arguments(host):
    viewer = host("viewer", FOLDER / "reports")
    assert "NOT_PERMITTED" in viewer.refusal("start_inspection", path="r07.csv")
    assert "NOT_PERMITTED" in viewer.refusal("list_audit_entries")
    assert "NO_SUCH_TASK" in viewer.refusal("watch_task", task="nothing")
    for tool, arguments in [
        ("get_task", {"id": "1"}),
        ("get_task", {"task": ["1"]}),
        ("get_report_page", {"at": 1}),
        ("list_tasks", {"page_size": "many"}),
        ("list_tasks", {"page_size": 2**40}),
        ("read_file", {}),
        ("start_inspection", {"path": "r07.csv", "report": {"name": "other"}}),
    ]:
        assert "BAD_ARGUMENTS" in viewer.refusal(tool, **arguments), arguments


def test_files_come_only_from_the_open_folders(appliance, host, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    (sibling := tmp_path / "inbox-private").mkdir()
    (outside := sibling / "pay.md").write_text("# Pay\n")
    (inbox / "note.md").write_text("# Note\n")
    (inbox / "link.md").symlink_to(outside)
    (inbox / "folder").symlink_to(sibling)
    os.mkfifo(inbox / "pipe.md")
    engineer = host("engineer", inbox, appliance.home.root)
    assert engineer.data("read_file", path="note.md")["pages"]
    closed = [
        outside,
        "../inbox-private/pay.md",
        "link.md",
        "folder/pay.md",
        "pipe.md",
        "absent.md",
        "",
        "a\0b",
    ]
    for path in [*closed, appliance.home.credential(SIGNER)]:
        assert "NOT_IN_OPEN_FOLDERS" in engineer.refusal("read_file", path=str(path)), path
    assert "not a folder" in appliance.refusal("mcp", "--folder", tmp_path / "absent")
