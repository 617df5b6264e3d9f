"""Bearer tokens: saved credentials, sessions, one-time links and API keys. Each is 256 random bits, so its
plain hash is safe to keep. An ended token's hash is kept too, so its holder can be told what happened."""

import math
import sqlite3
import time
from collections.abc import Callable
from datetime import UTC, datetime

from bundwall.errors import InvalidInput, NotFound, Unauthenticated
from bundwall.home import ADMIN
from bundwall.keys import new_token
from bundwall.records import sha256, timestamp
from bundwall.runtime import outbox
from bundwall.runtime.calls import current_call
from bundwall.runtime.store import Store
from bundwall.settings import Settings
from bundwall_services.gateway.callers import Caller, Origin, recording_as

TABLES = """
CREATE TABLE tokens (
    sha256 TEXT PRIMARY KEY, kind TEXT NOT NULL, user TEXT NOT NULL,
    method TEXT NOT NULL, issued_by TEXT NOT NULL, issued TEXT NOT NULL,
    used REAL NOT NULL, expires REAL NOT NULL,  -- For a link, `expires` is that of the session it opens.
    ended TEXT                                  -- Why, in words.
);
CREATE INDEX tokens_by_user ON tokens (user, kind);
CREATE INDEX tokens_by_expiry ON tokens (expires);
"""
_REMEMBERED_SECONDS = 30 * 86400
_USE_NOTED_EVERY_SECONDS = 10  # Noting every call would put a disk write in its path.
_SAVED = "saved credential"
API_KEY = "API key"


