"""Approving or rejecting a task's draft, and sealing the packet of an approved one."""

from collections.abc import Mapping
from typing import Any

from bundwall.errors import Denied, InvalidInput, NotReady, Stale
from bundwall.records import salted, sha256
from bundwall.runtime.calls import current_call
from bundwall.runtime.node import Node
from bundwall.v1.packets_pb2 import SealRequest
from bundwall.v1.packets_pb2_grpc import PacketsStub
from bundwall.v1.policy_pb2 import ApprovalRequest
from bundwall.v1.policy_pb2_grpc import ApprovalsStub
from bundwall.v1.sovereignty_pb2 import AttestRequest
from bundwall.v1.sovereignty_pb2_grpc import WallStub
from bundwall.v1.tasks_pb2 import ApproveTaskRequest, RejectTaskRequest
from bundwall_services.workflow.tasks.desk import Desk
from bundwall_services.workflow.tasks.files import NOTE, PACKET
from bundwall_services.workflow.tasks.job import Failure, Header, Task
from bundwall_services.workflow.tasks.repeats import release

APPROVAL = "approval.json"
RECEIPT = "receipt.json"


class SignOff:
    def __init__(self, node: Node, desk: Desk) -> None:
        self._desk = desk
        self._flush_outbox = node.flush_outbox
        self._approvals = ApprovalsStub(node.channel("policy"))
        self._wall = WallStub(node.channel("sovereignty"))
        self._packets = PacketsStub(node.channel("artifact"))

    def approve(self, task_id: str, request: ApproveTaskRequest) -> None:
        with self._desk.runner.changing(task_id, request) as task:
            header, job = task.header, self._desk.records.jobs[task.header.job]
            if header.state != "approval":
                raise NotReady(
                    "REVIEW_OPEN",
                    f"Task {task_id} has review items, which block approval.",
                    f"An engineer settles them with `bundwall review {task_id}`.",
                )
            self._approvals.CheckSigner(_approval_request(header))
            self._check_same_draft(header, request.hashes)
            if not (outdated := job.restart_if_outdated(task)):
                for digest in header.hashes.values():
                    self._desk.files.get(header, digest)  # Re-hashes what is about to be signed.
                self._flush_outbox()  # So that the ledger shows the draft before its approval.
                approval = self._approvals.Approve(_approval_request(header))
                header.working_files[APPROVAL] = self._desk.files.put(header, approval.record)
                header.decided_by = approval.approver
                task.go_to(job.step_after(header.step) or header.step)
            else:
                release(header, request)
            task.act_as_caller()  # Also to calculate again: the preparer's account may since have closed.
        if outdated:
            raise Stale("DRAFT_OUTDATED", f"{outdated} Nothing was signed.", _read_again(task_id))

    def reject(self, task_id: str, request: RejectTaskRequest) -> None:
        why = request.why
        if not why.strip():
            raise InvalidInput("NO_REASON", "A rejection needs its reason.", "Give one with --why.")
        with self._desk.runner.changing(task_id, request) as task:
            header, user = task.header, current_call().user
            if not header.post:
                raise NotReady(
                    "NO_APPROVER", f"Task {task_id} has no approving post yet.", "Cancel it instead."
                )
            self._approvals.CheckSigner(_approval_request(header))
            header.decided_by = user
            header.failure = Failure.of(Denied("REJECTED", f"Rejected by {user}: {why}"))
            task.record("note.rejected", why=salted(header.salt, sha256(why.encode())))
            task.enter("rejected")

    def obstacle(self, header: Header) -> str:
        """Why the current user may not decide on this task. Empty if they may."""
        if not header.post:
            return "The task has no approving post yet."
        try:
            self._approvals.CheckSigner(_approval_request(header))
        except Denied as refusal:
            return str(refusal)
        return ""

    def attest(self, task: Task[Any]) -> None:
        """A step of its own, so that a seal repeated after a crash seals the same members."""
        header = task.header
        receipt = self._wall.Attest(AttestRequest(task=header.id, since=header.created, salt=header.salt))
        header.working_files[RECEIPT] = self._desk.files.put(header, receipt.record)

    def seal(self, task: Task[Any], members: Mapping[str, str]) -> None:
        """Adds the approval and receipt to a job's members, and swaps the draft for the signed note."""
        header = task.header
        self._flush_outbox()
        members = {**members, **{name: header.working_files[name] for name in (APPROVAL, RECEIPT)}}
        request = SealRequest(holder=header.resource, task=header.id, salt=header.salt, members=members)
        sealed = self._packets.Seal(request, timeout=300)
        header.files |= {NOTE: sealed.note.sha256, PACKET: sealed.packet.sha256}

    def _check_same_draft(self, header: Header, hashes: Mapping[str, str]) -> None:
        last_read = self._desk.records.downloads(header.id, current_call().user).get(NOTE)
        if dict(hashes) != header.hashes or last_read not in (None, header.files[NOTE]):
            raise Stale("DRAFT_CHANGED", "The draft has changed since you read it.", _read_again(header.id))


def _approval_request(header: Header) -> ApprovalRequest:
    return ApprovalRequest(
        task=header.id, post=header.post, preparers=header.preparers, hashes=header.hashes, salt=header.salt
    )


def _read_again(task_id: str) -> str:
    return f"Read the new draft: `bundwall tasks show {task_id} --out DIR`."
