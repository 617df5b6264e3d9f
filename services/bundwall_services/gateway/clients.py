"""Which certificate stands for which account. Passing TLS is not enough: it must be on this list."""

import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from cryptography import x509

from bundwall.certificates import pem, read_certificates
from bundwall.errors import InvalidInput, NotFound, NotReady, OverLimit, Unauthenticated
from bundwall.records import sha256, timestamp
from bundwall.remote import certificate_expired
from bundwall.runtime import outbox
from bundwall.runtime.calls import current_call
from bundwall.runtime.paging import page_of_rows, page_position, page_size
from bundwall.runtime.store import Store
from bundwall.v1 import clients_pb2 as pb
from bundwall.v1.users_pb2 import GetUserRequest
from bundwall.v1.users_pb2_grpc import UsersStub
from bundwall_services.gateway.authority import expiry, requested_key, verified_chain
from bundwall_services.gateway.tls import Tls, fingerprint

TABLES = """
CREATE TABLE clients (
    position INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE, name TEXT NOT NULL, account TEXT NOT NULL,
    issuer TEXT NOT NULL, certificate TEXT NOT NULL, expires TEXT NOT NULL, added_by TEXT NOT NULL,
    added_at TEXT NOT NULL, request TEXT UNIQUE, revoked INTEGER NOT NULL DEFAULT 0
)"""
MOST_OPEN_CALLS = 64
_USUAL_DAYS, _MOST_DAYS = 365, 1825
_LONGEST_NAME = 64
_ID_DIGITS = 16


