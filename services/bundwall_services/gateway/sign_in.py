"""Turns a name and password, or a link, into a session.

A refusal looks the same whether the name is unknown, the password wrong, or the account locked or disabled:
each costs one Argon2 hash and one directory search, gets one message, and is held back to the same time.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import Counter

from bundwall.errors import BundwallError, Denied, InvalidInput, NotFound, Unauthenticated
from bundwall.home import check_account_name
from bundwall.runtime.store import Store
from bundwall.v1.policy_pb2 import DirectoryPerson
from bundwall.v1.policy_pb2_grpc import IdentitiesStub
from bundwall.v1.sessions_pb2 import DirectorySettings, RedeemLinkRequest, Session, SignInRequest
from bundwall.v1.users_pb2 import GetUserRequest, User
from bundwall_services.gateway.callers import Origin, current_caller
from bundwall_services.gateway.credentials import Credentials, rfc3339
from bundwall_services.gateway.directory import Directory
from bundwall_services.gateway.lockouts import Lockouts
from bundwall_services.gateway.passwords import LONGEST, Passwords
from bundwall_services.gateway.rate_limits import RateLimit

SIGN_INS = Counter("bundwall_sign_ins", "Attempts to sign in.", ["way", "result"])
_REFUSAL_SECONDS = 0.5


class SignIn:
    def __init__(
        self,
        store: Store,
        identities: IdentitiesStub,
        credentials: Credentials,
        passwords: Passwords,
        lockouts: Lockouts,
        directory: Directory,
        failures: RateLimit,
    ) -> None:
        self._store = store
        self._identities = identities
        self._credentials = credentials
        self._passwords = passwords
        self._lockouts = lockouts
        self._directory = directory
        self._failures = failures

    def with_password(self, request: SignInRequest) -> Session:
        name, password = request.name.strip().lower(), request.password
        with self._attempt("password"):
            try:
                check_account_name(name)
            except InvalidInput:
                raise self._refusal() from None
            if not 0 < len(password) <= LONGEST:
                raise self._refusal()
            account = self._account(name)
            session = self._local(name, password, account) or self._from_directory(name, password, account)
            if session is None:
                raise self._refusal()
            return session

    def with_link(self, request: RedeemLinkRequest) -> Session:
        with self._attempt("link"):
            user, token, expires = self._credentials.redeem_link(request.code)
            return Session(token=token, user=user, expires=rfc3339(expires))

    @contextmanager
    def _attempt(self, way: str) -> Iterator[None]:
        address, started = current_caller.get().address, time.monotonic()
        self._failures.take(address)
        try:
            yield
        except BundwallError as error:
            SIGN_INS.labels(way, error.reason).inc()
            time.sleep(max(0, started + _REFUSAL_SECONDS - time.monotonic()))
            raise
        self._failures.give_back(address)
        SIGN_INS.labels(way, "OK").inc()

    def _account(self, name: str) -> User | None:
        try:
            account: User = self._identities.FindAccount(GetUserRequest(name=name))
        except NotFound:
            return None
        return account

    def _local(self, name: str, password: str, account: User | None) -> Session | None:
        stored = self._passwords.stored(name)
        right = self._passwords.matches(stored, password)
        if account is None or account.from_directory:
            return None
        if not right or account.disabled:
            self._lockouts.fail(name)
            return None
        with self._store.transaction() as db:
            # Asked only now: other guesses, or a change of password, may have landed during the hash.
            origin = self._passwords.origin(name)
            if origin is None or self._lockouts.locked_until(name) or self._passwords.stored(name) != stored:
                return None
            return self._open_session(db, name, origin)

    def _from_directory(self, name: str, password: str, account: User | None) -> Session | None:
        if not (configured := self._directory.current()):
            return None
        settings, origin = configured
        if (groups := self._directory_groups(settings, name, password, account)) is None:
            return None
        admitted = self._identities.AdmitFromDirectory(DirectoryPerson(name=name, directory_groups=groups))
        if not admitted.groups:
            self._credentials.end_sessions(name, "its holder left the directory groups that may sign in")
            raise Denied(
                "NO_MAPPED_GROUP",
                f"The directory knows {name}, but in no group that may use this appliance.",
                "An administrator maps one with `bundwall users group set NAME --directory-group DN`.",
            )
        with self._store.transaction() as db:
            if self._lockouts.locked_until(name):
                return None
            return self._open_session(db, name, origin)

    def _directory_groups(
        self, settings: DirectorySettings, name: str, password: str, account: User | None
    ) -> list[str] | None:
        """None unless the directory accepts the password. That of a local account is never sent to it."""
        from bundwall_services.gateway.ldap_lookup import connected

        with connected(settings) as lookup:
            person = lookup.find(name)
            barred = account is not None and (account.disabled or not account.from_directory)
            if person is None or barred or self._lockouts.locked_until(name):
                return None
            if lookup.accepts(person, password):
                return person.groups
        self._lockouts.fail(name)
        return None

    def _open_session(self, db: sqlite3.Connection, name: str, origin: Origin) -> Session:
        failures = str(self._lockouts.clear(db, name))
        token, expires = self._credentials.open_session(db, name, origin, failures_before=failures)
        return Session(token=token, user=name, expires=rfc3339(expires))

    def _refusal(self) -> Unauthenticated:
        return Unauthenticated(
            "SIGN_IN_REFUSED",
            "The name or password is wrong, or the account is locked.",
            f"{self._lockouts.attempts} failures in a row lock an account for "
            f"{self._lockouts.minutes} minutes, unless an administrator lifts the lock.",
        )
