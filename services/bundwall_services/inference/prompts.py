"""Checks a GenerateRequest, and turns it into an engine's Prompt."""

from bundwall.errors import InvalidInput, OverLimit
from bundwall.v1.inference_pb2 import GenerateRequest
from bundwall_services.inference.engine import Message, Prompt

_ROLES = ("system", "user", "assistant")
_MOST_CHARACTERS = 1_000_000  # More than any context holds, and quick to refuse.
_MOST_MESSAGES = 2000
MOST_IMAGES = 8
_LONGEST_SCHEMA = 50_000
_MOST_STOPS, _LONGEST_STOP = 16, 200
_HOTTEST = 2


def capability_of(request: GenerateRequest) -> str:
    if request.capability not in ("", "chat", "code"):
        raise InvalidInput("BAD_CAPABILITY", 'capability must be "chat" or "code".')
    return "vision" if any(each.images for each in request.messages) else request.capability or "chat"


def prompt_of(request: GenerateRequest) -> Prompt:
    _check_size(request)
    if not request.messages or any(message.role not in _ROLES for message in request.messages):
        raise InvalidInput("BAD_MESSAGES", f"Give one or more messages, each from {', '.join(_ROLES)}.")
    if request.max_tokens < 1:
        raise InvalidInput("BAD_MAX_TOKENS", "max_tokens must be at least 1.")
    if not 0 <= request.temperature <= _HOTTEST:
        raise InvalidInput("BAD_TEMPERATURE", f"temperature must be from 0 to {_HOTTEST}.")
    if len(request.stop) > _MOST_STOPS or not all(0 < len(stop) <= _LONGEST_STOP for stop in request.stop):
        raise InvalidInput(
            "BAD_STOP", f"Give up to {_MOST_STOPS} stop texts of 1 to {_LONGEST_STOP} characters."
        )
    if request.json_schema and request.opening:
        raise InvalidInput("BAD_OPENING", "A schema binds the whole reply, so it cannot have an opening too.")
    return Prompt(
        [Message(each.role, each.content, tuple(each.images)) for each in request.messages],
        request.max_tokens,
        json_schema=request.json_schema,
        quoting=request.quoting,
        temperature=request.temperature,
        seed=request.seed,
        stop=tuple(request.stop),
        opening=request.opening,
    )


def _check_size(request: GenerateRequest) -> None:
    messages = request.messages
    for count, most, what in (
        (len(messages), _MOST_MESSAGES, "messages"),
        (sum(len(each.content) for each in messages) + len(request.opening), _MOST_CHARACTERS, "characters"),
        (sum(len(each.images) for each in messages), MOST_IMAGES, "images"),
        (len(request.json_schema), _LONGEST_SCHEMA, "characters of schema"),
    ):
        if count > most:
            raise OverLimit("PROMPT_TOO_LONG", f"The request has over {most} {what}.", "Send less.")
