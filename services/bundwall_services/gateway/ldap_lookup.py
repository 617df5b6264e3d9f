"""Talks to the plant's LDAP directory, and to no other address."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import ldap3
from ldap3.core.exceptions import LDAPException
from ldap3.utils.conv import escape_filter_chars

from bundwall.errors import Unavailable
from bundwall.v1.sessions_pb2 import DirectorySettings

_PATIENCE_SECONDS = 5
_WRONG_CREDENTIALS = {19, 48, 49, 50, 53}  # Servers differ in what they answer for a locked person.


class Person(NamedTuple):
    dn: str
    groups: list[str]


class _VerifiedTls(ldap3.Tls):
    """ldap3 turns off OpenSSL's check of the server's name, and puts a weaker one in its place."""

    def __init__(self, ca_pem: str, host: str) -> None:
        super().__init__()
        self._context = ssl.create_default_context(cadata=ca_pem)
        self._host = host
        self.failure = ""

    def wrap_socket(self, connection: Any, do_handshake: bool = False) -> None:
        plain: socket.socket = connection.socket
        plain.settimeout(_PATIENCE_SECONDS)
        try:
            connection.socket = self._context.wrap_socket(plain, server_hostname=self._host)
        except ssl.SSLCertVerificationError as error:
            self.failure = f"its certificate was refused ({error.verify_message.rstrip('.')})"
            raise


class Lookup:
    """One connection, bound as the appliance's own directory account."""

    def __init__(self, settings: DirectorySettings, connection: ldap3.Connection) -> None:
        self._settings = settings
        self._connection = connection

    def check_base(self) -> None:
        self._search("(objectClass=*)", ["1.1"], "BASE")

    def find(self, name: str) -> Person | None:
        attribute = self._settings.name_attribute
        found = self._search(f"({attribute}={escape_filter_chars(name)})", [attribute, "memberOf"])
        if len(found) != 1:
            return None
        dn, values = found[0]["dn"], found[0]["raw_attributes"]
        # Someone with two names gets one account, or they could prepare as one and approve as the other.
        if min((value.lower() for value in values[attribute]), default=b"") != name.encode():
            return None
        member, uid = escape_filter_chars(dn), escape_filter_chars(name)
        listing = self._search(f"(|(member={member})(uniqueMember={member})(memberUid={uid}))", ["1.1"])
        return Person(dn, [*(group["dn"] for group in listing), *map(bytes.decode, values["memberOf"] or [])])

    def accepts(self, person: Person, password: str) -> bool:
        """The last use of the connection. With an empty password, a bind succeeds and proves nothing."""
        return bool(password) and _bind(self._connection, person.dn, password)

    def _search(self, query: str, attributes: list[str], scope: Any = "SUBTREE") -> list[dict[str, Any]]:
        connection = self._connection
        connection.search(self._settings.base_dn, query, scope, attributes=attributes)
        if connection.result["result"]:
            raise _unavailable(f"it refused a search under the base ({connection.result['description']})")
        return [entry for entry in connection.response or [] if entry["type"] == "searchResEntry"]


@contextmanager
def connected(settings: DirectorySettings) -> Iterator[Lookup]:
    url = urlsplit(settings.url)
    host, ldaps = url.hostname or "", url.scheme == "ldaps"
    tls = _VerifiedTls(settings.ca_pem, host) if settings.ca_pem else None
    server = ldap3.Server(
        settings.address or host,
        url.port,
        ldaps,
        get_info="NO_INFO",
        tls=tls,
        connect_timeout=_PATIENCE_SECONDS,
    )
    connection = ldap3.Connection(
        server, read_only=True, auto_referrals=False, check_names=False, receive_timeout=_PATIENCE_SECONDS
    )
    try:
        connection.open(read_server_info=False)
        if tls and not ldaps and not connection.start_tls(read_server_info=False):
            raise _unavailable("it does not offer StartTLS")
        if settings.bind_dn and not _bind(connection, settings.bind_dn, settings.bind_password):
            raise _unavailable("it refused the appliance's own name or secret")
        yield Lookup(settings, connection)
    except (LDAPException, OSError) as error:
        raise _unavailable((tls and tls.failure) or "no working connection could be made to it") from error
    finally:
        with suppress(LDAPException, OSError):
            connection.unbind()


def _bind(connection: ldap3.Connection, dn: str, password: str) -> bool:
    # As bytes, which ldap3 sends as they are; it would rewrite or refuse some text.
    connection.user, connection.password, connection.authentication = dn, password.encode(), "SIMPLE"
    if connection.bind(read_server_info=False):
        return True
    if connection.result["result"] not in _WRONG_CREDENTIALS:
        raise _unavailable(f"it could not check a password ({connection.result['description']})")
    return False


def _unavailable(why: str) -> Unavailable:
    return Unavailable(
        "DIRECTORY_UNAVAILABLE",
        f"The plant's directory cannot be used: {why}.",
        "Local accounts still sign in with the right password. See `bundwall users directory show`.",
    )
