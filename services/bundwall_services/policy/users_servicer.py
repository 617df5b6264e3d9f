"""The RPCs about accounts, groups and collections."""

from bundwall.errors import Denied
from bundwall.runtime.paging import page_of, page_of_rows, page_position, page_size
from bundwall.v1 import policy_pb2, policy_pb2_grpc, users_pb2_grpc
from bundwall.v1 import users_pb2 as pb
from bundwall_services.policy.accounts import Accounts
from bundwall_services.policy.collections import Collections
from bundwall_services.policy.gate import Gate
from bundwall_services.policy.groups import Groups


class UsersServicer(users_pb2_grpc.UsersServicer):
    def __init__(self, gate: Gate, accounts: Accounts, collections: Collections) -> None:
        self._gate = gate
        self._accounts = accounts
        self._collections = collections

    def CreateUser(self, request: pb.User, context: object) -> pb.User:
        self._accounts.create(request)
        return self._accounts.get(request.name)

    def UpdateUser(self, request: pb.User, context: object) -> pb.User:
        self._accounts.update(request)
        return self._accounts.get(request.name)

    def GetUser(self, request: pb.GetUserRequest, context: object) -> pb.User:
        caller = self._gate.user().name
        if request.name not in ("", caller) and not self._gate.is_administrator():
            raise Denied("NOT_PERMITTED", "Only an administrator may look at or change another account.")
        return self._accounts.get(request.name or caller)

    def ListUsers(self, request: pb.ListUsersRequest, context: object) -> pb.ListUsersResponse:
        size = page_size(request.page_size)
        found, more = page_of_rows(self._accounts.after(page_position(request.page_token), size + 1), size)
        return pb.ListUsersResponse(users=[user for _, user in found], next_page_token=more)

    def ListCollections(
        self, request: pb.ListCollectionsRequest, context: object
    ) -> pb.ListCollectionsResponse:
        """The token counts the caller's own collections, so it says nothing of the others."""
        held, sees_all = set(self._gate.user().collections), self._gate.is_administrator()
        rows, more = page_of(
            [row for row in self._collections.all() if sees_all or row["name"] in held], request
        )
        return pb.ListCollectionsResponse(
            collections=[pb.Collection(**row) for row in rows], next_page_token=more
        )


class GroupsServicer(users_pb2_grpc.GroupsServicer):
    def __init__(self, groups: Groups) -> None:
        self._groups = groups

    def CreateGroup(self, request: pb.Group, context: object) -> pb.Group:
        self._groups.create(request)
        return self._groups.get(request.name)

    def UpdateGroup(self, request: pb.Group, context: object) -> pb.Group:
        self._groups.update(request)
        return self._groups.get(request.name)

    def GetGroup(self, request: pb.GetGroupRequest, context: object) -> pb.Group:
        return self._groups.get(request.name)

    def DeleteGroup(self, request: pb.GetGroupRequest, context: object) -> pb.DeleteGroupResponse:
        self._groups.delete(request.name)
        return pb.DeleteGroupResponse()

    def ListGroups(self, request: pb.ListGroupsRequest, context: object) -> pb.ListGroupsResponse:
        size = page_size(request.page_size)
        found, more = page_of_rows(self._groups.after(page_position(request.page_token), size + 1), size)
        return pb.ListGroupsResponse(groups=[group for _, group in found], next_page_token=more)


class IdentitiesServicer(policy_pb2_grpc.IdentitiesServicer):
    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts

    def FindAccount(self, request: pb.GetUserRequest, context: object) -> pb.User:
        return self._accounts.get(request.name)

    def AdmitFromDirectory(self, request: policy_pb2.DirectoryPerson, context: object) -> pb.User:
        return self._accounts.admit_from_directory(request.name, request.directory_groups)
