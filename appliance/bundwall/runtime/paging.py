"""The page_size and page_token of every list call. A token is a position, and grants nothing."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from bundwall.errors import InvalidInput

Item = TypeVar("Item")
Row = TypeVar("Row", bound=Sequence[Any])

DEFAULT_PAGE = 100
LARGEST_PAGE = 1000


def page_size(asked: int) -> int:
    if asked < 0:
        raise InvalidInput("BAD_PAGE_SIZE", "page_size cannot be negative.")
    return min(asked or DEFAULT_PAGE, LARGEST_PAGE)


def page_token(position: int) -> str:
    return f"{position:015x}"


def page_position(token: str, start: int = 0) -> int:
    if not token:
        return start
    if len(token) != len(page_token(0)) or token.strip("0123456789abcdef"):
        raise InvalidInput("BAD_PAGE_TOKEN", "page_token is not one that this list gave.")
    return int(token, 16)


def page_of(items: Sequence[Item], request: Any) -> tuple[Sequence[Item], str]:
    """The part of a whole list that a request asks for, and the next page's token."""
    start = page_position(request.page_token)
    end = start + page_size(request.page_size)
    return items[start:end], page_token(end) if end < len(items) else ""


def page_of_rows(rows: Sequence[Row], size: int) -> tuple[Sequence[Row], str]:
    """The same, of rows that start with their position. Fetch one more than `size`."""
    return rows[:size], page_token(rows[size - 1][0]) if len(rows) > size else ""


def all_pages(call: Callable[[Any], Any], request: Any, field: str) -> Iterator[Any]:
    """Every item of a list call, whose responses hold them in `field`."""
    while True:
        page = call(request)
        yield from getattr(page, field)
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token
