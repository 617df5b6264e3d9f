"""The one way in: authenticate, limit the rate, vouch for the user, ask policy, forward."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass
from prometheus_client import Counter

from bundwall.api import bind, call_shape, find_method
from bundwall.assertions import sign_assertion
from bundwall.errors import Denied, OverLimit, TimedOut, Unauthenticated, Unavailable
from bundwall.keys import load_private_key
from bundwall.records import timestamp
from bundwall.runtime.calls import current_call, serving
from bundwall.runtime.channel import DEFAULT_SECONDS
from bundwall.runtime.node import Node
from bundwall.v1.tasks_pb2 import ApproveTaskRequest
from bundwall_services.gateway.callers import (
    ADDRESS_HEADER,
    CERTIFICATE,
    Caller,
    Origin,
    current_caller,
    stranger,
)
from bundwall_services.gateway.credentials import Credentials
from bundwall_services.gateway.ledger_gate import only_looks, require_ledger
from bundwall_services.gateway.rate_limits import RateLimit
from bundwall_services.gateway.routes import ANYONE, ROUTES
from bundwall_services.gateway.turns import Turns

REFUSALS = Counter("bundwall_refusals", "Calls that the gateway did not let in.", ["reason"])
_LONGEST_CALL_SECONDS = 3600
# A page asks these by itself, so they are no sign that anyone is there.
_POLLED = {"Appliance/GetStatus", "Sovereignty/GetWall", "Permissions/GetPermissions", "Users/GetUser"}
_ADMITTED_SECONDS = 2
Answer = Callable[[Any], Any]


class Front(grpc.GenericRpcHandler):
    """`own` holds the gateway's own answers, by route."""

    def __init__(self, node: Node, credentials: Credentials, own: Mapping[str, Answer]) -> None:
        self._node = node
        self._credentials = credentials
        self._key = load_private_key(node.credential("gateway.key"))
        self._vouch_for = lru_cache(4096)(lambda user: sign_assertion(self._key, {"user": user}))
        self._rate = RateLimit(node.settings.calls_per_minute, "calls")
        self._admitted_until: dict[str, float] = {}
        self._handlers = {}
        for name, route in ROUTES.items():
            method = find_method(name)
            answer = own[name] if route.service == "gateway" else self._forwarder(name, method)
            self._handlers[f"/bundwall.v1.{name}"] = self._handler(name, method, answer)

    def service(self, details: grpc.HandlerCallDetails) -> Any:
        return self._handlers.get(details.method)

    def _handler(self, name: str, method: MethodDescriptor, answer: Answer) -> Any:
        def respond(request: Any, context: grpc.ServicerContext) -> Any:
            with self._admitted(name, request, context):
                try:
                    return answer(request)
                finally:
                    # It may have changed who may enter.
                    if ROUTES[name].action in ("account.manage", ANYONE):
                        self._admitted_until = {}

        def stream(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._admitted(name, request, context):
                for response in answer(request):
                    self._caller(context)  # A stream does not outlast its credential.
                    yield response

        return getattr(grpc, f"{call_shape(method)}_rpc_method_handler")(
            stream if method.server_streaming else respond,
            GetMessageClass(method.input_type).FromString,
            GetMessageClass(method.output_type).SerializeToString,
        )

    @contextmanager
    def _admitted(self, name: str, request: object, context: grpc.ServicerContext) -> Iterator[None]:
        if ROUTES[name].action == ANYONE:
            current_caller.set(stranger(context))
            with serving(replace(current_call(), assertion=b"")):
                yield
            return
        try:
            caller = self._caller(context)
            self._rate.take(caller.user)
            call = replace(current_call(), assertion=self._assertion(caller, request))
            with serving(call):
                self._ask_policy(name, caller.user)
        except (Unauthenticated, Denied, OverLimit) as refusal:
            REFUSALS.labels(refusal.reason).inc()
            raise
        require_ledger(self._node, name)
        if caller.session and name not in _POLLED:
            self._credentials.note_use(caller.session)
        current_caller.set(caller)
        with serving(call):
            yield

    def _caller(self, context: grpc.ServicerContext) -> Caller:
        if certified := current_call().certified:
            return Caller(certified[0], Origin(CERTIFICATE, *certified[1:]))
        headers = dict(context.invocation_metadata())
        caller = self._credentials.authenticate(str(headers.get("authorization", "")))
        # The console passes on whatever its cookie holds, and a saved credential never expires.
        if ADDRESS_HEADER in headers and not caller.session:
            raise Unauthenticated(
                "SESSION_NEEDED", "A saved credential works only on the appliance itself.", "Sign in."
            )
        return caller

    def _ask_policy(self, name: str, user: str) -> None:
        """Asking costs as much as forwarding, so a yes to "appliance.use" is remembered briefly, for looking.
        Nothing else is, and the service that owns the data asks again."""
        action, admitted_until, now = ROUTES[name].action, self._admitted_until, time.monotonic()
        if action != "appliance.use" or not only_looks(name):
            self._node.access.require(action)
        elif name == "Appliance/GetStatus":  # It must be able to say that policy is down.
            with suppress(Unavailable, TimedOut), serving(replace(current_call(), deadline=now + 1)):
                self._node.access.require(action)
        elif now >= admitted_until.get(user, 0):
            self._node.access.require(action)
            admitted_until[user] = now + _ADMITTED_SECONDS  # Not into a newer dict: the answer may be stale.

    def _assertion(self, caller: Caller, request: object) -> bytes:
        if isinstance(request, ApproveTaskRequest):
            approved = {"task": request.task, "hashes": dict(request.hashes), "time": timestamp()}
            signer = {"user": caller.user, "credential": caller.origin._asdict()}
            return sign_assertion(self._key, {**approved, **signer})
        return self._vouch_for(caller.user)

    def _forwarder(self, name: str, method: MethodDescriptor) -> Answer:
        service = ROUTES[name].service
        invoke, turns = bind(self._node.channel(service), method), Turns(service)
        streams = method.client_streaming or method.server_streaming

        def forward(request: Any) -> Any:
            seconds_left = (current_call().deadline or math.inf) - time.monotonic()
            if seconds_left > DEFAULT_SECONDS + 1:
                return invoke(request, timeout=_LONGEST_CALL_SECONDS)
            # A stream goes at its caller's pace, so it must not hold a turn.
            with nullcontext() if streams else turns.taken(seconds_left):
                return invoke(request)

        return forward
