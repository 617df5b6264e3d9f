"""The policy service's RPCs."""

import json
from collections.abc import Callable

from bundwall.errors import Denied
from bundwall.runtime.calls import current_call
from bundwall.runtime.paging import page_position, page_size, page_token
from bundwall.v1 import policy_pb2, policy_pb2_grpc, users_pb2, users_pb2_grpc
from bundwall_services.policy.accounts import Accounts
from bundwall_services.policy.approvals import Approvals
from bundwall_services.policy.gate import Gate


class PolicyServicer(policy_pb2_grpc.PolicyServicer):
    def __init__(self, gate: Gate, accounts: Accounts) -> None:
        self._gate = gate
        self._accounts = accounts

    def Authorize(
        self, request: policy_pb2.AuthorizeRequest, context: object
    ) -> policy_pb2.AuthorizeResponse:
        return policy_pb2.AuthorizeResponse(allowed=self._gate.authorize(request.action, request.resources))

    def OpenCollection(
        self, request: policy_pb2.OpenCollectionRequest, context: object
    ) -> policy_pb2.OpenCollectionResponse:
        self._accounts.open_collection(self._gate.user().name, request.name)
        return policy_pb2.OpenCollectionResponse()


class ApprovalsServicer(policy_pb2_grpc.ApprovalsServicer):
    def __init__(self, gate: Gate, approvals: Approvals, flush_outbox: Callable[[], None]) -> None:
        self._gate = gate
        self._approvals = approvals
        self._flush_outbox = flush_outbox

    def CheckSigner(
        self, request: policy_pb2.ApprovalRequest, context: object
    ) -> policy_pb2.CheckSignerResponse:
        self._approvals.check_signer(self._gate.user(), request)
        return policy_pb2.CheckSignerResponse()

    def Approve(self, request: policy_pb2.ApprovalRequest, context: object) -> policy_pb2.Approval:
        self._gate.require_sound_wall()
        record = self._approvals.grant(self._gate.user(), current_call().assertion, request)
        self._flush_outbox()
        return policy_pb2.Approval(approver=json.loads(record)["approver"], record=record)


class UsersServicer(users_pb2_grpc.UsersServicer):
    def __init__(self, gate: Gate, accounts: Accounts) -> None:
        self._gate = gate
        self._accounts = accounts

    def CreateUser(self, request: users_pb2.User, context: object) -> users_pb2.User:
        self._accounts.create(request)
        return self._accounts.get(request.name)

    def UpdateUser(self, request: users_pb2.User, context: object) -> users_pb2.User:
        self._accounts.update(request)
        return self._accounts.get(request.name)

    def GetUser(self, request: users_pb2.GetUserRequest, context: object) -> users_pb2.User:
        caller = self._gate.user()
        if request.name in ("", caller.name):
            return caller
        if not self._gate.authorize("account.manage", [policy_pb2.Resource()])[0]:
            raise Denied("NOT_PERMITTED", "Only an administrator may look at another account.")
        return self._accounts.get(request.name)

    def ListUsers(self, request: users_pb2.ListUsersRequest, context: object) -> users_pb2.ListUsersResponse:
        size = page_size(request.page_size)
        found = self._accounts.after(page_position(request.page_token), size)
        return users_pb2.ListUsersResponse(
            users=[user for _, user in found],
            next_page_token=page_token(found[-1][0]) if len(found) == size else "",
        )
