"""What is closed to someone looks to them as if it were not there, by every route."""

import io
import json
import secrets
from types import SimpleNamespace

import pytest
from reportlab.pdfgen.canvas import Canvas

from bundwall.client import Client, Upload, all_pages
from bundwall.errors import NotFound
from bundwall.sample import FOLDER
from bundwall.v1.documents_pb2 import DocumentRequest, ListDocumentsRequest
from bundwall.v1.ledger_pb2 import (
    ExportEntriesRequest,
    GetCheckpointRequest,
    ListEntriesRequest,
    ListEntriesResponse,
)
from bundwall.v1.pages_pb2 import PageRequest
from bundwall.v1.tasks_pb2 import (
    ApproveTaskRequest,
    CancelTaskRequest,
    GetTaskRequest,
    ListTasksRequest,
    WatchTaskRequest,
)
from bundwall.v1.users_pb2 import GetGroupRequest, GetUserRequest, ListCollectionsRequest
from bundwall.v1.workings_pb2 import GetWorkingsRequest
from tests.accounts.people import PASSWORD, People, refused, unique, whoami
from tests.driver import eventually
from tests.ledger.exports import root_of_export

MARKER = "flange XQ-7741 is weeping"
POST = "Senior Inspection Engineer"


def report():
    text = (FOLDER / "reports" / "r07.csv").read_text(encoding="utf-8-sig")
    return Upload("report.csv", text.replace("10-D-7702", f"61-D-{1000 + secrets.randbelow(9000)}").encode())


def documents(client, collection=""):
    return list(
        all_pages(client.documents.ListDocuments, ListDocumentsRequest(collection=collection), "documents")
    )


@pytest.fixture(scope="module")
def closed(appliance):
    """A document and a task in a collection of group A's, and someone who holds everything else."""
    people, group, collection = People(appliance), unique("group-a"), unique("hazop")
    appliance.run("users", "group", "add", group, "--role", "engineer")
    appliance.run("users", "group", "grant", group, collection)
    member = people.saved(people.add(groups=[group]))
    canvas = Canvas(pdf := io.BytesIO())
    canvas.drawString(72, 720, f"Incident note: {MARKER}.")
    canvas.save()
    document = member.add_document(Upload("weeping.pdf", pdf.getvalue()), collection).document
    task = member.follow(member.start_inspection(report(), collection=collection, skip_summary=True).id)
    assert task.state == "approval"
    outsider = people.saved(people.add("engineer", "auditor", posts=[POST]))
    yield SimpleNamespace(member=member, outsider=outsider, document=document, task=task, name=collection)
    member.tasks.CancelTask(CancelTaskRequest(task=task.id))
    member.documents.RemoveDocument(DocumentRequest(name=document.id))
    people.admin.groups.DeleteGroup(GetGroupRequest(name=group))


def assert_hidden(closed, call, name):
    def refusal(asked):
        with pytest.raises(NotFound) as caught:
            call(closed.outsider, asked)
        return caught.value.reason, str(caught.value).replace(asked, "")

    assert call(closed.member, name)
    assert refusal(name) == refusal("0123456789ab")


DOCUMENT_ROUTES = {
    "text": lambda client, name: client.documents.GetDocument(DocumentRequest(name=name)),
    "page": lambda client, name: client.document_pages.GetDocumentPage(PageRequest(name=name)),
    "preview": lambda client, name: client.document_pages.DrawDocumentPage(PageRequest(name=name)).jpeg,
}
TASK_ROUTES = {
    "task": lambda client, name: client.tasks.GetTask(GetTaskRequest(task=name)),
    "signing": lambda client, name: client.tasks.GetSigning(GetTaskRequest(task=name)),
    "events": lambda client, name: list(client.tasks.WatchTask(WatchTaskRequest(task=name))),
    "artifact": lambda client, name: client.download(name, "note.docx"),
    "page": lambda client, name: client.report_pages.GetReportPage(PageRequest(name=name)),
    "workings": lambda client, name: client.workings.GetWorkings(GetWorkingsRequest(task=name)),
}


@pytest.mark.parametrize("route", DOCUMENT_ROUTES)
def test_a_closed_document_is_not_there(closed, route):
    assert_hidden(closed, DOCUMENT_ROUTES[route], closed.document.id)


@pytest.mark.parametrize("route", TASK_ROUTES)
def test_a_closed_task_is_not_there(closed, route):
    assert_hidden(closed, TASK_ROUTES[route], closed.task.id)


