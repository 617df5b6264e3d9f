"""What all commands share: the connection, --json, and output in which users' text stays text."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bundwall.home import ADMIN, remote_folder
from bundwall.messages import plain as plain
from bundwall.runtime.paging import all_pages as all_pages

if TYPE_CHECKING:
    from rich.console import Console

    from bundwall.client import Client

Json = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]
account = ""  # From --as.

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def group(**options: Any) -> typer.Typer:
    return typer.Typer(add_completion=False, pretty_exceptions_enable=False, **options)


def new_client() -> "Client":
    from bundwall.client import Client

    folder = remote_folder()
    return Client.remote(folder) if folder else Client.local(account or ADMIN)


client = cache(new_client)


def print_json(data: object) -> None:
    """It may be a protobuf message, or hold some."""
    print(json.dumps(data, default=plain), flush=True)


@cache
def _console(stderr: bool = False) -> "Console":
    from rich.console import Console

    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    return console


def _inert(text: object) -> str:
    return _CONTROL.sub("\ufffd", str(text))


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    _console(stderr).print(_inert(text), style=style or None, soft_wrap=True)


def tell(step: str) -> None:
    """A line of progress."""
    say(step, stderr=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """With blank headings, it is a list of labels and values."""
    from rich.table import Column, Table

    grid = Table(
        *(Column(heading, overflow="fold") for heading in headings),
        box=None,
        pad_edge=False,
        show_header=any(headings),
    )
    for row in rows:
        grid.add_row(*("-" if cell is None else _inert(cell) for cell in row))
    _console().print(grid)


@contextmanager
def working(text: str) -> Iterator[Callable[[str], None]]:
    """A spinner on standard error, if that is a terminal. Yields a function that changes its text."""
    from rich.text import Text

    with _console(stderr=True).status(Text(_inert(text))) as status:
        yield lambda text: status.update(Text(_inert(text)))
