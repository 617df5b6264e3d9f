"""Cedar decisions. Policies are validated against the schema at load, and any error denies."""

import json
from collections.abc import Mapping, Sequence
from importlib.resources import files

import cedarpy

from bundwall.errors import InvalidInput
from bundwall.posts import post_key
from bundwall.runtime.access import SHARED_COLLECTION
from bundwall.v1.policy_pb2 import Resource
from bundwall.v1.users_pb2 import User

SCHEMA = (files(__package__) / "bundwall.cedarschema").read_text()
POLICIES = (files(__package__) / "bundwall.cedar").read_text()


def user_entity(name: str) -> dict[str, object]:
    return {"__entity": {"type": "User", "id": name}}


class Decider:
    def __init__(self, policies: str = POLICIES) -> None:
        validation = cedarpy.validate_policies(policies, SCHEMA)
        if not validation.validation_passed:
            raise InvalidInput("BAD_POLICY", f"The policies do not fit the schema: {validation.errors[0]}")
        self._policies = cedarpy.PolicySet.from_str(policies)

    def decide(
        self, user: User, action: str, resources: Sequence[Resource], context: Mapping[str, object] = {}
    ) -> list[bool]:
        if user.disabled:
            return [False] * len(resources)
        # Policies see only these three attributes, so a long list needs only a few decisions.
        described = [(item.name.partition("/")[0], item.owner, item.collection) for item in resources]
        decisions = {each: self._allows(user, action, *each, context) for each in set(described)}
        return [decisions[each] for each in described]

    def _allows(
        self, user: User, action: str, kind: str, owner: str, collection: str, context: Mapping[str, object]
    ) -> bool:
        principal, resource = {"type": "User", "id": user.name}, {"type": "Resource", "id": ""}
        holds = {
            "roles": list(user.roles),
            "posts": [post_key(post) for post in user.posts],
            "collections": [SHARED_COLLECTION, *user.collections],
        }
        attributes = {"kind": kind, "owner": user_entity(owner), "collection": collection}
        entities = [
            {"uid": principal, "attrs": holds, "parents": []},
            {"uid": resource, "attrs": attributes, "parents": []},
        ]
        request = {
            "principal": principal,
            "action": {"type": "Action", "id": action},
            "resource": resource,
            "context": dict(context),
        }
        result = cedarpy.is_authorized(request, self._policies, json.dumps(entities))
        return result.allowed and not result.diagnostics.errors
