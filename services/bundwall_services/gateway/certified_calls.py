"""Ties each call over mutual TLS to its certificate's account, for as long as the certificate is good."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any

import grpc
from cryptography import x509

from bundwall.runtime.calls import current_call, serving
from bundwall_services.gateway.clients import Clients
from bundwall_services.gateway.tls import fingerprint


class CertificateInterceptor(grpc.ServerInterceptor):
    """TLS checks a certificate once for each connection. This checks it for each call and each message."""

    def __init__(self, clients: Clients) -> None:
        self._clients = clients

    def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Any], details: grpc.HandlerCallDetails
    ) -> Any:
        handler = continuation(details)
        if handler is None:
            return None
        shape = next(shape for shape in _SHAPES if getattr(handler, shape))
        behaviour = getattr(handler, shape)

        def respond(request: Any, context: grpc.ServicerContext) -> Any:
            with self._certified(context) as checked:
                return behaviour(checked(request) if handler.request_streaming else request, context)

        def stream(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._certified(context) as checked:
                yield from checked(behaviour(request, context))

        return handler._replace(**{shape: stream if handler.response_streaming else respond})

    @contextmanager
    def _certified(self, context: grpc.ServicerContext) -> Iterator[Callable[[Iterator[Any]], Iterator[Any]]]:
        certificate = _fingerprint_of(next(iter(context.auth_context()["x509_pem_cert"])))
        call = current_call()
        work: list[Callable[[], object]] = []

        def on_end(stop: Callable[[], object]) -> None:
            work.append(stop)
            call.on_end(stop)

        def stop_work() -> None:
            for stop in work:
                stop()

        def checked(messages: Iterator[Any]) -> Iterator[Any]:
            for message in messages:
                self._clients.authenticate(certificate)
                yield message
            self._clients.authenticate(certificate)

        with self._clients.open_call(certificate, stop_work):
            certified = self._clients.authenticate(certificate)
            try:
                with serving(replace(call, certified=certified, on_end=on_end)):
                    yield checked
            except Exception:
                self._clients.authenticate(certificate)  # If revocation stopped the work, that is the cause.
                raise


_SHAPES = ("unary_unary", "unary_stream", "stream_unary", "stream_stream")


@lru_cache(1024)
def _fingerprint_of(pem: bytes) -> str:
    return fingerprint(x509.load_pem_x509_certificate(pem))
