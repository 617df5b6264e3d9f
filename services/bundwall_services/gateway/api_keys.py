"""Keys for the OpenAI-compatible API: tokens of one more kind, with a name."""

import sqlite3
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from bundwall.errors import Denied, InvalidInput, NotFound, OverLimit, Unauthenticated
from bundwall.keys import new_token
from bundwall.records import sha256
from bundwall.runtime import outbox
from bundwall.runtime.access import Access
from bundwall.runtime.paging import page_of_rows, page_position, page_size
from bundwall.runtime.store import Store
from bundwall.v1 import api_keys_pb2 as pb
from bundwall.v1.users_pb2 import GetUserRequest
from bundwall.v1.users_pb2_grpc import UsersStub
from bundwall_services.gateway.callers import CERTIFICATE, current_caller
from bundwall_services.gateway.credentials import API_KEY, Credentials, bearer_token, issued_now, rfc3339
from bundwall_services.gateway.rate_limits import RateLimit

TABLES = """
CREATE TABLE api_keys (
    position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,
    sha256 TEXT NOT NULL UNIQUE REFERENCES tokens ON DELETE CASCADE,
    name TEXT NOT NULL, issuer TEXT NOT NULL, made REAL NOT NULL
);
"""
PREFIX = "bw-"  # So that a key is known for one when it turns up in a repository.
MOST_KEYS = 50
_USUAL_DAYS, _MOST_DAYS = 90, 365
_DIRECTORY_DAYS = 30  # The appliance learns only at a sign-in that someone has left the directory.
_KEYS = "SELECT * FROM api_keys JOIN tokens USING (sha256)"
_REMEDY = "Get one on the console's API keys screen, or with `bundwall api-keys issue NAME`."


class Holder(NamedTuple):
    user: str
    key: str  # Its id.
    sha256: str


class ApiKeys:
    def __init__(
        self,
        store: Store,
        credentials: Credentials,
        access: Access,
        users: UsersStub,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._store = store
        self._credentials = credentials
        self._access = access
        self._users = users
        self._clock = clock
        self._issues = RateLimit(MOST_KEYS, "new API keys")

    def answers(self) -> dict[str, Callable[[Any], Any]]:
        return {
            "ApiKeys/IssueApiKey": self._issue,
            "ApiKeys/ListApiKeys": self._list,
            "ApiKeys/RevokeApiKey": self._revoke,
        }

    def authenticate(self, authorization: str) -> Holder:
        row = self._store.row(f"{_KEYS} WHERE sha256 = ?", sha256(bearer_token(authorization).encode()))
        if row is None:
            raise Unauthenticated("INVALID_API_KEY", "That is not an API key of this appliance.", _REMEDY)
        if (status := self._status(row)) != "valid":
            cause = f"was revoked: {row['ended']}" if status == "revoked" else "has expired"
            raise Unauthenticated("INVALID_API_KEY", f"The API key {cause}.", _REMEDY)
        return Holder(row["user"], row["id"], row["sha256"])

    def note_use(self, db: sqlite3.Connection, holder: Holder) -> None:
        db.execute("UPDATE tokens SET used = ? WHERE sha256 = ?", (self._clock(), holder.sha256))

    def _issue(self, request: pb.IssueApiKeyRequest) -> pb.IssuedApiKey:
        caller, name = current_caller.get(), request.name.strip()
        if caller.origin.method == CERTIFICATE:
            raise Denied(
                "NOT_FOR_CERTIFICATES", "A plant client makes no key, which would outlive its certificate."
            )
        is_own = request.account in ("", caller.user)
        self._access.require("model.use" if is_own else "account.manage")
        account = self._users.GetUser(GetUserRequest(name=request.account))
        most = _DIRECTORY_DAYS if account.from_directory else _MOST_DAYS
        if not 0 <= request.days <= most:
            raise InvalidInput("BAD_DAYS", f"A key of {account.name} lasts from 1 to {most} days.")
        if not (0 < len(name) <= 64 and name.isprintable()):
            raise InvalidInput("BAD_KEY_NAME", "A key's name is 1 to 64 printable characters.")
        self._issues.take(caller.user)
        secret, now = PREFIX + new_token(), self._clock()
        digest, expires = sha256(secret.encode()), now + 86400 * (request.days or min(most, _USUAL_DAYS))
        # One's own key keeps its maker's origin, and so ends with a saved credential that it came of.
        origin = caller.origin if is_own else issued_now(API_KEY)
        with self._store.transaction() as db:
            self._check_room(account.name)
            self._credentials.insert(db, secret, API_KEY, account.name, origin, expires)
            db.execute("UPDATE tokens SET used = 0 WHERE sha256 = ?", (digest,))
            db.execute(
                "INSERT INTO api_keys VALUES (NULL, ?, ?, ?, ?, ?)",
                (digest[:16], digest, name, caller.user, now),
            )
            outbox.record(db, "api_key.issued", account=account.name, key=digest[:16], until=rfc3339(expires))
        return pb.IssuedApiKey(key=self._describe(self._visible(digest[:16])), secret=secret)

    def _check_room(self, user: str) -> None:
        valid = f"{_KEYS} WHERE user = ? AND ended ISNULL AND expires > ?"
        if len(self._store.rows(valid, user, self._clock())) >= MOST_KEYS:
            raise OverLimit("TOO_MANY_KEYS", f"{user} already has {MOST_KEYS} keys.", "Revoke one first.")

    def _list(self, request: pb.ListApiKeysRequest) -> pb.ListApiKeysResponse:
        size, before = page_size(request.page_size), page_position(request.page_token, start=2**59)
        rows = self._store.rows(
            f"{_KEYS} WHERE position < ? AND (? OR user = ?) ORDER BY position DESC LIMIT ?",
            *(before, self._access.allows("account.manage"), current_caller.get().user, size + 1),
        )
        shown, more = page_of_rows(rows, size)
        return pb.ListApiKeysResponse(keys=map(self._describe, shown), next_page_token=more)

    def _revoke(self, request: pb.RevokeApiKeyRequest) -> pb.ApiKey:
        row, why = self._visible(request.id.strip().lower()), f"{current_caller.get().user} withdrew it"
        with self._store.transaction() as db:
            ending = "UPDATE tokens SET ended = ? WHERE sha256 = ? AND ended ISNULL"
            if db.execute(ending, (why, row["sha256"])).rowcount:
                outbox.record(db, "api_key.revoked", account=row["user"], key=row["id"])
        return self._describe(self._visible(row["id"]))

    def _visible(self, key: str) -> sqlite3.Row:
        row = self._store.row(f"{_KEYS} WHERE id = ?", key)
        if row and (row["user"] == current_caller.get().user or self._access.allows("account.manage")):
            return row
        # What was typed is not repeated, since it may be the key itself.
        raise NotFound("NO_SUCH_KEY", "No key of yours has that id.", "`bundwall api-keys list` shows them.")

    def _status(self, row: sqlite3.Row) -> str:
        return "revoked" if row["ended"] else "expired" if self._clock() >= row["expires"] else "valid"

    def _describe(self, row: sqlite3.Row) -> pb.ApiKey:
        return pb.ApiKey(
            id=row["id"],
            name=row["name"],
            account=row["user"],
            status=self._status(row),
            issued_by=row["issuer"],
            issued=rfc3339(row["made"]),
            expires=rfc3339(row["expires"]),
            last_used=rfc3339(row["used"]) if row["used"] else "",
        )
