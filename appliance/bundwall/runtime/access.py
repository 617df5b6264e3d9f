"""Asks the policy service about the user of the current call."""

from collections.abc import Sequence

import grpc

from bundwall.errors import Denied
from bundwall.runtime.calls import current_call
from bundwall.v1.policy_pb2 import AuthorizeRequest, OpenCollectionRequest, Resource
from bundwall.v1.policy_pb2_grpc import PolicyStub

SHARED_COLLECTION = "plant"  # Open to every account.


class Access:
    def __init__(self, policy: grpc.Channel) -> None:
        self._policy = PolicyStub(policy)

    def allowed(self, action: str, resources: Sequence[Resource]) -> list[bool]:
        return list(self._policy.Authorize(AuthorizeRequest(action=action, resources=resources)).allowed)

    def allows(self, action: str, resource: Resource | None = None) -> bool:
        return self.allowed(action, [resource or Resource()])[0]

    def require(self, action: str, resource: Resource | None = None) -> None:
        if not self.allows(action, resource):
            raise Denied(
                "NOT_PERMITTED",
                f"The account {current_call().user} lacks the permission {action}.",
                "Use another account with --as, or ask an administrator.",
            )

    def open_collection(self, name: str) -> str:
        """The full name of the collection that the user means. A new one is made."""
        return str(self._policy.OpenCollection(OpenCollectionRequest(name=name)).name)

    def place(self, resource: Resource) -> None:
        """Call before recording anything about a new resource: audit views go by it."""
        self._policy.PlaceResource(resource)
