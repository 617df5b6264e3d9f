"""A language model on OpenVINO GenAI, with continuous batching, prefix caching and prompt lookup."""

import itertools
import os
import queue
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bundwall.models.model import LONGEST_EMBEDDED_CONTEXT
from bundwall.models.openvino_runtime import import_openvino_genai
from bundwall_services.inference.engine import Completion, Prompt, inert
from bundwall_services.inference.runners.schemas import SchemaTrial

_OPTIONS = {"ENABLE_CPU_PINNING": False, "prompt_lookup": True}
# Calls wait so that together they stay near this, and memory as declared. The cache's own size is left free:
# when OpenVINO must make room in a full one, calls with prompt lookup crash it.
_CACHE_TOKENS = LONGEST_EMBEDDED_CONTEXT + 2048
_USUAL_REPLY = 512
_QUOTED_DRAFT = 16  # Tokens guessed at each step, from what followed the last few in the prompt.
_MATCHED_TOKENS = 3
_UNFINISHED_CHARACTER = "\ufffd"


@dataclass
class _Sequence:
    tokens: Any
    config: Any
    wanted: bool = True
    handle: Any = None
    writing: bool = False  # Its prompt has been read.
    # After each step, its new tokens. Then whether it came to its own end.
    news: queue.SimpleQueue[list[int] | bool] = field(default_factory=queue.SimpleQueue)


class LanguageModel:
    def __init__(self, folder: Path) -> None:
        self._genai = import_openvino_genai()
        scheduler = self._genai.SchedulerConfig()
        scheduler.enable_prefix_caching = True
        self._pipeline = self._genai.ContinuousBatchingPipeline(folder, scheduler, "CPU", _OPTIONS)
        self._tokenizer = self._pipeline.get_tokenizer()
        self._schemas = SchemaTrial(self._tokenizer)
        self._arrivals: queue.SimpleQueue[_Sequence] = queue.SimpleQueue()
        self._running: list[_Sequence] = []
        self._numbers = itertools.count()
        threading.Thread(target=self._run_or_exit, daemon=True).start()

    def count_tokens(self, prompt: Prompt) -> int:
        """The tokenizer stops at the end of the context."""
        return int(self._encode(prompt).size)

    def generate(self, prompt: Prompt) -> Iterator[Completion]:
        sequence = _Sequence(self._encode(prompt), self._config(prompt))
        self._arrivals.put(sequence)
        read, written, unsaid = sequence.tokens.size, 0, list[int]()
        try:
            while isinstance(news := sequence.news.get(), list):
                written += len(news)
                unsaid += news
                text = self._tokenizer.decode(unsaid) if news else ""
                if not news or text.endswith(_UNFINISHED_CHARACTER):
                    text = ""
                else:
                    unsaid = []
                yield Completion(text, read, written)
        finally:
            sequence.wanted = False
        yield Completion(self._tokenizer.decode(unsaid) if unsaid else "", read, written, truncated=not news)

    def _encode(self, prompt: Prompt) -> Any:
        messages = [{"role": each.role, "content": inert(each.content)} for each in prompt.messages]
        text = self._tokenizer.apply_chat_template(messages, add_generation_prompt=True)
        text += inert(prompt.opening)
        return self._tokenizer.encode(text, add_special_tokens=False).input_ids

    def _config(self, prompt: Prompt) -> Any:
        config = self._genai.GenerationConfig(max_new_tokens=prompt.max_tokens)
        config.set_eos_token_id(self._tokenizer.get_eos_token_id())
        config.max_ngram_size = _MATCHED_TOKENS
        config.num_assistant_tokens = _QUOTED_DRAFT if prompt.quoting else 1
        if prompt.temperature:
            config.do_sample, config.temperature = True, prompt.temperature
            config.rng_seed = prompt.seed % 2**32
        if prompt.json_schema:
            config.structured_output_config = self._schemas.compiled(prompt.json_schema)
        return config

    def _run_or_exit(self) -> None:
        waiting: list[_Sequence] = []
        try:
            while True:
                while not (self._running or waiting) or not self._arrivals.empty():
                    waiting.append(self._arrivals.get())
                waiting = [sequence for sequence in waiting if sequence.wanted]
                if waiting and self._has_room(waiting[0]):
                    self._start(waiting.pop(0))
                if self._running:
                    self._step()
                for sequence in waiting:
                    sequence.news.put([])  # So that its caller can notice a cancellation.
        finally:
            os._exit(1)  # The pipeline's state is unknown, and the service starts another.

    def _has_room(self, sequence: _Sequence) -> bool:
        if not all(each.writing for each in self._running):  # The next prompt may reuse this one's prefix.
            return False
        together = (*self._running, sequence)
        tokens = sum(each.tokens.size + min(each.config.max_new_tokens, _USUAL_REPLY) for each in together)
        return bool(tokens <= _CACHE_TOKENS)

    def _start(self, sequence: _Sequence) -> None:
        sequence.handle = self._pipeline.add_request(next(self._numbers), sequence.tokens, sequence.config)
        self._running.append(sequence)

    def _step(self) -> None:
        for sequence in self._running:
            if not sequence.wanted:
                sequence.handle.cancel()
        self._pipeline.step()
        self._running = [sequence for sequence in self._running if self._report(sequence)]

    def _report(self, sequence: _Sequence) -> bool:
        """Whether it goes on."""
        tokens, finished = [], False
        while sequence.handle.can_read():
            for output in sequence.handle.read().values():
                tokens += output.generated_ids
                finished = output.finish_reason == self._genai.GenerationFinishReason.STOP
        sequence.writing |= bool(tokens)
        sequence.news.put(tokens)
        if sequence.handle.get_status() == self._genai.GenerationStatus.RUNNING:
            return True
        sequence.news.put(finished)
        return False
