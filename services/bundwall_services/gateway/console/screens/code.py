"""A code task: its flags, diff, real test output and plan."""

from fastapi import APIRouter, Response

from bundwall.repository.reports import cited, flagged
from bundwall.signature_block import printable
from bundwall.v1 import tasks_pb2 as pb
from bundwall.v1.tasks_pb2_grpc import TasksStub
from bundwall_services.gateway.console.visit import Visit

router = APIRouter()
_KINDS = {"+": "added", "-": "removed", "@": "hunk"}


def code_page(visit: Visit, task: pb.Task) -> Response:
    signing = visit.api(TasksStub).GetSigning(pb.GetTaskRequest(task=task.id))
    lines = printable(task.code.diff.expandtabs(4)).split("\n")[:-1]
    diff = [("file" if line[:4] in ("--- ", "+++ ") else _KINDS.get(line[:1], ""), line) for line in lines]
    return visit.page(
        "code.html", task=task, obstacle=signing.obstacle, diff=diff, cited=cited, flagged=flagged
    )
