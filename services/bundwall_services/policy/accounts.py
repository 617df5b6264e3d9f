"""Accounts, with their roles, posts and collections."""

import json
import re
import sqlite3

from bundwall.errors import Denied, InvalidInput, NotFound
from bundwall.home import ADMIN, check_account_name
from bundwall.posts import post_key
from bundwall.runtime import outbox
from bundwall.runtime.access import SHARED_COLLECTION
from bundwall.runtime.store import Store
from bundwall.v1.users_pb2 import User

ROLES = ("viewer", "engineer", "auditor", "administrator")
TABLES = """
CREATE TABLE accounts (
    position INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,
    roles TEXT NOT NULL, posts TEXT NOT NULL, collections TEXT NOT NULL, disabled INTEGER NOT NULL
);
CREATE TABLE collections (name TEXT PRIMARY KEY);
"""


class Accounts:
    def __init__(self, store: Store) -> None:
        self._store = store
        if self.find(ADMIN) is None:
            self.create(User(name=ADMIN, roles=["administrator", "engineer"]))

    def find(self, name: str) -> User | None:
        row = self._store.row("SELECT * FROM accounts WHERE name = ?", name)
        return None if row is None else _user(row)

    def get(self, name: str) -> User:
        if (user := self.find(name)) is None:
            raise NotFound("NO_SUCH_ACCOUNT", f"There is no account {name}.", "See `bundwall users list`.")
        return user

    def after(self, position: int, count: int) -> list[tuple[int, User]]:
        rows = self._store.rows(
            "SELECT * FROM accounts WHERE position > ? ORDER BY 1 LIMIT ?", position, count
        )
        return [(row["position"], _user(row)) for row in rows]

    def create(self, user: User) -> None:
        with self._store.transaction() as db:
            if self.find(user.name):
                raise InvalidInput(
                    "ACCOUNT_EXISTS",
                    f"The account {user.name} exists.",
                    "Change it with `bundwall users set`.",
                )
            _write(db, "account.created", user)

    def update(self, user: User) -> None:
        if user.name == ADMIN and (user.disabled or user.posts or "administrator" not in user.roles):
            raise InvalidInput(
                "ADMIN_IS_FIXED",
                "The admin account stays an administrator and holds no post, since it names no person.",
                "Give each approver an account with `bundwall users add`.",
            )
        with self._store.transaction() as db:
            self.get(user.name)
            _write(db, "account.changed", user)

    def open_collection(self, account: str, collection: str) -> None:
        with self._store.transaction() as db:
            user = self.get(account)
            if collection == SHARED_COLLECTION or collection in user.collections:
                return
            if self._store.value("SELECT 1 FROM collections WHERE name = ?", collection):
                raise Denied(
                    "COLLECTION_CLOSED",
                    f"The name {collection} is not open to {account}.",
                    "Choose another name, or ask an administrator to grant it.",
                )
            user.collections.append(collection)
            _write(db, "collection.created", user)


def _user(row: sqlite3.Row) -> User:
    lists = {name: json.loads(row[name]) for name in ("roles", "posts", "collections")}
    return User(name=row["name"], disabled=bool(row["disabled"]), **lists)


def _write(db: sqlite3.Connection, event: str, user: User) -> None:
    _check(user)
    roles, posts, collections = (sorted(set(names)) for names in (user.roles, user.posts, user.collections))
    db.execute(
        """INSERT INTO accounts (name, roles, posts, collections, disabled) VALUES (?, ?, ?, ?, ?)
        ON CONFLICT (name) DO UPDATE SET roles = excluded.roles, posts = excluded.posts,
            collections = excluded.collections, disabled = excluded.disabled""",
        (user.name, json.dumps(roles), json.dumps(posts), json.dumps(collections), user.disabled),
    )
    db.executemany("INSERT OR IGNORE INTO collections VALUES (?)", [(name,) for name in collections])
    outbox.record(
        db,
        event,
        account=user.name,
        roles=",".join(roles),
        posts=",".join(map(post_key, posts)),
        collections=",".join(collections),
        disabled=str(user.disabled).lower(),
    )


def _check(user: User) -> None:
    check_account_name(user.name)
    if unknown := sorted(set(user.roles) - set(ROLES)):
        raise InvalidInput("BAD_ROLE", f"There is no role {unknown[0]!r}.", f"Roles: {', '.join(ROLES)}.")
    if not all(0 < len(post_key(post)) <= 100 for post in user.posts):
        raise InvalidInput("BAD_POST", "A post is a title of up to 100 letters, as the procedure words it.")
    for name in user.collections:
        if not re.fullmatch(r"\w[\w .-]{0,63}", name):
            raise InvalidInput(
                "BAD_COLLECTION_NAME",
                f"{name!r} is not a collection name.",
                "Use up to 64 letters, digits, spaces, dots, dashes and underscores.",
            )
