"""The one way in: authenticate, vouch for the user, ask policy, forward."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from bundwall.api import call_shape, find_method
from bundwall.assertions import sign_assertion
from bundwall.keys import load_private_key
from bundwall.records import timestamp
from bundwall.runtime.calls import current_call, serving
from bundwall.runtime.channel import DEFAULT_SECONDS
from bundwall.runtime.node import Node
from bundwall.v1.tasks_pb2 import ApproveTaskRequest
from bundwall_services.gateway.credentials import Credentials
from bundwall_services.gateway.routes import ROUTES

_LONGEST_CALL_SECONDS = 3600
Answer = Callable[[Any], Any]


class Front(grpc.GenericRpcHandler):
    """`own` holds the gateway's own answers, by route."""

    def __init__(self, node: Node, credentials: Credentials, own: Mapping[str, Answer]) -> None:
        self._node = node
        self._credentials = credentials
        self._key = load_private_key(node.credential("gateway.key"))
        self._vouch_for = lru_cache(4096)(lambda user: sign_assertion(self._key, {"user": user}))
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
                return answer(request)

        def stream(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._admitted(name, request, context):
                yield from answer(request)

        return getattr(grpc, f"{call_shape(method)}_rpc_method_handler")(
            stream if method.server_streaming else respond,
            GetMessageClass(method.input_type).FromString,
            GetMessageClass(method.output_type).SerializeToString,
        )

    @contextmanager
    def _admitted(self, name: str, request: object, context: grpc.ServicerContext) -> Iterator[None]:
        user = self._credentials.authenticate(
            str(dict(context.invocation_metadata()).get("authorization", ""))
        )
        with serving(replace(current_call(), assertion=self._assertion(user, request))):
            if name != "Appliance/GetStatus":  # It must be able to say that policy is down.
                self._node.access.require(ROUTES[name].action)
            yield

    def _assertion(self, user: str, request: object) -> bytes:
        if isinstance(request, ApproveTaskRequest):
            claims = {"user": user, "task": request.task, "hashes": dict(request.hashes), "time": timestamp()}
            return sign_assertion(self._key, claims)
        return self._vouch_for(user)

    def _forwarder(self, name: str, method: MethodDescriptor) -> Answer:
        invoke = getattr(self._node.channel(ROUTES[name].service), call_shape(method))(
            f"/bundwall.v1.{name}",
            request_serializer=GetMessageClass(method.input_type).SerializeToString,
            response_deserializer=GetMessageClass(method.output_type).FromString,
        )

        def forward(request: Any) -> Any:
            deadline = current_call().deadline
            brief = deadline is not None and deadline - time.monotonic() <= DEFAULT_SECONDS + 1
            return invoke(request, timeout=None if brief else _LONGEST_CALL_SECONDS)

        return forward
