"""The Code RPCs."""

import threading
from collections.abc import Iterator
from itertools import chain

from prometheus_client import Counter

from bundwall.errors import NotReady, Stale
from bundwall.records import salted, timestamp
from bundwall.repository.package import DIFF
from bundwall.runtime.calls import current_call
from bundwall.v1 import code_pb2, code_pb2_grpc, tasks_pb2
from bundwall_services.workflow.code.job import CodeJob, CodeTask, open_change
from bundwall_services.workflow.code.state import Change
from bundwall_services.workflow.tasks.desk import Desk
from bundwall_services.workflow.tools.requests import checked_request

APPLIED = Counter("bundwall_code_applied", "Approvals of changes that were used.")
_LONGEST_PLACE = 4096


class CodeServicer(code_pb2_grpc.CodeServicer):
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._claiming = threading.Lock()

    def StartChange(self, requests: Iterator[code_pb2.StartChangeRequest], context: object) -> tasks_pb2.Task:
        first = next(requests, code_pb2.StartChangeRequest())
        change = Change(
            request=checked_request(first.request, "The request"),
            machine=first.machine[:_LONGEST_PLACE],
            folder=first.folder[:_LONGEST_PLACE],
        )
        files = (item for each in chain([first], requests) for item in each.files.items())
        return self._desk.describe(open_change(self._desk, change, files, first.collection, first.request_id))

    def ClaimChange(self, request: code_pb2.ClaimChangeRequest, context: object) -> tasks_pb2.Task:
        task_id = self._desk.find(request.task, "change").id
        with self._claiming:
            task: CodeTask = self._desk.records.load(task_id)
            header, change = task.header, task.data
            if header.job != CodeJob.name or header.state != "complete" or not header.decided_by:
                raise NotReady("NOT_APPROVED", f"Task {task_id} has no approved and sealed change to code.")
            if change.applied:
                raise NotReady(
                    "ALREADY_APPLIED", f"{change.applied_by} has applied it. An approval serves once."
                )
            if request.diff_sha256 != header.hashes[DIFF]:
                raise Stale("DIFF_MISMATCH", "This is not the diff that was approved. Nothing was written.")
            change.applied_by, change.applied = current_call().user, timestamp()
            task.record("change.applied", diff=salted(header.salt, header.hashes[DIFF]))
            task.tell("note", f"Applied by {change.applied_by}.")
            self._desk.records.save(task)
        APPLIED.inc()
        return self._desk.describe(task_id)
