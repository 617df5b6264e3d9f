"""The engine for machines without a GPU: each model's runner, in a worker process."""

import threading
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from bundwall.models.model import Model
from bundwall_services.inference.engine import Completion, Prompt, prompt_too_long
from bundwall_services.inference.runners import RUNNERS
from bundwall_services.inference.stops import until_stop
from bundwall_services.inference.worker import Worker

_NICENESS = {"chat": 10, "vision": 10, "speech": 10}  # Long work gives way to drafts and searches.


class EmbeddedEngine(Worker):
    def __init__(self, folder: Path, model: Model) -> None:
        kind = model.capabilities[0]
        super().__init__(RUNNERS[kind], folder, _NICENESS.get(kind, 0))
        self._context_tokens = model.context_tokens
        self.outdated = False  # Its files, which it has mapped into memory, have been touched since.

    @property
    def alive(self) -> bool:
        return super().alive and not self.outdated

    def count_tokens(self, prompt: Prompt) -> int:
        return int(self.call("count_tokens", prompt))

    def generate(self, prompt: Prompt, cancelled: threading.Event) -> Generator[Completion, None, None]:
        tokens = self.call("count_tokens", prompt, cancelled=cancelled)
        if tokens + prompt.max_tokens > self._context_tokens:
            raise prompt_too_long(tokens, prompt.max_tokens, self._context_tokens)
        with closing(self.stream("generate", prompt, cancelled=cancelled)) as pieces:
            yield from until_stop(pieces, prompt.stop)
