"""bundwall users"""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import directory, grants, groups, terminal
from bundwall.cli.grants import NoPosts, Posts, Roles
from bundwall.cli.terminal import Json
from bundwall.cli.typed_input import read_secret
from bundwall.home import Home
from bundwall.v1 import users_pb2 as pb
from bundwall.v1.sessions_pb2 import SetPasswordRequest

app = terminal.group(help="Keep accounts, passwords, groups and collection grants.", no_args_is_help=True)
app.add_typer(groups.app, name="group")
app.add_typer(directory.app, name="directory")
Groups = Annotated[list[str] | None, typer.Option("--group", help="A group that it is in.")]
OwnByDefault = Annotated[str, typer.Argument(help="Otherwise your own.")]


@app.command("list")
def list_users(as_json: Json = False) -> None:
    """List the accounts, with what each holds itself and through its groups."""
    users = list(terminal.all_pages(terminal.client().users.ListUsers, pb.ListUsersRequest(), "users"))
    if as_json:
        terminal.print_json({"users": users})
    else:
        _print_table(users)


@app.command()
def show(name: OwnByDefault = "", as_json: Json = False) -> None:
    """Show an account, each way of signing in as it, and who opened that way."""
    user, state = _get(name), terminal.client().credentials.GetSignInState(pb.GetUserRequest(name=name))
    if as_json:
        terminal.print_json({**terminal.plain(user), **terminal.plain(state)})
    else:
        _print_table([user])
        terminal.say()
        _show_state(state, as_json)


@app.command()
def add(
    name: str,
    roles: Roles = None,
    posts: Posts = None,
    in_groups: Groups = None,
    saved: Annotated[bool, typer.Option("--credential/--no-credential", help="Save one for --as.")] = True,
    as_json: Json = False,
) -> None:
    """Make an account (a viewer unless --role says more). It has no password until one is set."""
    home = Home.from_environment() if saved else None  # With --remote it refuses, before anything is made.
    user = terminal.client().users.CreateUser(
        pb.User(name=name, roles=roles or ["viewer"], posts=posts, groups=in_groups)
    )
    if home:
        terminal.client().save_credential(name, home)
    _show(user, as_json)
    if saved:
        _warn_if_it_signs(user)


@app.command("set")
def set_user(
    name: str,
    roles: Roles = None,
    posts: Posts = None,
    no_posts: NoPosts = False,
    in_groups: Groups = None,
    no_groups: Annotated[bool, typer.Option("--no-groups", help="Take it out of its groups.")] = False,
    disabled: Annotated[bool | None, typer.Option("--disable/--enable")] = None,
    as_json: Json = False,
) -> None:
    """Replace an account's roles, posts or groups, or disable it."""
    user = _get(name)
    user.roles[:] = roles or list(user.roles)
    user.posts[:] = grants.replacing(user.posts, posts, no_posts)
    user.groups[:] = grants.replacing(user.groups, in_groups, no_groups)
    user.disabled = user.disabled if disabled is None else disabled
    _show(terminal.client().users.UpdateUser(user), as_json)


@app.command()
def grant(name: str, collection: str, as_json: Json = False) -> None:
    """Open a collection to an account. For a group, see `users group grant`."""
    user = _get(name)
    user.collections.append(collection)
    _show(terminal.client().users.UpdateUser(user), as_json)


@app.command()
def revoke(name: str, collection: str, as_json: Json = False) -> None:
    """Take a collection from an account."""
    grants.take_collection(user := _get(name), collection)
    _show(terminal.client().users.UpdateUser(user), as_json)


@app.command()
def collections(as_json: Json = False) -> None:
    """List your collections (an administrator sees all), with their ids in the ledger."""
    rpc = terminal.client().users.ListCollections
    found = list(terminal.all_pages(rpc, pb.ListCollectionsRequest(), "collections"))
    if as_json:
        terminal.print_json({"collections": found})
    else:
        terminal.table(["Collection", "Id"], [["plant", None], *([each.name, each.id] for each in found)])


