"""Groups: what their members hold, and which of the directory's groups join them."""

from fastapi import APIRouter, Response

from bundwall.v1.users_pb2 import GetGroupRequest, Group, ListGroupsRequest
from bundwall.v1.users_pb2_grpc import GroupsStub
from bundwall_services.gateway.console.grants import Granted, lines, offered
from bundwall_services.gateway.console.visit import PAGE_SIZE, Field, Visitor, done

router = APIRouter(prefix="/admin/groups")


@router.get("")
def groups(visit: Visitor, after: str = "") -> Response:
    listed = visit.api(GroupsStub).ListGroups(ListGroupsRequest(page_size=PAGE_SIZE, page_token=after))
    return visit.page("groups.html", groups=listed)


@router.post("")
def create(visit: Visitor, name: Field) -> Response:
    return done(go=f"/admin/groups/{visit.api(GroupsStub).CreateGroup(Group(name=name.strip())).name}")


@router.get("/{name}")
def group(visit: Visitor, name: str) -> Response:
    found = visit.api(GroupsStub).GetGroup(GetGroupRequest(name=name))
    return visit.page("group.html", group=found, offered=offered(visit))


@router.post("/{name}")
def update(visit: Visitor, name: str, granted: Granted, directory_groups: Field = "") -> Response:
    visit.api(GroupsStub).UpdateGroup(Group(name=name, directory_groups=lines(directory_groups), **granted))
    return done(f"Saved {name}.")


@router.post("/{name}/delete")
def delete(visit: Visitor, name: str) -> Response:
    visit.api(GroupsStub).DeleteGroup(GetGroupRequest(name=name))
    return done(f"Deleted {name}.", go="/admin/groups")
