"""One request from a browser: calls made with its session's token, and the ways to answer it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, TypeVar
from urllib.parse import quote

import grpc
from fastapi import Depends, Form, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, StreamingResponse

from bundwall.errors import BundwallError, Denied, NotFound
from bundwall.records import sha256
from bundwall.runtime.channel import open_channel
from bundwall.v1.permissions_pb2 import CallerPermissions, GetPermissionsRequest
from bundwall.v1.permissions_pb2_grpc import PermissionsStub
from bundwall.v1.rules_pb2 import GetRulesRequest, RulebookView
from bundwall.v1.rules_pb2_grpc import RulesStub
from bundwall.v1.sovereignty_pb2 import GetWallRequest, WallStatus
from bundwall.v1.sovereignty_pb2_grpc import SovereigntyStub
from bundwall_services.gateway.callers import ADDRESS_HEADER
from bundwall_services.gateway.console.site import Site
from bundwall_services.gateway.console.templating import render
from bundwall_services.gateway.routes import ANYONE, ROUTES

Stub = TypeVar("Stub")
PAGE_SIZE = 50
LONG_SECONDS = 3600  # For work that the appliance bounds by its own limits.
_FRAME_SECONDS = 3  # A service that is down must not hold up the pages that can say so.
ACTIONS = sorted({route.action for route in ROUTES.values()} - {ANYONE} | {"task.approve"})


def csrf_token(session_token: str) -> str:
    return sha256(f"csrf:{session_token}".encode())


@lru_cache(256)
def _channel(gateway: Path, token: str, browser: str) -> grpc.Channel:
    """With the browser's address, one that guesses passwords does not use up everyone's allowance."""
    headers = [(ADDRESS_HEADER, browser)] + [("authorization", f"Bearer {token}")] * bool(token)
    return open_channel(gateway, "gateway", patient=False, headers=headers)


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.site: Site = request.app.state.site
        self._token = request.cookies.get(self.site.cookie, "")

    def api(self, stub: Callable[[grpc.Channel], Stub]) -> Stub:
        sendable = self._token.isascii() and self._token.isprintable()
        browser = self.request.client.host if self.request.client else ""
        return stub(_channel(self.site.gateway, self._token if sendable else "", browser))

    @cached_property
    def me(self) -> CallerPermissions:
        request = GetPermissionsRequest(actions=ACTIONS)
        return self.api(PermissionsStub).GetPermissions(request, timeout=_FRAME_SECONDS)

    def require(self, action: str) -> None:
        """Spares the user work that the appliance would refuse. The appliance checks for itself."""
        if action not in self.me.actions:
            raise Denied(
                "NOT_PERMITTED",
                f"The account {self.me.user} lacks the permission {action}.",
                "Ask an administrator.",
            )

    @cached_property
    def wall(self) -> WallStatus | None:
        """None if the monitor does not answer."""
        with suppress(BundwallError):
            return self.api(SovereigntyStub).GetWall(GetWallRequest(), timeout=_FRAME_SECONDS)
        return None

    def rulebook(self) -> RulebookView | None:
        """None until one has been confirmed."""
        with suppress(NotFound):
            return self.api(RulesStub).GetRules(GetRulesRequest())
        return None

    def page(self, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
        """With the user's menu and the sovereignty state."""
        return self.part(template, status, me=self.me, wall=self.wall, **values)

    def part(self, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
        frame = {"me": None, "wall": None, "url": self.request.url, "csrf": csrf_token(self._token)}
        return HTMLResponse(render(template, frame | values), status)


Visitor = Annotated[Visit, Depends(Visit)]
Field = Annotated[str, Form()]
Fields = Annotated[list[str], Form(default_factory=list)]
Flag = Annotated[bool, Form()]
Days = Annotated[int, Form(ge=0, lt=2**31)]
Ordinal = Annotated[int, Form(ge=1, lt=2**31)]


def done(notice: str = "", go: str = "") -> JSONResponse:
    """Answers a form: the browser goes there, or loads its page again, and shows the notice."""
    return JSONResponse({"notice": notice, "go": go})


def attachment(name: str, content: bytes | Iterable[bytes]) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    headers["Content-Type"] = "application/octet-stream"
    if isinstance(content, bytes):
        return Response(content, headers=headers)
    return StreamingResponse(content, headers=headers)