class Clients:
    def __init__(self, store: Store, tls: Tls, users: UsersStub) -> None:
        self._store = store
        self._tls = tls
        self._users = users
        self._open_calls: defaultdict[str, set[Callable[[], object]]] = defaultdict(set)
        self._counting = threading.Lock()

    def authenticate(self, certificate: str) -> tuple[str, str, str]:
        """The account that the certificate with this fingerprint stands for, who added it, and when."""
        row = self._store.row(
            "SELECT account, added_by, added_at, expires, revoked FROM clients WHERE fingerprint = ?",
            certificate,
        )
        if row is None:
            raise Unauthenticated(
                "CERTIFICATE_NOT_ENROLLED",
                "The client's certificate stands for no account.",
                "An administrator ties it to one with `bundwall clients enrol`.",
            )
        if row["revoked"]:
            raise Unauthenticated(
                "CERTIFICATE_REVOKED", "The client's certificate has been revoked.", "Ask an administrator."
            )
        if _status(row) == "expired":
            raise certificate_expired(row["expires"][:10])
        return row["account"], row["added_by"], row["added_at"]

    @contextmanager
    def open_call(self, certificate: str, end: Callable[[], object]) -> Iterator[None]:
        """Calls `end` if the certificate is revoked meanwhile."""
        with self._counting:
            if len(self._open_calls[certificate]) >= MOST_OPEN_CALLS:
                raise OverLimit(
                    "TOO_MANY_OPEN_CALLS",
                    f"A client may have {MOST_OPEN_CALLS} calls open at once.",
                    "Let some finish first.",
                )
            self._open_calls[certificate].add(end)
        try:
            yield
        finally:
            with self._counting:
                self._open_calls[certificate].discard(end)

    def issue(self, request: pb.IssueClientRequest) -> pb.ClientCertificate:
        name, account = self._name_and_account(request.name, request.account)
        if not 0 <= request.days <= _MOST_DAYS:
            raise InvalidInput("BAD_DAYS", f"A certificate lasts from 1 to {_MOST_DAYS} days.")
        key = requested_key(request.signing_request)
        once = f"{current_call().user}/{sha256(request.request_id.encode())}" if request.request_id else None
        with self._store.transaction() as db:
            if earlier := self._store.row("SELECT * FROM clients WHERE request = ?", once):
                first_sent = earlier["name"], earlier["account"], _chain(earlier)[0].public_key()
                if first_sent != (name, account, key):
                    raise InvalidInput(
                        "REQUEST_ID_REUSED",
                        "This request_id was first sent with another name, account or key.",
                    )
                return _describe(earlier)
            life = timedelta(days=request.days or _USUAL_DAYS)
            return self._add(
                db, name, account, [self._tls.authority.sign_client(key, name, life)], "appliance", once
            )

    def enrol(self, request: pb.EnrolClientRequest) -> pb.ClientCertificate:
        name, account = self._name_and_account(request.name, request.account)
        given = read_certificates(request.certificate, "The client's certificate")
        with self._store.transaction() as db:
            if not (authorities := self._tls.site_authorities):
                raise NotReady(
                    "NO_SITE_AUTHORITY",
                    "The appliance trusts no site authority.",
                    "Give it one with `bundwall clients trust`.",
                )
            chain = verified_chain(given, authorities)[:-1]
            earlier = self._row(fingerprint(chain[0]))
            if earlier is None:
                return self._add(db, name, account, chain, "site", None)
        if earlier["revoked"]:
            raise NotReady("CERTIFICATE_REVOKED", "This certificate has been revoked, and that is final.")
        if (earlier["name"], earlier["account"]) != (name, account):
            raise NotReady(
                "ALREADY_ENROLLED",
                f"This certificate is already enrolled as {earlier['name']}, for {earlier['account']}.",
            )
        return _describe(earlier)

    def page(self, request: pb.ListClientsRequest) -> pb.ListClientsResponse:
        size = page_size(request.page_size)
        rows = self._store.rows(
            "SELECT * FROM clients WHERE position > ? ORDER BY position LIMIT ?",
            page_position(request.page_token),
            size + 1,
        )
        shown, more = page_of_rows(rows, size)
        return pb.ListClientsResponse(clients=map(_describe, shown), next_page_token=more)

    def revoke(self, request: pb.RevokeClientRequest) -> pb.ClientCertificate:
        with self._store.transaction() as db:
            row = self._find(request.client.strip())
            if not row["revoked"]:
                _revoke(db, row)
        self._end_revoked_calls()
        revoked = _describe(row)
        revoked.status = "revoked"
        return revoked

    def trust_site(self, trust: pb.SiteTrust) -> None:
        def revoke_orphans(db: sqlite3.Connection) -> None:
            authorities = self._tls.site_authorities
            for row in self._store.rows("SELECT * FROM clients WHERE issuer = 'site'"):
                if _status(row) == "valid" and not _is_vouched_for(_chain(row), authorities):
                    _revoke(db, row)

        self._tls.trust_site(trust.authority, trust.certificate, trust.private_key, revoke_orphans)
        self._end_revoked_calls()

    def _name_and_account(self, name: str, account: str) -> tuple[str, str]:
        name = name.strip()
        if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
            raise InvalidInput(
                "BAD_CLIENT_NAME", f"A client's name is 1 to {_LONGEST_NAME} printable characters."
            )
        if not account:  # Policy would take it for the caller, who is an administrator.
            raise InvalidInput("NO_ACCOUNT", "Name the account that the certificate stands for.")
        user = self._users.GetUser(GetUserRequest(name=account))
        if user.from_directory:  # A certificate would outlast its holder's place in the directory.
            raise InvalidInput(
                "DIRECTORY_ACCOUNT",
                f"{user.name} is a person in the plant's directory, so it has no certificate.",
                "Make an account for the system with `bundwall users add`.",
            )
        return name, user.name

    def _add(
        self,
        db: sqlite3.Connection,
        name: str,
        account: str,
        chain: Sequence[x509.Certificate],
        issuer: str,
        request: str | None,
    ) -> pb.ClientCertificate:
        digest, expires = fingerprint(chain[0]), expiry(chain)
        row = db.execute(
            "INSERT INTO clients VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0) RETURNING *",
            (digest, name, account, issuer, pem(*chain), expires, current_call().user, timestamp(), request),
        ).fetchall()[0]
        kind = "client.enrolled" if issuer == "site" else "client.issued"
        outbox.record(db, kind, certificate=digest, account=account, expires=expires)
        return _describe(row)

    def _row(self, certificate: str) -> sqlite3.Row | None:
        return self._store.row("SELECT * FROM clients WHERE fingerprint = ?", certificate)

    def _find(self, client: str) -> sqlite3.Row:
        rows = self._store.rows(
            "SELECT * FROM clients WHERE substr(fingerprint, 1, ?) = ?", _ID_DIGITS, client.lower()
        ) or self._store.rows("SELECT * FROM clients WHERE name = ? ORDER BY position", client)
        if not rows:
            raise NotFound(
                "NO_SUCH_CLIENT", f"There is no client {client!r}.", "See `bundwall clients list`."
            )
        valid = [row for row in rows if _status(row) == "valid"]
        if len(valid) > 1:
            raise InvalidInput(
                "AMBIGUOUS_CLIENT",
                f"{client} has {len(valid)} valid certificates.",
                f"Give an id: {', '.join(_describe(row).id for row in valid)}.",
            )
        return (valid or rows)[-1]

    def _end_revoked_calls(self) -> None:
        with self._counting:
            calls = {certificate: list(ends) for certificate, ends in self._open_calls.items() if ends}
        for certificate, ends in calls.items():
            if (row := self._row(certificate)) and row["revoked"]:
                for end in ends:
                    end()


def _revoke(db: sqlite3.Connection, row: sqlite3.Row) -> None:
    db.execute("UPDATE clients SET revoked = 1 WHERE position = ?", (row["position"],))
    outbox.record(db, "client.revoked", certificate=row["fingerprint"], account=row["account"])


def _is_vouched_for(chain: Sequence[x509.Certificate], authorities: Sequence[x509.Certificate]) -> bool:
    try:
        return bool(authorities and verified_chain(chain, authorities))
    except InvalidInput:
        return False


def _chain(row: sqlite3.Row) -> list[x509.Certificate]:
    return x509.load_pem_x509_certificates(row["certificate"].encode())


def _status(row: sqlite3.Row) -> str:
    return "revoked" if row["revoked"] else "expired" if row["expires"] < timestamp() else "valid"


def _describe(row: sqlite3.Row) -> pb.ClientCertificate:
    shown = ("name", "account", "issuer", "expires", "added_by", "added_at", "certificate")
    return pb.ClientCertificate(
        id=row["fingerprint"][:_ID_DIGITS], status=_status(row), **{name: row[name] for name in shown}
    )
