"""Sign-off for any job. A small one runs here, against the appliance's other services."""

import json
from types import SimpleNamespace

import pytest
from pydantic import BaseModel

from bundwall.assertions import sign_assertion
from bundwall.client import Client, Upload
from bundwall.errors import Denied, InvalidInput, NotReady, Stale
from bundwall.keys import load_private_key
from bundwall.proof import verify_packet
from bundwall.records import timestamp
from bundwall.runtime.access import Access
from bundwall.runtime.calls import Call, serving
from bundwall.runtime.channel import open_channel
from bundwall.runtime.outbox import Courier
from bundwall.runtime.store import Store
from bundwall.runtime.transfer import join
from bundwall.settings import Settings
from bundwall.signature_block import unpack
from bundwall.topology import socket_path
from bundwall.v1 import tasks_pb2 as pb
from bundwall.v1.ledger_pb2_grpc import LedgerStub
from bundwall.v1.policies_pb2 import AddPolicyRequest, RemovePolicyRequest
from bundwall.v1.transfer_pb2 import Chunk
from bundwall.v1.workings_pb2 import GetWorkingsRequest
from bundwall_services.workflow.deliverables import Publisher
from bundwall_services.workflow.inspection.servicer import InspectionsServicer
from bundwall_services.workflow.inspection.workings import WorkingsServicer
from bundwall_services.workflow.tasks import records
from bundwall_services.workflow.tasks.desk import INPUT, Desk
from bundwall_services.workflow.tasks.files import TaskFiles
from bundwall_services.workflow.tasks.job import Job, Step
from bundwall_services.workflow.tasks.runner import Runner
from bundwall_services.workflow.tasks.servicer import TasksServicer
from bundwall_services.workflow.tasks.sign_off import SignOff, Terms
from tests.console.web import signed_in
from tests.deliverables.general import FORMATS, example, site_template
from tests.driver import eventually
from tests.proof.workshop import unzip

HEAD, SENIOR = "head-of-inspection", "senior-inspection-engineer"


class Order(BaseModel):
    kind: str = "data"
    signer: str = "any_post"
    post: str = ""
    formats: list[str] = []
    source: str = "sources/request.docx"


class SmallJob(Job):
    name = "small"
    data = Order

    def __init__(self, publisher, sign_off):
        self._publisher = publisher
        self.steps = [Step("render", self._render), *sign_off.steps(self._terms)]

    def _render(self, task):
        for file_format in task.data.formats:
            self._publisher.render(task, example(), file_format)

    def _terms(self, task):
        order, members = task.data, dict(task.header.files)
        members[order.source] = members.pop(INPUT)
        return Terms(order.kind, members, order.signer, order.post)


class Workflow:
    """Stands where the workflow service and the gateway do, on the test appliance's own sockets and key."""

    def __init__(self, appliance, folder):
        def channel(callee):
            return open_channel(socket_path(appliance.home.sockets, "workflow", callee), callee, patient=True)

        store, jobs = Store(folder / "workflow.sqlite", [records.TABLES]), {}
        flush = Courier(store, LedgerStub(channel("ledger"))).flush
        node = SimpleNamespace(channel=channel, access=Access(channel("policy")), flush_outbox=flush)
        tasks, files = records.TaskRecords(store, jobs), TaskFiles(channel("artifact"), store)
        self.desk = Desk(tasks, Runner(tasks, Settings()), files, node.access)
        sign_off = SignOff(node, self.desk)
        jobs["small"] = SmallJob(Publisher(channel("artifact"), files), sign_off)
        self.rpcs = TasksServicer(self.desk, sign_off)
        self.key = appliance.run("key").stdout.encode()
        self._gateway_key = load_private_key((appliance.home.keys / "gateway.key").read_bytes())

    def acting(self, user, **claims):
        return serving(Call(assertion=sign_assertion(self._gateway_key, {"user": user, **claims})))

    def settled(self, task_id):
        eventually(lambda: self.desk.records.header(task_id).state != "running")
        return self.desk.describe(task_id)

    def start(self, **order):
        with self.acting("engineer"):
            return self.settled(self.desk.open("small", Order(**order), "Why?", b"a request", "plant", ""))

    def approve(self, user, task, hashes=None):
        signed = {"task": task.id, "hashes": hashes or dict(task.hashes)}
        with self.acting(user, **signed, time=timestamp(), credential={"method": "password"}):
            self.rpcs.ApproveTask(pb.ApproveTaskRequest(**signed), None)
        return self.settled(task.id)

    def download(self, task, name):
        with self.acting("engineer"):
            return join(self.rpcs.DownloadFile(pb.DownloadFileRequest(task=task.id, name=name), None))[1]

    def verified(self, task):
        assert task.state == "complete", task.error
        return verify_packet(self.download(task, "packet.zip"), self.key)


@pytest.fixture(scope="module")
def workflow(appliance, tmp_path_factory):
    return Workflow(appliance, tmp_path_factory.mktemp("workflow"))


@pytest.fixture
def site_policy(appliance):
    policies = Client(appliance.channel()).policies
    yield lambda text: policies.AddPolicy(AddPolicyRequest(name="any-job", text=text))
    policies.RemovePolicy(RemovePolicyRequest(name="any-job"))


def refusal(workflow, user, task):
    with pytest.raises(Denied) as refused:
        workflow.approve(user, task)
    return refused.value.reason


