"""What an account or a group holds: roles, approving posts and collections."""

import json
import sqlite3

from bundwall.errors import InvalidInput
from bundwall.posts import post_key
from bundwall.records import sha256
from bundwall.v1.users_pb2 import Grants, Group, User
from bundwall_services.policy.collections import Collections

ROLES = ("viewer", "engineer", "auditor", "administrator")
KINDS = ("roles", "posts", "collections")
_MOST = 1000


def checked(db: sqlite3.Connection, collections: Collections, holder: User | Group) -> Grants:
    """In order and without repeats. A collection that does not exist yet is made."""
    if any(len(getattr(holder, kind)) > _MOST for kind in KINDS):
        raise InvalidInput("TOO_MANY_GRANTS", f"One account or group holds at most {_MOST} of each kind.")
    roles = {role.strip().lower() for role in holder.roles}
    if unknown := sorted(roles - set(ROLES)):
        raise InvalidInput("BAD_ROLE", f"There is no role {unknown[0]!r}.", f"Roles: {', '.join(ROLES)}.")
    if not all(post_key(post) and len(post) <= 100 for post in holder.posts):
        raise InvalidInput("BAD_POST", "A post is a title of up to 100 letters, as the procedure words it.")
    return Grants(
        roles=sorted(roles),
        posts=sorted({post_key(post): post.strip() for post in holder.posts}.values()),
        collections=sorted({collections.for_granting(db, name) for name in holder.collections}),
    )


def to_json(grants: Grants) -> str:
    return json.dumps({kind: list(getattr(grants, kind)) for kind in KINDS})


def ledger_facts(collections: Collections, grants: Grants) -> dict[str, str]:
    """Collections go by id, since a closed one's name may itself be a secret."""
    return {
        "roles": ",".join(grants.roles),
        "posts": ",".join(map(post_key, grants.posts)),
        "collections": ",".join(map(collections.id_of, grants.collections)),
    }


def etag(row: sqlite3.Row) -> str:
    return sha256(repr(tuple(row)).encode())[:16]
