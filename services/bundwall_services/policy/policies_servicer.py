"""The Policies RPCs."""

from bundwall.errors import InvalidInput
from bundwall.runtime.paging import page_of
from bundwall.v1 import policies_pb2 as pb
from bundwall.v1 import policies_pb2_grpc
from bundwall.v1.policy_pb2 import Resource
from bundwall_services.policy import cedar
from bundwall_services.policy.accounts import Accounts, as_principal
from bundwall_services.policy.collections import Collections, no_such_collection
from bundwall_services.policy.decisions import Signing
from bundwall_services.policy.policies import Policies, checked

_KINDS = ("tasks", "documents", "drawings", "tables", "guides")
_TRIED_KINDS = {"sign": "inspection", "confirm": "code", "release": "request"}
_ON_A_RESOURCE = ("read", "change", *_TRIED_KINDS)


class PoliciesServicer(policies_pb2_grpc.PoliciesServicer):
    def __init__(self, policies: Policies, accounts: Accounts, collections: Collections) -> None:
        self._policies = policies
        self._accounts = accounts
        self._collections = collections

    def ListPolicies(self, request: pb.ListPoliciesRequest, context: object) -> pb.ListPoliciesResponse:
        policies, more = page_of(self._policies.all(), request)
        return pb.ListPoliciesResponse(
            policies=map(_with_fault, policies),
            next_page_token=more,
            schema=cedar.SCHEMA,
        )

    def AddPolicy(self, request: pb.AddPolicyRequest, context: object) -> pb.AccessPolicy:
        self._policies.add(request.name, request.text)
        return self._policies.get(request.name)

    def SwitchPolicy(self, request: pb.SwitchPolicyRequest, context: object) -> pb.AccessPolicy:
        self._policies.switch(request.name, request.enabled)
        return _with_fault(self._policies.get(request.name))

    def RemovePolicy(self, request: pb.RemovePolicyRequest, context: object) -> pb.RemovePolicyResponse:
        self._policies.remove(request.name)
        return pb.RemovePolicyResponse()

    def TryPolicy(self, request: pb.TryPolicyRequest, context: object) -> pb.TryPolicyResponse:
        if request.action not in ("", *cedar.ACTIONS):
            raise InvalidInput(
                "BAD_ACTION",
                f"There is no action {request.action!r}.",
                f"Actions: {', '.join(cedar.ACTIONS)}.",
            )
        now = tried = self._policies.decider
        if request.text:
            tried = now.trying([*self._policies.all(), checked("tried", request.text)])
        everyone = (
            [self._accounts.get(request.user)] if request.user else dict(self._accounts.after(0, -1)).values()
        )
        resource, response = self._resource(request), pb.TryPolicyResponse()
        for user in map(as_principal, everyone):
            for action in [request.action] if request.action else cedar.ACTIONS:
                post = request.post or next(iter(user.posts), "")
                kind = _TRIED_KINDS.get(action)
                signing = Signing(post, tuple(request.preparers), kind) if kind else None
                on = [resource if action in _ON_A_RESOURCE else Resource()]
                (before,), (after,) = (each.explain(user, action, on, signing) for each in (now, tried))
                if request.user or request.action or not request.text or before.allowed != after.allowed:
                    response.trials.add(
                        user=user.name,
                        action=action,
                        allowed=after.allowed,
                        allowed_now=before.allowed,
                        because=after.because,
                    )
        return response

    def _resource(self, request: pb.TryPolicyRequest) -> Resource:
        if request.kind not in ("", *_KINDS):
            raise InvalidInput(
                "BAD_KIND", f"There is no kind {request.kind!r}.", f"Kinds: {', '.join(_KINDS)}."
            )
        collection = request.collection and self._collections.find(request.collection)
        if collection is None:
            raise no_such_collection(request.collection)
        owner = request.owner and self._accounts.get(request.owner).name
        return Resource(name=f"{request.kind or 'tasks'}/tried", owner=owner, collection=collection)


def _with_fault(policy: pb.AccessPolicy) -> pb.AccessPolicy:
    policy.fault = cedar.fault(policy.text)
    return policy
