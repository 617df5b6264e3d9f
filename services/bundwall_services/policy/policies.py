"""The site's own Cedar policies, and which policies are switched off."""

import re
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prometheus_client import Gauge

from bundwall.errors import InvalidInput, NotFound, OverLimit
from bundwall.records import sha256
from bundwall.runtime import outbox
from bundwall.runtime.store import Store
from bundwall.v1.policies_pb2 import AccessPolicy
from bundwall.v1.users_pb2 import User
from bundwall_services.policy import cedar
from bundwall_services.policy.decisions import Decider

TABLES = """
CREATE TABLE site_policies (name TEXT PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE switched_off (name TEXT PRIMARY KEY);
"""
BROKEN = Gauge("bundwall_policies_broken", "Policies in force that fail their check, and so deny everything.")
_MOST = 200


def checked(name: str, text: str) -> AccessPolicy:
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]{0,63}", name):
        raise InvalidInput(
            "BAD_POLICY_NAME",
            f"{name!r} is not a policy name.",
            "Use up to 64 lower-case letters, digits, dots, dashes and underscores.",
        )
    if fault := cedar.fault(text):
        raise InvalidInput(
            "BAD_POLICY",
            f"The policy {name} is refused: {fault}.",
            "`bundwall policy schema` shows the schema.",
        )
    return AccessPolicy(name=name, text=text, enabled=True)


class Policies:
    def __init__(self, store: Store, owner: Callable[[str], User]) -> None:
        self._store = store
        self._changing = threading.Lock()
        self.decider = Decider(self.all(), owner)
        BROKEN.set_function(lambda: len(self.decider.broken))

    def all(self) -> list[AccessPolicy]:
        policies = cedar.built_in()
        reserved = {policy.name for policy in policies}
        for name, text in self._store.rows("SELECT name, text FROM site_policies ORDER BY name"):
            # A later release may bring a built-in one of the same name; neither may hide the other.
            policies.append(AccessPolicy(name=f"site:{name}" if name in reserved else name, text=text))
        off = {name for (name,) in self._store.rows("SELECT name FROM switched_off")}
        for policy in policies:
            policy.enabled = policy.fixed or policy.name not in off
        return policies

    def get(self, name: str) -> AccessPolicy:
        if (policy := next((each for each in self.all() if each.name == name), None)) is None:
            raise NotFound("NO_SUCH_POLICY", f"There is no policy {name}.", "See `bundwall policy list`.")
        return policy

    def add(self, name: str, text: str) -> None:
        checked(name, text)
        with self._change() as db:
            present = self.all()
            if any(policy.name == name for policy in present):
                raise InvalidInput(
                    "POLICY_EXISTS",
                    f"The policy {name} exists.",
                    "Add this under another name, then remove that.",
                )
            if sum(not policy.built_in for policy in present) >= _MOST:
                raise OverLimit("TOO_MANY_POLICIES", f"A site has at most {_MOST} policies.", "Remove one.")
            db.execute("INSERT INTO site_policies VALUES (?, ?)", (name, text))
            outbox.record(db, "policy.added", policy=name, text=sha256(text.encode()))

    def switch(self, name: str, enabled: bool) -> None:
        with self._change() as db:
            policy = self.get(name)
            if policy.enabled == enabled:
                return
            if policy.fixed:
                raise InvalidInput(
                    "POLICY_IS_FIXED", f"Signatures rest on {name}, so it cannot be switched off."
                )
            if enabled:
                checked(name.removeprefix("site:"), policy.text)
            db.execute(
                "DELETE FROM switched_off WHERE name = ?"
                if enabled
                else "INSERT INTO switched_off VALUES (?)",
                (name,),
            )
            outbox.record(db, "policy.switched", policy=name, enabled=str(enabled).lower())

    def remove(self, name: str) -> None:
        with self._change() as db:
            if self.get(name).built_in:
                raise InvalidInput("POLICY_IS_BUILT_IN", f"{name} is built in, and cannot be removed.")
            db.execute("DELETE FROM site_policies WHERE name = ?", (name.removeprefix("site:"),))
            db.execute("DELETE FROM switched_off WHERE name = ?", (name,))
            outbox.record(db, "policy.removed", policy=name)

    @contextmanager
    def _change(self) -> Iterator[sqlite3.Connection]:
        with self._changing:
            with self._store.transaction() as db:
                yield db
            self.decider.use(self.all())
