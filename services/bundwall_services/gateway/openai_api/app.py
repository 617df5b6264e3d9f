"""Finds each request's endpoint, and words every failure as OpenAI's clients expect it."""

import logging
import math
import time
from collections.abc import Callable, Mapping

import anyio
from starlette.types import Receive, Scope, Send

from bundwall.errors import BundwallError, NotFound
from bundwall.runtime.calls import TRACE_HEADER, Call, join_trace, serving
from bundwall.runtime.interceptor import explain
from bundwall.runtime.metrics import count_call
from bundwall_services.gateway.openai_api.chat import complete_chat
from bundwall_services.gateway.openai_api.door import Door, Usage
from bundwall_services.gateway.openai_api.embeddings import embed
from bundwall_services.gateway.openai_api.exchange import Exchange, hung_up
from bundwall_services.gateway.openai_api.fields import BadField
from bundwall_services.gateway.openai_api.models import list_models, show_model

log = logging.getLogger(__name__)
Endpoint = Callable[[Door, Exchange, Usage], Mapping[str, object] | None]  # None once it has streamed.
_ENDPOINTS: dict[tuple[str, str], Endpoint] = {
    ("POST", "chat/completions"): complete_chat,
    ("POST", "embeddings"): embed,
    ("GET", "models"): list_models,
    ("GET", "models/NAME"): show_model,
}
_THREADS = 96  # Its own, so that long replies never keep the console waiting.
_INVALID = "invalid_request_error"
_BY_STATUS = {
    "INVALID_ARGUMENT": (400, _INVALID),
    "UNAUTHENTICATED": (401, "authentication_error"),
    "PERMISSION_DENIED": (403, "permission_error"),
    "NOT_FOUND": (404, _INVALID),
    "RESOURCE_EXHAUSTED": (429, "rate_limit_error"),
    "FAILED_PRECONDITION": (503, "server_error"),
    "UNAVAILABLE": (503, "server_error"),
    "DEADLINE_EXCEEDED": (504, "server_error"),
}
# Those that clients know by a code of their own, or whose usual status would have them try again.
_BY_REASON = {
    "PROMPT_TOO_LONG": (400, "context_length_exceeded"),
    "TOO_MUCH_TEXT": (400, "too_much_text"),
    "PICTURE_TOO_LARGE": (400, "picture_too_large"),
    "MODEL_TOO_LARGE": (400, "model_too_large"),
    "REQUEST_TOO_LARGE": (413, "request_too_large"),
    "NO_SUCH_MODEL": (404, "model_not_found"),
}


class OpenAiApi:
    def __init__(self, door: Door) -> None:
        self._door = door
        self._threads = anyio.CapacityLimiter(_THREADS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with anyio.create_task_group() as tasks:
            exchange = Exchange(scope, receive, send, tasks)
            await anyio.to_thread.run_sync(self._serve, exchange, limiter=self._threads)
            exchange.end()
            tasks.cancel_scope.cancel()

    def _serve(self, exchange: Exchange) -> None:
        trace, parent = join_trace(exchange.headers.get(TRACE_HEADER, ""))
        exchange.reply_headers["x-request-id"] = trace
        started, name, status, reason = time.monotonic(), "unknown", "OK", "OK"
        with serving(Call(trace=trace, span=parent, on_end=exchange.on_end)):
            try:
                name = _endpoint_name(exchange)
                self._answer(exchange, name)
            except Exception as cause:
                error = explain(cause)
                status, reason = "CANCELLED" if error.reason == "CANCELLED" else error.status, error.reason
                _refuse(exchange, error)
            seconds = time.monotonic() - started
            count_call(f"OpenAI/{name}", status, seconds)
            log.info("OpenAI/%s: %s in %d ms", name, reason, seconds * 1000)

    def _answer(self, exchange: Exchange, name: str) -> None:
        with self._door.admitted(exchange.headers.get("authorization", ""), name) as usage:
            try:
                content = _ENDPOINTS[exchange.method, name](self._door, exchange, usage)
            except BundwallError as error:
                raise hung_up() if exchange.has_ended else error from None
        if content is None:
            exchange.end_events()
        else:
            exchange.reply(200, content)


def _endpoint_name(exchange: Exchange) -> str:
    name = exchange.path.removeprefix("/v1/").rstrip("/")
    name = "models/NAME" if name.startswith("models/") else name
    if (exchange.method, name) not in _ENDPOINTS:
        offered = ", ".join(f"{method} /v1/{path}" for method, path in _ENDPOINTS)
        raise NotFound("UNKNOWN_URL", "The appliance has no such endpoint.", f"It has {offered}.")
    return name


def _refuse(exchange: Exchange, error: BundwallError) -> None:
    status, kind = _BY_STATUS.get(error.status, (500, "server_error"))
    code = error.reason.lower()
    if error.reason in _BY_REASON:
        kind, (status, code) = _INVALID, _BY_REASON[error.reason]
    field = error.field if isinstance(error, BadField) else None
    content = {"error": {"message": str(error), "type": kind, "param": field, "code": code}}
    if exchange.is_streaming:
        exchange.event(content)
        exchange.end_events()
        return
    if error.retry_seconds is not None:
        exchange.reply_headers["retry-after"] = str(math.ceil(error.retry_seconds))
    elif error.status in ("FAILED_PRECONDITION", "DATA_LOSS"):  # Someone must act first.
        exchange.reply_headers["x-should-retry"] = "false"
    exchange.reply(status, content)
