"""A language model on OpenVINO GenAI, with continuous batching, prefix caching and prompt lookup."""

import itertools
import os
import queue
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bundwall.errors import InvalidInput
from bundwall.models.openvino_runtime import import_openvino_genai
from bundwall_services.inference.engine import Completion, Prompt, inert

_OPTIONS = {
    "INFERENCE_PRECISION_HINT": "f32",  # With bf16, OpenVINO would not multiply as integers.
    "ENABLE_CPU_PINNING": False,
    "prompt_lookup": True,
}
_QUOTED_DRAFT = 10  # Tokens guessed at each step, from what followed the last few in the prompt.
_MATCHED_TOKENS = 3
_UNFINISHED_CHARACTER = "\ufffd"


@dataclass
class _Sequence:
    tokens: Any
    config: Any
    wanted: bool = True
    handle: Any = None
    # After each step, its new tokens. Then whether it came to its own end, or an error.
    news: queue.SimpleQueue[list[int] | bool | InvalidInput] = field(default_factory=queue.SimpleQueue)


class LanguageModel:
    def __init__(self, folder: Path) -> None:
        self._genai = import_openvino_genai()
        scheduler = self._genai.SchedulerConfig()
        scheduler.enable_prefix_caching = True
        self._pipeline = self._genai.ContinuousBatchingPipeline(folder, scheduler, "CPU", _OPTIONS)
        self._tokenizer = self._pipeline.get_tokenizer()
        self._arrivals: queue.SimpleQueue[_Sequence] = queue.SimpleQueue()
        self._running: list[_Sequence] = []
        self._numbers = itertools.count()
        threading.Thread(target=self._run_or_exit, daemon=True).start()

    def count_tokens(self, prompt: Prompt) -> int:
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
        if isinstance(news, InvalidInput):
            raise news
        yield Completion(self._tokenizer.decode(unsaid) if unsaid else "", read, written, truncated=not news)

    def _encode(self, prompt: Prompt) -> Any:
        messages = [{"role": each.role, "content": inert(each.content)} for each in prompt.messages]
        text = self._tokenizer.apply_chat_template(messages, add_generation_prompt=True)
        text += inert(prompt.opening)
        # Without max_length, the tokenizer cuts the text to the context and says nothing.
        return self._tokenizer.encode(text, add_special_tokens=False, max_length=2**30).input_ids

    def _config(self, prompt: Prompt) -> Any:
        config = self._genai.GenerationConfig(max_new_tokens=prompt.max_tokens)
        config.set_eos_token_id(self._tokenizer.get_eos_token_id())
        config.max_ngram_size = _MATCHED_TOKENS
        config.num_assistant_tokens = _QUOTED_DRAFT if prompt.quoting else 1
        if prompt.temperature:
            config.do_sample, config.temperature = True, prompt.temperature
            config.rng_seed = prompt.seed % 2**32
        if prompt.json_schema:
            config.structured_output_config = self._genai.StructuredOutputConfig(
                json_schema=prompt.json_schema
            )
        return config

    def _run_or_exit(self) -> None:
        try:
            while True:
                while not self._running or not self._arrivals.empty():
                    self._start(self._arrivals.get())
                self._step()
        finally:
            os._exit(1)  # The pipeline's state is unknown, and the service starts another.

    def _start(self, sequence: _Sequence) -> None:
        sequence.handle = self._pipeline.add_request(next(self._numbers), sequence.tokens, sequence.config)
        self._running.append(sequence)
        try:
            self._step()
        except RuntimeError as error:
            # A schema is compiled at its first step, and would then fail every later step too.
            if "xgrammar" not in str(error):
                raise
            sequence.wanted = False
            sequence.news.put(
                InvalidInput("BAD_SCHEMA", "json_schema is not a JSON schema that the engine supports.")
            )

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
        sequence.news.put(tokens)
        if sequence.handle.get_status() == self._genai.GenerationStatus.RUNNING:
            return True
        sequence.news.put(finished)
        return False
