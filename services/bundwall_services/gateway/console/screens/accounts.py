"""Accounts: their roles, posts, grants and groups, and how each can sign in."""

from typing import Literal

from fastapi import APIRouter, Response

from bundwall.posts import post_key
from bundwall.v1.sessions_pb2 import SetPasswordRequest
from bundwall.v1.sessions_pb2_grpc import SessionsStub
from bundwall.v1.users_pb2 import GetUserRequest, IssueCredentialRequest, ListUsersRequest, User
from bundwall.v1.users_pb2_grpc import CredentialsStub, UsersStub
from bundwall_services.gateway.console.grants import Granted, offered, signing_posts
from bundwall_services.gateway.console.visit import PAGE_SIZE, Field, Fields, Flag, Visitor, done

router = APIRouter(prefix="/admin/accounts")


@router.get("")
def accounts(visit: Visitor, after: str = "") -> Response:
    users = visit.api(UsersStub).ListUsers(ListUsersRequest(page_size=PAGE_SIZE, page_token=after))
    held = {post_key(post) for user in users.users if not user.disabled for post in user.effective.posts}
    all_listed = not (after or users.next_page_token)
    vacant = [post for post in signing_posts(visit) if all_listed and post_key(post) not in held]
    return visit.page("accounts.html", users=users, vacant=vacant)


@router.post("")
def create(visit: Visitor, name: Field) -> Response:
    user = visit.api(UsersStub).CreateUser(User(name=name.strip(), roles=["viewer"]))
    return done(f"{user.name} is a viewer, and cannot sign in yet.", go=f"/admin/accounts/{user.name}")


@router.get("/{name}")
def account(visit: Visitor, name: str) -> Response:
    return visit.page(
        "account.html",
        offered=offered(visit),
        user=visit.api(UsersStub).GetUser(GetUserRequest(name=name)),
        state=visit.api(CredentialsStub).GetSignInState(GetUserRequest(name=name)),
    )


@router.post("/{name}")
def update(visit: Visitor, name: str, granted: Granted, groups: Fields, disabled: Flag = False) -> Response:
    visit.api(UsersStub).UpdateUser(User(name=name, groups=groups, disabled=disabled, **granted))
    return done(f"Saved {name}.")


@router.post("/{name}/password")
def set_password(visit: Visitor, name: str, new: Field) -> Response:
    visit.api(SessionsStub).SetPassword(SetPasswordRequest(name=name, new_password=new))
    return done(f"{name} has a new password, and is signed out everywhere.")


@router.post("/{name}/credential")
def issue_credential(visit: Visitor, name: str) -> Response:
    issued = visit.api(CredentialsStub).IssueCredential(IssueCredentialRequest(user=name))
    caption = "It is shown only this once. The earlier one has stopped working."
    return visit.part("parts/issued.html", caption=caption, text=issued.token)


@router.post("/{name}/{change}")
def restrict(visit: Visitor, name: str, change: Literal["unlock", "sign-out", "revoke"]) -> Response:
    stub = visit.api(CredentialsStub)
    call, outcome = {
        "unlock": (stub.Unlock, "is unlocked"),
        "sign-out": (stub.EndSessions, "is signed out everywhere"),
        "revoke": (stub.RevokeCredential, "has no token now"),
    }[change]
    call(GetUserRequest(name=name))
    return done(f"{name} {outcome}.")
