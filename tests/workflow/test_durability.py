"""Tasks under bad input, cancellation, crashes and changing rules."""

import os
import signal
import tomllib
import zipfile

import pytest

from bundwall.client import Client
from bundwall.errors import InvalidInput
from bundwall.sample import FOLDER
from bundwall.v1.tasks_pb2 import CancelTaskRequest, ListTasksRequest
from bundwall.v1.tasks_pb2_grpc import TasksStub

SCAN = FOLDER / "reports" / "r13.tif"
SIGNER = "senior-inspection-engineer"


def start(channel, report, **options):
    return Client(channel).start_inspection(report, skip_summary=True, **options).id


def finish(channel, task_id):
    events = []
    task = Client(channel).follow(task_id, events.append)
    assert [event.number for event in events] == list(range(1, task.last_event + 1))
    return task


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        ((FOLDER / "reports" / "r09.pdf").read_bytes()[:50_000], "truncated|damaged|cut"),
        (
            (FOLDER / "procedures" / "TBR-MNT-201_rev1_repairs_and_approvals.md").read_bytes(),
            "thickness report",
        ),
    ],
    ids=["empty", "truncated", "procedure"],
)
def test_a_bad_file_gets_one_error_and_harms_no_other_task(appliance, csv_report, tmp_path, content, cause):
    channel = appliance.channel("engineer")
    good = start(channel, csv_report())
    (bad := tmp_path / "bad.pdf").write_bytes(content)
    (message,) = appliance.refusal("inspect", bad).splitlines()
    assert "bad.pdf" in message
    assert any(word in message for word in cause.split("|"))
    assert finish(channel, good).state == "approval"


def test_a_repeated_request_starts_one_task(appliance, csv_report):
    channel = appliance.channel("engineer")
    first = start(channel, csv_report(), request_id="once")
    assert start(channel, csv_report(), request_id="once") == first
    assert start(appliance.channel(), csv_report(), request_id="once") != first
    with pytest.raises(InvalidInput, match="another file"):
        start(channel, SCAN, request_id="once")
    with pytest.raises(InvalidInput, match="or collection"):
        start(channel, csv_report(), request_id="once", collection="plant")


def test_pages_of_the_list_hold_each_task_once(appliance, csv_report):
    channel = appliance.channel("refinery-manager")
    made = [start(channel, csv_report()) for _ in range(3)]
    first = TasksStub(channel).ListTasks(ListTasksRequest(page_size=2))
    second = TasksStub(channel).ListTasks(ListTasksRequest(page_size=1, page_token=first.next_page_token))
    assert [task.id for task in [*first.tasks, *second.tasks]] == made[::-1]


def test_a_cancelled_task_stays_cancelled(appliance, csv_report):
    channel = appliance.channel("engineer")
    task = start(channel, SCAN)
    cancelled = TasksStub(channel).CancelTask(CancelTaskRequest(task=task))
    assert finish(channel, start(channel, csv_report())).state == "approval"
    assert finish(channel, task) == cancelled
    assert cancelled.state == "cancelled"


@pytest.mark.parametrize(
    "service",
    ["workflow", "ledger"]
    + [pytest.param(name, marks=pytest.mark.soak) for name in ("intake", "artifact", "policy", "gateway")],
)
def test_a_task_survives_the_death_of_a_service(appliance, service):
    channel, pid = appliance.channel("engineer"), appliance.pid(service)
    task = start(channel, SCAN)
    os.kill(pid, signal.SIGKILL)
    assert finish(channel, task).state == "approval"
    assert appliance.pid(service) != pid
    entries = appliance.json("audit", "list", "--task", task)["entries"]
    assert [entry["kind"] for entry in entries].count("task.started") == 1


def test_a_stored_file_that_was_altered_is_neither_sent_nor_signed(appliance, draft, csv_report, tmp_path):
    result = draft(csv_report())
    (stored,) = appliance.home.service_state("artifact").rglob(f"*{result['hashes']['workbook'][2:]}")
    stored.write_bytes(stored.read_bytes() + b" ")
    appliance.refusal("tasks", "show", result["task"], "--out", tmp_path)
    appliance.refusal("approve", result["task"], account=SIGNER)
    assert appliance.json("tasks", "show", result["task"])["state"] == "approval"


@pytest.mark.soak
def test_from_no_rulebook_to_a_newer_revision(fresh_appliance, tmp_path):
    plant, procedures = fresh_appliance, FOLDER / "procedures"
    plant.run(
        "users", "add", "signer", "--post", "senior inspection engineer", "--post", "Inspection Engineer"
    )
    plant.run("users", "add", "preparer", "--role", "engineer")
    result = plant.json("inspect", FOLDER / "reports" / "r01.pdf", "--no-summary", account="preparer")
    task = result["task"]
    assert (result["remaining_life_y"], result["disposition"], result["next_inspection_years"]) == (
        14.0161,
        None,
        None,
    )
    assert [item["field"] for item in result["review"]] == ["rules"]

    def confirm_rules():
        plant.run("rules", "draft")
        plant.run("rules", "confirm")
        return plant.json("review", task, account="preparer")

    plant.run("docs", "add", *procedures.glob("*rev3*"), *procedures.glob("*MNT*"))
    assert confirm_rules()["next_inspection_years"] == 5
    plant.run("docs", "add", *procedures.glob("*rev4*"))
    for command in (("tasks", "show"), ("review",)):
        shown = plant.json(*command, task, account="signer")
        assert (shown["state"], [item["field"] for item in shown["review"]]) == ("review", ["rules"])
    plant.run("users", "set", "preparer", "--disable")
    assert "Nothing was signed" in plant.refusal("approve", task, account="signer")
    stale = finish(plant.channel(), task)
    plant.run("users", "set", "preparer", "--enable")
    assert (stale.state, stale.inspection.HasField("next_inspection_years")) == ("review", False)
    result = confirm_rules()
    assert (result["next_inspection_years"], result["sample_rules"]) == (4, False)
    plant.run("down")
    plant.run("up")
    assert plant.json("approve", task, account="signer")["state"] == "complete"

    # The signed packet keeps what it cited, after the document has gone.
    (cited,) = procedures.glob("*rev4*")
    plant.run("docs", "rm", cited.name)
    plant.run("export", task, "--out", packet := tmp_path / "p.zip")
    (key := tmp_path / "key.pem").write_text(plant.run("key").stdout)
    plant.run("verify", packet, "--key", key)
    with zipfile.ZipFile(packet) as members:
        rule = tomllib.loads(members.read("rules.toml").decode())["piping"]["governing_rate"]
    assert (rule["document"], rule["revision"], rule["clause"]) == ("TBR-INS-101", "4", "5.4")
    assert "the higher of the long-term and short-term rates" in rule["quote"]