def test_no_list_and_no_other_name_reaches_them(closed):
    assert MARKER in str(DOCUMENT_ROUTES["text"](closed.member, "weeping.pdf"))
    assert_hidden(closed, DOCUMENT_ROUTES["text"], "weeping.pdf")
    assert_hidden(closed, DOCUMENT_ROUTES["page"], closed.document.sha256)
    assert closed.document.id not in [each.id for each in documents(closed.outsider)]
    assert not documents(closed.outsider, closed.name)
    assert not closed.outsider.users.ListCollections(ListCollectionsRequest()).collections
    tasks = all_pages(closed.outsider.tasks.ListTasks, ListTasksRequest(), "tasks")
    assert closed.task.id not in [each.id for each in tasks]
    with refused("NO_SUCH_TASK"):
        closed.outsider.tasks.ApproveTask(ApproveTaskRequest(task=closed.task.id, hashes=closed.task.hashes))
    with refused("NO_SUCH_DOCUMENT"):
        closed.outsider.documents.RemoveDocument(DocumentRequest(name=closed.document.id))


def test_adding_to_a_name_does_not_show_whether_it_is_taken(appliance, closed, people):
    name = people.add("engineer")
    prober, note = people.saved(name), Upload("note.txt", b"Nothing to report.")
    for collection in (closed.name, unique("unused")):
        added = prober.add_document(note, collection).document
        assert added.collection == f"{name}/{collection}"
        assert [each.id for each in documents(prober, collection)] == [added.id]
    assert [each.id for each in documents(closed.member, closed.name)] == [closed.document.id]
    for theirs in (added.collection, f"{name}/never-made"):
        with refused("NO_SUCH_COLLECTION"):
            closed.outsider.add_document(note, theirs)

    colleague = people.add()
    assert appliance.json("users", "grant", colleague, collection)["collections"] == [added.collection]
    assert documents(people.saved(colleague), collection)
    assert appliance.json("users", "revoke", colleague, collection)["collections"] == []
    assert "was not granted" in appliance.refusal("users", "revoke", colleague, collection)


def test_audit_views_hold_them_back_and_the_export_still_gives_the_root(closed, people):
    insider = people.saved(people.add("auditor", collections=[closed.name]))
    of_task = ListEntriesRequest(task=closed.task.id, page_size=1)
    assert eventually(lambda: insider.audit.ListEntries(of_task).next_page_token)
    assert closed.outsider.audit.ListEntries(of_task) == ListEntriesResponse()
    checkpoint = json.loads(closed.outsider.audit.GetCheckpoint(GetCheckpointRequest()).record)

    for reader, sees in ((insider, True), (closed.outsider, False), (people.admin, False)):
        listed = str(list(all_pages(reader.audit.ListEntries, ListEntriesRequest(), "entries")))
        export = b"".join(chunk.content for chunk in reader.audit.ExportEntries(ExportEntriesRequest()))
        for view in (listed, export.decode()):
            assert (closed.task.id in view, closed.document.id in view) == (sees, sees)
            assert closed.name not in view
        assert root_of_export(export.splitlines()[: checkpoint["size"]]) == checkpoint["root"]


def test_leaving_a_group_closes_its_collection_at_once(closed, people):
    name = people.add(groups=whoami(closed.member).groups)
    joined = people.saved(name)
    assert documents(joined, closed.name)
    before = people.admin.users.GetUser(GetUserRequest(name=name))
    people.change(name, groups=[])
    assert not documents(joined, closed.name)
    with refused("ACCOUNT_CHANGED"):  # Another administrator's older copy must not undo it.
        people.admin.users.UpdateUser(before)
    with refused("ADMIN_IS_FIXED"):
        people.change("admin", groups=before.groups)


def test_signing_as_somebody_else_shows_in_the_ledger_and_the_packet(appliance, people, tmp_path):
    signer, engineer = people.add(posts=[POST], password=PASSWORD), Client(appliance.channel("engineer"))
    task = engineer.follow(engineer.start_inspection(report(), skip_summary=True).id)
    people.sign_in(signer).tasks.ApproveTask(ApproveTaskRequest(task=task.id, hashes=task.hashes))
    assert engineer.follow(task.id).state == "complete"

    listing = appliance.run("audit", "list", account="auditor").stdout
    assert f"password.reset: {signer} (signs as senior-inspection-engineer)" in listing
    events = [each.event for each in people.admin.audit.ListEntries(ListEntriesRequest(task=task.id)).entries]
    (facts,) = (event.facts for event in events if event.kind == "approval.granted")
    assert (facts["method"], facts["issued_by"]) == ("password chosen by an administrator", "admin")
    (packet := tmp_path / "packet.zip").write_bytes(engineer.download(task.id, "packet.zip"))
    appliance.run("key", "--out", key := tmp_path / "key.pem")
    assert (
        "chosen by an administrator, going back to admin"
        in appliance.run("verify", packet, "--key", key).stdout
    )
