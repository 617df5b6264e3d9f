"""bundwall users group"""

from collections.abc import Iterable
from typing import Annotated

import typer

from bundwall.cli import grants, terminal
from bundwall.cli.grants import NoPosts, Posts, Roles
from bundwall.cli.terminal import Json
from bundwall.v1.users_pb2 import GetGroupRequest, Group, ListGroupsRequest

app = terminal.group(help="Keep groups, which hold grants for their members.", no_args_is_help=True)
DirectoryGroups = Annotated[
    list[str] | None,
    typer.Option("--directory-group", help="The DN of a directory group whose members join this one."),
]


@app.command("list")
def list_groups(as_json: Json = False) -> None:
    """List the groups."""
    groups = list(terminal.all_pages(terminal.client().groups.ListGroups, ListGroupsRequest(), "groups"))
    if as_json:
        terminal.print_json({"groups": groups})
    elif groups:
        _print_table(groups)
    else:
        terminal.say("There are no groups. `bundwall users group add NAME` makes one.")


@app.command()
def add(
    name: str, roles: Roles = None, posts: Posts = None, mapped: DirectoryGroups = None, as_json: Json = False
) -> None:
    """Make a group. An account joins it with `users set NAME --group GROUP`."""
    group = Group(name=name, roles=roles, posts=posts, directory_groups=mapped)
    _show(terminal.client().groups.CreateGroup(group), as_json)


@app.command("set")
def set_group(
    name: str,
    roles: Roles = None,
    no_roles: Annotated[bool, typer.Option("--no-roles", help="Take away its roles.")] = False,
    posts: Posts = None,
    no_posts: NoPosts = False,
    mapped: DirectoryGroups = None,
    unmapped: Annotated[bool, typer.Option("--no-directory-groups", help="Map none to it.")] = False,
    as_json: Json = False,
) -> None:
    """Replace a group's roles, posts or directory groups."""
    group = _get(name)
    group.roles[:] = grants.replacing(group.roles, roles, no_roles)
    group.posts[:] = grants.replacing(group.posts, posts, no_posts)
    group.directory_groups[:] = grants.replacing(group.directory_groups, mapped, unmapped)
    _show(terminal.client().groups.UpdateGroup(group), as_json)


@app.command()
def grant(name: str, collection: str, as_json: Json = False) -> None:
    """Open a collection to a group's members."""
    group = _get(name)
    group.collections.append(collection)
    _show(terminal.client().groups.UpdateGroup(group), as_json)


@app.command()
def revoke(name: str, collection: str, as_json: Json = False) -> None:
    """Take a collection from a group."""
    grants.take_collection(group := _get(name), collection)
    _show(terminal.client().groups.UpdateGroup(group), as_json)


@app.command()
def rm(name: str, as_json: Json = False) -> None:
    """Remove a group. Its members lose what it gave them."""
    terminal.client().groups.DeleteGroup(GetGroupRequest(name=name))
    if as_json:
        terminal.print_json({"removed": name})
    else:
        terminal.say(f"Removed the group {name}.")


def _get(name: str) -> Group:
    return terminal.client().groups.GetGroup(GetGroupRequest(name=name))


def _show(group: Group, as_json: bool) -> None:
    if as_json:
        terminal.print_json(group)
    else:
        _print_table([group])


def _print_table(groups: Iterable[Group]) -> None:
    terminal.table(
        ["Group", *grants.HEADINGS, "Members", "Directory groups"],
        (
            [
                group.name,
                *grants.cells(group),
                grants.listed(group.members),
                "; ".join(group.directory_groups) or None,
            ]
            for group in groups
        ),
    )
