"""The RPCs by which other services ask for decisions and approvals."""

import json
from collections.abc import Callable

from bundwall.runtime.calls import current_call
from bundwall.v1 import policy_pb2, policy_pb2_grpc
from bundwall_services.policy.accounts import Accounts
from bundwall_services.policy.approvals import Approvals
from bundwall_services.policy.collections import Collections
from bundwall_services.policy.gate import Gate


class PolicyServicer(policy_pb2_grpc.PolicyServicer):
    def __init__(self, gate: Gate, accounts: Accounts, collections: Collections) -> None:
        self._gate = gate
        self._accounts = accounts
        self._collections = collections

    def Authorize(
        self, request: policy_pb2.AuthorizeRequest, context: object
    ) -> policy_pb2.AuthorizeResponse:
        return policy_pb2.AuthorizeResponse(allowed=self._gate.authorize(request.action, request.resources))

    def OpenCollection(
        self, request: policy_pb2.OpenCollectionRequest, context: object
    ) -> policy_pb2.OpenCollectionResponse:
        user, sees_all = self._gate.user().name, self._gate.is_administrator()
        return policy_pb2.OpenCollectionResponse(
            name=self._accounts.open_collection(user, request.name, sees_all=sees_all)
        )

    def PlaceResource(
        self, request: policy_pb2.Resource, context: object
    ) -> policy_pb2.PlaceResourceResponse:
        self._collections.place(request)
        return policy_pb2.PlaceResourceResponse()

    def FindClosed(self, request: policy_pb2.ResourceNames, context: object) -> policy_pb2.ResourceNames:
        placed = list(filter(None, map(self._collections.resource, request.names)))
        readable = self._gate.authorize("read", placed)
        return policy_pb2.ResourceNames(
            names=[each.name for each, may in zip(placed, readable, strict=True) if not may]
        )


class ApprovalsServicer(policy_pb2_grpc.ApprovalsServicer):
    def __init__(self, gate: Gate, approvals: Approvals, flush_outbox: Callable[[], None]) -> None:
        self._gate = gate
        self._approvals = approvals
        self._flush_outbox = flush_outbox

    def ChooseSigner(self, request: policy_pb2.ApprovalRequest, context: object) -> policy_pb2.ChosenSigner:
        return policy_pb2.ChosenSigner(signer=self._approvals.choose_signer(self._gate.user(), request))

    def CheckSigner(
        self, request: policy_pb2.ApprovalRequest, context: object
    ) -> policy_pb2.CheckSignerResponse:
        self._approvals.check_signer(self._gate.user(), request)
        return policy_pb2.CheckSignerResponse()

    def Approve(self, request: policy_pb2.ApprovalRequest, context: object) -> policy_pb2.Approval:
        assertion = current_call().assertion
        if (record := self._approvals.granted(assertion, request)) is None:  # So a refusal means none exists.
            self._gate.require_sound_wall()
            record = self._approvals.grant(self._gate.user(), assertion, request)
        self._flush_outbox()
        return policy_pb2.Approval(approver=json.loads(record)["approver"], record=record)
