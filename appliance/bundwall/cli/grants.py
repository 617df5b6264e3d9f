"""What the commands for accounts and for groups share."""

from collections.abc import Iterable
from typing import Annotated

import typer

from bundwall.errors import InvalidInput, NotFound
from bundwall.v1.users_pb2 import Grants, Group, User

Roles = Annotated[
    list[str] | None, typer.Option("--role", help="viewer, engineer, auditor or administrator.")
]
Posts = Annotated[
    list[str] | None, typer.Option("--post", help="An approving post, as the procedure words it.")
]
NoPosts = Annotated[bool, typer.Option("--no-posts", help="Take away its posts.")]
HEADINGS = ["Roles", "Posts", "Collections"]


def listed(names: Iterable[str]) -> str | None:
    return ", ".join(names) or None


def cells(holder: Grants | Group) -> list[str | None]:
    return [listed(names) for names in (holder.roles, holder.posts, holder.collections)]


def replacing(held: Iterable[str], given: list[str] | None, none: bool) -> list[str]:
    """What an option leaves of a list: `given` replaces it, and `none` empties it."""
    return given or ([] if none else list(held))


def take_collection(holder: User | Group, typed: str) -> None:
    held = list(holder.collections)
    meant = [typed] if typed in held else [name for name in held if name.rpartition("/")[2] == typed]
    if not meant:
        raise NotFound(
            "NOT_GRANTED",
            f"{typed} was not granted to {holder.name}.",
            "What comes through a group goes with `bundwall users group revoke`.",
        )
    if len(meant) > 1:
        raise InvalidInput(
            "AMBIGUOUS_COLLECTION", f"{typed} could be any of {', '.join(meant)}.", "Name one."
        )
    holder.collections.remove(meant[0])