def rfc3339(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def origin_of(row: sqlite3.Row) -> Origin:
    return Origin(row["method"], row["issued_by"], row["issued"])


def issued_now(method: str) -> Origin:
    return Origin(method, current_call().user, timestamp())


def bearer_token(authorization: str) -> str:
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise Unauthenticated(
            "NO_CREDENTIAL", "The call carries no credential.", "Send `authorization: Bearer TOKEN`."
        )
    return token.strip()


class Credentials:
    def __init__(
        self, store: Store, settings: Settings, admin_token: str, clock: Callable[[], float] = time.time
    ) -> None:
        self._store = store
        self._clock = clock
        self._idle_seconds = settings.session_idle_minutes * 60
        self._session_seconds = settings.session_hours * 3600
        self._link_seconds = settings.link_minutes * 60
        if self._find(admin_token) is None:  # The first start, or the box's owner has made a new one.
            self._keep_saved(ADMIN, admin_token, "")

    def authenticate(self, authorization: str) -> Caller:
        """Whom an `authorization` header stands for."""
        row = self._find(bearer_token(authorization))
        if row and row["kind"] == API_KEY:
            raise Unauthenticated("BAD_CREDENTIAL", "An API key opens only the OpenAI-compatible API.")
        if row is None or row["kind"] == "link":
            raise Unauthenticated("BAD_CREDENTIAL", "The credential is unknown.", _remedy("saved"))
        if row["ended"]:
            raise Unauthenticated(
                "CREDENTIAL_REVOKED", f"The credential was revoked: {row['ended']}.", _remedy(row["kind"])
            )
        if row["kind"] == "saved":
            return Caller(row["user"], origin_of(row))
        if self._clock() >= min(row["expires"], row["used"] + self._idle_seconds):
            raise Unauthenticated("CREDENTIAL_EXPIRED", "The session has expired.", _remedy("session"))
        return Caller(row["user"], origin_of(row), row["sha256"])

    def issue(self, user: str, posts: str) -> str:
        token = new_token()
        self._keep_saved(user, token, posts)
        return token

    def revoke(self, user: str) -> None:
        """Its sessions go too, since whoever had the credential could open one with a link."""
        if user == ADMIN:
            raise InvalidInput(
                "ADMIN_IS_FIXED",
                "The admin account keeps a credential, so that the appliance can always be administered.",
                "Replace it with `bundwall users credential admin`.",
            )
        with self._store.transaction() as db:
            if not _end_saved(db, user, "an administrator withdrew it"):
                raise NotFound("NO_SAVED_CREDENTIAL", f"{user} has no saved credential.")
            outbox.record(db, "credential.revoked", account=user)

    def saved(self, user: str) -> Origin | None:
        row = self._store.row("SELECT * FROM tokens WHERE (user, kind) = (?, 'saved') AND ended ISNULL", user)
        return None if row is None else origin_of(row)

    def open_session(
        self, db: sqlite3.Connection, user: str, origin: Origin, by: float = math.inf, **facts: str
    ) -> tuple[str, float]:
        """Its token, and when it ends however busy it is."""
        token, expires = new_token(), min(by, self._clock() + self._session_seconds)
        db.execute("DELETE FROM tokens WHERE expires < ?", (self._clock() - _REMEMBERED_SECONDS,))
        self.insert(db, token, "session", user, origin, expires)
        with recording_as(user):
            outbox.record(db, "session.opened", account=user, **origin._asdict(), **facts)
        return token, expires

    def note_use(self, session: str) -> None:
        used = self._store.value("SELECT used FROM tokens WHERE sha256 = ?", session)
        if self._clock() - used >= _USE_NOTED_EVERY_SECONDS:
            with self._store.transaction() as db:
                db.execute("UPDATE tokens SET used = ? WHERE sha256 = ?", (self._clock(), session))

    def count_sessions(self, user: str) -> int:
        now = self._clock()
        live = "(user, kind) = (?, 'session') AND ended ISNULL AND expires > ? AND used > ?"
        return int(
            self._store.value(
                f"SELECT count(*) FROM tokens WHERE {live}", user, now, now - self._idle_seconds
            )
        )

    def sign_out(self, caller: Caller) -> None:
        if not caller.session:
            raise InvalidInput("NOT_A_SESSION", "This call carries no session to end.")
        with self._store.transaction() as db:
            db.execute(
                "UPDATE tokens SET ended = 'its holder signed out' WHERE sha256 = ?", (caller.session,)
            )
            outbox.record(db, "session.closed", account=caller.user)

    def end_sessions(self, user: str, why: str) -> None:
        with self._store.transaction() as db:
            end_sessions(db, user, why)

    def create_link(self, caller: Caller) -> tuple[str, float]:
        """A link made in a session ends with it, or a chain of links would be a session without end."""
        code, now = new_token(), self._clock()
        with self._store.transaction() as db:
            by = self._store.value("SELECT expires FROM tokens WHERE sha256 = ?", caller.session)
            by = by or now + self._link_seconds + self._session_seconds
            self.insert(db, code, "link", caller.user, caller.origin, by)
            outbox.record(db, "link.created", account=caller.user)
        return code, min(by, now + self._link_seconds)

    def redeem_link(self, code: str) -> tuple[str, str, float]:
        """The account, its new session's token and when that ends."""
        with self._store.transaction() as db:
            row, now = self._find(code), self._clock()
            good = row and row["kind"] == "link" and not row["ended"]
            if row is None or not good or now >= min(row["expires"], row["used"] + self._link_seconds):
                raise Unauthenticated(
                    "BAD_LINK", "The link has been used, has expired or is incomplete.", "Ask for a new one."
                )
            db.execute("DELETE FROM tokens WHERE sha256 = ?", (row["sha256"],))
            return row["user"], *self.open_session(
                db, row["user"], origin_of(row), row["expires"], by_link="true"
            )

    def _find(self, token: str) -> sqlite3.Row | None:
        return self._store.row("SELECT * FROM tokens WHERE sha256 = ?", sha256(token.encode()))

    def _keep_saved(self, user: str, token: str, posts: str) -> None:
        with self._store.transaction() as db:
            _end_saved(db, user, "a new one replaced it")
            self.insert(db, token, "saved", user, issued_now(_SAVED), math.inf)
            outbox.record(db, "credential.issued", account=user, posts=posts)

    def insert(
        self, db: sqlite3.Connection, token: str, kind: str, user: str, origin: Origin, expires: float
    ) -> None:
        db.execute(
            "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)",
            (sha256(token.encode()), kind, user, *origin, self._clock(), expires),
        )


def end_sessions(db: sqlite3.Connection, user: str, why: str) -> None:
    """Unused links and API keys too, since whoever had a session could have made them."""
    ended = db.execute(
        "UPDATE tokens SET ended = ? WHERE user = ? AND kind != 'saved' AND ended ISNULL", (why, user)
    )
    if ended.rowcount:
        outbox.record(db, "sessions.ended", account=user, why=why)


def _end_saved(db: sqlite3.Connection, user: str, why: str) -> bool:
    """With the links, sessions and API keys that came of it."""
    ended = db.execute(
        "UPDATE tokens SET ended = ? WHERE (user, method) = (?, ?) AND ended ISNULL", (why, user, _SAVED)
    )
    return bool(ended.rowcount)


def _remedy(kind: str) -> str:
    if kind == "session":
        return "Sign in again."
    return "An administrator issues a new one with `bundwall users credential NAME`."