def test_any_post_signs_three_formats_once(workflow, appliance, tmp_path):
    task = workflow.start(formats=FORMATS)
    assert (task.state, task.signer) == ("approval", "any_post"), task.error
    with workflow.acting(HEAD):
        inbox = workflow.rpcs.ListTasks(pb.ListTasksRequest(state="approval", posts=[HEAD]), None)
    assert task.id in [each.id for each in inbox.tasks]
    assert refusal(workflow, "engineer", task) == refusal(workflow, "viewer", task) == "NOT_PERMITTED"
    with pytest.raises(Stale):
        workflow.approve(HEAD, task, {**task.hashes, "briefing.pptx": "0" * 64})
    done = workflow.approve(HEAD, task)
    verified = workflow.verified(done)
    assert (verified.kind, verified.approval.post, verified.approval.title) == (
        "data",
        "Head of Inspection",
        "Why?",
    )
    assert verified.approval.hashes == dict(task.hashes)
    assert b"Approved by head-of" in unpack(workflow.download(done, "report.docx"))["word/document.xml"]
    assert done.files["briefing.pptx"] == task.files["briefing.pptx"]
    with pytest.raises(NotReady, match="approved"):
        workflow.approve(SENIOR, task)

    (tmp_path / "key").write_bytes(workflow.key)
    (tmp_path / "zip").write_bytes(workflow.download(done, "packet.zip"))
    assert (
        "Result from plant data"
        in appliance.run("verify", tmp_path / "zip", "--key", tmp_path / "key").stdout
    )
    assert "request.docx" not in json.dumps(json.loads(unzip((tmp_path / "zip").read_bytes())["proof.json"]))


def test_a_named_post_is_never_waived_and_no_other_signs(workflow):
    task = workflow.start(signer="post", post="Head of Inspection")
    assert refusal(workflow, SENIOR, task) == "WRONG_POST"
    assert workflow.verified(workflow.approve(HEAD, task)).approval.signer == "post"


def test_only_the_requester_confirms_their_own(workflow):
    task = workflow.start(kind="handover", signer="requester", formats=["docx"])
    assert (refusal(workflow, HEAD, task), refusal(workflow, "admin", task)) == (
        "NOT_THE_REQUESTER",
        "NOT_PERMITTED",
    )
    done = workflow.approve("engineer", task)
    assert (workflow.verified(done).kind, workflow.verified(done).approval.post) == ("handover", "")
    assert b"Confirmed by engineer" in unpack(workflow.download(done, "report.docx"))["word/document.xml"]


def test_the_requester_may_reject_their_own(workflow):
    task = workflow.start(kind="code", signer="requester")
    with workflow.acting("engineer"):
        assert (
            workflow.rpcs.RejectTask(pb.RejectTaskRequest(task=task.id, why="No"), None).state == "rejected"
        )


def test_a_result_without_an_office_file_needs_no_approval(workflow):
    task = workflow.start(kind="request")
    assert (task.state, task.signer, "packet.zip" in task.files) == ("complete", "nobody", False)


def test_a_site_can_ask_for_more(workflow, site_policy):
    site_policy(
        'forbid (principal, action in [Action::"confirm", Action::"release"], resource);'
        'forbid (principal, action == Action::"sign", resource)'
        f' when {{ context.kind == "code" && context.post != "{HEAD}" }};'
    )
    assert workflow.start(kind="request").state == "approval"
    task = workflow.start(kind="code", signer="requester")
    assert (task.signer, refusal(workflow, SENIOR, task)) == ("any_post", "FORBIDDEN_BY_POLICY")
    assert workflow.verified(workflow.approve(HEAD, task)).approval.signer == "any_post"


def test_a_site_can_release_a_workbook_but_never_a_code_change(workflow, site_policy):
    site_policy(
        'permit (principal, action == Action::"release", resource) when { resource.kind == "tasks" };'
    )
    assert workflow.start(formats=["xlsx"]).state == "complete"
    assert workflow.start(kind="code").state == "approval"


@pytest.mark.parametrize(
    "order",
    [{"signer": "requester"}, {"source": "../a"}, {"source": "approval.json"}, {"source": "a.draft.docx"}],
)
def test_terms_that_could_not_be_sealed_fail_before_anyone_signs(workflow, order):
    assert workflow.start(**order).error.reason == "BAD_SEAL"


def test_an_administrator_sets_and_removes_a_template(workflow, appliance):
    file, engineer = Upload("ours.potx", site_template("pptx")), Client(appliance.channel("engineer"))
    with pytest.raises(Denied):
        engineer.upload(engineer.templates.SetTemplate, Chunk(), file)
    browser = signed_in(appliance, "admin", verify=False)
    browser.post("/admin/templates", params={"name": file.name}, content=file.content).raise_for_status()
    try:
        assert file.name in browser.get("/admin/templates").text
        assert [each["format"] for each in appliance.json("templates", "list")["templates"]] == ["pptx"]
        slides = workflow.download(workflow.start(formats=["pptx"]), "briefing.pptx")
        assert b"ACME" in b"".join(unpack(slides).values())
    finally:
        appliance.run("templates", "remove", "PPTX")
    assert "No template" in appliance.refusal("templates", "remove", "pptx")


def test_another_jobs_task_is_not_taken_for_an_inspection(workflow):
    task = workflow.start()
    calls = {
        InspectionsServicer(workflow.desk, None, Settings()).ReviewInspection: pb.ReviewInspectionRequest,
        WorkingsServicer(workflow.desk, None, None).GetWorkings: GetWorkingsRequest,
    }
    for rpc, request in calls.items():
        with workflow.acting("engineer"), pytest.raises(InvalidInput, match="of the small job"):
            rpc(request(task=task.id), None)
    assert workflow.desk.describe(task.id) == task
