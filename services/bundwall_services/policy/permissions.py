"""The Permissions RPC."""

from bundwall.errors import OverLimit
from bundwall.v1 import permissions_pb2_grpc
from bundwall.v1.permissions_pb2 import CallerPermissions, GetPermissionsRequest
from bundwall.v1.policy_pb2 import Resource
from bundwall_services.policy.decisions import Decider
from bundwall_services.policy.gate import Gate

_MOST_ACTIONS = 50


class PermissionsServicer(permissions_pb2_grpc.PermissionsServicer):
    def __init__(self, gate: Gate, decider: Decider) -> None:
        self._gate = gate
        self._decider = decider

    def GetPermissions(self, request: GetPermissionsRequest, context: object) -> CallerPermissions:
        if len(request.actions) > _MOST_ACTIONS:
            raise OverLimit("TOO_MANY_ACTIONS", f"Ask about at most {_MOST_ACTIONS} actions at once.")
        user = self._gate.user()
        allowed = [each for each in request.actions if self._decider.decide(user, each, [Resource()])[0]]
        return CallerPermissions(
            user=user.name, actions=allowed, posts=user.posts, collections=user.collections
        )
