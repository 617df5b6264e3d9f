"""What every request must pass before its body is read, and the headers that every response carries."""

import hmac
import re

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bundwall.errors import BundwallError, Denied, InvalidInput, OverLimit
from bundwall.settings import MEGABYTE
from bundwall_services.gateway.console.failures import bare_failure
from bundwall_services.gateway.console.site import Site
from bundwall_services.gateway.console.visit import csrf_token

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Their bodies are files, which uploads.py bounds.
UPLOADS = (
    "/tasks",
    "/requests",
    "/documents",
    "/data",
    "/drawings",
    "/media/recording",
    "/media/picture",
    "/guides/recording",
    "/guides/photograph",
    "/admin/templates",
)
_LARGEST_FORM = 2 * MEGABYTE
_HOST = re.compile(r"(?:\[(?P<six>[0-9a-f:.]+)\]|(?P<name>[a-z0-9.-]+))(?::[0-9]{1,5})?")


class Guard:
    def __init__(self, app: ASGIApp, api: ASGIApp, site: Site) -> None:
        self._app = app
        self._api = api
        self._site = site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                # Nothing of the plant's stays in a browser's cache.
                headers["Cache-Control"] = "no-cache" if scope["path"].startswith("/static/") else "no-store"
            await send(message)

        await self._handler(Request(scope))(scope, receive, send_with_headers)

    def _handler(self, request: Request) -> ASGIApp:
        host = _HOST.fullmatch(request.headers.get("host", "").lower())
        if not host or (host["six"] or host["name"]) not in self._site.hosts:
            text = "The console does not answer to this name. Use the address that `bundwall status` gives."
            return PlainTextResponse(text, 421)
        if request.scope["path"].startswith("/v1/"):  # It takes no cookie, so no other site can act in it.
            return self._api
        try:
            if request.method not in ("GET", "HEAD"):
                self._check_origin(request, f"{self._site.scheme}://{host[0]}")
                _check_length(request)
        except BundwallError as error:
            return bare_failure(request, error)
        return self._app

    def _check_origin(self, request: Request, own: str) -> None:
        """Before sign-in the token is no secret, but no other site can send its header."""
        expected = csrf_token(request.cookies.get(self._site.cookie, ""))
        sent = request.headers.get("x-csrf-token", "")
        signing_in = request.scope["path"].startswith("/sign-in") and sent
        if request.headers.get("origin", own) != own or not (
            signing_in or hmac.compare_digest(sent.encode(), expected.encode())
        ):
            raise Denied(
                "NOT_FROM_THIS_SESSION",
                "This request did not come from a page of your present session, so nothing was done.",
                "Sign in under the same account in another tab and try again, or reload the page.",
            )


def _check_length(request: Request) -> None:
    if request.scope["path"] in UPLOADS:
        return
    if "transfer-encoding" in request.headers:
        raise InvalidInput("NO_LENGTH", "A form must state its length.")
    if int(request.headers.get("content-length", 0)) > _LARGEST_FORM:
        raise OverLimit("FORM_TOO_LARGE", f"A form may hold at most {_LARGEST_FORM // MEGABYTE} MB.")
