"""What the service asks of anything that runs a model."""

import threading
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Prompt:
    messages: list[dict[str, str]]  # Each has a role and a content.
    max_tokens: int
    json_schema: str = ""


@dataclass(frozen=True)
class Completion:
    text: str
    prompt_tokens: int
    output_tokens: int
    truncated: bool  # It reached max_tokens, or was cancelled.


class Engine(Protocol):
    @property
    def alive(self) -> bool: ...

    def generate(self, prompt: Prompt, cancelled: threading.Event) -> Completion:
        """One call at a time. Soon after `cancelled` is set, it returns what it has written so far."""

    def close(self) -> None:
        """Gives the model's memory back."""
