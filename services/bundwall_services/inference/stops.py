"""Ends a reply at a stop text, however that is split between pieces."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from bundwall_services.inference.engine import Completion


def until_stop(pieces: Iterable[Completion], stops: Sequence[str]) -> Iterator[Completion]:
    held, piece = "", Completion()
    for piece in pieces:
        text = held + piece.text
        if found := [(text.index(stop) + len(stop), text.index(stop)) for stop in stops if stop in text]:
            yield replace(piece, text=text[: min(found)[1]], truncated=False)
            return
        safe = _before_unfinished_stop(text, stops)
        held = text[safe:]
        yield replace(piece, text=text[:safe])
    if held:
        yield replace(piece, text=held)


def _before_unfinished_stop(text: str, stops: Sequence[str]) -> int:
    starts = range(max(0, len(text) - max(map(len, stops), default=0)), len(text))
    return next((at for at in starts if any(stop.startswith(text[at:]) for stop in stops)), len(text))
