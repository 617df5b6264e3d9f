"""bundwall users"""

from collections.abc import Iterable
from typing import Annotated

import grpc
import typer

from bundwall.cli import terminal
from bundwall.files import write_private
from bundwall.home import Home
from bundwall.v1.users_pb2 import GetUserRequest, IssueCredentialRequest, ListUsersRequest, User
from bundwall.v1.users_pb2_grpc import CredentialsStub, UsersStub

app = terminal.group(help="Keep accounts, posts and collection grants.", no_args_is_help=True)
Roles = Annotated[
    list[str] | None, typer.Option("--role", help="viewer, engineer, auditor or administrator.")
]
Posts = Annotated[
    list[str] | None, typer.Option("--post", help="An approving post, as the procedure words it.")
]


def save_credential(channel: grpc.Channel, home: Home, name: str) -> None:
    token = CredentialsStub(channel).IssueCredential(IssueCredentialRequest(user=name)).token
    write_private(home.credential(name), token.encode())


@app.command("list")
def list_users(as_json: terminal.Json = False) -> None:
    """List the accounts."""
    users = list(terminal.all_pages(_users().ListUsers, ListUsersRequest(), "users"))
    if as_json:
        terminal.print_json({"users": [terminal.plain(user) for user in users]})
    else:
        _print_table(users)


@app.command()
def add(name: str, roles: Roles = None, posts: Posts = None, as_json: terminal.Json = False) -> None:
    """Make an account (a viewer unless --role says more), and save its credential for --as."""
    user = _users().CreateUser(User(name=name, roles=roles or ["viewer"], posts=posts))
    save_credential(terminal.connection(), Home.from_environment(), name)
    _show(user, as_json)


@app.command("set")
def set_user(
    name: str,
    roles: Roles = None,
    posts: Posts = None,
    no_posts: Annotated[bool, typer.Option("--no-posts", help="Take away its posts.")] = False,
    disabled: Annotated[bool | None, typer.Option("--disable/--enable")] = None,
    as_json: terminal.Json = False,
) -> None:
    """Replace an account's roles or posts, or disable it."""
    user = _users().GetUser(GetUserRequest(name=name))
    user.roles[:] = roles or list(user.roles)
    user.posts[:] = posts or ([] if no_posts else list(user.posts))
    user.disabled = user.disabled if disabled is None else disabled
    _show(_users().UpdateUser(user), as_json)


@app.command()
def grant(name: str, collection: str, as_json: terminal.Json = False) -> None:
    """Open a collection to an account."""
    user = _users().GetUser(GetUserRequest(name=name))
    user.collections.append(collection)
    _show(_users().UpdateUser(user), as_json)


@app.command()
def revoke(name: str, collection: str, as_json: terminal.Json = False) -> None:
    """Close a collection to an account."""
    user = _users().GetUser(GetUserRequest(name=name))
    user.collections[:] = [held for held in user.collections if held != collection]
    _show(_users().UpdateUser(user), as_json)


@app.command()
def credential(name: str, as_json: terminal.Json = False) -> None:
    """Replace an account's saved credential. The old one stops working."""
    home = Home.from_environment()
    path = home.credential(name)
    save_credential(terminal.connection(), home, name)
    if as_json:
        terminal.print_json({"name": name, "credential": str(path)})
    else:
        terminal.say(f"Saved a new credential in {path}")


def _users() -> UsersStub:
    return UsersStub(terminal.connection())


def _show(user: User, as_json: bool) -> None:
    if as_json:
        terminal.print_json(terminal.plain(user))
    else:
        _print_table([user])


def _print_table(users: Iterable[User]) -> None:
    terminal.table(
        ["Account", "Roles", "Posts", "Collections"],
        (
            [
                user.name + (" (disabled)" if user.disabled else ""),
                *(", ".join(names) or None for names in (user.roles, user.posts, user.collections)),
            ]
            for user in users
        ),
    )
