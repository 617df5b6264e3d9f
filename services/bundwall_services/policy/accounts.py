"""Accounts, with what they hold themselves and through their groups."""

import json
import sqlite3
from collections.abc import Iterable
from functools import lru_cache

from bundwall.errors import Denied, InvalidInput, NotFound, Stale
from bundwall.home import ADMIN, check_account_name
from bundwall.runtime import outbox
from bundwall.runtime.access import SHARED_COLLECTION
from bundwall.runtime.store import Store
from bundwall.v1.users_pb2 import Grants, User
from bundwall_services.policy import grants
from bundwall_services.policy.collections import Collections, no_such_collection, pick
from bundwall_services.policy.groups import Groups

TABLES = """
CREATE TABLE accounts (
    position INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, grants TEXT NOT NULL,
    disabled INTEGER NOT NULL, from_directory INTEGER NOT NULL
);
"""
# One statement, so that a decision never sees half of a change.
_WITH_GROUPS = """SELECT *, (
    SELECT json_group_object(name, json(groups.grants)) FROM members JOIN groups ON name = group_name
    WHERE account = accounts.name
) AS groups FROM accounts"""


class Accounts:
    def __init__(self, store: Store, collections: Collections, groups: Groups) -> None:
        self._store = store
        self._collections = collections
        self._groups = groups
        if self.find(ADMIN) is None:
            self.create(User(name=ADMIN, roles=["administrator", "engineer"]))

    def find(self, name: str) -> User | None:
        row = self._store.row(f"{_WITH_GROUPS} WHERE name = ?", name)
        return None if row is None else _user(row)

    def get(self, name: str) -> User:
        if (user := self.find(name)) is None:
            raise NotFound("NO_SUCH_ACCOUNT", f"There is no account {name}.", "See `bundwall users list`.")
        return user

    def after(self, position: int, count: int) -> list[tuple[int, User]]:
        rows = self._store.rows(f"{_WITH_GROUPS} WHERE position > ? ORDER BY 1 LIMIT ?", position, count)
        return [(row["position"], _user(row)) for row in rows]

    def create(self, user: User) -> None:
        user.from_directory = False
        with self._store.transaction() as db:
            if self.find(user.name):
                raise InvalidInput(
                    "ACCOUNT_EXISTS",
                    f"The account {user.name} exists.",
                    "Change it with `bundwall users set`.",
                )
            self._write(db, "account.created", user)

    def update(self, user: User) -> None:
        if user.name == ADMIN and (
            user.disabled or user.posts or user.groups or "administrator" not in user.roles
        ):
            raise InvalidInput(
                "ADMIN_IS_FIXED",
                "The admin account stays an administrator, joins no group and holds no post, "
                "since it names no person.",
                "Give each approver an account with `bundwall users add`.",
            )
        with self._store.transaction() as db:
            before = self.get(user.name)
            if user.etag not in ("", before.etag):
                raise Stale("ACCOUNT_CHANGED", f"Someone else has just changed {user.name}.", "Try again.")
            if before.from_directory and set(user.groups) != set(before.groups):
                raise InvalidInput(
                    "DIRECTORY_ACCOUNT",
                    f"The plant's directory decides which groups {user.name} is in.",
                    "Change them there.",
                )
            self._write(db, "account.changed", user)

    def admit_from_directory(self, name: str, directory_groups: Iterable[str]) -> User:
        with self._store.transaction() as db:
            groups = self._groups.standing_for(directory_groups)
            known = self.find(name)
            user = known or User(name=name, from_directory=True)
            if not user.from_directory:
                raise Denied("LOCAL_ACCOUNT", "The directory cannot vouch for a local account.")
            if groups != list(user.groups):
                user.groups[:] = groups
                self._write(db, "account.changed" if known else "account.created", user)
        return self.find(name) or user

    def open_collection(self, account: str, typed: str, *, sees_all: bool) -> str:
        """The collection's full name. Whoever may not see every name makes new ones under their own, such
        as "ana/hazop", so that they never learn whether a name is taken."""
        if held := pick(typed, [SHARED_COLLECTION, *self.get(account).effective.collections]):
            return held
        with self._store.transaction() as db:
            user = self.get(account)
            if held := pick(typed, user.effective.collections):  # Another call was quicker.
                return held
            short = typed.removeprefix(f"{account}/")
            if closed := self._collections.find(typed if sees_all else f"{account}/{short}"):
                raise Denied(
                    "COLLECTION_CLOSED",
                    f"The collection {closed} is not open to {account}.",
                    "Choose another name, or ask an administrator to grant it.",
                )
            if "/" in short:
                raise no_such_collection(typed)
            name = self._collections.create(db, short, maker="" if sees_all and short == typed else account)
            user.collections.append(name)
            self._write(db, "account.changed", user)
        return name

    def _write(self, db: sqlite3.Connection, event: str, user: User) -> None:
        check_account_name(user.name)
        held = grants.checked(db, self._collections, user)
        groups = sorted(self._groups.get(name).name for name in set(user.groups))
        db.execute(
            """INSERT INTO accounts VALUES (NULL, ?, ?, ?, ?)
            ON CONFLICT (name) DO UPDATE SET grants = excluded.grants, disabled = excluded.disabled""",
            (user.name, grants.to_json(held), user.disabled, user.from_directory),
        )
        db.execute("DELETE FROM members WHERE account = ?", (user.name,))
        db.executemany("INSERT INTO members VALUES (?, ?)", [(user.name, name) for name in groups])
        outbox.record(
            db,
            event,
            account=user.name,
            groups=",".join(groups),
            disabled=str(user.disabled).lower(),
            **grants.ledger_facts(self._collections, held),
        )


def as_principal(user: User) -> User:
    """With what it holds through groups as its own."""
    held = {kind: getattr(user.effective, kind) for kind in grants.KINDS}
    return User(name=user.name, disabled=user.disabled, groups=user.groups, **held)


def _user(row: sqlite3.Row) -> User:
    return User.FromString(_serialized_user(row))


@lru_cache(4096)  # By the row's whole content, which is read anew for each decision.
def _serialized_user(row: sqlite3.Row) -> bytes:
    own, groups = json.loads(row["grants"]), json.loads(row["groups"])
    sources = [own, *groups.values()]
    effective = {kind: sorted({name for each in sources for name in each[kind]}) for kind in grants.KINDS}
    return User(
        name=row["name"],
        disabled=bool(row["disabled"]),
        from_directory=bool(row["from_directory"]),
        groups=sorted(groups),
        effective=Grants(**effective),
        etag=grants.etag(row),
        **own,
    ).SerializeToString()
