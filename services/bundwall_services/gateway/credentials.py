"""Bearer tokens. Each is 256 random bits, so its plain hash is safe to keep."""

from bundwall.errors import Unauthenticated
from bundwall.home import ADMIN
from bundwall.keys import new_token
from bundwall.records import sha256
from bundwall.runtime import outbox
from bundwall.runtime.store import Store

MIGRATIONS = ["CREATE TABLE tokens (user TEXT PRIMARY KEY, sha256 TEXT NOT NULL UNIQUE)"]


class Credentials:
    def __init__(self, store: Store, first_admin_token: str) -> None:
        self._store = store
        if not store.value("SELECT 1 FROM tokens WHERE user = ?", ADMIN):
            self._keep(ADMIN, first_admin_token)

    def issue(self, user: str) -> str:
        token = new_token()
        self._keep(user, token)
        return token

    def authenticate(self, authorization: str) -> str:
        """The account that an `authorization` header stands for."""
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthenticated(
                "NO_CREDENTIAL", "The call carries no credential.", "Send `authorization: Bearer TOKEN`."
            )
        user: str | None = self._store.value(
            "SELECT user FROM tokens WHERE sha256 = ?", sha256(token.encode())
        )
        if user is None:
            raise Unauthenticated(
                "BAD_CREDENTIAL",
                "The credential is unknown or has been replaced.",
                "An administrator issues a new one with `bundwall users credential NAME`.",
            )
        return user

    def _keep(self, user: str, token: str) -> None:
        with self._store.transaction() as db:
            db.execute("REPLACE INTO tokens VALUES (?, ?)", (user, sha256(token.encode())))
            outbox.record(db, "credential.issued", account=user)
