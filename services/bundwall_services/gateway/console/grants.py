"""The part of a form that accounts and groups share: roles, posts and collections."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import Depends

from bundwall.errors import BundwallError
from bundwall.runtime.paging import LARGEST_PAGE
from bundwall.v1.users_pb2 import ListCollectionsRequest, ListGroupsRequest
from bundwall.v1.users_pb2_grpc import GroupsStub, UsersStub
from bundwall_services.gateway.console.visit import Field, Fields, Visit


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def signing_posts(visit: Visit) -> list[str]:
    """Those that the rulebook names. Accounts can still be kept while the workflow service is down."""
    with suppress(BundwallError):
        if book := visit.rulebook():
            return sorted({rule.value for rule in book.rules if ".approver." in rule.name and rule.value})
    return []


def offered(visit: Visit) -> dict[str, list[str]]:
    """The names to tick. The form adds whatever is held already, so saving never drops one."""
    groups = visit.api(GroupsStub).ListGroups(ListGroupsRequest(page_size=LARGEST_PAGE)).groups
    listed = visit.api(UsersStub).ListCollections(ListCollectionsRequest(page_size=LARGEST_PAGE))
    return {
        "posts": signing_posts(visit),
        "groups": [each.name for each in groups],
        "collections": [each.name for each in listed.collections],
    }


def _granted(etag: Field, roles: Fields, collections: Fields, posts: Field = "") -> dict[str, Any]:
    named = [name.strip() for name in collections if name.strip()]
    return {"etag": etag, "roles": roles, "posts": lines(posts), "collections": named}


Granted = Annotated[dict[str, Any], Depends(_granted)]
