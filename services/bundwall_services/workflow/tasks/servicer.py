"""The Tasks RPCs."""

from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

import grpc

from bundwall.errors import InvalidInput, NotFound
from bundwall.runtime.calls import current_call
from bundwall.runtime.paging import page_position, page_size, page_token
from bundwall.runtime.transfer import split
from bundwall.v1 import tasks_pb2, tasks_pb2_grpc
from bundwall.v1.transfer_pb2 import Chunk
from bundwall_services.workflow.tasks.desk import Desk, brief
from bundwall_services.workflow.tasks.job import State
from bundwall_services.workflow.tasks.records import NEWEST
from bundwall_services.workflow.tasks.repeats import AlreadyDone
from bundwall_services.workflow.tasks.sign_off import SignOff

STATES = get_args(State)


class TasksServicer(tasks_pb2_grpc.TasksServicer):
    def __init__(self, desk: Desk, sign_off: SignOff) -> None:
        self._desk = desk
        self._sign_off = sign_off

    def GetTask(self, request: tasks_pb2.GetTaskRequest, context: object) -> tasks_pb2.Task:
        return self._desk.describe(self._desk.find(request.task).id)

    def ListTasks(self, request: tasks_pb2.ListTasksRequest, context: object) -> tasks_pb2.ListTasksResponse:
        if request.state not in ("", *STATES):
            raise InvalidInput(
                "BAD_STATE", f"There is no state {request.state!r}.", f"States: {', '.join(STATES)}."
            )
        size = page_size(request.page_size)
        found = self._desk.readable(page_position(request.page_token, NEWEST), size, request)
        return tasks_pb2.ListTasksResponse(
            tasks=[brief(header) for _, header in found],
            next_page_token=page_token(found[-1][0]) if len(found) == size else "",
        )

    def WatchTask(
        self, request: tasks_pb2.WatchTaskRequest, context: grpc.ServicerContext
    ) -> Iterator[tasks_pb2.TaskEvent]:
        self._desk.find(request.task)
        after, running = request.after, True
        while running and context.is_active():
            events, running = self._desk.records.events(request.task, after, patience=1)
            yield from events
            after = events[-1].number if events else after

    def CancelTask(self, request: tasks_pb2.CancelTaskRequest, context: object) -> tasks_pb2.Task:
        with suppress(AlreadyDone):
            self._desk.runner.cancel(self._desk.find(request.task, "change").id, request)
        return self._desk.describe(request.task)

    def GetSigning(self, request: tasks_pb2.GetTaskRequest, context: object) -> tasks_pb2.TaskSigning:
        return tasks_pb2.TaskSigning(obstacle=self._sign_off.obstacle(self._desk.find(request.task)))

    def ApproveTask(self, request: tasks_pb2.ApproveTaskRequest, context: object) -> tasks_pb2.Task:
        self._sign_off.approve(request)
        return self._desk.describe(request.task)

    def RejectTask(self, request: tasks_pb2.RejectTaskRequest, context: object) -> tasks_pb2.Task:
        with suppress(AlreadyDone):
            self._sign_off.reject(request)
        return self._desk.describe(request.task)

    def DownloadFile(self, request: tasks_pb2.DownloadFileRequest, context: object) -> Iterator[Chunk]:
        header = self._desk.find(request.task)
        if request.name not in header.files:
            raise NotFound("NO_SUCH_FILE", f"Task {header.id} ({header.state}) has no file {request.name}.")
        content = self._desk.files.get(header, header.files[request.name])
        self._desk.records.note_download(header, current_call().user, request.name)
        return split(request.name, content)
