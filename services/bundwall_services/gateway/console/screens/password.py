"""One's own account and password."""

from fastapi import APIRouter, Response

from bundwall.errors import InvalidInput
from bundwall.v1.sessions_pb2 import SetPasswordRequest
from bundwall.v1.sessions_pb2_grpc import SessionsStub
from bundwall.v1.users_pb2 import GetUserRequest
from bundwall.v1.users_pb2_grpc import CredentialsStub, UsersStub
from bundwall_services.gateway.console.visit import Field, Visitor, done

router = APIRouter()


@router.get("/password")
def password(visit: Visitor) -> Response:
    return visit.page(
        "password.html",
        user=visit.api(UsersStub).GetUser(GetUserRequest()),
        state=visit.api(CredentialsStub).GetSignInState(GetUserRequest()),
    )


@router.post("/password")
def set_password(visit: Visitor, new: Field, again: Field, current: Field = "") -> Response:
    if new != again:
        raise InvalidInput("PASSWORDS_DIFFER", "The two new passwords differ.", "Type them again.")
    visit.api(SessionsStub).SetPassword(SetPasswordRequest(current_password=current, new_password=new))
    return done("Your password is set.")
