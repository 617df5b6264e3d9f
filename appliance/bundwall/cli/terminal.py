"""What all commands share: the connection, --json, and output in which users' text stays text."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bundwall.home import ADMIN, Home
from bundwall.messages import plain as plain
from bundwall.settings import load_settings

if TYPE_CHECKING:
    import grpc
    from rich.console import Console

Json = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]
account = ADMIN  # From --as.

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def group(**options: Any) -> typer.Typer:
    return typer.Typer(add_completion=False, pretty_exceptions_enable=False, **options)


@cache
def connection() -> "grpc.Channel":
    from bundwall.client import connect

    return connect(account)


def read_upload(path: Path) -> bytes:
    """Refuses an oversized file before reading it. The appliance checks again."""
    load_settings(Home.from_environment().settings).check_size(path.name, path.stat().st_size)
    return path.read_bytes()


def all_pages(call: Callable[[Any], Any], request: Any, field: str) -> Iterator[Any]:
    while True:
        page = call(request)
        yield from getattr(page, field)
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


def print_json(data: object) -> None:
    print(json.dumps(data), flush=True)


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
