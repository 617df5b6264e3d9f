"""Who the current user is, whether the wall lets work go on, and what the user may do."""

from collections.abc import Sequence
from functools import lru_cache

from prometheus_client import Counter

from bundwall.assertions import verify_assertion
from bundwall.errors import Denied, NotReady, Unauthenticated
from bundwall.keys import load_public_key
from bundwall.runtime.calls import current_call
from bundwall.v1.policy_pb2 import Resource
from bundwall.v1.sovereignty_pb2 import CheckWallRequest
from bundwall.v1.sovereignty_pb2_grpc import WallStub
from bundwall.v1.users_pb2 import User
from bundwall_services.policy.accounts import Accounts, as_principal
from bundwall_services.policy.decisions import Decider

DECISIONS = Counter("bundwall_policy_decisions", "Decisions made.", ["action", "allowed"])
NEW_WORK = {
    "task.start",
    "task.approve",
    "document.add",
    "rules.draft",
    "rules.confirm",
    "model.use",
    "guide.start",
    "data.ask",
}


class Gate:
    def __init__(self, accounts: Accounts, decider: Decider, wall: WallStub, gateway_key: bytes) -> None:
        self._accounts = accounts
        self._decider = decider
        self._wall = wall
        key = load_public_key(gateway_key)
        self._vouched_for = lru_cache(4096)(lambda assertion: verify_assertion(key, assertion)["user"])

    def user(self) -> User:
        """With what it holds through its groups."""
        user = self._accounts.find(self._vouched_for(current_call().assertion))
        if user is None or user.disabled:
            raise Unauthenticated("ACCOUNT_DISABLED", "This account is disabled.", "Ask an administrator.")
        return as_principal(user)

    def is_administrator(self) -> bool:
        return self._decider.decide(self.user(), "account.manage", [Resource()])[0]

    def authorize(self, action: str, resources: Sequence[Resource]) -> list[bool]:
        allowed = self._decider.decide(self.user(), action, resources)
        DECISIONS.labels(action, str(all(allowed)).lower()).inc()
        if self._decider.broken and not all(allowed):
            raise Denied(
                "POLICY_BROKEN",
                "Everything is denied, because a stored policy no longer passes its check.",
                "The admin account finds it with `bundwall policy list`, and switches it off.",
            )
        if action in NEW_WORK and any(allowed):
            self.require_sound_wall()
        return allowed

    def require_sound_wall(self) -> None:
        if doubt := self._wall.Check(CheckWallRequest()).doubt:
            raise NotReady(
                "WALL_IN_DOUBT",
                f"New work and approvals are stopped. {doubt}",
                "See `bundwall sovereignty`; an administrator then runs `bundwall sovereignty acknowledge`.",
            )
