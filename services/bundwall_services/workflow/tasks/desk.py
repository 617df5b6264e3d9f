"""Opening tasks and finding them, as far as policy lets the current user."""

import secrets
import threading
from itertools import compress
from typing import Any

from pydantic import BaseModel

from bundwall.errors import InvalidInput, NotFound
from bundwall.records import salted, sha256, timestamp
from bundwall.runtime.access import Access
from bundwall.runtime.calls import current_call
from bundwall.v1 import tasks_pb2
from bundwall_services.workflow.tasks.files import TaskFiles
from bundwall_services.workflow.tasks.job import Header, Task
from bundwall_services.workflow.tasks.records import TaskRecords, scope_resource
from bundwall_services.workflow.tasks.repeats import request_key
from bundwall_services.workflow.tasks.runner import Runner

INPUT = "input"


class Desk:
    def __init__(self, records: TaskRecords, runner: Runner, files: TaskFiles, access: Access) -> None:
        self.records = records
        self.runner = runner
        self.files = files
        self._access = access
        self._opening = threading.Lock()

    def open(
        self,
        job: str,
        data: BaseModel,
        title: str,
        content: bytes,
        collection: str,
        request_id: str,
        action: str = "task.start",
    ) -> str:
        """Starts a task on a file, or finds the one that this request already started."""
        call = current_call()
        if collection:
            collection = self._access.open_collection(collection)
        header = Header(
            id=secrets.token_hex(6),
            job=job,
            title=title,
            owner=call.user,
            collection=collection,
            created=timestamp(),
            salt=secrets.token_hex(16),
            trace=call.trace,
            span=call.span,
            assertion=call.assertion.decode(),
            preparers=[call.user],
        )
        with self._opening:
            if earlier := self.started_by(request_id):
                first = self.find(earlier)
                if (first.files[INPUT], first.collection) != (sha256(content), collection):
                    raise InvalidInput(
                        "REQUEST_ID_REUSED", "This request_id was first sent with another file or collection."
                    )
                return earlier
            self._access.require(action)  # Again: the wall may have failed during a long upload.
            self._access.place(header.resource)
            with self.files.holders.creating(header.resource.name):
                header.files[INPUT] = self.files.put(header, content)
                task = Task(header, data)
                task.record("task.started", job=job, input=salted(header.salt, header.files[INPUT]))
                self.runner.start(task, request_key(request_id) if request_id else None)
        return header.id

    def started_by(self, request_id: str) -> str | None:
        return self.records.started_by(request_key(request_id)) if request_id else None

    def find(self, task_id: str, action: str = "read", job: str = "") -> Header:
        """A task that the user may not read is not told from one that does not exist.

        An RPC that serves one job names it, since another's task has other data and other steps."""
        header = self.records.header(task_id)
        if header is None or not self._access.allows("read", header.resource):
            raise NotFound(
                "NO_SUCH_TASK",
                f"There is no task {task_id} that {current_call().user} may see.",
                "See `bundwall tasks list`.",
            )
        if action != "read":
            self._access.require(action, header.resource)
        if job not in ("", header.job):
            raise InvalidInput(
                "WRONG_JOB",
                f"Task {header.id} is of the {header.job} job, not the {job} job.",
                "See `bundwall tasks list`.",
            )
        return header

    def readable(
        self, position: int, count: int, wanted: tasks_pb2.ListTasksRequest
    ) -> list[tuple[int, Header]]:
        """Up to `count` tasks from before a position, newest first. Policy is asked once for each owner
        and collection, so that tasks which the user may not see cost nothing."""
        scopes = self.records.scopes()
        allowed = self._access.allowed("read", [scope_resource(*scope) for scope in scopes])
        return self.records.matching(list(compress(scopes, allowed)), position, count, wanted)

    def describe(self, task_id: str) -> tasks_pb2.Task:
        task: Task[Any] = self.records.load(task_id)
        message = brief(task.header)
        self.records.jobs[task.header.job].add_details(task, message)
        return message


def brief(header: Header) -> tasks_pb2.Task:
    shown = header.model_dump(include=set(tasks_pb2.Task.DESCRIPTOR.fields_by_name))
    error = tasks_pb2.TaskError(**header.failure.model_dump()) if header.failure else None
    return tasks_pb2.Task(**shown, approver_post=header.post, error=error)
