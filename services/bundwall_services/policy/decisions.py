"""Cedar decisions. Any error denies, and so does any policy in force that fails its check."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import cedarpy

from bundwall.home import ADMIN
from bundwall.posts import post_key
from bundwall.proof.kinds import INSPECTION
from bundwall.runtime.access import SHARED_COLLECTION
from bundwall.v1.policies_pb2 import AccessPolicy
from bundwall.v1.policy_pb2 import Resource
from bundwall.v1.users_pb2 import User
from bundwall_services.policy import cedar

# No policy takes these from the admin account, so a bad policy can always be switched off.
_ALWAYS_ADMINS = ("appliance.use", "account.manage")


class Signing(NamedTuple):
    """The context of the actions "sign", "confirm" and "release"."""

    post: str
    preparers: tuple[str, ...]
    kind: str = INSPECTION
    formats: tuple[str, ...] = ("docx", "xlsx")


class Verdict(NamedTuple):
    allowed: bool
    because: tuple[str, ...]  # The policies that decided. None means that nothing permits it.


class _Person(NamedTuple):
    name: str
    roles: tuple[str, ...]
    posts: tuple[str, ...]
    collections: tuple[str, ...]
    groups: tuple[str, ...]

    @classmethod
    def of(cls, user: User) -> "_Person":
        return cls(
            user.name, tuple(user.roles), tuple(user.posts), tuple(user.collections), tuple(user.groups)
        )

    def entity(self) -> dict[str, object]:
        holds = {
            "roles": self.roles,
            "posts": [post_key(post) for post in self.posts],
            "collections": [SHARED_COLLECTION, *self.collections],
            "groups": self.groups,
        }
        return {"uid": _uid(self.name), "attrs": holds, "parents": []}


def _uid(name: str) -> dict[str, str]:
    return {"type": "User", "id": name}


class _InForce:
    """One unchanging set of policies, which is why it can remember its verdicts."""

    def __init__(self, policies: Iterable[AccessPolicy]) -> None:
        enabled = [policy for policy in policies if policy.enabled]
        self.broken = tuple(policy.name for policy in enabled if cedar.fault(policy.text))
        texts = {} if self.broken else {policy.name: policy.text for policy in enabled}
        self._parsed = cedarpy.PolicySet.from_str("\n".join(texts.values()))
        names = (name for name, text in texts.items() for _ in range(len(cedarpy.PolicySet.from_str(text))))
        self._names = {f"policy{number}": name for number, name in enumerate(names)}
        self.verdict = lru_cache(20_000)(self._verdict)

    def _verdict(
        self,
        person: _Person,
        action: str,
        kind: str,
        owner: _Person,
        collection: str,
        signing: Signing | None,
    ) -> Verdict:
        if person.name == ADMIN and action in _ALWAYS_ADMINS:
            return Verdict(True, ("(the admin account always may)",))
        if self.broken:
            return Verdict(False, tuple(f"{name} (fails its check)" for name in self.broken))
        # One forbid on "read" must close a thing by every route, also one that asks only for "change".
        if action == "change":
            reading = self._verdict(person, "read", kind, owner, collection, signing)
            if not reading.allowed:
                return reading
        resource = {"type": "Resource", "id": ""}
        attributes = {"kind": kind, "owner": {"__entity": _uid(owner.name)}, "collection": collection}
        people = {each.name: each.entity() for each in (owner, person)}
        entities = [*people.values(), {"uid": resource, "attrs": attributes, "parents": []}]
        context = signing and {
            "kind": signing.kind,
            "formats": signing.formats,
            "post": post_key(signing.post),
            "preparers": [{"__entity": _uid(name)} for name in signing.preparers],
        }
        request = {
            "principal": _uid(person.name),
            "action": {"type": "Action", "id": action},
            "resource": resource,
            "context": context or {},
        }
        result = cedarpy.is_authorized(request, self._parsed, json.dumps(entities))
        if errors := result.diagnostics.errors:
            failed = {name for key, name in self._names.items() if any(f"`{key}`" in text for text in errors)}
            return Verdict(False, tuple(f"{name} (cannot be evaluated)" for name in sorted(failed)))
        return Verdict(
            result.allowed, tuple(sorted({self._names[key] for key in result.diagnostics.reasons}))
        )


class Decider:
    """`owner` finds the account that a resource names as its owner."""

    def __init__(self, policies: Iterable[AccessPolicy], owner: Callable[[str], User]) -> None:
        self._owner = owner
        self.use(policies)

    @property
    def broken(self) -> tuple[str, ...]:
        return self._in_force.broken

    def use(self, policies: Iterable[AccessPolicy]) -> None:
        self._in_force = _InForce(policies)

    def trying(self, policies: Iterable[AccessPolicy]) -> "Decider":
        return Decider(policies, self._owner)

    def decide(
        self, user: User, action: str, resources: Sequence[Resource], signing: Signing | None = None
    ) -> list[bool]:
        return [verdict.allowed for verdict in self.explain(user, action, resources, signing)]

    def explain(
        self, user: User, action: str, resources: Sequence[Resource], signing: Signing | None = None
    ) -> list[Verdict]:
        if user.disabled:
            return [Verdict(False, ("(the account is disabled)",))] * len(resources)
        if action not in cedar.ACTIONS:
            return [Verdict(False, ())] * len(resources)
        in_force, person = self._in_force, _Person.of(user)
        # Policies see only these three attributes, so a long list needs only a few decisions.
        described = [(item.name.partition("/")[0], item.owner, item.collection) for item in resources]
        owners = {
            name: _Person.of(self._owner(name) if name else User()) for name in {d[1] for d in described}
        }
        verdicts = {
            (kind, owner, collection): in_force.verdict(
                person, action, kind, owners[owner], collection, signing
            )
            for kind, owner, collection in set(described)
        }
        return [verdicts[each] for each in described]