@app.command()
def password(
    name: OwnByDefault = "",
    password_file: Annotated[
        Path | None, typer.Option(help="Holds the new one. Otherwise asked for.")
    ] = None,
    current_file: Annotated[
        Path | None, typer.Option(help="Holds your present one, if you have one.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Set a password, from a prompt or a file. The account's sessions end."""
    me, user = _get(""), _get(name)
    request = SetPasswordRequest(name=user.name)
    has_one = terminal.client().credentials.GetSignInState(pb.GetUserRequest(name=name)).HasField("password")
    if current_file or (user == me and has_one and "administrator" not in me.effective.roles):
        request.current_password = read_secret(current_file, "--current-file", "Current password")
    request.new_password = read_secret(
        password_file, "--password-file", f"New password for {user.name}", twice=True
    )
    terminal.client().sessions.SetPassword(request)
    if as_json:
        terminal.print_json({"name": user.name, "password_set": True})
    elif user == me:
        terminal.say("Your password is set.")
    else:
        terminal.say(
            f"The password is set, and the ledger says that {me.name} set it. Have {user.name} change it."
        )


@app.command()
def credential(
    name: str,
    withdraw: Annotated[bool, typer.Option("--revoke", help="Withdraw it, and make no other.")] = False,
    as_json: Json = False,
) -> None:
    """Replace or revoke an account's saved credential. The old one stops working."""
    home = Home.from_environment()
    path = home.credential(name)
    if withdraw:
        _show_state(terminal.client().credentials.RevokeCredential(pb.GetUserRequest(name=name)), as_json)
        return
    user = _get(name)
    terminal.client().save_credential(name, home)
    if as_json:
        terminal.print_json({"name": name, "credential": str(path)})
    else:
        terminal.say(f"Saved a new credential in {path}")
    _warn_if_it_signs(user)


@app.command()
def unlock(name: str, as_json: Json = False) -> None:
    """Lift the lock that failed sign-ins set."""
    _show_state(terminal.client().credentials.Unlock(pb.GetUserRequest(name=name)), as_json)


@app.command()
def sign_out(name: str, as_json: Json = False) -> None:
    """End all of an account's sessions."""
    _show_state(terminal.client().credentials.EndSessions(pb.GetUserRequest(name=name)), as_json)


def _get(name: str) -> pb.User:
    return terminal.client().users.GetUser(pb.GetUserRequest(name=name))


def _warn_if_it_signs(user: pb.User) -> None:
    if user.effective.posts:
        terminal.say(
            f"Whoever can read this state folder can now sign as {user.name}; such a signature will name "
            f"who issued the credential. `bundwall users credential {user.name} --revoke` withdraws it.",
            stderr=True,
        )


def _show(user: pb.User, as_json: bool) -> None:
    if as_json:
        terminal.print_json(user)
    else:
        _print_table([user])


def _print_table(users: Iterable[pb.User]) -> None:
    def row(user: pb.User) -> list[str | None]:
        name = user.name + " (directory)" * user.from_directory + " (disabled)" * user.disabled
        return [name, *grants.cells(user.effective), grants.listed(user.groups)]

    terminal.table(["Account", *grants.HEADINGS, "Groups"], map(row, users))


def _show_state(state: pb.SignInState, as_json: bool) -> None:
    def origin(issue: pb.Issue) -> str:
        if not issue.time:
            return "none"
        when = issue.time[:16].replace("T", " ")
        return f"{issue.method}, going back to {issue.by or 'the first start'} on {when} UTC"

    if as_json:
        terminal.print_json(state)
        return
    rows = {
        "Password": origin(state.password),
        "Saved credential": origin(state.saved_credential),
        "Sessions": state.sessions,
        "Failed sign-ins": state.failures,
        "Locked": f"until {state.locked_until}" if state.locked_until else "no",
    }
    terminal.table(["", ""], rows.items())
