"""The drafts that wait for the user's signature, and signing or rejecting one."""

from fastapi import APIRouter, Response

from bundwall.errors import Stale
from bundwall.records import sha256
from bundwall.runtime.transfer import join, split
from bundwall.signature_block import printable
from bundwall.v1 import tasks_pb2 as pb
from bundwall.v1.documents_pb2_grpc import DocumentsStub
from bundwall.v1.tasks_pb2_grpc import TasksStub
from bundwall.v1.workings_pb2 import GetWorkingsRequest
from bundwall.v1.workings_pb2_grpc import WorkingsStub
from bundwall_services.gateway.console.pages import rows_of
from bundwall_services.gateway.console.visit import LONG_SECONDS, PAGE_SIZE, Field, Fields, Visitor, done

router = APIRouter()
_PLAIN = (".diff", ".txt")


@router.get("/approvals")
def inbox(visit: Visitor, after: str = "") -> Response:
    visit.require("task.approve")
    request = pb.ListTasksRequest(
        page_size=PAGE_SIZE, page_token=after, state="approval", posts=visit.me.posts
    )
    return visit.page("approvals.html", tasks=visit.api(TasksStub).ListTasks(request))


@router.get("/approvals/{task_id}")
def signing(visit: Visitor, task_id: str) -> Response:
    tasks, request = visit.api(TasksStub), pb.GetTaskRequest(task=task_id)
    task, decision = tasks.GetTask(request), []
    if task.job == "inspection":
        decision = list(visit.api(WorkingsStub).GetWorkings(GetWorkingsRequest(task=task_id)).decision)
    shown = [name for name in sorted(task.files) if "/" not in name and name.endswith((".docx", *_PLAIN))]
    obstacle = tasks.GetSigning(request).obstacle
    return visit.page("signing.html", task=task, decision=decision, shown=shown, obstacle=obstacle)


@router.get("/approvals/{task_id}/text")
def text(visit: Visitor, task_id: str, name: str, digest: str) -> Response:
    """The text of the very file whose hash the page shows, read back by the appliance's parser."""
    _, content = join(visit.api(TasksStub).DownloadFile(pb.DownloadFileRequest(task=task_id, name=name)))
    if sha256(content) != digest:
        raise Stale("DRAFT_CHANGED", "The draft has changed since this page was loaded.", "Reload it.")
    if name.endswith(_PLAIN):
        return visit.part(
            "parts/plain_text.html", text=printable(content.decode(errors="replace").expandtabs())
        )
    document = visit.api(DocumentsStub).ReadFile(split(name, content), timeout=LONG_SECONDS)
    return visit.part("parts/note.html", pages=[list(rows_of(page)) for page in document.pages])


@router.post("/approvals/{task_id}/approve")
def approve(visit: Visitor, task_id: str, name: Fields, digest: Fields, onward: bool = False) -> Response:
    hashes = dict(zip(name, digest, strict=False))
    tasks = visit.api(TasksStub)
    signed = tasks.ApproveTask(pb.ApproveTaskRequest(task=task_id, hashes=hashes))
    if not onward:
        return done("Signed. Your approval is in the ledger.", go=f"/tasks/{task_id}")
    inbox = tasks.ListTasks(pb.ListTasksRequest(page_size=2, state="approval", posts=visit.me.posts))
    waiting = [each for each in inbox.tasks if each.id != task_id]
    return done(
        f"Signed: {signed.headline or signed.title}.",
        go=f"/approvals/{waiting[0].id}" if waiting else "/approvals",
    )


@router.post("/approvals/{task_id}/reject")
def reject(visit: Visitor, task_id: str, why: Field) -> Response:
    task = visit.api(TasksStub).RejectTask(pb.RejectTaskRequest(task=task_id, why=why))
    if task.signer == "requester":
        return done("Rejected.", go=f"/tasks/{task_id}")
    return done("Rejected. The preparer will see your reason.", go="/approvals")
