"""The engine for GPUs: a client of one model on a vLLM server."""

import base64
import hmac
import io
import json
import secrets
import threading
from collections.abc import Generator
from functools import lru_cache

from bundwall.errors import OverLimit
from bundwall.models.model import Model
from bundwall.runtime.calls import current_call
from bundwall_services.inference.engine import Completion, Message, Prompt, bad_schema, inert, prompt_too_long
from bundwall_services.inference.prompts import MOST_IMAGES
from bundwall_services.inference.vllm_http import VllmServer

_LONGEST_SIDE = 1600
_COUNT_SECONDS = 60
_SILENT_SECONDS = 600  # Between two events.
_SALT_KEY = secrets.token_bytes()
_ONE_PICTURE = threading.Lock()  # A large one takes a gigabyte while it is read.


class VllmEngine:
    alive = True  # Each call has a connection of its own, so nothing here outlasts a server's restart.

    def __init__(self, server: VllmServer, model: Model) -> None:
        self._server = server
        self._name = model.name.partition("@")[0]
        self._context_tokens = model.context_tokens

    def count_tokens(self, prompt: Prompt) -> int:
        try:
            counted = self._server.fetch("/tokenize", _COUNT_SECONDS, self._conversation(prompt))
            return int(json.loads(counted)["count"])
        except OverLimit:  # vLLM stops counting far past the context, and fitting needs only to know that.
            return self._context_tokens + 1
        except (ValueError, LookupError, TypeError) as error:
            raise self._server.failure("does not count tokens as vLLM does") from error

    def generate(self, prompt: Prompt, cancelled: threading.Event) -> Generator[Completion, None, None]:
        request = self._conversation(prompt) | _sampling(prompt)
        # vLLM would lower max_tokens to fit, and say nothing.
        if (read := self.count_tokens(prompt)) + prompt.max_tokens > self._context_tokens:
            raise prompt_too_long(read, prompt.max_tokens, self._context_tokens)
        written, ending = 0, None
        for event in self._server.events("/v1/chat/completions", request, _SILENT_SECONDS, cancelled):
            if usage := event.get("usage"):
                read, written = usage["prompt_tokens"], usage["completion_tokens"]
            for choice in event["choices"]:
                ending = choice.get("finish_reason") or ending
                if text := choice["delta"].get("content"):
                    yield Completion(text, read, written)
        if cancelled.is_set():
            return
        if ending not in ("stop", "length"):  # Such as "abort", when it is shut down.
            raise self._server.failure("gave up its reply")
        yield Completion("", read, written, truncated=ending == "length")

    def close(self) -> None:
        """vLLM keeps its model."""

    def _conversation(self, prompt: Prompt) -> dict[str, object]:
        opening = [Message("assistant", prompt.opening)] if prompt.opening else []
        return {
            "model": self._name,
            "messages": [_message(each) for each in (*prompt.messages, *opening)],
            "add_generation_prompt": not opening,
            "continue_final_message": bool(opening),
            # Thinking aloud would use up max_tokens, and a schema would bind the thoughts.
            "chat_template_kwargs": {"enable_thinking": False},
        }


def _message(message: Message) -> dict[str, object]:
    text = inert(message.content)
    pictures = [{"type": "image_url", "image_url": {"url": _data_url(image)}} for image in message.images]
    return {
        "role": message.role,
        "content": [*pictures, {"type": "text", "text": text}] if pictures else text,
    }


@lru_cache(MOST_IMAGES)  # A call counts its tokens several times.
def _data_url(image: bytes) -> str:
    """Read as the embedded engine reads it, so that both take and refuse the same files."""
    from bundwall_services.inference.runners.picture import read_picture

    with _ONE_PICTURE:
        picture = read_picture(image, _LONGEST_SIDE)
    picture.save(png := io.BytesIO(), "PNG", compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"


def _sampling(prompt: Prompt) -> dict[str, object]:
    fields: dict[str, object] = {
        "max_completion_tokens": prompt.max_tokens,
        "temperature": prompt.temperature,
        "seed": prompt.seed % 2**32,  # To vLLM, -1 is no seed.
        "stop": prompt.stop,
        # Otherwise a quick first token would tell one user what another has sent.
        "cache_salt": hmac.digest(_SALT_KEY, current_call().user.encode(), "sha256").hex(),
        "stream": True,
        "stream_options": {"include_usage": True, "continuous_usage_stats": True},
    }
    if prompt.json_schema:
        try:
            schema = dict(**json.loads(prompt.json_schema))
        except (ValueError, TypeError, RecursionError):
            raise bad_schema() from None
        fields["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": schema},
        }
    return fields
