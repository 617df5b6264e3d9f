"""Any task: the way to its job's own screen, a plain page for a job without one, and its files."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from fastapi import APIRouter, Response

from bundwall.runtime.transfer import join
from bundwall.v1 import tasks_pb2 as pb
from bundwall.v1.tasks_pb2_grpc import TasksStub
from bundwall_services.gateway.console.screens import code, requests, review
from bundwall_services.gateway.console.visit import Visit, Visitor, attachment, done

router = APIRouter()
SCREENS: dict[str, Callable[[Visit, pb.Task], Response]] = {
    "code": code.code_page,
    "inspection": review.inspection,
    "request": requests.request_page,
}


@router.get("/tasks/{task_id}")
def task_page(visit: Visitor, task_id: str) -> Response:
    task = visit.api(TasksStub).GetTask(pb.GetTaskRequest(task=task_id))
    return SCREENS.get(task.job, _plain)(visit, task)


def _plain(visit: Visit, task: pb.Task) -> Response:
    tasks = visit.api(TasksStub)
    events = [] if task.state == "running" else list(tasks.WatchTask(pb.WatchTaskRequest(task=task.id)))
    signing = tasks.GetSigning(pb.GetTaskRequest(task=task.id))
    return visit.page("task.html", task=task, events=events, obstacle=signing.obstacle)


@router.post("/tasks/{task_id}/cancel")
def cancel(visit: Visitor, task_id: str) -> Response:
    visit.api(TasksStub).CancelTask(pb.CancelTaskRequest(task=task_id))
    return done("The task is cancelled.")


@router.get("/tasks/{task_id}/files/{name:path}")
def download(visit: Visitor, task_id: str, name: str) -> Response:
    tasks = visit.api(TasksStub)
    _, content = join(tasks.DownloadFile(pb.DownloadFileRequest(task=task_id, name=name)))
    if re.fullmatch(r"crop-\d+\.png", name):
        return Response(content, media_type="image/png")
    task = tasks.GetTask(pb.GetTaskRequest(task=task_id))
    tag = re.findall(r"[A-Za-z0-9]+", task.inspection.equipment_tag[:60])
    saved_as = "-".join([*tag, task_id, PurePosixPath(name).name])
    return attachment(task.title if name == "input" and task.title else saved_as, content)
