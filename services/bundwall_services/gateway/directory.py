"""Where the plant's directory is. It lives in the gateway's store, which no other service sees, since it
holds a secret."""

import re
import ssl
from ipaddress import ip_address
from urllib.parse import urlsplit

from bundwall.errors import InvalidInput
from bundwall.records import sha256
from bundwall.runtime import outbox
from bundwall.runtime.store import Store
from bundwall.v1.sessions_pb2 import DirectorySettings
from bundwall_services.gateway.callers import Origin
from bundwall_services.gateway.credentials import issued_now, origin_of

TABLES = """
CREATE TABLE directory (
    settings BLOB NOT NULL, method TEXT NOT NULL, issued_by TEXT NOT NULL, issued TEXT NOT NULL
);
"""


class Directory:
    def __init__(self, store: Store) -> None:
        self._store = store

    def current(self) -> tuple[DirectorySettings, Origin] | None:
        row = self._store.row("SELECT * FROM directory")
        return None if row is None else (DirectorySettings.FromString(row["settings"]), origin_of(row))

    def describe(self) -> DirectorySettings:
        settings = found[0] if (found := self.current()) else DirectorySettings()
        settings.ClearField("bind_password")
        return settings

    def configure(self, settings: DirectorySettings) -> DirectorySettings:
        """Tries the settings before it keeps them. Sessions that the earlier directory vouched for end."""
        if settings.url:
            from bundwall_services.gateway.ldap_lookup import connected

            settings.name_attribute = settings.name_attribute or "uid"
            check_settings(settings)
            with connected(settings) as lookup:
                lookup.check_base()
        with self._store.transaction() as db:
            had_one = db.execute("DELETE FROM directory").rowcount
            db.execute(
                "UPDATE tokens SET ended = 'the directory changed'"
                " WHERE method = 'directory' AND ended ISNULL"
            )
            if settings.url:
                row = (settings.SerializeToString(), *issued_now("directory"))
                db.execute("INSERT INTO directory VALUES (?, ?, ?, ?)", row)
                url = urlsplit(settings.url)
                server = settings.address or url.hostname or ""
                outbox.record(db, "directory.set", server=server, ca=sha256(settings.ca_pem.encode()))
            elif had_one:
                outbox.record(db, "directory.removed")
        self._store.erase_deleted()
        return self.describe()


def check_settings(settings: DirectorySettings) -> None:
    try:
        url = urlsplit(settings.url)
        if url.scheme not in ("ldap", "ldaps") or not url.hostname or url.port == 0 or "@" in url.netloc:
            raise ValueError
    except ValueError:
        raise _bad("The URL is not one of a directory.", "Write ldaps://HOST or ldap://HOST:PORT.") from None
    try:
        address = ip_address(settings.address or url.hostname.replace("localhost", "127.0.0.1"))
    except ValueError:
        raise _bad(
            "The appliance looks up no names.", "Give the server's IP address with --address."
        ) from None
    settings.address = str(address)
    if settings.ca_pem:
        try:
            ssl.create_default_context(cadata=settings.ca_pem)
        except (ssl.SSLError, TypeError, ValueError):
            raise _bad("The authority is not a certificate in PEM form.", "Give one with --ca.") from None
    elif url.scheme == "ldaps" or not address.is_loopback:
        raise _bad(
            "Passwords go to the directory only over TLS, checked against the site's own authority.",
            "Give that authority's certificate with --ca.",
        )
    if not settings.base_dn:
        raise _bad("There is no base to search under.", "Give one with --base.")
    if bool(settings.bind_dn) != bool(settings.bind_password):
        raise _bad(
            "The appliance's own directory account needs a name and a secret.", "Give both, or neither."
        )
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9-]*", settings.name_attribute):
        raise _bad("That is not an attribute's name.", "It is usually uid or sAMAccountName.")


def _bad(message: str, remedy: str) -> InvalidInput:
    return InvalidInput("BAD_DIRECTORY", message, remedy)
