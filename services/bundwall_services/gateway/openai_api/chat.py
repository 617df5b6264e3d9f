"""POST /v1/chat/completions."""

import secrets
import time
from collections.abc import Iterator, Mapping

from bundwall.v1.inference_pb2 import Generation
from bundwall_services.gateway.openai_api.chat_request import ChatRequest
from bundwall_services.gateway.openai_api.door import Door, Usage
from bundwall_services.gateway.openai_api.exchange import Exchange
from bundwall_services.gateway.openai_api.fields import LONGEST_SECONDS


def complete_chat(door: Door, exchange: Exchange, usage: Usage) -> Mapping[str, object] | None:
    request = ChatRequest.read(exchange.body())
    head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": request.model}
    if request.stream:
        pieces = door.inference.StreamGenerate(request.for_inference(), timeout=LONGEST_SECONDS)
        head["object"] = "chat.completion.chunk"
        for chunk in _chunks(pieces, usage, request.stream_options.include_usage):
            door.keys.authenticate(exchange.headers["authorization"])  # A stream does not outlast its key.
            exchange.event(head | chunk)
        return None
    whole = door.inference.Generate(request.for_inference(), timeout=LONGEST_SECONDS)
    message = {"role": "assistant", "content": whole.text, "refusal": None}
    return {**head, "object": "chat.completion", **_ending(whole, usage, message=message), **_counts(usage)}


def _chunks(pieces: Iterator[Generation], usage: Usage, with_usage: bool) -> Iterator[dict[str, object]]:
    role, piece = {"role": "assistant"}, Generation()
    for piece in pieces:
        if piece.text or role:
            yield {"choices": [_choice(None, delta={**role, "content": piece.text})]}
            role = {}
    yield _ending(piece, usage, delta={})
    if with_usage:
        yield {"model": usage.model, "choices": [], **_counts(usage)}


def _ending(last: Generation, usage: Usage, **content: object) -> dict[str, object]:
    usage.model = last.model.name
    usage.prompt_tokens, usage.output_tokens = last.prompt_tokens, last.output_tokens
    return {"model": usage.model, "choices": [_choice("length" if last.truncated else "stop", **content)]}


def _choice(finish_reason: str | None, **content: object) -> dict[str, object]:
    return {"index": 0, **content, "logprobs": None, "finish_reason": finish_reason}


def _counts(usage: Usage) -> dict[str, object]:
    read, written = usage.prompt_tokens, usage.output_tokens
    return {"usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}}
