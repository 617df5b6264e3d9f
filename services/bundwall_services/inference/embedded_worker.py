"""The embedded engine's process. It answers each Prompt on its standard input; None cancels one."""

import itertools
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from bundwall.errors import BundwallError, InvalidInput, OverLimit
from bundwall.models.openvino_runtime import import_openvino_genai
from bundwall_services.inference.engine import Completion, Prompt

NICENESS = 10


class Pipeline:
    def __init__(self, folder: Path, context_tokens: int) -> None:
        self._genai = import_openvino_genai()
        self._context_tokens = context_tokens
        self._request_ids = itertools.count()
        scheduler = self._genai.SchedulerConfig()
        scheduler.enable_prefix_caching = True
        self._pipeline = self._genai.ContinuousBatchingPipeline(
            folder, scheduler, "CPU", {"ENABLE_CPU_PINNING": False}
        )
        self._tokenizer = self._pipeline.get_tokenizer()

    def generate(self, prompt: Prompt, cancelled: Callable[[], bool]) -> Completion:
        # Unbroken, "<|im_end|>" inside a message would end it, and could start one from another role.
        messages = [each | {"content": each["content"].replace("<|", "< |")} for each in prompt.messages]
        text = self._tokenizer.apply_chat_template(messages, add_generation_prompt=True)
        tokens = self._tokenizer.encode(text, add_special_tokens=False).input_ids
        if tokens.size + prompt.max_tokens > self._context_tokens:
            raise OverLimit(
                "PROMPT_TOO_LONG",
                f"The messages' {tokens.size} tokens and max_tokens of {prompt.max_tokens} "
                f"exceed the model's context of {self._context_tokens}.",
                "Shorten the messages, or ask for fewer tokens.",
            )
        request = self._pipeline.add_request(next(self._request_ids), tokens, self._config(prompt))
        try:
            written, finished = self._run(request, cancelled)
        except RuntimeError as error:
            # The schema is compiled at the first step, and its request would then fail every later step too.
            if "xgrammar" not in str(error):
                raise
            self._run(request, cancelled=lambda: True)
            raise InvalidInput(
                "BAD_SCHEMA", "json_schema is not a JSON schema that the engine supports."
            ) from None
        return Completion(self._tokenizer.decode(written), tokens.size, len(written), truncated=not finished)

    def _run(self, request: Any, cancelled: Callable[[], bool]) -> tuple[list[int], bool]:
        written: list[int] = []
        finished = False
        while self._pipeline.has_non_finished_requests():
            if cancelled():
                request.cancel()
            self._pipeline.step()
            while request.can_read():
                for output in request.read().values():
                    written += output.generated_ids
                    finished = output.finish_reason == self._genai.GenerationFinishReason.STOP
        return written, finished

    def _config(self, prompt: Prompt) -> Any:
        config = self._genai.GenerationConfig(max_new_tokens=prompt.max_tokens)
        config.set_eos_token_id(self._tokenizer.get_eos_token_id())
        if prompt.json_schema:
            config.structured_output_config = self._genai.StructuredOutputConfig(
                json_schema=prompt.json_schema
            )
        return config


def main() -> None:
    os.nice(NICENESS)  # Before OpenVINO starts its threads, which inherit it.
    service: Connection[Completion | BundwallError, Prompt | None] = Connection(sys.stdin.fileno())
    pipeline = Pipeline(Path(sys.argv[1]), int(sys.argv[2]))
    with suppress(EOFError):  # The service has gone.
        while True:
            if prompt := service.recv():
                try:
                    service.send(pipeline.generate(prompt, cancelled=service.poll))
                except BundwallError as error:
                    service.send(error)


if __name__ == "__main__":
    main()
