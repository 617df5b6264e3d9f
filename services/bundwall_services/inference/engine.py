"""What the service asks of anything that runs a model."""

import threading
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from bundwall.errors import InvalidInput, OverLimit
from bundwall.models.manifest import Manifest
from bundwall.models.model import Model


@dataclass(frozen=True)
class Message:
    role: str
    content: str
    images: tuple[bytes, ...] = ()  # PNG or JPEG.


@dataclass(frozen=True)
class Prompt:
    """inference.proto's GenerateRequest explains each field."""

    messages: Sequence[Message]
    max_tokens: int
    json_schema: str = ""
    quoting: bool = False
    temperature: float = 0
    seed: int = 0
    stop: tuple[str, ...] = ()
    opening: str = ""


@dataclass(frozen=True)
class Completion:
    """A piece of a reply: its new text, with the counts so far. The last piece's counts are exact."""

    text: str = ""
    prompt_tokens: int = 0
    output_tokens: int = 0
    truncated: bool = False  # In the last piece: the reply reached max_tokens.


class Engine(Protocol):
    """One loaded model. Any number of threads may call it at once."""

    @property
    def alive(self) -> bool:
        """If not, the next call gets a new engine."""

    def count_tokens(self, prompt: Prompt) -> int:
        """Of the messages and the opening, as the model would read them."""

    def generate(self, prompt: Prompt, cancelled: threading.Event) -> Generator[Completion, None, None]:
        """The model stops, and the pieces end, soon after `cancelled` is set or the iterator is closed.

        Raises PROMPT_TOO_LONG, BAD_SCHEMA or ENGINE_CRASHED.
        """

    def close(self) -> None:
        """Gives the model's memory back."""


class Backend(Protocol):
    """Where the models of one kind of engine come from."""

    def models(self) -> Sequence[Model]:
        """Those that it knows of now. Asked at every call, so it must be quick."""

    def check(self, model: Model, *, thorough: bool) -> Manifest:
        """Raises NotReady if the model is not installed, and another error if it is faulty.

        The router asks at every call for what is known at once. A thorough check may hash files;
        it comes before each use and in `models list`, so its result should be remembered.
        """

    def load(self, model: Model) -> Engine:
        """Returns at once; the engine's first call waits for the model."""


def inert(text: str) -> str:
    """Unbroken, "<|im_end|>" inside a message would end it, and could start one from another role."""
    return text.replace("<|", "< |")


def whole(pieces: Iterable[Completion]) -> Completion:
    every = [Completion(), *pieces]
    return replace(every[-1], text="".join(piece.text for piece in every))


def bad_schema() -> InvalidInput:
    return InvalidInput("BAD_SCHEMA", "json_schema is not a JSON schema that the engine supports.")


def prompt_too_long(tokens: int, max_tokens: int, context_tokens: int) -> OverLimit:
    what = f"' {tokens} tokens and max_tokens of {max_tokens}" if tokens < context_tokens else " alone"
    return OverLimit(
        "PROMPT_TOO_LONG",
        f"The messages{what} exceed the model's context of {context_tokens} tokens.",
        "Shorten the messages, or ask for fewer tokens.",
    )
