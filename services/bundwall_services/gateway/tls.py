"""The server's certificate and whom it trusts, for everything that faces the plant: gRPC and the console.

The store holds the keys, so a backup does. `server_file` is written from it, for libraries that need a file.
"""

import logging
import sqlite3
import ssl
import threading
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes

from bundwall.certificates import host, key_pem, new_key, pem, read_certificates, read_key, signing_request
from bundwall.errors import InvalidInput
from bundwall.files import write_private
from bundwall.runtime import outbox
from bundwall.runtime.store import Store
from bundwall_services.gateway.authority import Authority, is_authority, new_root, verified_chain

log = logging.getLogger(__name__)
TABLES = "CREATE TABLE tls (name TEXT PRIMARY KEY, pem TEXT NOT NULL)"
SERVER_LIFE = timedelta(days=90)
RENEWAL_MARGIN = timedelta(days=30)
_RENEWAL_CHECK_SECONDS = 3600


class Tls:
    """`names` are the server's: `Settings.server_names()`. With none, nothing faces the plant."""

    def __init__(self, store: Store, state: Path, names: Sequence[str]) -> None:
        self.names = names or ["localhost"]
        self.server_file = state / "tls" / "server.pem"  # The private key, then the certificate chain.
        self._faces_plant = bool(names)
        self._store = store
        self._changing = threading.RLock()
        self._watchers: list[Callable[[], object]] = []
        if not self._kept("root"):
            key = new_key()
            with store.transaction() as db:
                _keep(db, root_key=key_pem(key), root=pem(new_root(key)), own_key=key_pem(new_key()))
        self.authority = Authority(read_key(self._kept("root_key")), self._chain("root")[0])
        self.renew()
        self._publish()

    def https_context(self) -> ssl.SSLContext:
        """For a server that asks for no client certificate. It follows renewals by itself."""
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.sni_callback = lambda connection, name, first: setattr(connection, "context", self._https)
        context.load_cert_chain(self.server_file)
        return context

    def on_change(self, watcher: Callable[[], object]) -> None:
        """Calls it whenever the server's certificate or the site's authority has changed."""
        self._watchers.append(watcher)

    @property
    def issuer(self) -> str:
        return "site" if self._kept("site_chain") else "appliance"

    @property
    def site_authorities(self) -> list[x509.Certificate]:
        return self._chain("site_authorities")

    @property
    def server_authority(self) -> str:
        """What a client must trust."""
        return self._kept("site_authorities") or self._kept("root")

    @property
    def client_authorities(self) -> str:
        return self._kept("root") + self._kept("site_authorities")

    @property
    def server_key(self) -> str:
        return self._kept("site_key") or self._kept("own_key")

    @property
    def server_chain(self) -> list[x509.Certificate]:
        return self._chain("site_chain") or self._chain("own_chain")

    def server_request(self) -> str:
        return signing_request(read_key(self._kept("own_key")), self.names[0], self.names)

    def renew(self) -> None:
        """Replaces the appliance's own server certificate if its end is near or its names have changed."""
        with self._changing:
            if any(self._is_current(certificate) for certificate in self._chain("own_chain")):
                return
            key = read_key(self._kept("own_key")).public_key()
            certificate = self.authority.sign_server(key, self.names, SERVER_LIFE)
            with self._store.transaction() as db:
                _keep(db, own_chain=pem(certificate))
                if self._faces_plant:
                    outbox.record(db, "server_certificate.issued", certificate=fingerprint(certificate))
            self._publish()

    def renew_forever(self) -> None:
        while True:
            time.sleep(_RENEWAL_CHECK_SECONDS)
            try:
                self.renew()
            except (OSError, sqlite3.Error) as error:  # A full disk has a month to be mended.
                log.warning("the server's certificate waits for renewal: %s", type(error).__name__)

    def trust_site(
        self, authority: str, certificate: str, private_key: str, also: Callable[[sqlite3.Connection], object]
    ) -> None:
        """With nothing given, goes back to the appliance's own. `also` runs in the same transaction."""
        authorities: list[x509.Certificate] = []
        chain: list[x509.Certificate] = []
        key = ""
        if authority or certificate or private_key:
            authorities = _site_authorities(authority)
            given = read_certificates(certificate, "The server's certificate")
            chain = verified_chain(given, authorities, self.names[0])[:-1]
            key = key_pem(read_key(private_key or self._kept("own_key")))
            if read_key(key).public_key() != chain[0].public_key():
                raise InvalidInput(
                    "KEY_MISMATCH",
                    "The server's certificate is for another key.",
                    "Give its key, or have the authority sign what `bundwall clients request` prints.",
                )
        with self._changing:
            if (authorities, chain) == (self.site_authorities, self._chain("site_chain")):
                return
            with self._store.transaction() as db:
                _keep(db, site_authorities=pem(*authorities), site_chain=pem(*chain), site_key=key)
                outbox.record(
                    db,
                    "site_trust.set",
                    authorities=",".join(map(fingerprint, authorities)),
                    certificate=fingerprint(self.server_chain[0]),
                )
                also(db)
            self._publish()

    def _is_current(self, certificate: x509.Certificate) -> bool:
        named = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        return list(named) == [host(name) for name in self.names] and (
            certificate.not_valid_before_utc
            <= datetime.now(UTC)
            < certificate.not_valid_after_utc - RENEWAL_MARGIN
        )

    def _publish(self) -> None:
        write_private(self.server_file, (self.server_key + pem(*self.server_chain)).encode())
        https = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        https.load_cert_chain(self.server_file)
        self._https = https
        for watcher in self._watchers:
            watcher()

    def _kept(self, name: str) -> str:
        return self._store.value("SELECT pem FROM tls WHERE name = ?", name) or ""

    def _chain(self, name: str) -> list[x509.Certificate]:
        kept = self._kept(name)
        return x509.load_pem_x509_certificates(kept.encode()) if kept else []


def fingerprint(certificate: x509.Certificate) -> str:
    return certificate.fingerprint(hashes.SHA256()).hex()


def _site_authorities(text: str) -> list[x509.Certificate]:
    authorities = read_certificates(text, "The site's authority")
    if not all(map(is_authority, authorities)) or all(each.issuer != each.subject for each in authorities):
        raise InvalidInput(
            "NOT_AN_AUTHORITY",
            "The site's authority must be its root certificate, with or without intermediate ones.",
        )
    return authorities


def _keep(db: sqlite3.Connection, **items: str) -> None:
    db.executemany("REPLACE INTO tls VALUES (?, ?)", items.items())
