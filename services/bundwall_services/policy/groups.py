"""Groups, which hold grants for their members and may stand for groups of the plant's directory."""

import json
import re
import sqlite3
from collections.abc import Iterable

from bundwall.errors import InvalidInput, NotFound, Stale
from bundwall.home import check_account_name
from bundwall.records import sha256
from bundwall.runtime import outbox
from bundwall.runtime.store import Store
from bundwall.v1.users_pb2 import Group
from bundwall_services.policy import grants
from bundwall_services.policy.collections import Collections

TABLES = """
CREATE TABLE groups (
    position INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,
    grants TEXT NOT NULL, directory_groups TEXT NOT NULL
);
CREATE TABLE members (
    account TEXT, group_name TEXT REFERENCES groups (name) ON DELETE CASCADE,
    PRIMARY KEY (account, group_name)
);
CREATE INDEX members_by_group ON members (group_name);
"""


class Groups:
    def __init__(self, store: Store, collections: Collections) -> None:
        self._store = store
        self._collections = collections

    def get(self, name: str) -> Group:
        if (row := self._store.row("SELECT * FROM groups WHERE name = ?", name)) is None:
            raise NotFound("NO_SUCH_GROUP", f"There is no group {name}.", "See `bundwall users group list`.")
        return self._group(row)

    def after(self, position: int, count: int) -> list[tuple[int, Group]]:
        rows = self._store.rows("SELECT * FROM groups WHERE position > ? ORDER BY 1 LIMIT ?", position, count)
        return [(row["position"], self._group(row)) for row in rows]

    def standing_for(self, directory_groups: Iterable[str]) -> list[str]:
        held = set(map(_dn_key, directory_groups))
        rows = self._store.rows("SELECT name, directory_groups FROM groups ORDER BY name")
        return [name for name, mapped in rows if not held.isdisjoint(map(_dn_key, json.loads(mapped)))]

    def create(self, group: Group) -> None:
        check_account_name(group.name)
        with self._store.transaction() as db:
            if self._store.value("SELECT 1 FROM groups WHERE name = ?", group.name):
                raise InvalidInput(
                    "GROUP_EXISTS",
                    f"The group {group.name} exists.",
                    "Change it with `bundwall users group set`.",
                )
            self._write(db, "group.created", group)

    def update(self, group: Group) -> None:
        with self._store.transaction() as db:
            before = self.get(group.name)
            if group.etag not in ("", before.etag):
                raise Stale("GROUP_CHANGED", f"Someone else has just changed {group.name}.", "Try again.")
            if not set(map(_dn_key, before.directory_groups)) <= set(map(_dn_key, group.directory_groups)):
                # Which of them came in by the mapping that is gone shows only at their next sign-in.
                db.execute(
                    "DELETE FROM members WHERE group_name = ?"
                    " AND account IN (SELECT name FROM accounts WHERE from_directory)",
                    (group.name,),
                )
            self._write(db, "group.changed", group)

    def delete(self, name: str) -> None:
        with self._store.transaction() as db:
            self.get(name)
            db.execute("DELETE FROM groups WHERE name = ?", (name,))
            outbox.record(db, "group.removed", group=name)

    def _group(self, row: sqlite3.Row) -> Group:
        members = self._store.rows("SELECT account FROM members WHERE group_name = ? ORDER BY 1", row["name"])
        return Group(
            name=row["name"],
            directory_groups=json.loads(row["directory_groups"]),
            members=[name for (name,) in members],
            etag=grants.etag(row),
            **json.loads(row["grants"]),
        )

    def _write(self, db: sqlite3.Connection, event: str, group: Group) -> None:
        for name in group.directory_groups:
            if not re.fullmatch(r"\s*[\w.-]+\s*=.{1,1000}", name):
                raise InvalidInput(
                    "BAD_DIRECTORY_GROUP",
                    f"{name!r} is not a distinguished name.",
                    "Write it in full, such as cn=inspection,ou=groups,dc=plant,dc=example.",
                )
        held = grants.checked(db, self._collections, group)
        mapped = sorted(set(group.directory_groups))
        db.execute(
            """INSERT INTO groups VALUES (NULL, ?, ?, ?) ON CONFLICT (name)
            DO UPDATE SET grants = excluded.grants, directory_groups = excluded.directory_groups""",
            (group.name, grants.to_json(held), json.dumps(mapped)),
        )
        hashed = ",".join(sha256(_dn_key(name).encode())[:12] for name in mapped)
        facts = grants.ledger_facts(self._collections, held)
        outbox.record(db, event, group=group.name, directory_groups=hashed, **facts)


def _dn_key(name: str) -> str:
    """Directories ignore case and the spaces around separators, and have two ways to escape a character."""
    escapes_in_hex = re.sub(r'\\([\\,+"<>;=# ])', lambda match: f"\\{ord(match[1]):02x}", name)
    return re.sub(r"\s*([,=+])\s*", r"\1", escapes_in_hex.strip()).casefold()
