"""Approving or rejecting a task's draft, and sealing the packet of an approved one."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, cast

from prometheus_client import Counter

from bundwall.errors import BundwallError, Denied, InvalidInput, NotReady, Stale, Unauthenticated, Unavailable
from bundwall.proof.kinds import (
    ABOUT,
    APPROVAL,
    KINDS,
    RECEIPT,
    Signer,
    check_member_name,
    packed_name,
    signed_name,
)
from bundwall.records import canonical_json, salted, sha256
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
from bundwall_services.workflow.tasks.files import PACKET
from bundwall_services.workflow.tasks.job import Data, Failure, Header, Outcome, Step, Task, Waiting
from bundwall_services.workflow.tasks.repeats import AlreadyDone, release, request_key

SIGNERS = Counter("bundwall_signers_asked", "Finished drafts, by who must sign them.", ["kind", "signer"])


@dataclass(frozen=True)
class Terms:
    """What a job puts up for approval, and whom it asks. Policy has the last word on who signs."""

    kind: str  # One of KINDS.
    members: Mapping[str, str]  # SHA-256 by name. A DOCX outside any folder gets the signature block.
    signer: Literal["post", "any_post", "requester"] = "any_post"
    post: str = ""

    def check(self) -> None:
        """Before anyone signs what could then not be sealed."""
        if self.signer not in KINDS[self.kind].signers or (self.signer == "post") != bool(self.post):
            raise InvalidInput("BAD_SEAL", f"A {self.kind} packet cannot be signed by {self.signer}.")
        drafts = list(filter(signed_name, self.members))
        for name in self.members:
            check_member_name(name, ABOUT, APPROVAL, RECEIPT, PACKET, *drafts)


class SignOff:
    def __init__(self, node: Node, desk: Desk) -> None:
        self._desk = desk
        self._access = node.access
        self._flush_outbox = node.flush_outbox
        self._approvals = ApprovalsStub(node.channel("policy"))
        self._wall = WallStub(node.channel("sovereignty"))
        self._packets = PacketsStub(node.channel("artifact"))

    def steps(self, terms: Callable[[Task[Data]], Terms]) -> list[Step[Data]]:
        """For a job's list. Where policy asks for no approval, the task runs on and gets no packet."""
        return [
            Step("approve", lambda task: self._offer(task, terms(task))),
            Step("attest", self.attest),
            Step("packet", self._seal_all_approved),
        ]

    def await_approval(self, task: Task[Any], hashes: Mapping[str, str], to_read: Sequence[str]) -> Waiting:
        header = task.header
        header.hashes, header.to_read = dict(hashes), list(to_read)
        self._desk.files.drop_superseded(header)
        SIGNERS.labels(header.kind or header.job, header.signer).inc()
        return "approval"

    def approve(self, request: ApproveTaskRequest) -> None:
        """Returns once the approval is in the ledger."""
        task_id = self._admit(request.task)
        refusal: BundwallError | None = None
        with suppress(AlreadyDone), self._desk.runner.changing(task_id, request) as task:
            header, job = task.header, self._desk.records.jobs[task.header.job]
            if header.state != "approval":
                raise NotReady(
                    "REVIEW_OPEN",
                    f"Task {task_id} has review items, which block approval.",
                    f"An engineer settles them with `bundwall review {task_id}`.",
                )
            self._approvals.CheckSigner(_approval_request(header))
            self._check_same_draft(header, request.hashes)
            task.act_as_caller()  # Also to calculate again: the preparer's account may since have closed.
            if outdated := job.restart_if_outdated(task):
                release(header, request)
                refusal = Stale("DRAFT_OUTDATED", f"{outdated} Nothing was signed.", _read_again(task_id))
            else:
                for digest in header.hashes.values():
                    self._desk.files.get(header, digest)  # Re-hashes what is about to be signed.
                self._flush_outbox()  # So that the ledger shows the draft before its approval.
                # Stored first: if policy's answer is lost, the task must not go on waiting for a signer.
                header.signing = request_key(request.request_id)
                task.go_to("attest")
                self._desk.records.save(task)
                with suppress(BundwallError):  # The step asks again.
                    if refusal := self._have_granted(task):
                        task.enter("approval")
        if refusal:
            raise refusal
        if self._desk.records.load(task_id).header.signing:
            raise Unavailable(
                "APPROVAL_PENDING",
                "Your signature is stored, but a service has failed, so the approval is not complete yet.",
                f"It goes on by itself once that is back. See `bundwall tasks watch {task_id}`.",
            )

    def _have_granted(self, task: Task[Any]) -> BundwallError | None:
        """Or gives policy's refusal, and takes the task back to before the signature."""
        header = task.header
        try:
            approval = self._approvals.Approve(_approval_request(header))
        except (Denied, NotReady, Unauthenticated) as refusal:
            header.requests.pop(header.signing, None)
            header.signing, header.step = "", "approve"
            task.tell("note", f"The approval of {current_call().user} was refused. {refusal}")
            return refusal
        header.working_files[APPROVAL] = self._desk.files.put(header, approval.record)
        header.signing, header.decided_by = "", approval.approver
        return None

    def reject(self, request: RejectTaskRequest) -> None:
        task_id, why = self._admit(request.task), request.why
        if not why.strip():
            raise InvalidInput("NO_REASON", "A rejection needs its reason.", "Give one with --why.")
        with self._desk.runner.changing(task_id, request) as task:
            header, user = task.header, current_call().user
            if not _has_signer(header):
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
        if not _has_signer(header):
            return "The task has no approving post yet."
        try:
            self._approvals.CheckSigner(_approval_request(header))
        except Denied as refusal:
            return str(refusal)
        return ""

    def attest(self, task: Task[Any]) -> Outcome:
        """A step of its own, so that a seal repeated after a crash seals the same members."""
        header = task.header
        if header.signing:
            return "approval" if self._have_granted(task) else "again"
        if header.decided_by:
            signed = json.loads(self._desk.files.get(header, header.working_files[APPROVAL]))["time"]
            request = AttestRequest(task=header.id, since=header.created, salt=header.salt, approved=signed)
            receipt = self._wall.Attest(request)
            header.working_files[RECEIPT] = self._desk.files.put(header, receipt.record)
        return None

    def seal(self, task: Task[Any], members: Mapping[str, str]) -> None:
        """Adds the approval and receipt to a job's members, and swaps each draft for its signed copy."""
        header = task.header
        self._flush_outbox()
        members = {**members, **{name: header.working_files[name] for name in (APPROVAL, RECEIPT)}}
        request = SealRequest(holder=header.resource, task=header.id, salt=header.salt, members=members)
        sealed = self._packets.Seal(request, timeout=300)
        header.files |= {**sealed.signed, PACKET: sealed.packet.sha256}

    def _offer(self, task: Task[Any], terms: Terms) -> Waiting | None:
        terms.check()
        header = task.header
        header.kind, header.signer, header.post = terms.kind, terms.signer, terms.post
        header.hashes = dict(terms.members)
        header.files |= terms.members  # Nobody signs what they cannot read.
        header.signer = cast(Signer, self._approvals.ChooseSigner(_approval_request(header)).signer)
        if header.signer == "nobody":
            task.record("approval.waived", hashes=_salted_hashes(header))
            SIGNERS.labels(header.kind, header.signer).inc()
            header.hashes = {}
            return None
        about = header.model_dump(include={"kind", "title", "headline", "signer", "post"})
        header.files[ABOUT] = self._desk.files.put(
            header, canonical_json(about | {"requester": header.owner})
        )
        waiting = self.await_approval(
            task, {**terms.members, ABOUT: header.files[ABOUT]}, list(terms.members)
        )
        task.record("approval.requested", hashes=_salted_hashes(header))
        return waiting

    def _seal_all_approved(self, task: Task[Any]) -> None:
        if task.header.decided_by:
            self.seal(task, {packed_name(name): digest for name, digest in task.header.hashes.items()})

    def _admit(self, task_id: str) -> str:
        """Deciding takes the permission task.approve, except on what waits for one's own confirmation."""
        header = self._desk.records.header(task_id)
        if not header or (header.signer, header.owner) != ("requester", current_call().user):
            self._access.require("task.approve")
        return self._desk.find(task_id).id

    def _check_same_draft(self, header: Header, hashes: Mapping[str, str]) -> None:
        last_read = self._desk.records.downloads(header.id, current_call().user)
        read_older = any(last_read.get(name) not in (None, header.files[name]) for name in header.to_read)
        if dict(hashes) != header.hashes or read_older:
            raise Stale("DRAFT_CHANGED", "The draft has changed since you read it.", _read_again(header.id))


def _has_signer(header: Header) -> bool:
    return bool(header.post) or header.signer in ("any_post", "requester")


def _salted_hashes(header: Header) -> str:
    """One fact for all, since a member's name may be a user's text."""
    return salted(header.salt, sha256(canonical_json(header.hashes)))


def _approval_request(header: Header) -> ApprovalRequest:
    terms = header.model_dump(include={"signer", "post", "preparers", "hashes", "salt"})
    return ApprovalRequest(task=header.id, kind=header.kind or header.job, **terms)


def _read_again(task_id: str) -> str:
    return f"Read the new draft: `bundwall tasks show {task_id} --out DIR`."
