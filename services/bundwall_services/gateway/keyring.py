"""The RPCs that give, show and take away an account's ways of signing in."""

from collections.abc import Callable
from typing import Any

from bundwall.errors import Denied, InvalidInput
from bundwall.posts import post_key
from bundwall.runtime import outbox
from bundwall.runtime.node import Node
from bundwall.runtime.store import Store
from bundwall.v1 import sessions_pb2, users_pb2
from bundwall.v1.policy_pb2_grpc import IdentitiesStub
from bundwall.v1.users_pb2_grpc import UsersStub
from bundwall_services.gateway import credentials, directory, lockouts, passwords
from bundwall_services.gateway.callers import CERTIFICATE, Caller, Origin, current_caller
from bundwall_services.gateway.credentials import Credentials, end_sessions, issued_now, rfc3339
from bundwall_services.gateway.rate_limits import RateLimit
from bundwall_services.gateway.sign_in import SignIn

TABLES = credentials.TABLES + passwords.TABLES + lockouts.TABLES + directory.TABLES
_RENEWALS_PER_MINUTE = 120  # Any account may make them, and each is in the ledger for ever.


class Keyring:
    def __init__(self, node: Node, store: Store) -> None:
        settings = node.settings
        self.credentials = Credentials(store, settings, node.credential("admin.token").decode())
        self._store = store
        self._access = node.access
        self._users = UsersStub(node.channel("policy"))
        self._passwords = passwords.Passwords(store, settings.min_password_length)
        self._lockouts = lockouts.Lockouts(store, settings)
        self._directory = directory.Directory(store)
        self._renewals = RateLimit(_RENEWALS_PER_MINUTE, "new links and passwords")
        self._sign_in = SignIn(
            store,
            IdentitiesStub(node.channel("policy")),
            self.credentials,
            self._passwords,
            self._lockouts,
            self._directory,
            RateLimit(settings.failed_sign_ins_per_minute, "failed sign-ins"),
        )

    def answers(self) -> dict[str, Callable[[Any], Any]]:
        return {
            "Sessions/SignIn": self._sign_in.with_password,
            "Sessions/RedeemLink": self._sign_in.with_link,
            "Sessions/CreateLink": self._create_link,
            "Sessions/SignOut": self._sign_out,
            "Sessions/SetPassword": self._set_password,
            "Credentials/IssueCredential": self._issue,
            "Credentials/RevokeCredential": self._revoke,
            "Credentials/Unlock": self._unlock,
            "Credentials/EndSessions": self._end_sessions,
            "Credentials/GetSignInState": self._state,
            "Directory/GetDirectory": lambda request: self._directory.describe(),
            "Directory/SetDirectory": self._directory.configure,
            "Users/UpdateUser": self._update_user,
        }

    def _create_link(self, request: sessions_pb2.CreateLinkRequest) -> sessions_pb2.Link:
        code, expires = self.credentials.create_link(self._renewing())
        return sessions_pb2.Link(code=code, expires=rfc3339(expires))

    def _sign_out(self, request: sessions_pb2.SignOutRequest) -> sessions_pb2.SignOutResponse:
        self.credentials.sign_out(current_caller.get())
        return sessions_pb2.SignOutResponse()

    def _set_password(self, request: sessions_pb2.SetPasswordRequest) -> sessions_pb2.SetPasswordResponse:
        caller, account = self._renewing(), self._local_account(request.name)
        hashed = self._passwords.hash_new(account.name, request.new_password)
        if account.name != caller.user:
            self._access.require("account.manage")
            event, origin = "password.reset", issued_now("password chosen by an administrator")
        else:
            earlier = self._proven_origin(account.name, request.current_password)
            event, origin = "password.changed", (earlier or caller.origin)._replace(method="password")
        with self._store.transaction() as db:
            self._passwords.keep(db, account.name, hashed, origin)
            self._lockouts.clear(db, account.name)
            outbox.record(db, event, account=account.name, posts=_posts(account))
            end_sessions(db, account.name, "the password changed")
        return sessions_pb2.SetPasswordResponse()

    def _renewing(self) -> Caller:
        if (caller := current_caller.get()).origin.method == CERTIFICATE:
            raise Denied(
                "NOT_FOR_CERTIFICATES",
                "A plant client makes no link or password, which would outlive its certificate.",
            )
        self._renewals.take(caller.user)
        return caller

    def _proven_origin(self, user: str, password: str) -> Origin | None:
        """None if there is no password yet. Someone at an unattended screen gets no more guesses than a
        stranger does. An administrator's saved credential may replace a forgotten one, as it may anyone's."""
        stored = self._passwords.stored(user)
        if stored is None or (not password and self._is_administrator_at_the_box()):
            return None
        if not self._passwords.matches(stored, password) or self._lockouts.locked_until(user):
            self._lockouts.fail(user)
            raise Denied(
                "WRONG_PASSWORD",
                "The current password is wrong, or the account is locked.",
                "An administrator can set a new one with `bundwall users password NAME`.",
            )
        return self._passwords.origin(user)

    def _is_administrator_at_the_box(self) -> bool:
        return not current_caller.get().session and self._access.allows("account.manage")

    def _issue(self, request: users_pb2.IssueCredentialRequest) -> users_pb2.Credential:
        account = self._local_account(request.user)
        return users_pb2.Credential(token=self.credentials.issue(account.name, _posts(account)))

    def _revoke(self, request: users_pb2.GetUserRequest) -> users_pb2.SignInState:
        self.credentials.revoke(self._account(request.name).name)
        return self._state(request)

    def _unlock(self, request: users_pb2.GetUserRequest) -> users_pb2.SignInState:
        if request.name and self._lockouts.failures(request.name):  # Perhaps before their first sign-in.
            self._lockouts.lift(request.name)
            return self._describe(request.name)
        return self._state(request)

    def _end_sessions(self, request: users_pb2.GetUserRequest) -> users_pb2.SignInState:
        self.credentials.end_sessions(self._account(request.name).name, "an administrator ended the session")
        return self._state(request)

    def _state(self, request: users_pb2.GetUserRequest) -> users_pb2.SignInState:
        return self._describe(self._account(request.name).name)

    def _describe(self, name: str) -> users_pb2.SignInState:
        until = self._lockouts.locked_until(name)
        return users_pb2.SignInState(
            name=name,
            password=_as_issue(self._passwords.origin(name)),
            saved_credential=_as_issue(self.credentials.saved(name)),
            sessions=self.credentials.count_sessions(name),
            failures=self._lockouts.failures(name),
            locked_until=rfc3339(until) if until else "",
        )

    def _update_user(self, request: users_pb2.User) -> users_pb2.User:
        account: users_pb2.User = self._users.UpdateUser(request)
        if account.disabled:
            self.credentials.end_sessions(account.name, "the account was disabled")
        return account

    def _account(self, name: str) -> users_pb2.User:
        """Policy shows another's account only to an administrator."""
        account: users_pb2.User = self._users.GetUser(users_pb2.GetUserRequest(name=name))
        return account

    def _local_account(self, name: str) -> users_pb2.User:
        if (account := self._account(name)).from_directory:
            raise InvalidInput(
                "DIRECTORY_ACCOUNT",
                f"{account.name} signs in through the plant's directory, and in no other way.",
                "Change the password there.",
            )
        return account


def _posts(account: users_pb2.User) -> str:
    return ",".join(map(post_key, account.effective.posts))


def _as_issue(origin: Origin | None) -> users_pb2.Issue | None:
    return origin and users_pb2.Issue(by=origin.issued_by, time=origin.issued, method=origin.method)
