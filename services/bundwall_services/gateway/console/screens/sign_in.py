"""Signing in with a password or a one-time link, and signing out."""

from contextlib import suppress

from fastapi import APIRouter, Response

from bundwall.errors import Unauthenticated
from bundwall.v1.sessions_pb2 import RedeemLinkRequest, Session, SignInRequest, SignOutRequest
from bundwall.v1.sessions_pb2_grpc import SessionsStub
from bundwall_services.gateway.console.visit import Field, Visit, Visitor, done

router = APIRouter()


@router.post("/sign-in")
def sign_in(visit: Visitor, name: Field, password: Field) -> Response:
    """The form stands in for whichever page was asked for, so that page is simply loaded again."""
    session = visit.api(SessionsStub).SignIn(SignInRequest(name=name, password=password))
    return _keep(visit, session, done())


@router.get("/sign-in/{code}")
def offer_link(visit: Visitor, code: str) -> Response:
    """Only the button uses the link up: a chat program that previews it does not."""
    return visit.part("sign_in.html", code=code)


@router.post("/sign-in/link")
def redeem_link(visit: Visitor, code: Field) -> Response:
    return _keep(visit, visit.api(SessionsStub).RedeemLink(RedeemLinkRequest(code=code)), done(go="/"))


@router.post("/sign-out")
def sign_out(visit: Visitor) -> Response:
    with suppress(Unauthenticated):
        visit.api(SessionsStub).SignOut(SignOutRequest())
    response = done("You are signed out.", go="/")
    response.delete_cookie(visit.site.cookie, secure=visit.site.secure, httponly=True, samesite="strict")
    return response


def _keep(visit: Visit, session: Session, response: Response) -> Response:
    site = visit.site
    response.set_cookie(site.cookie, session.token, secure=site.secure, httponly=True, samesite="strict")
    return response
